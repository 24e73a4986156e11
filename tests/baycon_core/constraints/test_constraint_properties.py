import operator

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings, strategies as st

from baycon_core import Constraints, LinearRule, Target
from samples import EXPLAINERS, loan_margin, loans, quick

X = loans(120)
NUMBERS = ["income", "debt", "age"]
BOUNDS = st.tuples(st.integers(0, 120), st.integers(0, 120)).map(sorted)
COMPARISONS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt, "==": operator.eq}


@pytest.mark.parametrize("kind", EXPLAINERS)
@settings(max_examples=25)
@given(
    position=st.integers(0, len(X) - 1),
    directions=st.dictionaries(
        st.sampled_from(NUMBERS), st.sampled_from(["immutable", "increase_only", "decrease_only"])
    ),
    ranges=st.dictionaries(st.sampled_from(NUMBERS), BOUNDS),
    levels=st.lists(st.sampled_from(["rent", "own", "free", "boat"]), min_size=1, unique=True),
    max_changed=st.integers(1, 4),
    rule=st.booleans(),
    shift=st.sampled_from([-10, -1, 1, 10]),
)
def test_every_returned_row_meets_any_constraints(
    kind, position, directions, ranges, levels, max_changed, rule, shift
):
    row = X.iloc[position]
    ways = {way: [name for name in directions if directions[name] == way] for way in directions.values()}
    rules = [lambda rows: rows.debt <= rows.income] * rule
    constraints = Constraints(
        **ways, ranges=ranges, allowed={"housing": levels}, max_changed=max_changed, rules=rules
    )
    edge = loan_margin(row) + shift
    target = Target.at_least(edge) if shift > 0 else Target.at_most(edge)
    explainer = quick(kind, loan_margin, X, constraints=constraints, plausibility=None)
    result = explainer.explain(row, target, max_model_rows=600)
    assume(result.status == "found")  # only examples with answers count, and hypothesis fails without any
    assert loan_margin(result.counterfactuals).between(target.low, target.high).all()
    rows = pd.concat([result.counterfactuals, result.near_misses])
    changed = rows != row
    assert (changed.sum(axis=1) <= max_changed).all()
    assert rows.housing.isin([*levels, row.housing]).all()
    assert not rule or (rows.debt <= rows.income).all()
    for name in NUMBERS:
        moved = rows[name][changed[name]]
        assert moved.between(*ranges.get(name, (X[name].min(), X[name].max()))).all()
        signs = {"immutable": [], "increase_only": [1], "decrease_only": [-1], None: [-1, 1]}
        assert np.sign(moved - row[name]).isin(signs[directions.get(name)]).all()


@given(st.lists(st.integers(-4, 4), min_size=3, max_size=3), st.sampled_from(list(COMPARISONS)))
def test_a_parsed_rule_equals_the_arithmetic(numbers, sign):
    a, b, c = numbers
    rows = pd.DataFrame(np.random.default_rng(0).integers(-3, 4, (200, 2)), columns=["x", "y <= z"])
    rule = LinearRule.parse(f"{a} * x - `y <= z` / 2 {sign} {c} + `y <= z` * {b}")
    x, y = rows.to_numpy().T
    assert rule(rows).tolist() == COMPARISONS[sign](a * x - y / 2, c + y * b).tolist()
