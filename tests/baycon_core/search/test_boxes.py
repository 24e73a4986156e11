"""Regions and overshoots in boxes that are too large to try, so that bounds decide."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, SplineTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, Judge, Target
from baycon_core._search.box_bounds import BoxBounds
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

SIZE = 150
GRID = pd.DataFrame(itertools.product(range(SIZE), repeat=2), columns=["a", "b"])
X = pd.concat([GRID.iloc[[0, -1]], GRID.sample(600, random_state=0)]).assign(c=np.arange(602) % 3)
HILL = -np.hypot(X.a - 100, X.b - 90) / 50 + X.c / 10
ROW, TARGET, YES = {"a": 5, "b": 5, "c": 1}, Target.at_least(-1.1), Target.label(True)
STATED = Constraints(immutable=["c"], infer=False)
MODELS = {
    "linear": lambda: make_pipeline(StandardScaler(), Ridge()),
    "bins": lambda: make_pipeline(KBinsDiscretizer(9, strategy="uniform", encode="onehot-dense"), Ridge()),
    "splines": lambda: make_pipeline(SplineTransformer(), Ridge(0.01)),
    "network": lambda: make_pipeline(
        StandardScaler(), MLPRegressor(hidden_layer_sizes=(6, 4), solver="lbfgs", random_state=0)
    ),
    "trees": lambda: GradientBoostingRegressor(n_estimators=40, random_state=0),
}


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    with warnings.catch_warnings(action="ignore"):
        return MODELS[request.param]().fit(X, HILL)


def predictions(model):
    return model.predict(GRID.assign(c=1)).reshape(SIZE, SIZE)


def test_no_row_of_a_box_lies_below_its_bound(model):
    case = Case.of(Exact(model, X, constraints=STATED)._setup, ROW, TARGET)
    margins = Oracle(case).margins()
    rows = GRID.assign(c=1).to_numpy(float)
    true = margins.of(rows)[0].reshape(SIZE, SIZE)
    ends = np.sort(np.random.default_rng(0).integers(0, SIZE, (2, 200, 2)), axis=0)
    ends[1, :20] = ends[0, :20]
    low, high = (np.column_stack([end, np.ones(200)]) for end in ends)
    (least,), is_flat = BoxBounds(margins, case.x, [0, 1]).least(low, high)
    boxes = [true[a : last_a + 1, b : last_b + 1] for (a, b), (last_a, last_b) in zip(*ends, strict=True)]
    lowest, highest = np.array([[box.min(), box.max()] for box in boxes]).T
    assert (least <= lowest + 1e-6).all()
    assert least[:20] == pytest.approx(lowest[:20], abs=1e-6)
    assert least[is_flat] == pytest.approx(highest[is_flat], abs=1e-6)


def test_a_large_region_holds_everywhere_and_cannot_grow(model):
    works = predictions(model) >= TARGET.low
    explainer = BayCon(model, X, constraints=STATED, cost=Cost(), plausibility=None, random_state=0)
    explanation = explainer.explain(ROW, TARGET)
    region = explainer.region(explanation)
    answer = explanation.counterfactuals.iloc[0]
    (a, last_a), (b, last_b) = (map(int, region.get(name, [answer[name]] * 2)) for name in "ab")
    assert region.proved and works[a : last_a + 1, b : last_b + 1].all()
    if "a" in region and last_a < SIZE - 1:
        assert not works[last_a + 1, b : last_b + 1].all()
    if "b" in region and last_b < SIZE - 1:
        assert not works[a : last_a + 1, last_b + 1].all()


def test_a_box_that_is_still_open_after_the_last_round_is_not_proved(monkeypatch):
    amounts = pd.DataFrame({"savings": [0, 5, 100_000]})
    explainer = BayCon(
        LinearRegression().fit(amounts, amounts.savings),
        amounts,
        constraints=Constraints(infer=False),
        plausibility=None,
    )
    explanation = explainer.explain({"savings": 10}, Target.between(49.5, 70_000.5))
    assert (dict(region := explainer.region(explanation)), region.proved) == ({"savings": (50, 70_000)}, True)
    monkeypatch.setattr("baycon_core._search.box_check._MOST_ROUNDS", 1)
    assert not explainer.region(explanation).proved


SAVINGS = pd.DataFrame({"savings": range(100)})
POCKET = DecisionTreeClassifier().fit(SAVINGS, SAVINGS.savings.between(50, 54) | (SAVINGS.savings >= 70))


@pytest.mark.parametrize(("values", "answer"), [([50, 61, 70], 50), ([50, 60, 70], 70)])
def test_an_overshoot_keeps_to_the_listed_values(values, answer):
    explainer = Exact(POCKET, SAVINGS, constraints=Constraints(allowed={"savings": values}), leeway=0.25)
    assert explainer.explain({"savings": 10}, YES).counterfactuals.savings[0] == answer


@pytest.mark.parametrize(("values", "holds"), [([54, 44, 20], True), ([54, 45, 20], False)])
def test_so_does_an_overshoot_downwards(values, holds):
    model = DecisionTreeClassifier().fit(SAVINGS, SAVINGS.savings.between(50, 54))
    judge = Judge(model, SAVINGS, constraints=Constraints(allowed={"savings": values}), leeway=0.25)
    assert judge.score({"savings": 90}, YES, [[54]]).valid[0] == holds


def test_a_region_keeps_to_the_listed_values():
    explainer = Exact(POCKET, SAVINGS, constraints=Constraints(allowed={"savings": [50, 54, 80, 90]}))
    assert explainer.region(explainer.explain({"savings": 10}, YES)) == {"savings": (50, 90)}


def test_an_overshoot_in_float32_reaches_the_step_that_it_ends_on():
    rates = pd.DataFrame({"rate": (np.arange(3000) / 100).astype("float32")})
    judge = Judge(lambda rows: rows.rate.between(19.995, 22.495), rates, leeway=0.25)
    starts = np.float32([10, 10.04])  # the overshoots end on 22.50 and on 22.49
    assert [judge.score({"rate": start}, YES, [[np.float32(20)]]).valid[0] for start in starts] == [
        False,
        True,
    ]


def test_a_proof_says_when_the_leeway_was_only_sampled():
    amounts = pd.DataFrame({"savings": [0, 5, 100_000]})
    limits = Constraints(infer=False)
    explainer = Exact(lambda rows: rows.savings >= 20_000, amounts, constraints=limits, leeway=1)
    assert "the leeway was only tested" in str(explainer.explain({"savings": 10}, YES).proof)


@pytest.mark.parametrize("kind", [BayCon, Exact])
def test_a_smaller_change_of_equal_cost_must_have_the_leeway_too(kind):
    model = DecisionTreeClassifier().fit(
        SAVINGS, (SAVINGS.savings >= 50) & ~SAVINGS.savings.isin([52, 57, 71])
    )
    explainer = kind(model, SAVINGS, leeway=0.25, plausibility=None, max_results=1, random_state=0)
    assert explainer.explain([10], YES).counterfactuals.savings.tolist() == [58]
