"""What a counterfactual may change.

A constraint passes through three steps. `given` holds it as the user states it. `limits` checks it against
the data, and applies it to one explained row; `checked` does so for what spans columns. The result is
`values`, the one source of allowed values, which `domain` offers to searches. `expressions` parses the text
of `rules` and `derived` columns, and `mending` moves a row back onto an equality rule.
"""
