"""Completes what the user has stated about the columns: by what the model says, and by what the table shows.

The first of the three that speaks wins. `completion.complete` is the way in. Each other module finds one kind
of pattern in a table, and knows nothing of constraints.
"""
