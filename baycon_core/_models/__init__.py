"""The model that is explained.

A new kind of model is one module in `adapters`. `black_box` asks an adapter about coded rows, and `plain`
restates known models as data, which is quick to evaluate and can be reasoned about.
"""
