"""Finds the cheapest allowed row, and shows that none costs less.

docs/reference/tuned-search.md explains the method.

`engine.prove` is the way in. `relaxation` keeps what of a case can be written down exactly, and `open_leaves`
the `leaves` that its row can reach. `enumeration` and `boxes` search the sets of changed features. What they
cannot take goes to `integer_search`, which writes a `program` for HiGHS. Where reading the model leaves a
gap, `asking` puts the `cheap_rows` to the model itself.
"""
