"""Other projects' explainers behind the runner's interface. They need the `peers` extra.

Each gets the constraints that it can express. The runner checks all of them on what comes back.
"""
