"""What other projects' explainers are told of the target, the cost and the constraints."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, Cost, FeatureSpace, Target
from samples import REFUSED, LoanModel, loans
from xaibench.methods.peers.common import cost_units, wanted_position
from xaibench.methods.peers.dice import Dice
from xaibench.methods.peers.fat_forensics import FatForensics
from xaibench.methods.peers.nice import Nice
from xaibench.methods.peers.ocean import _between_steps

X = loans(80)
ROW = pd.DataFrame([REFUSED])
GOOD = Target.label("good")


@pytest.mark.parametrize(
    ("target", "position"),
    [(Target.other_class(), 1), (Target.any_of(["c", "d"]), 3), (Target.label("c"), 2)],
)
def test_a_peer_aims_at_the_likeliest_class_that_is_wanted(target, position):
    model = SimpleNamespace(
        classes_=np.array(list("abcd")),
        predict=lambda rows: ["a"],
        predict_proba=lambda rows: np.array([[0.4, 0.3, 0.1, 0.2]]),
    )
    assert wanted_position(model, ROW, target) == position


@pytest.mark.parametrize(
    ("cost", "units"),
    [
        (None, [10, 1, 1]),
        (Cost(scale="percentile"), [10, 1, 1]),
        (Cost(scale="range", weights={"amount": 2, "kind": 4}), [5, 1, 0.25]),
        (Cost(scale="range", weights={"amount": (1, 3), "kind": 0}), [5, 1, 1e6]),
        (Cost(scale="mad"), [2, None, 1]),
    ],
)
def test_a_peers_unit_is_the_change_that_costs_one(cost, units):
    table = pd.DataFrame({"amount": [0, 2, 4, 6, 10, *[-999] * 4], "same": 3, "kind": list("abcdefabc")})
    space = FeatureSpace.from_table(table, ["kind"], {}, special={"amount": [-999]})
    for found, expected in zip(cost_units(space, table, cost), units, strict=True):
        assert expected is None or found == pytest.approx(expected)


def test_oceans_thresholds_divide_the_steps_as_the_trees_do():
    steps = np.arange(12) / 10
    thresholds = np.array([0.1, 0.14, 0.26, 0.5, 0.7, float(np.float32(0.3))])
    moved = _between_steps(thresholds, 10)
    goes_left = steps.astype(np.float32)[:, None] <= thresholds
    assert ((steps[:, None] <= moved) == goes_left).all()
    assert moved * 10 % 1 == pytest.approx(0.5)


def nice(model, table=X, **constraints):
    pytest.importorskip("nice")
    y = pd.Series(model.predict(table))
    return Nice(model, table, y_train=y, categorical=["housing"], constraints=Constraints(**constraints))


def test_nice_copies_no_code_and_no_value_beyond_a_range():
    table = X.assign(debt=X.debt.mask(X.index % 2 == 0, -99))
    model = LoanModel()
    peer = nice(model, table, special={"debt": [-99]}, ranges={"income": (40, 70)})
    model.asked.clear()
    peer.explain(ROW, GOOD)
    offered = max(model.asked, key=len)
    assert offered.income.between(40, 70).all()
    assert (offered.debt == 20.5).sum() >= 40


def test_nice_spends_half_its_budget_on_the_nearest_rows():
    model = LoanModel()
    peer = nice(model, immutable=["age", "debt", "housing"])
    model.asked.clear()
    peer.explain(ROW, GOOD, max_model_rows=20)
    distances = (model.asked[0].income - 50).abs()
    assert distances.tolist() == sorted((X.income - 50).abs())[:10]


def test_nice_copies_only_from_rows_that_are_rightly_predicted_once_rounded():
    pytest.importorskip("nice")
    table = pd.DataFrame(REFUSED | {"income": [10, 90, 65], "debt": [20.5, 21, 49]})
    y = pd.Series(["bad", "good", "bad"])
    given = {"y_train": y, "categorical": ["housing"], "constraints": Constraints(immutable=["debt"])}
    for justified, income in ((True, 90), (False, 65)):
        answer = Nice(LoanModel(), table, **given, justified=justified).explain(ROW, GOOD)
        assert answer.income.tolist() == [income]


def grid(**constraints):
    pytest.importorskip("fatf")
    return FatForensics(LoanModel(), X, categorical=["housing"], constraints=Constraints(**constraints))


def test_the_grid_covers_only_what_may_change_and_so_fits_a_small_budget():
    peer = grid(immutable=["age", "debt", "housing"], ranges={"income": (50, 70)})
    answers = peer.explain(ROW, GOOD, max_model_rows=25)
    assert answers.income.min() == 62 and answers.income.max() <= 70
    assert peer.explain(ROW, GOOD, max_model_rows=15).empty


def test_a_grid_with_nothing_to_change_gives_no_answer():
    assert grid(immutable=list(X)).explain(ROW, GOOD).empty


def test_dice_keeps_to_the_allowed_levels_and_the_rows_own():
    pytest.importorskip("dice_ml")
    constraints = Constraints(allowed={"housing": ["free"]}, immutable=["age", "debt"])
    peer = Dice(LoanModel(), X, categorical=["housing"], constraints=constraints, posthoc_sparsity=False)
    assert set(peer.explain(ROW, GOOD).housing) == {"free", "rent"}


def test_dice_steps_as_finely_as_the_column_and_not_as_its_most_common_value():
    pytest.importorskip("dice_ml")
    table = pd.DataFrame({"share": [0.5] * 20 + [0.41, 0.52, 0.57, 0.58], "visits": np.arange(24.0)})
    model = DecisionTreeClassifier().fit(table, table.share > 0.55)
    peer = Dice(model, table, categorical=[], constraints=Constraints(), posthoc_sparsity=False)
    answers = peer.explain(table[:1], Target.label(True))
    assert answers.share.between(0.55, 0.58).any()
    assert (answers.visits % 1 == 0).all()
