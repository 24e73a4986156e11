"""Decision trees that are steered at every split, which scikit-learn's own cannot be.

They are grown by compiled code, on binned columns. The finished ones are ordinary scikit-learn trees.
"""
