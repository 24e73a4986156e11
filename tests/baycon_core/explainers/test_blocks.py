"""Many rows at once, against the search of one row and against brute force."""

import itertools
import math

import lightgbm
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from baycon_core import BayCon, Constraints, Cost, InputError, Judge, ReasonCodes, Target
from baycon_core._search.block import count_before
from small_problems import SmallProblem

RNG = np.random.default_rng(0)
YES = Target.label(True)
# Nobody with few hours has a high gain, so the cheapest change is often an outlier.
X = pd.DataFrame({"hours": RNG.integers(0, 30, 900), "kind": pd.Categorical(RNG.choice(list("abc"), 900))})
X["gain"] = (X.hours + RNG.integers(0, 5, 900)) * 3
Y = X.gain + RNG.normal(0, 3, 900) > 70
BOOSTED = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(X, Y)
DECLINED = X[~BOOSTED.predict(X)][:40]


@pytest.fixture
def searches(monkeypatch):
    """The rows that got a search of their own."""
    rows, searched = [], BayCon._searched

    def noting(self, case, *budget):
        rows.append(case.x)
        return searched(self, case, *budget)

    monkeypatch.setattr(BayCon, "_searched", noting)
    return rows


def test_counting_starts_again_with_each_owner():
    owners, marked = np.array([0, 0, 0, 2, 2, 5]), np.array([1, 0, 1, 1, 1, 1], bool)
    assert count_before(owners, marked).tolist() == [0, 1, 1, 0, 1, 0]


@pytest.mark.parametrize("cost", [None, Cost({"gain": 2}, per_change=0.1)])
def test_a_rows_answers_do_not_depend_on_its_block(cost, searches):
    explainer = BayCon(BOOSTED, X, cost=cost, max_results=5, random_state=0)
    together, backwards = (explainer.explain_many(rows, YES) for rows in (DECLINED, DECLINED[::-1]))
    for position, (one, other) in enumerate(zip(together, backwards[::-1], strict=True)):
        alone = explainer.explain(DECLINED.iloc[[position]], YES)
        pd.testing.assert_frame_equal(one.counterfactuals, other.counterfactuals)
        pd.testing.assert_frame_equal(one.counterfactuals, alone.counterfactuals)
        pd.testing.assert_frame_equal(one.candidates, alone.candidates)
    assert len(searches) < len(DECLINED) / 2


def test_past_an_outlier_it_finds_about_the_cheapest_plausible_row(searches):
    grid = pd.DataFrame(itertools.product(range(30), "abc", range(X.gain.max() + 1)), columns=X.columns)
    grid = grid.astype(X.dtypes)
    grid = grid[BOOSTED.predict(grid)]
    judge, ratios, n_blocked = Judge(BOOSTED, X, cost=Cost()), [], 0
    rows = DECLINED[:12]
    found = BayCon(BOOSTED, X, cost=Cost(), max_results=1, random_state=0).explain_many(rows, YES)
    for (_, row), explanation in zip(rows.iterrows(), found, strict=True):
        costs = (grid.hours - row.hours).abs() / 29 + (grid.gain - row.gain).abs() / np.ptp(X.gain)
        costs += grid.kind != row.kind
        least = costs[~judge.outliers(row, grid).to_numpy()].min()
        n_blocked += least > 1.2 * costs.min()
        ratios.append(explanation.scores.cost[0] / least)
        assert not judge.outliers(row, explanation.counterfactuals).any()
    assert n_blocked >= 6
    assert min(ratios) > 1 - 1e-9
    assert np.mean(ratios) < 1.05
    assert len(searches) <= 4


@pytest.mark.parametrize("kind", ["forest", "lightgbm", "linear", "bins", "splines"])
def test_every_answer_of_a_block_is_allowed_works_and_has_its_true_cost(kind):
    n_found = 0
    for problem in (SmallProblem(seed, kind) for seed in range(6)):
        rows, targets = zip(*(problem.question() for _ in range(6)), strict=True)
        explainer = BayCon(problem.model, problem.X, **problem.settings, max_results=6)
        for row, target, result in zip(rows, targets, explainer.explain_many(rows, targets), strict=True):
            if len(found := result.counterfactuals):
                n_found += 1
                assert (problem.allowed(row, found) & problem.meets(row, target, found)).all()
                np.testing.assert_allclose(result.scores.cost, problem.costs(row, found), atol=1e-9)
                assert result.scores.cost.is_monotonic_increasing and not found.duplicated().any()
    assert n_found > 8


def test_the_model_itself_has_the_last_word_on_a_block():
    numbers = X[["hours", "gain"]]
    model = LogisticRegression().fit(numbers, Y)
    explainer = BayCon(model, numbers, plausibility=None, random_state=0)
    model.intercept_ -= 2  # what was read of it is now out of date
    found = explainer.explain_many(numbers[~Y][:10], YES)
    assert model.predict(pd.concat([one.counterfactuals for one in found])).all()


def test_a_rule_that_raises_for_one_row_costs_the_others_nothing(searches):
    def rule(rows):
        if (rows.hours == 3).any():
            raise KeyError("no tariff")
        return rows.gain >= 0

    limits = Constraints(immutable=["hours"], rules=[rule], infer=False)
    results = list(BayCon(BOOSTED, X, constraints=limits, plausibility=None).explain_stream(DECLINED, YES))
    assert [isinstance(one.error, InputError) for one in results] == (DECLINED.hours == 3).tolist()
    assert len(searches) == (DECLINED.hours == 3).sum() > 0


def test_a_block_keeps_to_each_rows_budget():
    explainer = BayCon(BOOSTED, X, random_state=0)
    assert max(one.stats.model_rows for one in explainer.explain_many(DECLINED[:8], YES)) > 60
    assert (
        max(one.stats.model_rows for one in explainer.explain_many(DECLINED[:8], YES, max_model_rows=60))
        <= 60
    )


def test_rows_on_either_side_of_a_range_each_move_towards_it(searches):
    table = pd.DataFrame({"a": range(101), "b": 0})
    explainer = BayCon(LinearRegression().fit(table, table.a), table, plausibility=None, random_state=0)
    found = explainer.explain_many(table.iloc[[3, 99, 20]], Target.between(40.5, 60.5))
    assert [one.counterfactuals.a[0] for one in found] == [41, 60, 41]
    assert [one.prediction for one in found] == pytest.approx([3, 99, 20])
    assert not searches


def test_the_reasons_of_trees_are_exact_shapley_values_with_many_features_gaps_and_codes():
    table = pd.DataFrame(RNG.integers(0, 5, (400, 10)), columns=list("abcdefghij")).astype(float)
    y = (table.a * table.b * table.c > 8) ^ (table.d + table.j > 6)
    table = table.mask(RNG.random(table.shape) < 0.05)
    model = RandomForestClassifier(4, max_features=5, random_state=0).fit(table, y)
    row, reference = table[~model.predict(table)].iloc[0], table[model.predict(table)][:6]
    players = {"both": ["a", "j"], **{name: [name] for name in "bcdefghi"}}
    sets = [frozenset(taken) for n in range(10) for taken in itertools.combinations(players, n)]
    mixes = [reference.assign(**row.drop([c for one in taken for c in players[one]])) for taken in sets]
    votes = model.predict_proba(pd.concat(mixes))
    worth = dict(zip(sets, (votes[:, 1] - votes[:, 0]).reshape(len(sets), -1).mean(axis=1), strict=True))
    expected = {
        name: sum(
            (worth[rest | {name}] - worth[rest]) / (9 * math.comb(8, len(rest)))
            for rest in sets
            if name not in rest
        )
        for name in players
    }
    explainer = BayCon(model, table, reason_codes=ReasonCodes({"both": ["a", "j"]}, reference))
    found = {one.feature: one.shortfall for one in explainer.reason_list(row, YES, None)}
    assert found == pytest.approx(expected)


def test_a_row_that_only_a_further_model_declines_needs_no_advice():
    numbers = X[["hours", "gain"]]
    lenient, strict = (LogisticRegression().fit(numbers, X.gain > cut) for cut in (40, 70))
    explainer = BayCon(lenient, numbers, must_hold=[strict], plausibility=None, random_state=0)
    found = explainer.explain_many(pd.DataFrame({"hours": [15, 5], "gain": [54, 18]}), YES)
    assert [one.status for one in found] == ["already_met", "found"]
    assert strict.predict(found[1].counterfactuals).all()


def test_a_tied_vote_does_not_send_a_row_to_the_search(searches):
    model = RandomForestClassifier(2, bootstrap=False, max_depth=1).fit([[0], [10]], [False, True])
    model.estimators_[1].tree_.threshold[0] = 7.5  # from 6 to 7 the votes tie, which is no majority
    explanation = BayCon(model, np.arange(11)[:, None], plausibility=None, cost=Cost()).explain([0], YES)
    assert explanation.counterfactuals.iloc[0].tolist() == [8]
    assert not searches


def test_one_rows_own_limits_do_not_change_the_next_rows_answers():
    table = pd.DataFrame({"a": range(101), "b": range(100, -1, -1)})
    model = LinearRegression().fit(pd.DataFrame({"a": [0, 1, 0], "b": [0, 0, 1]}), [0, 1, 0.3])
    limits = Constraints(ranges={"a": (0, 500)}, infer=False)
    fresh, used = (BayCon(model, table, constraints=limits, plausibility=None, random_state=0) for _ in "ab")
    used.explain([0, 0], Target.at_least(50), constraints=Constraints(ranges={"a": (0, 60)}))
    one, other = (explainer.explain([0, 0], Target.at_least(300)) for explainer in (fresh, used))
    pd.testing.assert_frame_equal(one.candidates, other.candidates)


def test_a_target_that_cannot_be_grouped_gets_its_own_error():
    results = BayCon(BOOSTED, X).explain_stream(DECLINED[:3], Target.label([1]))
    assert ["Unknown class" in str(one.error) for one in results] == [True] * 3


def test_an_outlier_in_the_block_does_not_loosen_the_filter_for_the_others():
    explainer = BayCon(BOOSTED, X, max_results=5, random_state=0)
    outlier = DECLINED[:1].assign(hours=29, gain=0)
    _, *beside = explainer.explain_many(pd.concat([outlier, DECLINED]), YES)
    for one, alone in zip(beside, explainer.explain_many(DECLINED, YES), strict=True):
        pd.testing.assert_frame_equal(one.counterfactuals, alone.counterfactuals)


def test_shortfalls_add_up_to_the_gap_to_a_long_reference():
    reference = X[BOOSTED.predict(X)][:150]
    explainer = BayCon(BOOSTED, X, reason_codes=ReasonCodes(reference=reference))
    points = BOOSTED.predict(pd.concat([DECLINED[:1], reference]), raw_score=True)
    shortfalls = explainer.reasons(DECLINED[:1], YES, None).shortfall
    assert shortfalls.sum() == pytest.approx(points[1:].mean() - points[0])
