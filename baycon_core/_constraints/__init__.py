"""What a counterfactual may change.

A constraint passes through three steps: `given` holds it as the user states it, `checked` checks it against
the data, and `bounds` and `domain` apply it to one explained row. `expressions` parses the text of `rules`
and `derived` columns, and `mending` moves a row back onto an equality rule.
"""
