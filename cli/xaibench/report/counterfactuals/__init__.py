"""Tables and figures of counterfactual searches."""
