"""Rows at the edges: one step from the boundary, far outside the data, or at zero."""

import contextvars
import gc
import warnings

import greenlet
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import (
    BayCon,
    Constraints,
    Cost,
    Exact,
    InputError,
    InputWarning,
    NearestExample,
    StatedModel,
    Target,
)
from samples import EXPLAINERS, LoanModel, loan_margin, loans, quick

NUMBERS = loans().drop(columns="housing")
APPROVED = NUMBERS.income - NUMBERS.debt > 30
STEPS = {"income": 1, "debt": 0.1, "age": 1}
MODELS = [
    model.fit(NUMBERS, APPROVED)
    for model in (
        DecisionTreeClassifier(random_state=0),
        RandomForestClassifier(5, random_state=0),
        GradientBoostingClassifier(n_estimators=10),
    )
]
YES = Target.label(True)


@settings(max_examples=40)
@given(
    model=st.sampled_from(MODELS),
    kind=st.sampled_from([BayCon, Exact]),
    position=st.integers(0, len(NUMBERS) - 1),
    name=st.sampled_from(["income", "debt"]),
    cost=st.builds(Cost, per_change=st.sampled_from([0, 0.05]), scale=st.sampled_from(["range", "mad"])),
    alone=st.booleans(),
)
def test_a_row_one_step_from_the_boundary_gets_that_step(model, kind, position, name, cost, alone):
    line = NUMBERS.iloc[[position] * 500].reset_index(drop=True)
    line[name] = (NUMBERS[name].min() + STEPS[name] * np.arange(500)).round(1)
    line = line[line[name] <= NUMBERS[name].max()]
    predicted = model.predict(line)
    for edge in np.flatnonzero(predicted[:-1] != predicted[1:])[:1]:
        constraints = Constraints(only=[name] if alone else None)
        explainer = kind(
            model, NUMBERS, cost=cost, constraints=constraints, plausibility=None, random_state=0
        )
        found = explainer.explain(line.iloc[[edge]], Target.other_class())
        values = NUMBERS[name]
        unit = np.ptp(values) if cost.scale == "range" else (values - values.median()).abs().median()
        assert found.scores.cost[0] <= cost.per_change + STEPS[name] / unit + 1e-9


DEBTS = pd.DataFrame({"debt": np.arange(204) % 51, "age": 20 + np.arange(204) % 40})
FAR = {"debt": 100, "age": 30}


@pytest.mark.parametrize("kind", [*EXPLAINERS, Exact])
@pytest.mark.parametrize("most", [1, None])
def test_among_equal_costs_every_method_takes_the_smaller_change(kind, most):
    model = DecisionTreeClassifier().fit(DEBTS, DEBTS.debt < 40)
    settings = {"plausibility": None, "max_results": most, "constraints": Constraints(only=["debt"])}
    explainer = Exact(model, DEBTS, **settings) if kind is Exact else quick(kind, model, DEBTS, **settings)
    found = explainer.explain(FAR, YES)
    assert found.counterfactuals.debt[0] == 39
    assert found.scores.s_x[0] == 0.5  # the paper's distance still stops at 1


@pytest.mark.parametrize("kind", [BayCon, Exact])
@pytest.mark.parametrize(
    ("columns", "cost", "start"),
    [(["debt", "age"], None, 1e6), (["debt", "age"], Cost(weights={"debt": 0}), 45), (["debt"], None, 45)],
    ids=["far", "free of cost", "the only feature"],
)
def test_any_flat_cost_ends_at_the_edge_even_among_many_values(kind, columns, cost, start):
    X = DEBTS.assign(debt=np.random.default_rng(0).uniform(0, 50, len(DEBTS)).round(4))[columns]
    explainer = kind(LinearRegression().fit(X, X.debt), X, cost=cost, plausibility=None, random_state=0)
    found = explainer.explain({"debt": start, "age": 30}, Target.at_most(12.34565))
    assert found.counterfactuals.debt[0] == 12.3456


def test_a_column_with_two_values_keeps_to_them_unless_a_range_is_stated():
    X = DEBTS.assign(owns=np.where(DEBTS.index % 3, -0.71, 1.41))
    row, target = {**FAR, "owns": -0.71}, Target.at_least(0.2)
    assert BayCon(lambda rows: rows.owns, X).explain(row, target).counterfactuals.owns.unique() == [1.41]
    explainer = BayCon(
        lambda rows: rows.owns, X, constraints=Constraints(ranges={"owns": (-1, 2)}), plausibility=None
    )
    assert explainer.explain(row, target).counterfactuals.owns[0] == 0.2


@pytest.mark.parametrize(
    ("dtype", "bounds"), [("int8", (0, 200)), ("uint8", (-5, 90)), ("Int16", (0, 1e5)), ("float16", (0, 1e5))]
)
def test_a_range_that_the_dtype_cannot_hold_is_pointed_out(dtype, bounds):
    with pytest.warns(InputWarning, match=f"'debt'.* is cut to what its dtype {dtype} holds"):
        Constraints(ranges={"debt": bounds}).check(DEBTS.astype(dtype))
    with warnings.catch_warnings(action="error"):
        Constraints(ranges={"debt": (0, 127)}).check(DEBTS.astype(dtype))


@pytest.mark.parametrize("kind", [*EXPLAINERS, Exact])
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_zero_has_no_sign(kind, dtype):
    X = pd.DataFrame({"growth": np.tile(np.arange(-5, 6) / 10, 20), "age": np.arange(220) % 7}).astype(dtype)
    model = DecisionTreeClassifier().fit(X, X.growth >= 0)
    found = (Exact(model, X) if kind is Exact else quick(kind, model, X, plausibility=None)).explain(
        X[:1], YES
    )
    assert found.describe() == "raise `growth` from -0.5 to 0"
    assert not np.signbit(found.counterfactuals.growth).any()


@pytest.mark.parametrize("n_levels", [3, 4, 5])
def test_levels_that_must_change_together_give_no_numpy_warning(n_levels):
    sick = np.arange(200) % 2 == 0
    X = pd.DataFrame({f"sign{i}": np.where(sick, "yes", "no") for i in range(n_levels)}).assign(
        lab=sick * 4 + DEBTS.age[:200] / 30
    )
    share = StatedModel(lambda rows: (rows.iloc[:, :-1] == "no").mean(axis=1) * 0.6, "probability")
    with warnings.catch_warnings(action="error"):
        assert BayCon(share, X, random_state=0).explain(X[:1], Target.label(1)).status == "found"


@pytest.mark.parametrize(
    "buffer",
    [{"debt": 0, "age": 30}, [0, 30], np.array([0, 30]), pd.Series({"debt": 0, "age": 30})],
    ids=type,
)
def test_rows_are_read_before_their_buffer_is_reused(buffer):
    def rows():
        for debt in (41, 42, 43):
            buffer["debt" if hasattr(buffer, "keys") else 0] = debt
            yield buffer

    explainer = NearestExample(lambda rows: rows.debt < 40, DEBTS)
    streamed = [result.explanation for result in explainer.explain_stream(rows(), YES)]
    for results in (streamed, explainer.explain_many(rows(), YES)):
        assert [one.row.debt[0] for one in results] == [41, 42, 43]


@pytest.mark.parametrize("in_the_model", [True, False])
def test_an_interrupt_leaves_no_search_paused(in_the_model):
    calls_left = [np.inf]

    def interrupting(rows):
        calls_left[0] -= 1
        if calls_left[0] == 0:
            raise KeyboardInterrupt
        return rows.debt < 40 if in_the_model else np.ones(len(rows), bool)

    model = interrupting if in_the_model else lambda rows: rows.debt < 40
    explainer = BayCon(model, DEBTS, constraints=Constraints(rules=[] if in_the_model else [interrupting]))
    calls_left[0] = 3
    with pytest.raises(KeyboardInterrupt):
        explainer.explain_many(DEBTS[41:50], YES)
    gc.collect()
    assert (
        sum(
            type(one).__name__ == "_Member" and isinstance(one, greenlet.greenlet) and bool(one)
            for one in gc.get_objects()
        )
        == 0
    )


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_many_rows_keep_the_callers_context(n_jobs):
    variable = contextvars.ContextVar("variable", default=False)
    is_set = variable.get if n_jobs == 1 else lambda: True  # a context variable cannot go to another process

    def rule(rows):
        return np.full(len(rows), np.geterr()["divide"] == "ignore" and is_set())

    X = loans()
    explainer = NearestExample(LoanModel(), X, constraints=Constraints(rules=[rule]))
    variable.set(True)
    with np.errstate(divide="ignore"):
        results = explainer.explain_many(X[loan_margin(X) < 0][:2], Target.label("good"), n_jobs=n_jobs)
    assert [one.status for one in results] == ["found", "found"]


def test_an_error_among_many_rows_names_its_row():
    rows = DEBTS[41:44].astype(object).set_axis(["a", "b", "c"])
    rows.loc["b", "debt"] = "much"
    with pytest.raises(InputError, match="This was row 'b'"):
        NearestExample(lambda rows: rows.debt < 40, DEBTS).explain_many(rows, YES)
