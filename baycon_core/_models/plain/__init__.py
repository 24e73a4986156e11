"""Models as plain data, which can be evaluated quickly and reasoned about.

A `read_*` module turns one library's model into a `Structure` over that model's own input columns. `encoding`
finds how those follow from the user's features. `splits` and `effects` restate the trees and the weights over
the features. That `form` is used only after `matching` has compared it with the model.
"""
