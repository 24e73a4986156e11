"""Advice for rows within a budget, and its words, JSON and CSV."""

from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from baycon_core import InputError, Reason, RowResult
from samples import REFUSED, LoanModel, loans
from xaibench.config.request import Request, SearchRequest
from xaibench.data.rows import ChosenRows
from xaibench.workflows import wording
from xaibench.workflows.advice import advise, advised
from xaibench.workflows.project import open_project

APPROVED = REFUSED | {"income": 90}
X = pd.concat([pd.DataFrame([REFUSED, APPROVED]), loans(60)], ignore_index=True)
GOOD = {"to": "good", "plausibility": "none"}
PROVED = GOOD | {"method": "exact"}


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    X.to_csv("t.csv", index=False)
    joblib.dump(LoanModel(), "m.joblib")


def opened(rows=(0,), **fields):
    usual = {"table": {"data": "t.csv"}, "model": {"model": "m.joblib"}, "search": GOOD}
    return open_project(Request.model_validate(usual | fields), ChosenRows(rows))


def explainer_that_asked(n_rows):
    """Its search asks the model about so many rows, and finds two answers."""
    explanation = Mock(stats=Mock(model_rows=n_rows), different=lambda n: [0, 3])
    explainer = Mock(explain_stream=Mock(return_value=[Mock(explanation=explanation)]))
    explainer.reason_list.return_value = "reasons"
    explainer.region.return_value = "region"
    return explainer


@pytest.mark.parametrize(
    ("budget", "shares"), [(None, [None] * 3), (132, [10] * 3), (106, [2] * 3), (105, [])]
)
def test_reasons_and_regions_share_what_the_search_has_left_of_the_budget(budget, shares):
    explainer = explainer_that_asked(100)
    (advice,) = advised(explainer, X[:1], None, SearchRequest(max_model_rows=budget, max_seconds=7), 2)
    assert explainer.explain_stream.call_args.kwargs == {"max_seconds": 7, "max_model_rows": budget}
    calls = explainer.reason_list.call_args_list + explainer.region.call_args_list
    assert [call.kwargs["max_model_rows"] for call in calls] == shares
    assert list(advice.answers) == [0, 3]


def test_a_refusal_during_the_reasons_or_one_region_spoils_nothing_else():
    explainer = explainer_that_asked(100)
    explainer.reason_list.side_effect = InputError("refused")
    explainer.region.side_effect = [InputError("refused"), "region"]
    (advice,) = advised(explainer, X[:1], None, SearchRequest(), 2)
    assert advice.reasons is None
    assert advice.answers == {0: None, 3: "region"}


def failing_with(error):
    project = opened()
    explainer = Mock(explain_stream=Mock(return_value=[RowResult(0, None, error)]))
    return replace(project, folds=[replace(project.folds[0], explainer=explainer)])


def test_bad_input_fails_its_row_and_any_other_error_is_raised():
    (advice,) = advise(failing_with(InputError("too young")), 1, 1)
    assert (advice.result.status, str(advice.result.error)) == ("failed", "too young")
    with pytest.raises(ZeroDivisionError):
        advise(failing_with(ZeroDivisionError()), 1, 1)


@pytest.mark.parametrize("n_jobs", [1, 2, 9])
def test_every_row_is_answered_in_the_order_asked_whatever_the_number_of_jobs(n_jobs):
    rows = pd.DataFrame([REFUSED, APPROVED, {}, APPROVED]).assign(ref=list("abcd"))
    rows.to_csv("rows.csv", index=False)
    project = opened([3, 2, 0, 1], rows_from="rows.csv", id_column="ref")
    with joblib.parallel_config("sequential"):
        results = advise(project, 1, n_jobs)
    records = [wording.as_json(advice, project) for advice in results]
    assert [(one["id"], one["status"]) for one in records] == [
        ("d", "already_met"),
        ("c", "failed"),
        ("a", "found"),
        ("b", "already_met"),
    ]
    assert "reasons" not in records[1]
    assert wording.as_text(results[1], project) == "Row 2 (c) gets no decision. It has no values."


def lines(project, n_answers=1):
    (advice,) = advise(project, n_answers, 1)
    return wording.as_text(advice, project).splitlines()


def test_the_region_of_an_answer_with_two_changes_has_a_line_of_its_own():
    constraints = {"only": ["income", "debt"], "max_change": {"income": 8, "debt": 8}}
    _, answer, region, _ = lines(opened(constraints=constraints))
    assert "works" not in answer
    assert region.startswith("     It works")


def test_an_answer_names_its_prediction_where_the_target_leaves_that_open():
    assert "(predicted 'good'; cost" in lines(opened(search={"plausibility": "none"}))[1]
    joblib.dump(LinearRegression().fit(X[["income"]], X.income / 4), "m.joblib")
    head, answer, *_ = lines(opened(search=GOOD | {"to": "15.1.."}))
    assert head.startswith("Row 0 is predicted 12.5. ")
    assert "(predicted 15.25; cost" in answer
    assert "probability" not in answer


def test_a_nearest_miss_says_when_only_a_further_model_rejects_it():
    Path("mine.py").write_text(
        "import numpy as np\ndef stricter(rows):\n    return np.where(rows.debt < 1, 'good', 'bad')\n"
    )
    missed = lines(opened(constraints={"only": ["age"]}))[1]
    rejected = lines(opened(constraints={"only": ["income"], "must_hold": ["mine:stricter"]}))[1]
    assert missed.endswith("(predicted 'bad')")
    assert rejected.endswith("(predicted 'good', but not by every model that it must hold under)")


def test_a_proof_that_names_a_way_out_has_its_scope_and_no_nearest_miss():
    constraints = {"immutable": ["income", "debt", "housing"], "infer": False}
    head, scope, _ = lines(opened(search=PROVED, constraints=constraints))
    assert "would open one" in head
    assert scope.startswith("  Allowed rows change")


def test_a_row_that_meets_the_target_gets_one_line_even_with_proofs():
    assert len(lines(opened([1], search=PROVED))) == 1


def test_a_reason_is_written_by_its_label_or_code_and_without_rounding_noise():
    project = opened(constraints={"labels": {"income": {"name": "pay"}}})
    (advice,) = advise(project, 1, 1)
    values = {"income": 1234567.0, "debt": 0.1 + 0.2, "age": None, "Too little is left.": {"income": 5}}
    blank = Reason(*[None] * len(Reason._fields))
    reasons = [blank._replace(feature=feature, value=value) for feature, value in values.items()]
    text = wording.as_text(replace(advice, reasons=reasons), project)
    assert text.endswith(": pay is 1234567; `debt` is 0.3; `age` is missing; Too little is left.")


def test_the_csv_has_each_answers_own_region_and_keeps_a_users_column_of_the_same_name():
    X.assign(cost=X.index % 7, ref=[f"r{row}" for row in X.index]).to_csv("t.csv", index=False)
    project = opened([0, 1], id_column="ref", constraints={"only": ["income", "debt"]})
    wording.write_csv(advise(project, 2, 1), project, Path("out.csv"))
    written = pd.read_csv("out.csv")
    assert written.ref.tolist() == ["r0", "r0", "r1"]
    assert written.income.tolist() == [62, 50, 90]
    assert written.cost.tolist() == [0, 0, 1]
    assert written.answer_cost.notna().tolist() == [True, True, False]
    assert written.region[0].startswith("works from 62 to ")
    assert written.region[1].endswith(" to 8.9")


@pytest.mark.parametrize(
    ("n_refused", "n_approved", "n_panels"),
    [(4, 0, 4), (1, 4, None), (0, 5, 4)],
    ids=["few", "many", "unchanged"],
)
def test_a_plot_shows_up_to_four_rows_or_else_how_often_each_feature_changes(
    monkeypatch, n_refused, n_approved, n_panels
):
    rows = pd.DataFrame([{}] + [REFUSED] * n_refused + [APPROVED] * n_approved).assign(note="x")
    rows.to_csv("rows.csv", index=False)
    project = opened(rows.index, rows_from="rows.csv", constraints={"only": ["income"]})
    monkeypatch.setattr("baycon_core.plots.plot_changes", by_row := Mock())
    monkeypatch.setattr("baycon_core.plots.plot_change_frequency", frequency := Mock())
    results = advise(project, 1, 1)
    wording.write_plot(results, project, 1, Path("plot.png"))
    assert frequency.called is (n_panels is None)
    if n_panels:
        explanations, _, titles, regions = by_row.call_args.args
        assert len(explanations) == n_panels
        assert titles == ["Row 1", "Row 2", "Row 3", "Row 4"]
        assert regions == [advice.answers for advice in results[1:5]]
