"""Costs, the further constraints and `must_hold`, for every explainer; and the searches that share their
calls.
"""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from baycon_core import BayCon, Constraints, Cost, Explainer, Judge, Target, retrained
from samples import EXPLAINERS, REFUSED, LoanModel, bundled, encoded, loan_margin, loans, quick
from small_problems import SmallProblem

X, GOOD, OTHER = loans(), Target.label("good"), Target.other_class()


def search(model, data, row, target=OTHER, **constraints):
    return BayCon(
        model, data, constraints=Constraints(**constraints), plausibility=None, random_state=0
    ).explain(row, target)


@pytest.mark.parametrize("kind", EXPLAINERS)
def test_every_answer_meets_the_constraints_in_any_combination_and_has_its_cost(kind):
    n_found = 0
    for seed in range(24):
        problem = SmallProblem(seed, "lightgbm")
        row, target = problem.question()
        result = quick(kind, problem.model, problem.X, **problem.settings).explain(
            row, target, max_model_rows=500
        )
        if len(found := result.counterfactuals):
            n_found += 1
            assert (problem.allowed(row, found) & problem.meets(row, target, found)).all(), seed
            np.testing.assert_allclose(result.scores.cost, problem.costs(row, found), atol=1e-9)
            assert result.scores.cost.is_monotonic_increasing
    assert n_found >= 5


def test_the_judge_agrees_with_brute_force_on_any_rows():
    for seed in range(12):
        problem = SmallProblem(seed, "lightgbm")
        (row, target), rows = problem.question(), problem.grid.sample(400, random_state=seed)
        settings = {name: problem.settings[name] for name in ("constraints", "cost", "must_hold", "ordered")}
        valid = Judge(problem.model, problem.X, **settings).score(row, target, rows).valid
        expected = problem.allowed(row, rows) & problem.meets(row, target, rows)
        assert valid.tolist() == expected[valid.index].tolist(), seed


@pytest.mark.parametrize(
    ("cost", "text", "value"),
    [
        (Cost(), "raise `income` from 50 to 62", 12 / 89),
        (Cost({"income": (1, 9)}, 0.05), "lower `debt` from 20.5 to 8.9", 0.05 + 11.6 / np.ptp(X.debt)),
        (Cost({"housing": 0.2}), "change `housing` from 'rent' to 'own'", 0.2 / 2),
    ],
)
def test_baycon_searches_for_the_users_cost(cost, text, value):
    ordered = {"housing": ["free", "rent", "own"]}
    frozen = Constraints(immutable=["age"], max_changed=1)
    result = BayCon(LoanModel(), X, cost=cost, ordered=ordered, constraints=frozen, random_state=0).explain(
        REFUSED, GOOD
    )
    assert (result.describe(), result.scores.cost[0]) == (text, pytest.approx(value))


@pytest.mark.parametrize("dtype", ["int64", "float32", "unrounded"])
@pytest.mark.parametrize("frozen", [["bonus"], []])
def test_a_search_moves_within_an_equality_rule(dtype, frozen):
    parts = np.random.default_rng(0).uniform(1, 90, (300, 2))
    parts = parts if dtype == "unrounded" else parts.round(1).astype(dtype)
    data = pd.DataFrame(parts, columns=["salary", "bonus"]).assign(total=parts.sum(axis=1))
    for _, row in data[(data.total < 90) & (data.bonus > 30)][:4].iterrows():
        result = search(
            lambda rows: rows.total > 100, data, row, rules=["total == salary + bonus"], immutable=frozen
        )
        best = result.counterfactuals.iloc[0]
        assert best.total == pytest.approx(best.salary + best.bonus)
        assert (result.scores.n_changed[0], best.total) == (2, pytest.approx(100.5, abs=0.6))


def test_a_derived_column_from_a_function_follows_and_costs_nothing():
    data = X.assign(band=np.where(X.income > 70, "high", "low"))
    derived = {"band": lambda rows: np.where(rows.income > 70, "high", "low")}
    result = search(lambda rows: rows.band == "high", data, REFUSED | {"band": "low"}, derived=derived)
    assert (result.describe(), result.counterfactuals.band[0]) == ("raise `income` from 50 to 71", "high")
    assert result.scores.s_f[0] == 3 / 4


def test_narrow_windows_are_found_where_the_data_or_the_trees_have_them():
    gains = pd.DataFrame(
        {"gain": [0] * 300 + [3103] * 20 + [3200, 3000, 5000] * 20 + [8000, 15000, 99999] * 10}
    )
    forest = RandomForestClassifier(5, random_state=0).fit(gains, (gains.gain == 3103) | (gains.gain > 7000))
    assert search(forest, gains, [0]).counterfactuals.gain[0] == 3052
    assert 3052 <= search(lambda rows: forest.predict(rows), gains, [0]).counterfactuals.gain[0] <= 3060
    tailed = pd.DataFrame({"a": np.exp(5 * np.random.default_rng(0).normal(size=500))})
    assert search(lambda rows: rows.a.between(0.001, 0.002), tailed, [3.0]).counterfactuals.a[
        0
    ] == pytest.approx(0.002, rel=0.1)


def test_a_working_range_is_certain_or_says_that_it_was_sampled():
    data = pd.DataFrame({"income": [*range(300), 12_345_678]})
    forest = RandomForestClassifier(1, bootstrap=False).fit(
        data, data.income.between(100, 150) | (data.income > 250)
    )
    for model, sampled in ((forest, False), (lambda rows: forest.predict(rows), True)):
        explainer = BayCon(model, data, plausibility=None, random_state=0)
        result = explainer.explain([50], OTHER)
        working = explainer.working_values(result)
        assert (working, working.sampled) == ([100, 150], sampled)
        assert result.reason.startswith("Found 1 way to")


def test_untouched_values_stay_exact():
    data = pd.DataFrame({"id": 2**60 + 1 + np.arange(10), "a": np.arange(10)})
    assert set(search(lambda rows: rows.a > 5, data, data[:1], immutable=["id"]).counterfactuals.id) == {
        2**60 + 1
    }
    data = pd.DataFrame(
        np.random.default_rng(0).uniform(0, 900, (50, 2)).astype("float16"), columns=["a", "b"]
    )
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = search(lambda rows: rows.a > 800, data, data[data.a < 700][:1])
    assert (result.scores.n_changed[0], result.counterfactuals.b[0]) == (1, result.row.b[0])


@pytest.mark.parametrize(
    "constraints", [{"immutable": ["income"]}, {"steps": {"income": 7}}, {"max_changed": 1}]
)
def test_a_subclass_cannot_return_a_row_that_breaks_a_constraint(constraints):
    class Careless(Explainer):
        def search(self, search, rng):
            search.ask(search.x[None] + [30, -1, 0, 0])

        def select(self, search):
            return np.arange(len(search))

    assert (
        Careless(LoanModel(), X, constraints=Constraints(**constraints)).explain(REFUSED, GOOD).status
        == "not_found"
    )


def test_thousands_of_levels_do_not_make_answers_overshoot():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"a": rng.uniform(0, 100, 6000).round(), "zip": (rng.zipf(1.2, 6000) % 3000).astype(str)}
    )
    explainer = BayCon(
        lambda rows: rows.a > 60, data, constraints=Constraints(immutable=["zip"]), random_state=0
    )
    assert {
        result.counterfactuals.a[0] for result in explainer.explain_many(data[data.a < 50][:40], OTHER)
    } == {61}


def test_further_models_are_asked_only_about_rows_that_pass_the_first():
    class Stricter(LoanModel):
        def predict_proba(self, rows):
            return super().predict_proba(rows.assign(debt=rows.debt + 10))

        def predict(self, rows):
            return super().predict(rows.assign(debt=rows.debt + 10))

    explainer = BayCon(LoanModel(), X, must_hold=[stricter := Stricter()], plausibility=None, random_state=0)
    stricter.asked.clear()
    assert explainer.explain(REFUSED, GOOD).describe() == "raise `income` from 50 to 72"
    assert (loan_margin(pd.concat(stricter.asked)) > -10 - 1e-9).all()


def test_retrained_models_differ_repeat_and_keep_rare_classes_and_levels():
    data = X.assign(housing=X.housing.mask(X.index == 0, "boat"))
    y = pd.Series(LoanModel().predict(X)).mask(X.index == 1, "rare")
    model = encoded(RandomForestClassifier(3)).fit(data, y)
    first, second = (
        [one.predict_proba(data) for one in retrained(model, data, y, 5, random_state=0)] for _ in range(2)
    )
    np.testing.assert_array_equal(first, second)
    assert np.shape(first) == (5, 300, 3)
    assert not any(np.array_equal(*pair) for pair in itertools.combinations(first, 2))


@pytest.mark.parametrize("kind", EXPLAINERS)
def test_rows_share_calls_and_no_result_depends_on_its_company(kind):
    explainer, rows = quick(kind, model := LoanModel(), X), X[loan_margin(X) < 0][:6]
    model.asked.clear()
    alone = [explainer.explain(row, GOOD, max_model_rows=1500) for _, row in rows.iterrows()]
    n_calls = len(model.asked)
    for one, other in zip(alone, explainer.explain_many(rows, GOOD, max_model_rows=1500), strict=True):
        pd.testing.assert_frame_equal(one.counterfactuals, other.counterfactuals)
        assert one.stats.model_rows == other.stats.model_rows
    assert len(model.asked) - n_calls < n_calls / 2


def test_a_search_that_keeps_its_state_on_self_works_in_company():
    class Stateful(Explainer):
        def search(self, search, rng):
            self.row = search.x.copy()
            while not search.valid.any():
                self.row[0] += 1
                search.ask(self.row[None])

    results = Stateful(LoanModel(), X).explain_many([REFUSED, REFUSED | {"debt": 30.5}], GOOD)
    assert [result.counterfactuals.income[0] for result in results] == [62, 72]


def test_a_stream_reads_lazily_and_goes_on_after_a_bad_row():
    data, y = bundled("diabetes")
    explainer = BayCon(LogisticRegression(max_iter=999).fit(data, y), data, plausibility=None, max_results=1)
    rows = itertools.chain(
        [data.iloc[0], {"plas": 1}, data.iloc[0].mask(data.columns == "plas")], itertools.repeat(data.iloc[1])
    )
    results = list(itertools.islice(explainer.explain_stream(rows, Target.label("tested_negative")), 4))
    assert [result.status for result in results] == ["found", "failed", "failed", "already_met"]
    assert "lacks column" in str(results[1].error)
    assert "NaN" in str(results[2].error)
