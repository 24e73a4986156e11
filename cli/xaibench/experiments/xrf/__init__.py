"""Preference forests against baselines."""
