"""What release 2 stored. The files in `stored/` were written by that release, and never change."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from program import bench, stamps
from samples import bundled
from stored_files import check_forest, check_resuming

STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["forest.joblib", "forest.skops"])
def test_a_saved_forest_predicts_as_it_did(name):
    check_forest(name)


def test_a_result_folder_is_reported_whole():
    shown = bench("report", "old_study").stdout
    for accuracy in pd.read_csv("old_study/xs_accuracy.csv").accuracy_mean:
        assert f"{accuracy:.3f}" in shown
    for name in ("diabetes", "iris", "exhaustive", "baycon_paper", "moc"):
        assert name in Path("old_study/report.html").read_text()


def test_a_result_folder_resumes_and_keeps_its_records():
    check_resuming()


def test_an_audit_resumes_with_its_constraints_file_and_keeps_its_records():
    before, kept = pd.read_csv("old_audit/answers.csv"), stamps("old_audit")
    group_columns = set(pd.read_csv("old_audit/groups.csv").filter(regex="^[^:]*$"))
    bundled("german_credit")[0][:40].to_csv("applicants.csv", index=False)
    flags = "--rows-from applicants.csv --to good --by housing --model linear --constraints constraints.yaml"
    bench("audit", "german_credit", *flags.split(), "--out", "old_audit", "--jobs", 1)
    assert kept.items() <= stamps("old_audit").items()
    after = pd.read_csv("old_audit/answers.csv")
    pd.testing.assert_frame_equal(after[["row", "housing"]], before[["row", "housing"]])
    assert set(before.filter(regex="^[^:]*$")) <= set(after)
    assert group_columns <= set(pd.read_csv("old_audit/groups.csv"))
