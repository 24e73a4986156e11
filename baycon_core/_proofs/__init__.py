"""Finds the cheapest allowed row for models that have a plain form, and shows that none costs less.

docs/proofs.md explains the method. `requirement` restates the target, `options` lists where each feature may
go, and `leaves` keeps the leaves that one row can reach. `enumeration` and `boxes` search the sets of changed
features; `program` hands what they cannot take to HiGHS; and `solver` chooses between them.
"""
