"""How the manifest of an audit of release 3 is read: its request, and which records are its own."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from xaibench.running.store import read_manifest

OWN = "bb3f95c99c7a1e9633d493ce"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("stored") / "old_audit", tmp_path / "old_audit")


def request_with(folder, **flags):
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["audit"]["command"]["options"] |= flags
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return read_manifest(folder)["audit"]["request"]


@pytest.mark.parametrize(
    ("rows_from", "holds_out"),
    [(None, True), ("loans.csv", True), ("./loans.csv", True), ("applicants.csv", False)],
)
def test_rows_were_held_out_only_if_they_came_from_the_data_file(folder, rows_from, holds_out):
    assert request_with(folder, rows_from=rows_from)["holds_rows_out"] is holds_out


def test_the_request_has_every_flag_on_the_table_and_the_rows_and_protects_no_group(folder):
    of_table = {
        "target": "risk",
        "task": "classification",
        "types": ["zip=category"],
        "delimiter": ";",
        "decimal": ",",
        "encoding": "latin-1",
        "header_line": 3,
        "no_header": True,
        "sheet": "loans",
    }
    of_rows = {"rows_from": "new.csv", "id_column": "ref", "by": ["age"], "sample": 5}
    request = request_with(folder, **of_table, **of_rows)
    assert request["table"] == {"data": "loans.csv", **of_table}
    assert {name: request[name] for name in of_rows} == of_rows
    assert request["protects_groups"] is False


def add_record(folder, name, seconds_later, **first_cells):
    """A copy of the audit's record, with other cells for its first row."""
    own = folder / "jobs" / f"{OWN}.json"
    record = json.loads(own.read_text())
    for column, cell in first_cells.items():
        record["result"]["columns"][column][0] = cell
    path = own.with_stem(name)
    path.write_text(json.dumps(record))
    os.utime(path, (0, own.stat().st_mtime + seconds_later))
    return path


def job_ids(folder):
    return read_manifest(folder)["audit"]["job_ids"]


@pytest.mark.parametrize("column", ["status", "changes", "scope"])
def test_a_newer_record_that_the_answers_do_not_show_is_of_another_run(folder, column):
    add_record(folder, "other", 10, **{column: "something else"})
    assert job_ids(folder) == [OWN]


def test_of_records_that_fit_the_same_rows_the_newest_counts(folder):
    add_record(folder, "older", -10)
    add_record(folder, "newer", 10)
    assert job_ids(folder) == ["newer"]


def test_the_record_of_a_failed_job_is_passed_over(folder):
    failed = add_record(folder, "failed", 10)
    failed.write_text(json.dumps({"result": {}}))
    assert job_ids(folder) == [OWN]


def test_a_record_fits_an_answer_that_was_escaped_for_spreadsheets(folder):
    add_record(folder, "escaped", -10, changes="=wait")
    answers = pd.read_csv(folder / "answers.csv")
    answers.loc[0, "changes"] = "'=wait"
    answers.to_csv(folder / "answers.csv", index=False)
    assert job_ids(folder) == ["escaped"]


def test_without_readable_answers_no_record_is_taken(folder):
    (folder / "answers.csv").write_text("")
    assert job_ids(folder) == []
    (folder / "answers.csv").unlink()
    assert job_ids(folder) == []
