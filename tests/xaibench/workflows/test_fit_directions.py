"""What `bench fit` makes of directions and wishes: the class they speak of, its refusals and its cautions."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from xaibench.data.dataset import Dataset
from xaibench.data.split import Split
from xaibench.errors import BadInput
from xaibench.workflows.directions import check_directions, in_words, read_directions
from xaibench.workflows.fit import ForestComparison, compare

X = pd.DataFrame(
    {
        "income": np.arange(101),
        "debt": np.arange(101) % 7 / 2,
        "owns": np.arange(101) % 2 == 0,
        "kids=0": np.arange(101, dtype="uint8") % 2,
        "town": np.resize(["north", "south"], 101),
    }
)
DECISIONS = pd.Series(np.where(X.income > 50, "approved", "refused"))


def dataset(y=DECISIONS, task="classification"):
    return Dataset("loans", X, y, task, ["town"])


@pytest.mark.parametrize(
    ("rising", "falling", "expected"),
    [
        (["income", "owns"], ["debt"], {"income": 1, "owns": 1, "debt": -1}),
        (["debt=refused"], ["income=refused"], {"debt": 1, "income": -1}),
        (["income=approved"], ["debt=approved"], {"income": -1, "debt": 1}),
        (["income=Approved"], ["income=refused", "income"], {"income": -1}),
        (["kids=0"], [], {"kids=0": 1}),
    ],
)
def test_a_direction_is_that_of_the_second_class(rising, falling, expected):
    assert read_directions(dataset(), rising, falling) == expected


def test_numbered_classes_go_in_their_order_without_the_unlabelled_rows():
    y = pd.Series(np.resize([10, np.nan, 9], 101))
    assert read_directions(dataset(y), ["income=10", "debt=9"], []) == {"income": 1, "debt": -1}


def test_a_class_may_have_an_equals_sign():
    y = DECISIONS.map({"approved": ">50", "refused": "<=50"})
    assert read_directions(dataset(y), ["income=<=50"], []) == {"income": -1}


@pytest.mark.parametrize(
    ("task", "rising", "falling", "message"),
    [
        ("classification", ["incom"], [], "Did you mean 'income'"),
        ("classification", ["income=aproved"], [], "Did you mean 'approved'"),
        ("classification", [], ["town=approved"], "'town' has levels"),
        ("classification", ["income=approved", "income"], [], "both rise and fall"),
        ("regression", ["income=approved"], [], "can name no class"),
    ],
)
def test_a_flag_that_cannot_be_meant_is_refused(task, rising, falling, message):
    with pytest.raises(BadInput, match=message):
        read_directions(dataset(task=task), rising, falling)


def test_the_directions_are_said_of_the_second_class_or_of_the_prediction():
    classifier = SimpleNamespace(classes_=np.array(["no", "yes"]))
    assert in_words(classifier, {"income": 1, "debt": -1}) == (
        "As you asked, the probability of 'yes' may only rise with income, and only fall with debt."
    )
    assert in_words(object(), {"debt": -1}) == "As you asked, the prediction may only fall with debt."


def regressor(predict=lambda rows: 0 * rows.income, test_score=0.8):
    return SimpleNamespace(predict=predict, score=lambda rows, y: test_score if len(rows) == 10 else 1)


NUMBERS = Split(X, X[:10], pd.Series(np.resize([-100, 100], 101)), X.income[:10], False, 0)
"""The target's deviation is 100, and the 5% and 95% quantiles of the income are 90 apart."""


@pytest.mark.parametrize(("sign", "way"), [(1, "rises"), (-1, "falls")])
def test_an_effect_against_a_direction_is_refused_only_if_it_is_large_for_the_target(sign, way):
    directions = {"owns": 1, "income": sign}
    check_directions(regressor(lambda rows: sign * rows.income), regressor(), NUMBERS, directions)
    check_directions(regressor(lambda rows: -sign * 0.16 * rows.income), regressor(), NUMBERS, directions)
    with pytest.raises(BadInput, match=rf"the prediction {way} with 'income'.* to {-sign * 17.1}\.$"):
        check_directions(regressor(lambda rows: -sign * 0.18 * rows.income), regressor(), NUMBERS, directions)


def test_the_effect_is_a_mean_over_the_rows():
    free = regressor(lambda rows: np.where(rows.index < 10, -1, 1) * rows.income)
    check_directions(free, regressor(), NUMBERS, {"income": 1})


def test_directions_may_cost_a_tenth_of_the_held_out_score():
    for score in (1, 0.71):
        check_directions(regressor(), regressor(test_score=score), NUMBERS, {"income": 1})
    with pytest.raises(BadInput, match=r"with 'income': held to it, a forest's R² falls from 0.80 to 0.69"):
        check_directions(regressor(), regressor(test_score=0.69), NUMBERS, {"income": 1})


def comparison(y=DECISIONS, rising=(), falling=(), **params):
    wishes = {"prefer": (), "avoid": (), "never": (), "performance": None, "max_features": None}
    return compare(dataset(y), rising=rising, falling=falling, seed=0, n_estimators=3, **wishes | params)


def test_a_contradicted_direction_names_the_flag_for_the_other_class():
    with pytest.raises(BadInput, match=r"of 'refused' rises .* from 1 to 0\. .* --rising income=approved$"):
        comparison(rising=["income"])
    with pytest.raises(BadInput, match=r"of 1 falls .* --falling income=0$"):
        comparison((X.income > 50).astype(int), falling=["income"])


def test_a_direction_through_a_valley_is_refused_for_the_accuracy_that_it_costs():
    with pytest.raises(BadInput, match="accuracy falls from"):
        comparison((abs(X.income - 50) > 25).astype(int), rising=["income"])


def test_both_forests_keep_a_direction_that_the_data_bear_out():
    compared = comparison(rising=["income=approved"])
    assert compared.plain.monotonic_cst == compared.forest.monotonic_cst == {"income": -1}


@pytest.mark.filterwarnings("always::xrf_core.AllowanceWarning")
def test_a_wish_that_is_out_of_reach_is_not_said_again_as_a_warning():
    compared = comparison(avoid=("income",), solver=lambda objective, n_trees, rng: np.ones(n_trees))
    assert "gets 0% of the way" in compared.forest.steering_
    assert compared.warned == ()


@pytest.mark.parametrize(
    ("performance", "alpha", "loss", "gives_advice"),
    [
        (None, "auto", "0.030, above the allowance; both are estimates.", False),
        ("accuracy", 1, "0.030. Only --alpha auto keeps to --max-loss.", True),
        ("f1", 1, "0.100. Only --alpha auto keeps to --max-loss.", False),
    ],
)
def test_f1_is_advised_only_to_one_who_asked_for_accuracy(performance, alpha, loss, gives_advice):
    settings = {"performance": performance, "alpha": alpha, "alpha_": 1, "max_loss": 0.02}
    forest = SimpleNamespace(**settings, preferences_=np.ones(5), classes_=["common", "rare"])
    y = pd.Series(["common"] * 9 + ["rare"])
    compared = ForestComparison(Split(X, X[:10], y, y, True, 0), None, forest)
    vars(compared)["_measured"] = {
        "plain": {"accuracy": 0.9, "f1": 0.8, "recall": {"common": 0.9, "rare": 0.9}},
        "XRF": {"accuracy": 0.87, "f1": 0.7, "recall": {"common": 0.9, "rare": 0.6}},
    }
    on_the_loss, on_the_class = compared.cautions()
    assert on_the_loss == f"The held-out loss is {loss}"
    assert on_the_class.endswith("Try --performance f1.") == gives_advice
