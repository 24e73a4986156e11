"""Counterfactual methods against black boxes."""
