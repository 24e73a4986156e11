"""What release 1 stored. The files in `stored/` were written by that release, and never change."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from program import bench, refused
from stored_files import check_forest, check_resuming
from xaibench.running.store import read_manifest

STORED = Path(__file__).with_name("stored")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["forest.joblib", "forest.skops"])
def test_a_saved_forest_predicts_as_it_did(name):
    check_forest(name)


def test_a_result_folder_is_reported_whole_with_its_verdicts():
    shown = bench("report", "old_study").stdout
    assert re.search(r"BayCon finds more .* reproduced", shown)
    assert f"{pd.read_csv('old_study/xs_accuracy.csv').accuracy_mean[1]:.3f}" in shown
    assert "published" in Path("old_study/report.html").read_text()


def test_a_result_folder_resumes_and_keeps_its_records():
    check_resuming()


def test_a_table_that_has_lost_a_job_is_refused_though_it_has_lines_to_spare():
    forests = pd.read_csv("old_study/xrf_runs.csv")
    genetic = forests[forests.solver == "genetic"]
    pd.concat([genetic, genetic.assign(alpha=2)]).to_csv("old_study/xrf_runs.csv", index=False)
    assert "is cut short" in refused("report", "old_study")


@pytest.mark.parametrize(
    ("change", "study"),
    [
        ({}, ["xrf"]),
        ({"similarity": ["cosine", "cross_entropy"]}, ["xrf_ablation"]),
        ({"normalization": ["softmax", "absolute"]}, ["xrf_ablation"]),
        ({"forest": {"n_estimators": [10, 20]}}, ["xrf_trees"]),
        ({"preferences": {"age": -1}}, []),
        ({"solvers": ["gradient"]}, []),
        ({"grid_search": None}, []),
    ],
)
def test_a_forest_study_is_known_by_its_settings(change, study):
    path = Path("old_study/manifest.json")
    manifest = json.loads(path.read_text())
    manifest["config"]["xrf"] |= {
        "grid_search": {"folds": 3},
        "solvers": ["genetic"],
        "preferences": "invert",
    } | change
    path.write_text(json.dumps(manifest))
    assert read_manifest(path.parent)["studies"] == ["baycon", *study]
