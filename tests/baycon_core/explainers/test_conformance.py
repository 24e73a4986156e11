"""What every explainer promises."""

import pickle
import random
import time

import numpy as np
import pandas as pd
import pytest

from baycon_core import Constraints, NearestExample, Target
from samples import EXPLAINERS, REFUSED, LoanModel, bundled, credit_forest, loan_margin, loans, quick

pytestmark = pytest.mark.parametrize("kind", EXPLAINERS)
GOOD = Target.label("good")
X = loans()


def explain(kind, row=REFUSED, target=GOOD, model=None, data=X, budget=4000, **options):
    return quick(kind, model or LoanModel(), data, **options).explain(row, target, max_model_rows=budget)


def test_rows_are_valid_distinct_in_range_and_best_first(kind):
    result = explain(kind)
    found = result.counterfactuals
    assert result.status == "found"
    assert (loan_margin(found) > 0).all()
    assert not found.duplicated().any()
    assert found.dtypes.equals(X.dtypes)
    for name in ("income", "debt", "age"):
        assert found[name].between(X[name].min(), X[name].max()).all()
    assert set(found.housing) <= set(X.housing)
    assert (found.debt == found.debt.round(1)).all()
    assert result.scores.score.is_monotonic_decreasing


def test_scores_equal_the_formulas(kind):
    result = explain(kind)
    found, numbers = result.counterfactuals, ["income", "debt", "age"]
    terms = (found[numbers] - pd.Series(REFUSED)[numbers]).abs() / (X[numbers].max() - X[numbers].min())
    gower = (terms.sum(axis=1).astype(float) + (found.housing != "rent")) / 4
    n_changed = (found != pd.Series(REFUSED)).sum(axis=1)
    np.testing.assert_allclose(result.scores.s_x, 1 - gower)
    np.testing.assert_allclose(result.scores.score, (1 - gower) * (1 - n_changed / 4))
    assert result.scores.n_changed.tolist() == n_changed.tolist()
    assert set(result.scores.prediction) == {"good"}


def test_every_constraint_holds(kind):
    constraints = Constraints(
        immutable=["age"],
        increase_only=["income"],
        decrease_only=["debt"],
        ranges={"income": (20, 58)},
        allowed={"housing": ["free"]},
        rules=[lambda rows: rows.income % 2 == 0, "debt >= 0.1 * income"],
        max_changed=2,
    )
    result = explain(kind, constraints=constraints, budget=8000)
    found = result.counterfactuals
    assert len(found)
    assert (found.age == 40).all()
    assert found.income.isin([50, 52, 54, 56, 58]).all()
    assert found.debt.between(0.1 * found.income - 1e-9, 20.5).all()
    assert found.housing.isin(["rent", "free"]).all()
    assert result.scores.n_changed.max() <= 2


def test_a_row_outside_its_range_keeps_its_own_value(kind):
    found = explain(kind, constraints=Constraints(ranges={"age": (60, 65)})).counterfactuals
    assert (found.age == 40).any()
    assert (found.age.between(60, 65) | (found.age == 40)).all()


def test_ranges_widen_the_training_range(kind):
    if kind is NearestExample:
        pytest.skip("It takes its values from training rows.")
    constraints = Constraints(immutable=["debt", "age", "housing"], ranges={"income": (0, 200)})
    target = Target.at_least(80)
    found = explain(kind, target=target, model=loan_margin, constraints=constraints, plausibility=None)
    assert found.counterfactuals.income.between(142, 200).all()
    assert found.status == "found"


def test_one_seed_fixes_the_result_and_global_generators_are_left_alone(kind):
    states = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    first, second = explain(kind), explain(kind)
    pd.testing.assert_frame_equal(first.counterfactuals, second.counterfactuals)
    assert first.stats.model_rows == second.stats.model_rows
    assert states == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


@pytest.mark.parametrize("budget", [2, 3, 50, 400])
def test_the_row_budget_holds_and_is_counted_truly(kind, budget):
    model = LoanModel()
    explainer = quick(kind, model, X)
    assert sum(map(len, model.asked)) <= 250
    model.asked.clear()
    stats = explainer.explain(REFUSED, GOOD, max_model_rows=budget).stats
    assert stats.model_rows == sum(map(len, model.asked)) <= budget
    assert stats.model_calls == len(model.asked)


def test_the_time_budget_ends_a_search(kind):
    def slow(rows):
        time.sleep(0.02)
        return loan_margin(rows)

    result = quick(kind, slow, X).explain(REFUSED, Target.at_least(1e6), max_seconds=0.03)
    assert result.stats.timed_out
    assert "time budget" in result.reason


def test_the_model_is_asked_about_exactly_the_returned_rows(kind):
    model = LoanModel()
    found = explain(kind, model=model).counterfactuals
    assert len(found.merge(pd.concat(model.asked).drop_duplicates())) == len(found) > 0


def test_the_target_is_resolved_for_each_row(kind):
    rows = pd.DataFrame([REFUSED, REFUSED | {"income": 70}])
    explainer = quick(kind, LoanModel(), X)
    flipped = explainer.explain_many(rows, Target.other_class(), max_model_rows=2000)
    assert [set(result.scores.prediction) for result in flipped] == [{"good"}, {"bad"}]
    met = explainer.explain(rows.iloc[1], GOOD)
    assert (met.status, len(met.counterfactuals)) == ("already_met", 0)
    assert met.counterfactuals.dtypes.equals(X.dtypes)


def test_an_impossible_target_ends_with_a_reason_and_near_misses(kind):
    result = explain(kind, target=Target.at_least(500), model=loan_margin, budget=3000)
    assert result.status == "not_found"
    assert result.counterfactuals.empty
    assert len(result.near_misses)
    assert result.near_miss_scores.s_y.between(0, 1, inclusive="neither").all()
    np.testing.assert_allclose(result.near_miss_scores.prediction, loan_margin(result.near_misses))


def test_frozen_features_are_named_as_the_reason(kind):
    result = explain(kind, constraints=Constraints(immutable=list(X)))
    assert result.status == "not_found"
    assert "constraints" in result.reason


def test_a_closed_range_near_zero(kind):
    found = explain(kind, target=Target.between(-0.5, 0.5), model=loan_margin).counterfactuals
    assert len(found)
    assert loan_margin(found).between(-0.5, 0.5).all()


def test_a_probability_target(kind):
    found = explain(kind, target=Target.probability("good", at_least=0.9)).counterfactuals
    assert len(found)
    assert (LoanModel().predict_proba(found)[:, 1] >= 0.9).all()


def test_labels_alone_on_an_array(kind):
    data = X[["income", "debt"]].to_numpy()
    result = explain(kind, [50, 20.5], Target.label(True), lambda rows: rows[:, 0] - rows[:, 1] > 40, data)
    assert result.status == "found"
    assert (result.counterfactuals[0] - result.counterfactuals[1] > 40).all()


@pytest.mark.parametrize("drop_first", [False, True])
def test_one_hot_groups_stay_valid_and_count_once(kind, drop_first):
    data = pd.get_dummies(X, drop_first=drop_first, dtype="uint8")
    group = [name for name in data if name.startswith("housing")]
    row = data[data.housing_rent == 1].iloc[[0]]
    constraints = Constraints(one_hot={"housing": group})
    result = explain(
        kind, row, Target.label(1), lambda rows: rows.housing_own, data, constraints=constraints, budget=1500
    )
    assert result.counterfactuals[group].sum(axis=1).eq(1).all()
    assert result.counterfactuals.dtypes.equals(data.dtypes)
    n_changed = 1 + (result.counterfactuals.iloc[0] != row.iloc[0])[["income", "debt", "age"]].sum()
    assert (result.scores.n_changed[0], result.scores.s_f[0]) == (n_changed, 1 - n_changed / 4)
    assert n_changed == 1 or kind is NearestExample


def test_the_model_gets_its_own_columns_and_dtypes(kind):
    rng, n = np.random.default_rng(0), 200
    data = pd.DataFrame(
        {
            "text": rng.choice(["a", "b", "None"], n),
            "object": pd.Series(rng.choice(["x", "y"], n), dtype=object),
            "category": pd.Categorical(rng.choice(["low", "high"], n), ["low", "mid", "high"], ordered=True),
            "flag": rng.random(n) < 0.5,
            "nullable": pd.array(rng.integers(0, 9, n), "Int64"),
            "small": rng.integers(0, 255, n).astype("uint8"),
            "single": rng.uniform(15, 40, n).round(1).astype("float32"),
            "coded": rng.choice([10, 20, 70], n),
            "constant": 3.0,
        }
    )
    data.loc[1, "nullable"] = pd.NA

    def model(rows):
        assert rows.dtypes.equals(data.dtypes)
        assert rows.coded.isin([10, 20, 70]).all()
        return (rows.small < 30) | (rows.single > 36)

    row = data[~model(data)].iloc[[0]]
    found = explain(kind, row, Target.label(True), model, data, categorical=["coded"]).counterfactuals
    assert model(found).all()
    assert (found.constant == 3).all()
    assert len(found)
    assert all(len(str(value)) <= 4 for value in found.single.to_numpy())


def test_an_all_categorical_table(kind):
    data = pd.DataFrame(np.random.default_rng(0).choice(list("abc"), (100, 3)), columns=["p", "q", "r"])
    result = explain(
        kind,
        dict.fromkeys(data, "a"),
        Target.label(True),
        lambda rows: (rows.p == "b") & (rows.q == "c"),
        data,
        plausibility=None,
    )
    assert result.counterfactuals.loc[0, ["p", "q"]].tolist() == ["b", "c"]


def test_missing_values_in_the_row_and_the_data(kind):
    data = X.assign(debt=X.debt.mask(X.index % 7 == 0), housing=X.housing.mask(X.index % 9 == 0))
    row = REFUSED | {"debt": np.nan, "housing": np.nan}
    result = explain(kind, row, Target.label(True), lambda rows: rows.income > 60, data, plausibility=None)
    best = result.counterfactuals.iloc[0]
    assert best.income > 60
    assert best[["debt", "housing"]].isna().all()
    assert result.scores.n_changed[0] == 1 + (best.age != 40)
    assert best.age == 40 or kind is NearestExample


def test_a_column_transformer_pipeline(kind):
    data, model = bundled("german_credit")[0], credit_forest()
    result = explain(kind, data.iloc[[1]], Target.other_class(), model, data, plausibility=None, budget=1500)
    assert result.status == "found"
    assert (model.predict(result.counterfactuals) != model.predict(data.iloc[[1]])).all()


def test_explainers_and_results_pickle(kind):
    explainer = pickle.loads(pickle.dumps(quick(kind, LoanModel(), X)))
    result = pickle.loads(pickle.dumps(explainer.explain(REFUSED, GOOD, max_model_rows=4000)))
    assert result.describe() == explain(kind).describe()
