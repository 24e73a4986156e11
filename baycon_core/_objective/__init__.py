"""What makes a counterfactual good: its target, distance, scores and plausibility."""
