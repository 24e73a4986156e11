"""What a counterfactual may change.

A constraint passes through three modules: `given` holds it as the user states it, `checked` checks it
against the data, and `domain` applies it to one explained row.
"""
