"""How the registry checks a method, seeds a model, and measures answers and forests."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Target, adapt_model
from samples import loan_margin, loans
from xaibench.config.components import MethodSpec, ModelSpec
from xaibench.data.split import Split
from xaibench.errors import BadInput
from xaibench.registry.forests import measure, roc_auc, with_numbered_levels
from xaibench.registry.methods import method_class, resolve_method, takes_a_cost
from xaibench.registry.metrics import Reference, agreement, measure_answers
from xaibench.registry.survival import meets
from xaibench.registry.training import make_estimator
from xrf_core import forest_importances

MINE = """
from baycon_core import Explainer

class Plain:
    def __init__(self, model, X_train, cost=None, leeway=0):
        pass

    def explain(self, row, target):
        return row

class Named(Explainer):
    def __init__(self, model, X_train, max_result=1, **settings):
        super().__init__(model, X_train, **settings)
"""
LINE = pd.DataFrame({"x": np.arange(30.0)})
THIRDS = pd.Series(np.repeat(["low", "middle", "high"], 10))


def resolved(name, **params):
    Path("mine.py").write_text(MINE)
    return resolve_method(MethodSpec(name=name, params=params), Path.cwd())


@pytest.mark.parametrize("key", ["ordered", "cost", "must_hold", "leeway", "constraints", "random_state"])
@pytest.mark.parametrize("name", ["nearest", "mine:Named"])
def test_an_explainer_cannot_be_given_what_the_runner_sets(name, key):
    with pytest.raises(BadInput, match=f"the runner sets {key}"):
        resolved(name, **{key: 1})


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("mine:Plain", {"cost": 1, "leeway": 1}),
        ("mine:Named", {"max_result": 2}),
        ("mine:Named", {"max_rows": 2}),
        ("nearest", {"plausibility": "lof"}),
    ],
)
def test_a_keyword_that_a_constructor_may_take_is_accepted(name, params):
    kind, _ = resolved(name, **params)
    assert hasattr(kind, "explain")


def test_a_built_in_explainer_refuses_a_keyword_that_resembles_no_option():
    with pytest.raises(BadInput, match="does not take these parameters"):
        resolved("nearest", colour="red")


@pytest.mark.parametrize(
    ("name", "params", "is_told"),
    [
        *((name, {}, True) for name in ("baycon", "exact", "exhaustive", "treecf", "ocean")),
        *((name, {}, False) for name in ("moc", "random", "nice")),
        *((name, {"max_results": 1}, True) for name in ("baycon_paper", "baycon_program", "random", "moc")),
        ("nearest", {"max_results": 1}, False),
    ],
)
def test_a_method_is_told_the_cost_only_if_its_answers_depend_on_it(name, params, is_told):
    assert takes_a_cost(MethodSpec(name=name, params=params), method_class(name)) is is_told


def test_a_stated_seed_of_a_model_stays_and_a_default_one_gives_way():
    def tree(random_state=3):
        return DecisionTreeClassifier(random_state=random_state)

    stated = ModelSpec(name="own:tree", params={"random_state": 5})
    assert make_estimator(stated, tree, "classification", 7).random_state == 5
    seeded = make_estimator(ModelSpec(name="own:tree"), tree, "classification", 7)
    assert (seeded.random_state, seeded.max_depth) == (7, None)


def test_a_row_meets_several_classes_if_it_has_any_of_them():
    model = adapt_model(DecisionTreeClassifier().fit(LINE, THIRDS), LINE)
    are_met = meets(model, LINE[5::10], Target.any_of(["low", "high"]), None)
    assert are_met.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("shift", "before", "expected"),
    [
        (8, 15, [False, False, True]),
        (-8, 15, [True, False, False]),
        (12, 15, [False] * 3),
        (8, None, [False] * 3),
    ],
)
def test_a_shift_is_met_in_its_own_direction_from_the_first_prediction(shift, before, expected):
    model = adapt_model(LinearRegression().fit(LINE, LINE.x), LINE)
    assert meets(model, LINE[5::10], Target.shift(shift), before).tolist() == expected


def reference():
    return Reference(DecisionTreeClassifier().fit(LINE, THIRDS), LINE, THIRDS, [], {})


def test_with_several_classes_neighbours_must_agree_with_the_one_that_the_answer_has():
    # The neighbours of 20 are 18 and 19, which are middle, and 20 to 22, which are high.
    assert agreement(LINE[:1], LINE[20:21], reference(), Target.any_of(["middle", "high"])) == 0.6


def test_a_metric_that_raises_or_is_infinite_has_no_value_and_the_others_keep_theirs():
    metrics = {
        "mean": lambda row, answers: answers.x,
        "broken": lambda row, answers: 1 / 0,
        "endless": lambda row, answers: np.inf,
    }
    values, faults = measure_answers(metrics, LINE[:1], LINE[20:22], Target.other_class(), reference())
    assert values == {"mean": 20.5, "broken": None, "endless": None}
    assert faults == ["The metric broken raised ZeroDivisionError: division by zero"]


@pytest.mark.parametrize(("ordered", "codes"), [(True, [0, 1, 2]), (False, [1, 2, 0])])
def test_levels_are_numbered_in_their_declared_order_or_else_by_the_alphabet(ordered, codes):
    levels = ["low", "middle", "high"]
    table = pd.DataFrame({"grade": pd.Categorical(levels, levels, ordered=ordered)})
    assert with_numbered_levels(Split(table, table, None, None, True, 0)).X_test.grade.tolist() == codes


def test_a_forest_without_probabilities_has_no_area_under_the_curve():
    assert roc_auc(RidgeClassifier().fit(LINE, THIRDS), LINE, THIRDS) == {}


@pytest.mark.parametrize("states", ["nothing", "scaled", "unscaled", "its own"])
def test_a_forests_trees_give_its_importances_unless_it_states_others(states):
    X = loans(60).drop(columns="housing")
    y = loan_margin(loans(60)) > 0
    forest = RandomForestClassifier(4, max_depth=2, random_state=0).fit(X, y)
    scaled, unscaled = (forest_importances(forest, scaled=kind) for kind in (True, False))
    imported = SimpleNamespace(**vars(forest), predict=forest.predict, predict_proba=forest.predict_proba)
    if states != "nothing":
        imported.feature_importances_ = {"scaled": scaled, "unscaled": unscaled, "its own": [2, 1, 1]}[states]
    variant = {"similarity": "cosine", "performance": "accuracy"}
    result = measure(imported, Split(X, X, y, y, True, 0), np.ones(3, bool), np.array([1, 0, -1]), variant)
    vectors = [value for value in result.values() if isinstance(value, list)]
    expected = [[0.5, 0.25, 0.25]] * 2 if states == "its own" else [scaled, unscaled]
    np.testing.assert_allclose(vectors[:2], expected, atol=1e-7)
    assert "roc_auc" not in result
