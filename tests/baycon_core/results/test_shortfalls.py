"""The rows that reasons are measured against, which reasons are given, and what they may cost."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import Constraints, InputError, NearestExample, ReasonCodes, StatedModel, Target

LINE = pd.DataFrame({"a": range(200)})
SUMMED = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (60, 10)), columns=list("abcdefghij"))


def shortfalls(explainer, row, target, n=None, **budget):
    return {one.feature: one.shortfall for one in explainer.reason_list(row, target, n, **budget)}


def the_number_itself(is_read):
    return LinearRegression().fit(LINE, LINE.a) if is_read else lambda rows: rows.a + 0.0


@pytest.mark.parametrize("is_read", [True, False])
def test_the_background_is_the_tenth_that_just_meets_each_target(is_read):
    explainer = NearestExample(the_number_itself(is_read), pd.DataFrame({"a": range(500)}))
    for start, target, background in [
        (0, Target.at_least(399.5), range(400, 410)),
        (0, Target.at_least(479.5), range(480, 485)),  # at least 5
        (0, Target.at_least(497.5), range(498, 500)),
        (0, Target.at_least(99.5), range(100, 132)),  # at most 32
        (0, Target.at_least(900), range(468, 500)),  # none meets it, so the nearest
        (0, Target.between(99.5, 199.5), range(100, 110)),
        (499, Target.between(99.5, 199.5), range(190, 200)),
    ]:
        expected = abs(np.mean(background) - start)
        assert shortfalls(explainer, [start], target) == pytest.approx({"a": expected})


def test_each_class_is_measured_against_the_other_in_log_odds():
    model = LogisticRegression().fit(LINE, LINE.a >= 100)
    explainer = NearestExample(model, LINE)
    for start, background_mean in [(20, 104.5), (150, 94.5)]:
        expected = abs(background_mean - start) * model.coef_.item()
        assert shortfalls(explainer, [start], Target.other_class()) == pytest.approx({"a": expected})


@pytest.mark.parametrize(("start", "label"), [(20, True), (150, False)])
def test_a_trees_shortfall_is_positive_for_either_class(start, label):
    explainer = NearestExample(DecisionTreeClassifier().fit(LINE, LINE.a >= 100), LINE)
    assert shortfalls(explainer, [start], Target.label(label)) == pytest.approx({"a": 2})


def test_labels_alone_are_measured_against_rows_from_all_over_the_table():
    table = pd.DataFrame({"a": [9] * 30 + [0] * 50, "b": [0] * 30 + [9] * 30 + [0] * 20})
    model = StatedModel(lambda rows: rows.a + rows.b > 5, "labels", classes=[False, True])
    explainer = NearestExample(model, table, constraints=Constraints(infer=False))
    assert shortfalls(explainer, [0, 0], Target.label(True)) == pytest.approx({"a": 1, "b": 1})


@pytest.mark.parametrize("is_read", [True, False])
@pytest.mark.parametrize(("n", "features"), [(1, "c"), (4, "ca"), (None, "cadb")])
def test_only_the_full_list_has_strengths_and_features_without_effect(is_read, n, features):
    table = SUMMED[list("abcd")]
    model = LinearRegression().fit(table, table.a + table.b + table.c)
    reference = pd.DataFrame({"note": "any", "d": [9], "c": 9, "b": 2, "a": 7})
    explainer = NearestExample(
        model if is_read else lambda rows: model.predict(rows),
        table,
        reason_codes=ReasonCodes(reference=reference),
    )
    reasons = explainer.reasons([5, 5, 5, 5], Target.at_least(17), n)
    assert reasons.feature.tolist() == list(features)
    assert reasons.shortfall.tolist() == pytest.approx([4, 2, 0, -3][: len(features)], abs=1e-9)


def test_the_number_of_reasons_must_be_a_count():
    with pytest.raises(InputError, match="at least 1"):
        NearestExample(the_number_itself(False), LINE).reasons([0], Target.at_least(5), -1)


def test_eight_features_get_exact_shares_of_an_effect_of_all_of_them():
    table = SUMMED[list("abcdefgh")]
    codes = ReasonCodes(reference=pd.DataFrame(1, [0], table.columns))
    explainer = NearestExample(lambda rows: rows.prod(axis=1) + 0.5, table, reason_codes=codes)
    assert shortfalls(explainer, [0] * 8, Target.at_least(1)) == pytest.approx(dict.fromkeys(table, 1 / 8))


@pytest.mark.parametrize("is_read", [True, False])
def test_a_code_adds_up_its_columns_and_an_action_is_no_reason(is_read):
    table = SUMMED[list("abc")]
    model = LinearRegression().fit(table, table.sum(axis=1))
    explainer = NearestExample(
        model if is_read else lambda rows: model.predict(rows),
        table,
        constraints=Constraints(actions={"wait": {"effects": {"b": 1}, "up_to": 3}}),
        reason_codes=ReasonCodes({"ends": ["a", "c"]}, pd.DataFrame({"a": [2], "b": 4, "c": 7})),
    )
    reasons = explainer.reason_list([1, 2, 3], Target.at_least(12), None)
    assert reasons == [("ends", {"a": 1, "c": 3}, pytest.approx(5)), ("b", 2, pytest.approx(2))]


def test_reasons_are_for_the_decision_and_not_for_the_aim():
    explainer = NearestExample(LogisticRegression(C=1e-4).fit(LINE, LINE.a >= 100), LINE)
    aimed = Target.label(True, aim=0.7)
    expected = shortfalls(explainer, [20], Target.label(True))
    assert shortfalls(explainer, [20], aimed) == expected
    assert shortfalls(explainer, explainer.explain([20], aimed), aimed) == expected


def test_further_models_play_no_part_in_the_reasons():
    stricter = LinearRegression().fit(LINE, LINE.a - 50)
    explainer = NearestExample(the_number_itself(True), LINE, must_hold=[stricter])
    assert shortfalls(explainer, [0], Target.at_least(99.5)) == pytest.approx({"a": 104.5})
    assert shortfalls(explainer, [120], Target.at_least(99.5)) == {}


def test_the_model_itself_says_whether_a_row_has_no_reasons():
    model = the_number_itself(True)
    explainer = NearestExample(model, LINE)
    model.intercept_ -= 5  # what was read of it is now out of date
    assert "a" in shortfalls(explainer, [101], Target.at_least(99.5))


def test_a_model_that_is_read_gives_reasons_under_any_budget():
    explainer = NearestExample(the_number_itself(True), LINE)
    assert shortfalls(explainer, [0], Target.at_least(99.5), max_model_rows=2) == pytest.approx({"a": 104.5})


@pytest.mark.parametrize(
    ("n_features", "n_training_rows", "n_reference_rows"),
    [(2, 600, None), (8, 600, None), (10, 600, None), (8, 60, 60), (10, 60, 1), (10, 600, 600)],
)
def test_a_budget_of_one_row_too_few_gives_no_reasons(n_features, n_training_rows, n_reference_rows):
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 10, (n_training_rows, n_features)))
    codes = ReasonCodes(reference=table[:n_reference_rows] if n_reference_rows else None)
    counts = []

    def total(rows):
        counts.append(len(rows))
        return rows.sum(axis=1) + 0.5

    explainer = NearestExample(total, table, constraints=Constraints(infer=False), reason_codes=codes)
    row, target = [1] * n_features, Target.at_least(n_features + 1)
    counts.clear()
    explainer.reasons(row, target)
    needed = sum(counts)
    assert explainer.reasons(row, target, max_model_rows=needed - 1) is None
    assert explainer.reasons(row, target, max_model_rows=20 * needed) is not None
