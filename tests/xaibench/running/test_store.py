"""What a run's folder may overwrite, and which of its records and answers are used again."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from xaibench.errors import BadInput
from xaibench.running.jobs import Job, Record, Rescoring
from xaibench.running.run import Plan, settled_records
from xaibench.running.store import Store, read_manifest

RUN = Path("run")
JOB = Job("a" * 24, "search", {"row": 0}, dict, 100, rescoring=Rescoring("b" * 24, dict, ()))
ANSWERS = RUN / "answers" / f"{'b' * 24}.parquet"
RUNS = {"runs.csv": pd.DataFrame({"row": [0]})}


def saved(folder=RUN, searched_in=None, status="done", answers=b"PAR1 rows PAR1"):
    store = Store(folder, searched_in)
    with store.locked():
        store.save(JOB, Record.of(JOB, status, {"seconds": 1, "answers": answers}))
        store.publish({}, RUNS)
    return store


def test_a_users_file_is_safe_from_a_table_that_the_earlier_run_did_not_write():
    saved()
    (RUN / "metrics.csv").write_text("mine")
    Store(RUN).check_may_write(False, ["runs.csv", "scores.csv"])
    with pytest.raises(BadInput, match=r"metrics\.csv"):
        Store(RUN).check_may_write(False, ["runs.csv", "metrics.csv"])


@pytest.mark.parametrize("text", ["mine", "[]", '{"format_version": "1.0"}'])
def test_another_programs_manifest_is_not_overwritten(text):
    (RUN / "jobs").mkdir(parents=True)
    (RUN / "jobs/mine.json").write_text("{}")
    (RUN / "manifest.json").write_text(text)
    with pytest.raises(BadInput, match=r"manifest\.json"):
        Store(RUN).check_may_write(False, [])


@pytest.mark.parametrize(("manifest", "message"), [({}, "the tables of a run"), ({"audit": {}}, "an audit")])
def test_a_run_and_an_audit_do_not_share_a_folder(manifest, message):
    saved().publish(manifest, RUNS)
    Store(RUN).check_may_write("audit" in manifest, RUNS)
    with pytest.raises(BadInput, match=f"holds {message}"):
        Store(RUN).check_may_write("audit" not in manifest, RUNS)


def test_the_very_next_format_is_already_too_new():
    saved()
    manifest = read_manifest(RUN)
    manifest["format_version"] += 1
    (RUN / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(BadInput, match="Upgrade xaibench"):
        read_manifest(RUN)


def test_a_manifest_cannot_have_a_file_outside_its_folder_deleted():
    saved()
    Path("mine.csv").write_text("mine")
    manifest = read_manifest(RUN) | {"tables": ["../mine.csv", "runs.csv"]}
    (RUN / "manifest.json").write_text(json.dumps(manifest))
    Store(RUN).publish({}, {})
    assert Path("mine.csv").exists()
    assert not (RUN / "runs.csv").exists()


def test_clearing_deletes_the_answers_but_no_file_of_the_users():
    store = saved()
    (RUN / "answers/mine.parquet").write_text("mine")
    store.clear()
    assert [path.name for path in ANSWERS.parent.iterdir()] == ["mine.parquet"]
    assert store.load([JOB.id]) == {}


def test_another_cost_shares_the_answers_of_its_run_and_does_not_clear_them():
    other = saved(RUN / "sparse", searched_in=RUN)
    other.clear()
    assert other.answers_of(JOB) == Store(RUN).answers_of(JOB) == ANSWERS


@pytest.mark.parametrize("content", [b"", b"PAR", b"PAR1 rows"])
def test_answers_that_were_cut_short_count_as_missing(content):
    assert saved(answers=content).answers_of(JOB) is None


def test_a_half_written_file_of_answers_is_removed_by_the_next_run(monkeypatch):
    store = saved()
    with monkeypatch.context() as killed:
        killed.setattr(Path, "replace", lambda *_, **__: None)
        killed.setattr(Path, "unlink", lambda *_, **__: None)
        store.save(JOB, Record.of(JOB, "done", {"answers": b"PAR1"}))
    assert len(list(ANSWERS.parent.iterdir())) == 2
    with store.locked():
        assert list(ANSWERS.parent.iterdir()) == [ANSWERS]


def test_a_record_under_another_jobs_name_counts_as_missing():
    store = saved()
    (RUN / f"jobs/{JOB.id}.json").rename(RUN / f"jobs/{'c' * 24}.json")
    assert store.load(["c" * 24]) == {}


@pytest.mark.parametrize(
    ("status", "seconds", "new_limit", "is_settled"),
    [
        ("done", 74, 200, True),
        ("done", 75, 200, False),
        ("done", 99, 100, True),
        ("done", 99, 50, True),
        ("timeout", 0, 100, True),
        ("timeout", 0, 101, False),
        ("failed", 99, 100, False),
    ],
)
def test_a_job_runs_again_if_it_failed_or_was_short_of_time_and_now_has_more(
    status, seconds, new_limit, is_settled
):
    record = Record.of(JOB, status, {"seconds": seconds})
    assert record.settles(replace(JOB, time_limit=new_limit)) == is_settled


@pytest.mark.parametrize(("status", "seconds"), [("done", 1), ("failed", 9)])
def test_a_published_record_stands_in_only_where_the_folder_has_no_good_one(status, seconds):
    shipped = Record.of(JOB, "done", {"seconds": 9})
    plan = Plan("c", [JOB], dict, {}, {JOB.id: shipped, "a job of another plan": shipped})
    (record,) = settled_records(plan, saved(status=status)).values()
    assert record.result == {"seconds": seconds}
