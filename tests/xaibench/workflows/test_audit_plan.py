"""An audit's jobs: when their records are reused, which rows they take, and what their tables hold."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from xaibench.config.request import Request
from xaibench.running.jobs import Record
from xaibench.workflows.audit.plan import Audit
from xaibench.workflows.project import open_project

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.integers(20, 99, 80), "debt": RNG.integers(0, 60, 80)})
Y = 1 * (X.income - X.debt + RNG.normal(0, 10, 80) > 45)
MODEL, OTHER_MODEL = (LogisticRegression(C=C).fit(X, Y) for C in (1, 0.001))
DECLINED = X.index[MODEL.predict(X) == 0].tolist()
REPAYING = {"actions": {"repay": {"effects": {"debt": -1}, "up_to": 20}}}


@pytest.fixture(autouse=True)
def without_a_look_at_every_installed_package(monkeypatch):
    monkeypatch.setattr("importlib.metadata.packages_distributions", dict)


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    X.assign(y=Y).to_csv("t.csv", index=False)
    X.to_csv("rows.csv", index=False)
    joblib.dump(MODEL, "m.joblib")


def audit_of(search=None, **fields):
    usual = {
        "table": {"data": "t.csv", "target": "y"},
        "model": {"model": "m.joblib"},
        "rows_from": "rows.csv",
    }
    request = Request.model_validate(usual | {"search": {"to": "1"} | (search or {})} | fields)
    return Audit(open_project(request, max_results=1))


def jobs_of(**fields):
    return audit_of(**fields).plan(Path("audit")).jobs


def ids(**fields):
    return [job.id for job in jobs_of(**fields)]


def done(job):
    return Record.of(job, "done", job.run(*(need.value for need in job.needs)))


def test_no_record_is_reused_under_another_setting():
    settings = [
        {},
        {"model": {"model": "m.joblib", "threshold": 0.5000001}},
        {"search": {"seed": 1}},
        {"search": {"aim": 0.9}},
        {"search": {"max_model_rows": 500}},
        {"constraints": {"immutable": ["debt"]}},
        {"constraints": {"leeway": 0.2}},
        {"constraints": {"cost": {"per_change": 1}}},
        {"by": ["debt:30"]},
        {"reason_codes": {"codes": {"Low pay": ["income"]}}},
        {"reason_codes": {"codes": {"Too little pay": ["income"]}}},
    ]
    first_ids = {ids(**fields)[0] for fields in settings}
    assert len(first_ids) == len(settings)


@pytest.mark.parametrize(
    "version", ["xaibench.workflows.audit.plan.VERSION", "baycon_core.BayCon.version", "sklearn.__version__"]
)
def test_no_record_is_reused_by_another_version(monkeypatch, version):
    audit = audit_of()
    (before,) = audit.plan(Path("audit")).jobs
    monkeypatch.setattr(version, "99")
    (after,) = audit.plan(Path("audit")).jobs
    assert after.id != before.id


def test_no_record_is_reused_when_a_row_changes_or_its_band_does():
    def lowest_band(edge):
        return ids(by=[f"debt:{edge}"], constraints=REPAYING)[0]

    before = lowest_band(30.25)
    assert lowest_band(30.75) != before
    X.assign(income=X.income.mask(X.index.isin(DECLINED), X.income - 1)).to_csv("rows.csv", index=False)
    assert lowest_band(30.25) != before


def test_finished_jobs_are_reused_when_rows_are_added():
    before = ids(search={"method": "exact"})
    pd.concat([X, X]).to_csv("rows.csv", index=False)
    assert ids(search={"method": "exact"})[0] == before[0]


@pytest.mark.parametrize(
    ("edit", "changed"),
    [
        (lambda: joblib.dump(MODEL, "m.joblib", compress=3), ["the model's file"]),
        (lambda: joblib.dump(OTHER_MODEL, "m.joblib"), ["the model's file", "the model's predictions"]),
        (lambda: joblib.dump(MODEL, "further.joblib", compress=3), ["the models that must hold"]),
        (lambda: X.assign(y=1 - Y).to_csv("t.csv", index=False), ["the training data"]),
        (lambda: X[:9].to_csv("approved.csv", index=False), ["the reasons' reference rows"]),
    ],
)
def test_a_changed_file_changes_its_own_fingerprint_and_the_jobs(edit, changed):
    joblib.dump(MODEL, "further.joblib")
    X[:8].to_csv("approved.csv", index=False)
    fields = {"constraints": {"must_hold": ["further.joblib"]}, "reason_codes": {"reference": "approved.csv"}}
    before = audit_of(**fields)
    edit()
    after = audit_of(**fields)
    assert [name for name, mark in before.fingerprints.items() if after.fingerprints[name] != mark] == changed
    assert before.plan(Path("audit")).jobs[0].id != after.plan(Path("audit")).jobs[0].id


def test_new_weights_behind_a_function_that_must_hold_change_the_jobs():
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "def stricter(rows):\n    return 1 * (rows.income > int(Path('edge.txt').read_text()))\n"
    )
    Path("edge.txt").write_text("50")
    before = ids(constraints={"must_hold": ["mine:stricter"]})
    Path("edge.txt").write_text("70")
    assert ids(constraints={"must_hold": ["mine:stricter"]}) != before


def test_each_folds_explainer_is_shared_under_a_key_of_its_own():
    jobs = jobs_of(model={"model": "linear"})
    keys = {need.key for job in jobs for need in job.needs}
    assert (len(jobs), len(keys)) == (5, 10)


@pytest.mark.parametrize(
    ("fields", "n_rows", "time_limit"),
    [
        ({}, 40, 40 * 120 + 30),
        ({"search": {"method": "exact"}}, 32, 32 * 21 + 30),
        ({"search": {"method": "exact", "max_seconds": 2}}, 32, 32 * 5 + 30),
        ({"search": {"max_seconds": 1e12}}, 40, 1e6),
        ({"constraints": {"retrain": 1}}, 32, 32 * 120 + 30),
    ],
)
def test_a_job_has_time_for_all_its_rows_and_slow_work_comes_in_smaller_jobs(fields, n_rows, time_limit):
    X.loc[DECLINED[:40]].to_csv("rows.csv", index=False)
    job = jobs_of(**fields)[0]
    assert job.labels == {"first_row": 0, "last_row": n_rows - 1}
    assert job.time_limit == time_limit


def test_a_sample_is_of_the_declined_rows_and_follows_the_seed():
    first, again, other = (audit_of({"seed": seed}, sample=9).chosen.tolist() for seed in (0, 0, 1))
    assert first == again != other
    assert len(first) == 9
    assert set(first) < set(DECLINED)


def test_every_row_is_screened_however_many_go_at_once(monkeypatch):
    monkeypatch.setattr("xaibench.workflows.audit.plan._SCREENED_AT_ONCE", 7)
    audit = audit_of()
    assert audit.screened.prediction.tolist() == MODEL.predict(X).tolist()
    assert audit.chosen.tolist() == DECLINED


def test_a_job_without_a_result_marks_only_the_sampled_rows_of_its_own_fold():
    audit = audit_of(by=["debt:30"], constraints=REPAYING, sample=20)
    low, high = audit.plan(Path("audit")).jobs
    records = [Record.of(low, "missing"), Record.of(high, "failed", error="out of memory")]
    answers = audit.tabulate(records)["answers.csv"]
    expected = pd.Series("already_met", X.index)
    expected[DECLINED] = "not_sampled"
    expected[audit.chosen] = np.where(X.debt[audit.chosen] < 30, "pending", "failed")
    assert answers.status.tolist() == expected.tolist()
    assert set(answers.reason[answers.status == "failed"]) == {"out of memory"}


def test_a_users_column_with_the_name_of_one_of_the_audits_is_renamed_and_an_id_comes_once():
    X[:4].assign(row=list("abcd"), status=list("xyxy"), branch=list("nnss")).to_csv("rows.csv", index=False)
    audit = audit_of(id_column="row", by=["status", "row", "branch"])
    answers = audit.tabulate([])["answers.csv"]
    assert list(answers)[:5] == ["row", "given_row", "given_status", "branch", "status"]
    assert answers.given_status.tolist() == list("xyxy")


def test_a_line_has_the_region_of_its_answer_and_its_reasons_in_order():
    pd.DataFrame({"income": [20, 70], "debt": [15, 59]}).to_csv("rows.csv", index=False)
    audit = audit_of({"plausibility": "none"}, constraints={"only": ["income"]})
    answers = audit.tabulate(list(map(done, audit.plan(Path("audit")).jobs)))["answers.csv"]
    incomes = pd.DataFrame({"income": range(X.income.min(), X.income.max() + 1), "debt": 15})
    working = incomes.income[MODEL.predict(incomes) == 1]
    assert answers.loc[0, ["low:income", "high:income"]].tolist() == [working.min(), working.max()]
    assert answers.reason_1.tolist() == ["income", "debt"]
    assert "survival" not in answers


def test_the_manifest_leads_from_the_real_folder_of_the_audit_back_to_its_inputs():
    Path("deep/down").mkdir(parents=True)
    Path("link").symlink_to("deep/down")
    stored = audit_of().plan(Path("link/audit")).manifest["audit"]
    assert Path(stored["folder"]) == Path("../../..")
