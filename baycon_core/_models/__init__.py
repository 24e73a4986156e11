"""The model that is explained.

A new kind of model is one module in `adapters`. `black_box` asks an adapter about coded rows, and `fast`
evaluates known models without their overhead.
"""
