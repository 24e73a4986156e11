"""What release 1 promised. The files in `stored/` were written by that release, and never change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from baycon_core import Explainer, Target
from interface import check_calls, check_flags_and_config_keys
from program import bench
from samples import REFUSED, LoanModel, loan_margin, loans
from stored_files import check_forest, check_resuming

STORED = Path(__file__).with_name("stored")
RELEASED = json.loads((STORED / "interface.json").read_text())


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_every_released_call_still_fits():
    check_calls(RELEASED, RECALIBRATED)


RECALIBRATED = {
    (f"{module}.{method}.Options", name)
    for module in ("baycon_core", "baycon_core.explainers")
    for method in ("PaperBayCon", "RandomSearch")
    for name in ("n_trees", "width")
}
"""Defaults that made the paper's method unlike its authors', and so gave wrong results."""


def test_every_released_flag_and_config_key_is_still_known():
    check_flags_and_config_keys(RELEASED)


def test_a_subclass_finds_what_the_manual_and_help_listed():
    class Subclass(Explainer):
        def search(self, search, rng):
            domain = search.domain
            assert search.x.tolist() == [50, 20.5, 40, 2]
            assert (search.goal.low, search.goal.high, search.meter.rows_left) == (0, np.inf, 498)
            assert search.problem.sample.shape == (300, len(search.space))
            assert domain.permits(domain.uniform(5, rng)).all()
            assert domain.free.tolist() == list(domain.axes(5)) == [0, 1, 2, 3]
            rows = domain.snap(search.x + np.array([[20.2, 0, 0, 0], [1, 0, 0, 0]]))
            assert len(search.unseen(rows)) == 2
            assert search.ask(rows).tolist() == [1, 2]
            assert (len(search), len(search.unseen(rows)), search.n_refused) == (3, 0, 0)
            assert search.rows[:, 0].tolist() == [50, 70, 51]
            assert search.n_changed.tolist() == [0, 1, 1]
            assert search.gower == pytest.approx(np.array([0, 20, 1]) / 89 / 4)
            assert search.closeness[1:] == pytest.approx((1 - search.gower[1:]) * 0.75)
            assert search.closeness_of(rows) == pytest.approx(search.closeness[1:])
            assert search.predictions.tolist() == ["bad", "good", "bad"]
            assert search.output == pytest.approx(1 / (1 + np.exp([1.15, -0.85, 1.05])))
            assert (search.response >= 0).tolist() == search.valid.tolist() == [False, True, False]
            assert search.score() == pytest.approx(search.closeness * search.s_y())
            assert search.plausible(search.best_first(search.valid), most=1).tolist() == [1]
            assert search.outlier_ratio(np.array([1, 2])) == pytest.approx(search.outlier_ratio_of(rows))
            search.complete_changes, search.finished = 1, True

    explainer = Subclass(LoanModel(), loans(), plausibility="lof")
    result = explainer.explain(REFUSED, Target.label("good"), max_model_rows=500)
    assert loan_margin(result.counterfactuals).tolist() == [8.5]
    assert (result.stats.complete_changes, result.stats.optimal) == (1, True)


@pytest.mark.parametrize("name", ["forest.joblib", "forest.skops"])
def test_a_saved_forest_predicts_as_it_did(name):
    check_forest(name)


def test_a_result_folder_is_reported_whole_with_its_verdicts():
    shown = bench("report", "old_study").stdout
    assert "BayCon finds more counterfactuals." in shown
    assert f"{pd.read_csv('old_study/xs_accuracy.csv').accuracy_mean[1]:.3f}" in shown
    assert "published" in Path("old_study/report.html").read_text()


def test_a_result_folder_resumes_and_keeps_its_records():
    check_resuming()
