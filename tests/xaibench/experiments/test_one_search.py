"""What one search is given, and how its answers are scored, on a model that can be worked out by hand."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from baycon_core import MOC, Explainer, PaperBayCon, Target
from samples import QUICK, REFUSED, LoanModel, loan_margin, loans
from xaibench.config.components import MethodSpec
from xaibench.config.constraints import ConstraintsSpec, CostSpec
from xaibench.config.counterfactuals import TargetSpec
from xaibench.data.dataset import Dataset
from xaibench.experiments.counterfactual.answers import Answers
from xaibench.experiments.counterfactual.scoring import score_answers
from xaibench.experiments.counterfactual.search import run_search, score_stored
from xaibench.experiments.counterfactual.trained_method import train_method
from xaibench.experiments.counterfactual.trained_model import (
    Conditions,
    PlannedSearch,
    TrainedModel,
    resolve_target,
)
from xaibench.methods.counting import HiddenModel

X = pd.concat([pd.DataFrame([REFUSED]), loans(100)], ignore_index=True)
"""The first row is explained. It is approved from an income of 62 on."""
INCOME_RANGE = np.ptp(X.income)
PLAIN = Conditions(ConstraintsSpec(infer=False), CostSpec())
PLANNED = PlannedSearch(MethodSpec(name="m:M"), PLAIN, 0, TargetSpec(label="good"), 0, 10, False, "id", True)


def black_box(model=None):
    model = model or LoanModel()
    dataset = Dataset("t", X, pd.Series(model.predict(X)), "classification", ["housing"])
    return TrainedModel(dataset, [0], model, {}, [])


def regressor():
    numbers = X.drop(columns="housing")
    y = loan_margin(X.assign(housing="rent"))
    dataset = Dataset("t", numbers, y, "regression", [])
    return TrainedModel(dataset, [0], LinearRegression().fit(numbers, y), {}, [], tested=[3, 1, 2])


def with_incomes(*incomes):
    return X.iloc[[0] * len(incomes)].assign(income=incomes)


def on(track, **changes):
    return replace(PLANNED, method=MethodSpec(name="m:M", track=track), **changes)


def scored(*incomes, planned=PLANNED, metrics=None, **facts):
    trained = black_box()
    answers = replace(Answers(with_incomes(*incomes), len(incomes), {}, False, False), **facts)
    return score_answers(planned, trained, trained.resolve(planned), answers, metrics or {}, ())


def searched(kind, planned=PLANNED, trained=None):
    trained = trained or black_box()
    method = train_method(planned.method, planned.conditions, 0, trained, kind)
    return run_search(planned, method, trained, {}, ())


class Raises:
    """It raises the income, and keeps what it was told."""

    def __init__(self, model, X_train, **told):
        self.model, self.told = model, told

    def explain(self, row, target):
        return with_incomes(90, 55, 70).astype(object)


class Draws(Explainer):
    def search(self, search, rng):
        search.ask(search.domain.uniform(30, rng))


@pytest.mark.parametrize(
    ("track", "is_cheapest_first", "n_counted", "income"),
    [("asking", False, 3, 70), ("lasting", False, 1, 90), ("lasting", True, 1, 70)],
)
def test_the_cheapest_answer_counts_but_on_the_lasting_track_the_first(
    track, is_cheapest_first, n_counted, income
):
    result = scored(55, 90, 70, 80, planned=on(track), is_cheapest_first=is_cheapest_first)
    assert (result["n_counterfactuals"], result["n_rejected"]) == (n_counted, 1)
    assert result["best_cost"] == pytest.approx((income - 50) / INCOME_RANGE)
    assert result["merit"] == pytest.approx(1 / (1 + result["best_cost"]))


def test_under_the_papers_cost_the_merit_is_the_score():
    result = scored(70, planned=replace(PLANNED, conditions=replace(PLAIN, cost=None)))
    assert result["merit"] == pytest.approx((1 - 20 / INCOME_RANGE / 4) * 3 / 4)


@pytest.mark.parametrize(("is_cheapest_first", "first"), [(False, 90), (True, 70)])
def test_a_metric_gets_the_valid_answers_in_the_methods_order(is_cheapest_first, first):
    metrics = {"first": lambda row, answers: answers.income[0], "n": lambda row, answers: len(answers)}
    result = scored(55, 90, 70, metrics=metrics, is_cheapest_first=is_cheapest_first)
    assert result["metrics"] == {"first": first, "n": 2}
    assert "reason" not in result


@pytest.mark.parametrize(
    ("track", "knows_the_cost", "are_kept"),
    [("reading", True, True), ("reading", False, False), ("lasting", True, False)],
)
def test_every_claim_about_the_cost_is_void_under_another_question(track, knows_the_cost, are_kept):
    claims = {"proof": "optimal", "lower_bound": 0.1, "optimal": True}
    result = scored(70, planned=on(track, knows_the_cost=knows_the_cost), spent=claims | {"seconds": 2})
    assert [name in result for name in claims] == [are_kept] * 3
    assert result["seconds"] == 2


@pytest.mark.parametrize(("n_claimed", "n_rejected"), [(0, 0), (1, 0), (2, 1), (3, 2)])
def test_only_a_row_that_was_claimed_can_be_rejected(n_claimed, n_rejected):
    result = scored(70, 55, 56, n_claimed=n_claimed)
    assert (result["n_counterfactuals"], result["n_rejected"]) == (1, n_rejected)
    assert result["why_rejected"] == ("the target is missed" if n_rejected else None)


def test_each_answer_has_its_own_closeness_by_the_program():
    unit = X.income[1:].quantile(0.95) - X.income[1:].quantile(0.05) + 1
    closeness = scored(90, 55, 70)["strict"]["s_x_program"]
    assert closeness == pytest.approx([1 - 20 / unit / 4, 1 - 40 / unit / 4])


def test_on_the_programs_scale_a_kept_gap_is_no_change_and_a_numbered_level_is_a_whole_one():
    table = pd.DataFrame({"a": np.arange(101.0), "code": np.arange(101) % 7})
    trained = TrainedModel(Dataset("t", table, table.a, "regression", ["code"]), [], None, {}, [])
    row = pd.DataFrame({"a": [np.nan], "code": [0]})
    rows = pd.DataFrame({"a": [np.nan, 5, np.nan], "code": [0, 0, 1]})
    assert trained.closeness_by_the_program(row, rows).tolist() == [1, 0.5, 0.5]


def test_stored_answers_get_the_scores_of_the_search_that_made_them():
    result = searched(Raises)
    stored = result.pop("answers")
    assert result["n_counterfactuals"] == 2
    assert score_stored(PLANNED, black_box(), {}, (), stored) == result


def test_numbers_that_came_back_as_text_are_stored_as_numbers():
    answers = Answers(with_incomes("70", 80), 1, {"seconds": 2}, True, False)
    read = Answers.from_bytes(answers.to_bytes(X[:1]))
    assert read.rows.income.tolist() == [70, 80]
    assert read.rows.attrs == {}
    assert (read.n_claimed, read.spent, read.counts_near_misses) == (1, {"seconds": 2}, True)


@pytest.mark.parametrize(
    ("track", "seconds", "timed_out", "status"),
    [
        ("reading", 11.9, False, "found"),
        ("reading", 12.1, True, "not_found"),
        ("asking", 9.9, False, "found"),
        ("asking", 10.1, True, "found"),
        (None, 30, True, "found"),
    ],
)
def test_only_the_reading_track_has_a_grace_and_drops_late_answers(
    track, seconds, timed_out, status, monkeypatch
):
    clock = SimpleNamespace(perf_counter=iter([0, seconds]).__next__, process_time=lambda: 0)
    monkeypatch.setattr("xaibench.experiments.counterfactual.search.time", clock)
    result = searched(Raises, on(track))
    assert (result["timed_out"], result["status"]) == (timed_out, status)


def test_the_rows_of_a_method_that_was_stopped_count_but_are_no_claims():
    class Greedy(Raises):
        def explain(self, row, target):
            self.model.predict(with_incomes(55, 70, 56, 62))

    result = searched(Greedy, replace(PLANNED, method=MethodSpec(name="m:M", max_model_rows=3)))
    assert (result["n_counterfactuals"], result["n_rejected"], result["model_rows"]) == (1, 0, 3)


@pytest.mark.parametrize(
    ("kind", "counts_near_misses", "is_cheapest_first"),
    [(PaperBayCon, True, True), (MOC, False, True), (Draws, False, False)],
)
def test_the_papers_methods_have_no_order_and_only_baycon_counts_near_misses(
    kind, counts_near_misses, is_cheapest_first
):
    spec = MethodSpec(name="m:M", params=QUICK.get(kind, {}), max_model_rows=60)
    planned = replace(PLANNED, method=spec, target=TargetSpec(between=(0, 5)))
    result = searched(kind, planned, regressor())
    answers = Answers.from_bytes(result["answers"])
    assert (answers.counts_near_misses, answers.is_cheapest_first) == (counts_near_misses, is_cheapest_first)
    assert ("paper" in result) == counts_near_misses
    assert result["n_rejected"] == 0


def test_a_leeway_reaches_the_method_and_the_judge():
    trained = black_box()
    cautious = replace(PLAIN, leeway=0.5)
    assert trained.construct(Raises, trained.model, cautious).told["leeway"] == 0.5
    assert "leeway" not in trained.construct(Raises, trained.model, PLAIN).told
    assert trained.judge(cautious) is not trained.judge(PLAIN)


def test_a_method_of_ones_own_is_told_what_the_judge_assumes():
    dummies = pd.get_dummies(X, dtype=int)
    trained = TrainedModel(Dataset("t", dummies, X.income, "regression", []), [0], None, {}, [])
    method = trained.construct(Raises, None, Conditions(ConstraintsSpec(), None))
    (group,) = method.told["constraints"].one_hot.values()
    assert set(group) == {"housing_free", "housing_own", "housing_rent"}


def test_a_model_cannot_write_into_the_explained_row():
    class Wipes(LoanModel):
        def predict(self, rows):
            predictions = super().predict(rows)
            if len(rows) == 1:
                rows["income"] = 0
            return predictions

    assert black_box(Wipes()).resolve(PLANNED).row.income.tolist() == [50]


def test_a_hidden_model_shows_its_predictions_and_nothing_else():
    assert set(vars(HiddenModel(LoanModel()))) == {"predict", "predict_proba", "classes_"}
    assert set(vars(HiddenModel(regressor().model))) == {"predict"}


@pytest.mark.parametrize("track", ["asking", "reading"])
def test_a_model_that_does_not_predict_its_likeliest_class_is_asked_for_its_class(track):
    class Strict(LoanModel):
        def predict(self, rows):
            return np.where(loan_margin(rows) > 20, "good", "bad")

    result = searched(Draws, on(track), black_box(Strict()))
    assert (result["status"], result["n_rejected"]) == ("found", 0)


def test_a_shift_starts_at_the_rows_prediction_so_every_held_out_row_misses_it():
    target = resolve_target(TargetSpec(shift=-5), 100, pd.Series([1, 2]))
    assert (target.low, target.high) == (-np.inf, 95)
    assert regressor().declined(TargetSpec(shift=-5)) == [3, 1, 2]


def test_several_classes_are_matched_to_the_tables_own_labels():
    target = resolve_target(TargetSpec(any_of=["1", "3"]), 2, pd.Series([1, 2, 3]))
    assert target == Target.any_of([1, 3])


def test_a_wrapped_tool_can_price_rows_as_they_will_be_scored_and_asks_the_model_nothing_for_it():
    costs = 1 + np.array([40, 5, 20, 20]) / INCOME_RANGE

    class Prices(Raises):
        def explain(self, row, target, price):
            rows = with_incomes(90, 55, 70, 70).assign(debt=[20.5, 20.5, 20.5, 20.5 + 1e-9])
            assert price(rows) == pytest.approx(costs)
            assert price(rows.to_numpy().tolist()) == pytest.approx(costs)
            return rows

    conditions = Conditions(PLAIN.constraints, CostSpec(per_change=1))
    record = searched(Prices, replace(PLANNED, conditions=conditions))
    assert (record["best_cost"], record["model_rows"]) == (pytest.approx(costs[2]), 0)


def test_the_price_is_the_cost_that_the_tool_was_told_and_not_the_one_that_judges_it():
    class Prices(Raises):
        def explain(self, row, target, price):
            assert price(with_incomes(70)) == pytest.approx([20 / INCOME_RANGE])
            return with_incomes(70)

    method = train_method(PLANNED.method, PLAIN, 0, black_box(), Prices)
    judged = replace(PLANNED, conditions=Conditions(PLAIN.constraints, CostSpec(per_change=1)))
    assert run_search(judged, method, black_box(), {}, ())["best_cost"] == pytest.approx(
        1 + 20 / INCOME_RANGE
    )


@pytest.mark.parametrize(("track", "is_capped"), [("reading", True), ("asking", False)])
def test_on_the_clock_an_explainer_checks_only_its_best_thousand_answers(track, is_capped):
    class Floods(Explainer):
        def search(self, search, rng):
            search.ask(search.domain.uniform(5000, rng))

    n_answers = searched(Floods, on(track))["n_counterfactuals"]
    assert n_answers == 1000 if is_capped else n_answers > 1000


def test_a_wrapped_tool_warms_up_before_its_budget_starts():
    class Compiles(Raises):
        def warm_up(self):
            self.model.predict(X)
            self.is_warm = True

        def explain(self, row, target):
            assert self.is_warm
            return with_incomes(70)

    assert searched(Compiles)["model_rows"] == 0
