"""What the verification of an audit lets pass, with tables and a page that agree with the records."""

import copy
import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from xaibench.config.request import Request
from xaibench.report import output
from xaibench.running.jobs import Record
from xaibench.running.store import Store
from xaibench.workflows.audit.challenger import by_group, holding
from xaibench.workflows.audit.page import TITLE, page_sections
from xaibench.workflows.audit.plan import Audit
from xaibench.workflows.audit.rebuilding import proofs_checked, rebuilt_answers
from xaibench.workflows.audit.verification import Verification
from xaibench.workflows.project import open_project

X = pd.DataFrame([(income, debt) for income in range(20) for debt in range(6)], columns=["income", "debt"])
ROWS = pd.DataFrame({"income": [3, 15, 8, 12], "debt": [1, 1, 2, 5], "branch": list("nnss")})
"""Rows 0 and 2 need an income of 11. Row 1 is approved, and row 3 has too much debt."""
FOLDER = Path("audit")
ONLY_INCOME = {"only": ["income"]}
PROVE = {"method": "exact"}
TWO_ACTIONS = {
    "actions": {
        "work": {"effects": {"income": 1}, "up_to": 9},
        "repay": {"effects": {"debt": -1}, "up_to": 3},
    }
}


@pytest.fixture(autouse=True)
def without_a_look_at_every_installed_package(monkeypatch):
    monkeypatch.setattr("importlib.metadata.packages_distributions", dict)


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    X.assign(y=approved(10)).to_csv("t.csv", index=False)
    ROWS.to_csv("rows.csv", index=False)
    save_tree("m.joblib", 10)


def approved(edge):
    return 1 * ((X.income > edge) & (X.debt < 5))


def save_tree(name, edge):
    joblib.dump(DecisionTreeClassifier(random_state=0).fit(X, approved(edge)), name)


def audit_of(search=None, **fields):
    usual = {
        "table": {"data": "t.csv", "target": "y"},
        "model": {"model": "m.joblib"},
        "rows_from": "rows.csv",
        "constraints": ONLY_INCOME,
        "search": {"to": "1", "plausibility": "none"} | (search or {}),
    }
    return Audit(open_project(Request.model_validate(usual | fields), max_results=1))


def written(audit, edits=None):
    """Runs it here, with these edits to the record of each row. It gives the manifest's part on the audit."""
    plan, store, records = audit.plan(FOLDER), Store(FOLDER), []
    (FOLDER / "jobs").mkdir(parents=True, exist_ok=True)
    for job in plan.jobs:
        result = job.run(*(need.value for need in job.needs))
        for position, row in enumerate(result["rows"]):
            for column, value in (edits or {}).get(row, {}).items():
                cells = result["columns"][column]
                cells[position] = value(cells[position]) if callable(value) else value
        records.append(Record.of(job, "done", result))
        store.save(job, records[-1])
    store.publish(plan.manifest, plan.tabulate(records))
    (FOLDER / "audit.html").write_text(output.page(page_sections(audit), TITLE, {}), "utf-8")
    return json.loads(json.dumps(plan.manifest["audit"]))


def verified(audit, edits=None, n_proofs=0, **in_the_manifest):
    return Verification(audit, FOLDER, written(audit, edits) | in_the_manifest, n_proofs)


def answers_of(audit):
    """Its lines of answers.csv, without any files."""
    jobs = audit.plan(FOLDER).jobs
    audit.tabulate([Record.of(job, "done", job.run(*(need.value for need in job.needs))) for job in jobs])
    return audit.answers


def test_the_counts_of_a_sound_audit_cover_all_its_folds():
    checked = verified(audit_of(PROVE, constraints=TWO_ACTIONS, by=["debt:2"]), n_proofs=9)
    assert checked.faults == []
    assert checked.sentences[:2] == [
        "Checked the decision on 4 rows, and 3 answers against the model, the constraints and their costs.",
        "Of 3 proofs, 3 were proved again by asking the model about every cheaper row.",
    ]


def test_proofs_that_were_cut_short_or_not_tried_are_counted_apart(monkeypatch):
    monkeypatch.setattr("xaibench.workflows.audit.rebuilding.ROWS_FOR_A_PROOF", 2)
    ROWS.assign(income=[0, 15, 1, 2]).to_csv("rows.csv", index=False)
    checked = verified(audit_of(PROVE), n_proofs=2)
    assert checked.faults == []
    assert "Of 3 proofs, 0 were proved again" in checked.sentences[1]
    assert "For 2 more, only" in checked.sentences[1]
    assert "1 were not tried" in checked.sentences[1]


def test_each_false_record_is_named_and_only_sound_answers_go_on():
    edits = {0: {"new:income": 10}, 2: {"high:income": 18}, 3: {"prediction": 1}}
    checked = verified(audit_of(), edits)
    prediction, answer, region = checked.faults
    assert prediction == "Row 3: its record gives its prediction as '1', but it is '0'."
    assert answer.startswith("Row 0: its answer fails.")
    assert region == "Row 2: its record gives its high:income as '18', but it is '19'."
    assert pd.concat(checked.advised).income.to_dict() == {2: 11}


def test_a_models_output_may_differ_in_its_last_digits_and_a_cost_may_not():
    edits = {
        0: {"probability": 1 - 1e-6, "cost": lambda cost: cost * (1 + 1e-7)},
        2: {"probability": 1 - 1e-4, "cost": lambda cost: cost * (1 + 5e-10)},
    }
    faults = verified(audit_of(), edits).faults
    assert [fault.partition(" as ")[0] for fault in faults] == [
        "Row 2: its record gives its probability",
        "Row 0: its record gives its cost",
    ]


def test_a_claim_that_there_is_no_way_is_checked_even_without_a_proof():
    (fault,) = verified(audit_of(), {0: {"status": "infeasible"}}, n_proofs=9).faults
    assert fault.startswith("Row 0: its proof is wrong, since this works: raise `income` from 3 to 11")


def test_the_survival_of_an_answer_is_worked_out_again():
    audit = audit_of(constraints=ONLY_INCOME | {"retrain": 1})
    (fault,) = verified(audit, {2: {"survival": 0.05}}).faults
    assert fault.startswith("Row 2: its record gives its survival as '0.05'")


def test_regions_and_reasons_that_were_left_out_are_no_fault():
    left_out = dict.fromkeys(["region_text", "region_proved", "low:income", "high:income", "reason_1"])
    assert verified(audit_of(), {0: left_out}).faults == []


@pytest.mark.parametrize(
    ("constraints", "made_otherwise", "n_faults"),
    [(TWO_ACTIONS, None, 1), (TWO_ACTIONS, "By release 3.", 0), (ONLY_INCOME, "By release 3.", 1)],
)
def test_only_an_earlier_releases_words_for_two_actions_go_unchecked(constraints, made_otherwise, n_faults):
    edits = {0: {"changes": "pray"}}
    checked = verified(audit_of(constraints=constraints), edits, made_otherwise=made_otherwise)
    assert len(checked.faults) == n_faults


def edit_table(name, edit):
    table = pd.read_csv(FOLDER / name, dtype=object, keep_default_na=False)
    edit(table).to_csv(FOLDER / name, index=False)


@pytest.mark.parametrize(
    ("made_otherwise", "columns"),
    [(None, ["n_failed", "share_declined_low", "share_declined_high"]), ("By release 3.", ["n_failed"])],
)
def test_only_an_earlier_releases_intervals_go_unchecked(made_otherwise, columns):
    audit = audit_of()
    stored = written(audit) | {"made_otherwise": made_otherwise}
    edited = dict.fromkeys(["n_failed", "share_declined_low", "share_declined_high"], "1e-12")
    edit_table("groups.csv", lambda table: table.assign(**edited))
    faults = Verification(audit, FOLDER, stored, 0).faults
    assert faults[0] == "Line 2: groups.csv gives its n_failed as '1e-12', but it is '0'."
    assert [fault.split()[5] for fault in faults] == columns


def test_a_column_that_was_added_or_dropped_and_a_line_too_many_are_faults():
    audit = audit_of()
    stored = written(audit)
    edit_table("answers.csv", lambda table: table.drop(columns="reason").assign(remark=["", "fine", "", ""]))
    edit_table("groups.csv", lambda table: pd.concat([table, table]))
    added, dropped, longer = Verification(audit, FOLDER, stored, 0).faults
    assert added == "Row 1: answers.csv gives its remark as 'fine', but it is ''."
    assert dropped.startswith("Row 3: answers.csv gives its reason as '', but it is ")
    assert longer == "groups.csv has 2 lines, and should have 1."


def test_the_page_is_compared_under_the_notes_and_versions_of_its_own_day():
    today = audit_of()
    then = copy.copy(today)
    then.notes, then.versions = ["An old note."], "numpy 1.0"
    assert Verification(today, FOLDER, written(then), 0).faults == []


@pytest.mark.parametrize(
    ("edge", "fault"),
    [(15, "Row 0: its answer fails."), (7, "Row 2: its status is found, but the model decides otherwise.")],
)
def test_under_a_changed_model_the_answers_are_still_checked(edge, fault):
    stored = written(audit_of())
    save_tree("m.joblib", edge)
    faults = Verification(audit_of(), FOLDER, stored, 0).faults
    assert faults[0] == "Changed since the audit: the model's file."
    assert any(one.startswith(fault) for one in faults)


def test_of_other_rows_nothing_more_is_said_than_that_they_changed():
    stored = written(audit_of())
    ROWS[::-1].to_csv("rows.csv", index=False)
    assert Verification(audit_of(), FOLDER, stored, 0).faults == [
        "Changed since the audit: the audited rows."
    ]


def test_a_job_that_failed_leaves_the_audit_unfinished():
    audit = audit_of(sample=2)
    stored = written(audit)
    (job,) = audit.plan(FOLDER).jobs
    Store(FOLDER).save(job, Record.of(job, "failed", error="out of memory"))
    (fault,) = Verification(audit, FOLDER, stored, 0).faults
    assert "has none for 2 rows" in fault


def test_an_audit_in_which_every_row_failed_does_not_pass():
    ROWS[:1].to_csv("rows.csv", index=False)
    assert verified(audit_of(), {0: {"status": "failed"}}).faults == ["No row of the audit has a decision."]


@pytest.mark.parametrize(
    ("proof", "excess", "passes"),
    [("optimal", 1e-6, True), ("optimal", 1e-5, False), ("optimal", -1e-5, False), ("bound", -0.1, True)],
)
def test_an_optimal_answer_costs_what_its_bound_says(proof, excess, passes):
    audit = audit_of(PROVE)
    line = answers_of(audit).loc[[0]]
    line = line.assign(proof=proof, lower_bound=line.cost + excess)
    ((_, answer),) = rebuilt_answers(audit.project.folds[0], line, audit.target)
    assert isinstance(answer, str) is not passes


@pytest.mark.parametrize(("excess", "is_sound"), [(-0.1, True), (1e-6, True), (1e-5, False)])
def test_a_bound_is_wrong_if_an_answer_costs_less(excess, is_sound):
    audit = audit_of(PROVE)
    line = answers_of(audit).loc[[0]]
    line = line.assign(lower_bound=line.cost + excess)
    ((_, is_proved, fault),) = proofs_checked(audit.project.folds[0], line, audit.target)
    assert (is_proved, fault is None) == (is_sound, is_sound)


@pytest.mark.parametrize(
    ("model", "search", "constraints"),
    [
        (None, {}, {"must_hold": ["stricter.joblib"]}),
        (None, {}, {"allowed": {"income": [3, 13, 14]}}),
        (LogisticRegression().fit(X, X.income > 10), {"to": "True", "probability": 0.99}, {}),
        (LinearRegression().fit(X, X.income), {"to": "12.5.."}, {}),
    ],
    ids=["a further model", "allowed values", "a probability", "a number"],
)
def test_a_proof_is_proved_again_under_all_that_the_audit_asked_for(model, search, constraints):
    save_tree("stricter.joblib", 12)
    if model:
        joblib.dump(model, "m.joblib")
    audit = audit_of(PROVE | search, constraints=ONLY_INCOME | constraints)
    line = answers_of(audit).loc[[0]]
    assert line["new:income"][0] == 13
    assert list(proofs_checked(audit.project.folds[0], line, audit.target)) == [(0, True, None)]


@pytest.mark.parametrize(("plausibility", "status"), [("none", "found"), ("lof", "infeasible")])
def test_an_outlier_counts_as_an_answer_only_without_the_filter(plausibility, status):
    table = pd.concat([X, pd.DataFrame({"income": [500], "debt": [1]})], ignore_index=True)
    table = table.assign(y=1 * (table.income > 100))
    table.to_csv("t.csv", index=False)
    joblib.dump(DecisionTreeClassifier().fit(table[["income", "debt"]], table.y), "m.joblib")
    ROWS[:1].to_csv("rows.csv", index=False)
    audit = audit_of(PROVE | {"plausibility": plausibility})
    assert verified(audit, n_proofs=1).faults == []
    assert audit.answers.status.tolist() == [status]


def test_a_challenger_is_asked_with_the_audits_cut_off_and_counted_by_group():
    challenger = LogisticRegression().fit(X, 1 * (X.income > 10))
    joblib.dump(challenger, "challenger.joblib")
    audit = audit_of(model={"model": "m.joblib", "threshold": 0.99}, by=["branch"])
    answers_of(audit)
    advised = pd.DataFrame({"income": [19, 11], "debt": [2, 1]}, [2, 0])
    assert challenger.predict(advised).all()
    holds = holding(audit, [advised[:1], advised[1:]], "challenger.joblib")
    assert list(holds.items()) == [(0, False), (2, True)]
    assert by_group(audit, holds).to_numpy().tolist() == [
        ["all", "2", "1", "50%"],
        ["branch: n", "1", "0", "0%"],
        ["branch: s", "1", "1", "100%"],
    ]
    assert holding(audit, [], "challenger.joblib").empty


def test_under_a_challenger_a_shift_is_from_each_rows_audited_prediction():
    joblib.dump(LinearRegression().fit(X, X.income), "m.joblib")
    joblib.dump(LinearRegression().fit(X, np.asarray(X.income) - 2), "challenger.joblib")
    audit = audit_of({"to": [], "shift": 2.5})
    answers_of(audit)
    advised = pd.DataFrame({"income": [8, 12], "debt": [1, 2]}, [0, 2])
    assert holding(audit, [advised], "challenger.joblib").tolist() == [True, False]
