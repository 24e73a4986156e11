"""Actions, protected columns, labels, reasons, and a threshold that further models keep."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, InputError, Judge, StatedModel, Target, retrained
from baycon_core.plots import plot_change_frequency
from optional import optional
from samples import EXPLAINERS, quick

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    RNG.integers(0, [40, 30, 20, 20, 6], (400, 5)), columns=["in_file", "late", "debt", "cash", "cards"]
)
SCORE = X.in_file / 10 + X.late / 6 - X.debt / 3 + X.cash / 8 - X.cards / 2
X["late"] = X.late.mask(X.index % 9 == 0, -7)
ACTIONS = {
    "wait": {"effects": {"in_file": 1, "late": 1}, "up_to": 12},
    "repay": {"effects": {"debt": -2, "cash": -1}, "up_to": 8},
}
LIMITS = Constraints(actions=ACTIONS, special={"late": [-7]})
COST = Cost({"wait": 0.5}, per_change=0.05)
YES = Target.label(True)
MODELS = {
    "trees": GradientBoostingClassifier(n_estimators=15, random_state=0).fit(X, SCORE > 2),
    "linear": LogisticRegression(max_iter=999).fit(X, SCORE > 2),
}


def every_way(row):
    """All rows that the actions and `cards` can reach, with their costs, worked out by hand."""
    ways = pd.DataFrame(itertools.product(range(13), range(9), range(6)), columns=["wait", "repay", "cards"])
    late = row.late + ways.wait * (row.late != -7)
    rows = pd.DataFrame(
        {
            "in_file": row.in_file + ways.wait,
            "late": late,
            "debt": row.debt - 2 * ways.repay,
            "cash": row.cash - ways.repay,
            "cards": ways.cards,
        }
    )
    terms = np.column_stack([0.5 * ways.wait / 12, ways.repay / 8, (ways.cards - row.cards).abs() / 5])
    costs = pd.Series((terms + 0.05 * (terms > 0)).sum(axis=1))
    possible = (rows.debt >= 0) & (rows.cash >= 0)
    return rows[possible], costs[possible]


@pytest.mark.parametrize("budget", [2, None], ids=["by reading", "after a search"])
@pytest.mark.parametrize("kind", MODELS)
def test_proofs_with_actions_agree_with_brute_force(kind, budget):
    model = MODELS[kind]
    explainer = Exact(model, X, constraints=LIMITS, cost=COST, openings=False, random_state=0)
    for _, row in X[~model.predict(X)][:12].iterrows():
        rows, costs = every_way(row)
        proof = explainer.explain(row, YES, max_model_rows=budget).proof
        assert proof.kind != "bound"
        assert proof.lower_bound == pytest.approx(
            np.min(costs[model.predict(rows)].to_numpy(), initial=np.inf), abs=1e-6
        )


@pytest.mark.parametrize("kind", EXPLAINERS)
def test_every_explainer_moves_columns_by_actions_alone_and_the_judge_finds_the_amounts(kind):
    model, row = MODELS["linear"], pd.Series({"in_file": 20, "late": 12, "debt": 10, "cash": 9, "cards": 2})
    settings = {"constraints": LIMITS, "cost": COST}
    result = quick(kind, model, X, plausibility=None, **settings).explain(row, YES, max_model_rows=600)
    rows, costs = every_way(row)
    matched = result.counterfactuals.merge(rows.assign(cost=costs), how="left")
    np.testing.assert_allclose(matched.cost, result.scores.cost)
    judged = Judge(model, X, **settings).score(row, YES, rows[::7])
    np.testing.assert_allclose(judged.cost, costs[::7].iloc[judged.index])
    assert judged.valid.tolist() == model.predict(rows[::7])[judged.index].tolist()


def test_a_column_that_moves_without_its_action_is_refused():
    judge = Judge(lambda rows: rows.in_file > 25, X, constraints=LIMITS)
    proposals = [[26, 18, 10, 9, 2], [26, 12, 10, 9, 2], [33, 25, 10, 9, 2]]
    assert judge.score([20, 12, 10, 9, 2], YES, proposals).valid.sort_index().tolist() == [True, False, False]


def test_advice_is_worded_as_the_action_with_plain_names_and_units():
    labels = {
        "wait": {"name": "wait", "unit": "months"},
        "in_file": {"name": "time on file"},
        "cards": {"name": "open cards", "unit": "cards"},
    }
    limits = Constraints(actions={"wait": ACTIONS["wait"]}, special={"late": [-7]}, labels=labels)
    explainer = Exact(
        lambda rows: (rows.in_file >= 26) & (rows.cards < 2), X, constraints=limits, cost=Cost()
    )
    assert explainer.explain([20, -7, 10, 9, 2], YES).describe() == (
        "lower open cards from 2 to 1 cards and wait 6 months (which takes time on file from 20 to 26)"
    )


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"actions": {"debt": ACTIONS["wait"]}}, "has the name of a column"),
        ({"actions": {"wait": {"effects": {"lat": 1}, "up_to": 3}}}, "Did you mean 'late'"),
        ({"actions": {"wait": {"effects": {"late": 1}}}}, "effects and up_to"),
        ({"actions": {"wait": {"effects": {"late": 0}, "up_to": 3}}}, "other than 0"),
        ({"actions": ACTIONS, "immutable": ["late"]}, "moved by an action"),
        ({"labels": {"debt": {"title": "x"}}}, "a name and a unit"),
    ],
)
def test_bad_actions_and_labels(limits, message):
    with pytest.raises(InputError, match=message):
        Constraints(**limits).check(X)


def test_a_protected_column_is_no_opening_and_an_immutable_one_is():
    model = DecisionTreeClassifier().fit(X, X.cards > 3)
    openings = [
        Exact(model, X, constraints=Constraints(**{way: ["cards"]})).explain([1] * 5, YES).proof.opening
        for way in ("protected", "immutable")
    ]
    assert (openings[0], openings[1].feature) == (None, "cards")


def test_the_reasons_of_a_scorecard_are_the_points_that_it_loses():
    binning = optional("optbinning").BinningProcess(list(X), special_codes=[-7])
    card = optional("optbinning").Scorecard(binning, LogisticRegression()).fit(X, (SCORE > 2).astype(int))
    points = card.binning_process_.transform(X) * card.estimator_.coef_[0]
    totals = points.sum(axis=1)
    approved = totals[card.predict(X) == 1].sort_values(kind="stable")
    expected = points.loc[approved.index[: len(approved) // 10]].mean() - points.loc[worst := totals.idxmin()]
    reasons = BayCon(card, X).reasons(X.loc[worst], Target.label(1), n=None).set_index("feature")
    np.testing.assert_allclose(reasons.shortfall[X.columns], expected, atol=1e-9)
    assert reasons.value.to_dict() == X.loc[worst].to_dict()


def test_reasons_are_exact_shapley_values():
    y = SCORE + X.debt * X.cards * X.cash / 200
    model, row = RandomForestRegressor(5, random_state=0).fit(X, y), X.loc[y.idxmin()]
    predicted = pd.Series(model.predict(X))
    meeting = predicted[predicted >= 3].sort_values(kind="stable")
    background = X.loc[meeting.index[: len(meeting) // 10]]
    worth = {
        frozenset(taken): model.predict(background.assign(**row.drop(list(taken)))).mean()
        for size in range(6)
        for taken in itertools.combinations(X, size)
    }
    expected = dict.fromkeys(X, 0.0)
    for order in itertools.permutations(X):
        for n, name in enumerate(order):
            expected[name] += (
                worth[frozenset(order[: n + 1])] - worth[frozenset(order[:n])]
            ) / math.factorial(5)
    explainer = BayCon(model, X)
    assert dict(
        explainer.reasons(row, Target.at_least(3), None)[["feature", "shortfall"]].values
    ) == pytest.approx(expected)
    assert (
        explainer.reasons(row, Target.at_least(3), 2).feature.tolist()
        == sorted(expected, key=expected.get)[:-3:-1]
    )
    assert explainer.reasons(row, Target.at_most(100)).empty


def test_with_many_features_the_reasons_of_a_sum_are_still_exact_and_none_is_a_strength():
    wide = pd.DataFrame(RNG.normal(size=(300, 14)).round(2))
    model = LinearRegression().fit(wide, wide @ np.arange(14))
    predicted = pd.Series(model.predict(wide))
    background = wide.loc[predicted[predicted >= 5].nsmallest((predicted >= 5).sum() // 10).index]
    row = wide.loc[(predicted + 10).abs().idxmin()]
    expected = ((background.mean() - row) * np.arange(14)).sort_values(ascending=False)
    reasons = BayCon(model, wide).reasons(row, Target.at_least(5), n=14)
    np.testing.assert_allclose(reasons.shortfall, expected[expected > 1e-6], atol=1e-9)


def test_further_models_keep_a_stated_threshold_and_answers_carry_their_probability():
    model = MODELS["linear"]
    others = retrained(model, X, SCORE > 2, n=4, random_state=0)
    explainer = BayCon(
        StatedModel(model, threshold=0.9), X, must_hold=others, plausibility=None, random_state=0
    )
    result = explainer.explain(X.loc[SCORE.idxmin()], YES)
    assert min(other.predict_proba(result.counterfactuals)[:, 1].min() for other in others) >= 0.9
    np.testing.assert_allclose(result.scores.probability, model.predict_proba(result.counterfactuals)[:, 1])


@pytest.mark.parametrize(
    ("value", "text"), [(0.9999999, "0.9999999"), (1.0000001, "1"), (0.123456789, "0.123457")]
)
def test_a_number_is_written_on_its_own_side_of_the_target(value, text):
    assert Target.at_least(1).written(value) == text


def test_retrained_models_keep_all_that_was_stated():
    regressor = LinearRegression().fit(X, SCORE > 2)
    stated = StatedModel(regressor, "probability", threshold=0.6, columns_apart=True)
    (again,) = retrained(stated, X, SCORE > 2, n=1, random_state=0)
    assert (again.output, again.threshold, again.columns_apart) == ("probability", 0.6, True)
    assert not np.allclose(again.model.coef_, regressor.coef_)


def test_the_figure_of_many_rows_has_a_bar_for_an_action():
    table = pd.DataFrame({"months": range(50)})
    limits = Constraints(actions={"wait": {"effects": {"months": 1}, "up_to": 40}})
    explainer = BayCon(lambda rows: rows.months > 20, table, constraints=limits, plausibility=None)
    (axes,) = plot_change_frequency(explainer.explain_many(table[:3], YES)).axes
    assert [bar.get_width() for bar in axes.patches] == [1]
