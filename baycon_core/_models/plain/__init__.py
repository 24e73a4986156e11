"""Trees and linear models as plain data.

A `read_*` module turns one library's model into a `Structure` over that model's own input columns. `encoding`
finds how those follow from the user's features, `form` restates the model over the features, and `lookup`
evaluates that quickly.
"""
