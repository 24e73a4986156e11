"""Which folders a report reads, how it labels them, and what it cautions about."""

import json
from pathlib import Path

import pandas as pd
import pytest

from samples import loan_margin, loans
from xaibench.config.schema import Config
from xaibench.errors import BadInput
from xaibench.experiments import make_experiment
from xaibench.report.document import build_report
from xaibench.report.results import load_results
from xaibench.running.jobs import Record
from xaibench.running.run import run_plan
from xaibench.running.store import Store

FOUND = {"status": "found", "best_cost": 1, "best_score": 0.5, "merit": 0.5, "seconds": 1}
TRACKED = [{"name": "nearest", "track": "asking"}]


def write_run(result=FOUND, name="c", **section):
    """The folders of a config in which every search has this result."""
    X = loans(30)[["income", "debt"]]
    X.assign(ok=loan_margin(loans(30)) > 0).to_csv("t.csv", index=False)
    section = {"models": ["linear"], "methods": TRACKED, "instances": {"rows": [0]}} | section
    config = Config(name=name, dataset={"path": "t.csv", "target": "ok"}, counterfactuals=section)
    for plan in make_experiment(config, Path.cwd()).plans:
        store = Store(Path("results", plan.name))
        with store.locked():
            for job in plan.jobs:
                store.save(job, Record.of(job, "done", result))
        run_plan(plan, store, None, fresh=False)


def loaded(folder="results"):
    return load_results([Path(folder)])


def test_another_cost_is_labelled_by_its_name_and_can_be_read_alone():
    write_run(other_costs={"mad": {"scale": "mad"}})
    assert set(loaded().runs) == {"t", "t (mad)"}
    Path("results/c/mad").rename("shared")
    assert list(loaded("shared").runs) == ["t (mad)"]


def test_an_audit_is_no_run():
    write_run()
    Path("results/audit").mkdir()
    Store(Path("results/audit")).publish({"name": "audit", "audit": {}}, {})
    assert list(loaded().runs) == ["t"]


def test_of_two_folders_with_the_same_jobs_the_one_that_got_further_is_read():
    write_run(name="early")
    write_run(name="late")
    path = Path("results/early/manifest.json")
    manifest = json.loads(path.read_text())
    path.write_text(json.dumps(manifest | {"jobs": {"done": 0, "missing": 1}}))
    assert loaded().copies == {Path("results/early"): Path("results/late")}


def test_a_folder_may_lack_its_large_tables_but_no_other():
    write_run(methods=["nearest"])
    Path("results/c/counterfactuals.csv").unlink()
    Path("results/c/candidates.csv").unlink()
    assert len(loaded().table("runs")) == 1
    Path("results/c/scores.csv").unlink()
    with pytest.raises(BadInput, match=r"scores\.csv is missing"):
        loaded()


def test_a_table_that_is_cut_within_its_last_line_is_refused():
    write_run()
    path = Path("results/c/runs.csv")
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(BadInput, match="cut short in its last line"):
        loaded()


def test_a_column_that_the_user_added_to_a_table_is_ignored():
    write_run()
    pd.read_csv("results/c/runs.csv").assign(survival=1).to_csv("results/c/runs.csv", index=False)
    assert "survival" not in loaded().table("runs")


def test_tables_that_compare_all_with_all_leave_out_the_runs_with_tracks():
    write_run(name="tracked", cost={})
    write_run(name="plain", methods=["nearest"], cost={})
    assert set(loaded().without_tracks().table("runs").run) == {"plain"}
    findings, searches, _ = build_report(loaded())
    assert searches.parts[0].cells["data set"].tolist() == ["plain"]
    (caution,) = findings.paragraphs
    assert caution.startswith("plain: costs are the config's own")


@pytest.mark.parametrize(
    ("result", "key"),
    [
        ({"status": "not_applicable", "reason": "No trees."}, "not_applicable"),
        ({"status": "not_found", "reason": "A metric raised."}, "problems"),
    ],
)
def test_a_refusal_is_no_problem_but_any_other_reason_is(result, key):
    write_run(result)
    assert [part.key for part in build_report(loaded())[0].parts] == [key]


@pytest.mark.parametrize(("result", "n_cautions"), [(FOUND, 0), (FOUND | {"row": 7}, 1)])
def test_too_few_declined_rows_are_named_only_if_there_are_too_few(result, n_cautions):
    write_run(result, instances={"declined": 2})
    assert len(build_report(loaded())[0].paragraphs) == n_cautions
