"""What release 3 stored. The files in `stored/` were written by that release, and never change."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from program import bench, stamps
from stored_files import check_forest, check_resuming

AUDIT = (
    "audit loans.csv --target y --rows-from applicants.csv --to good --by region --model linear "
    "--constraints constraints.yaml --prove --out old_audit --jobs 1"
)


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("stored"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["forest.joblib", "forest.skops"])
def test_a_saved_forest_predicts_as_it_did(name):
    check_forest(name)


def test_a_result_folder_is_reported_whole():
    shown = bench("report", "old_study").stdout
    for accuracy in pd.read_csv("old_study/xs_accuracy.csv").accuracy_mean:
        assert f"{accuracy:.3f}" in shown
    for name in ("exhaustive", "baycon", "exact", "moc"):
        assert name in Path("old_study/report.html").read_text()


def test_a_result_folder_resumes_with_its_config_and_keeps_its_records():
    check_resuming()


def test_an_audit_with_actions_is_verified():
    assert "The audit passes." in bench("verify", "old_audit", "--proofs", 2).stdout


def test_an_audit_is_verified_under_its_own_limits_and_not_under_todays_assumptions():
    assert pd.read_csv("audit_of_ages/answers.csv")["change:age"].max() < 0
    assert "The audit passes." in bench("verify", "audit_of_ages").stdout


def test_an_audit_runs_again_in_its_folder_and_keeps_its_records():
    before, kept = pd.read_csv("old_audit/answers.csv"), stamps("old_audit")
    bench(*AUDIT.split())
    assert kept.items() <= stamps("old_audit").items()
    after = pd.read_csv("old_audit/answers.csv")
    pd.testing.assert_frame_equal(after[["row", "region"]], before[["row", "region"]])
    assert set(before.filter(regex="^[^:]*$")) <= set(after)
