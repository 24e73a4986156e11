"""What release 1 promised. The files in `stored/` were written by that release, and never change."""

import json
import shutil
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io

from baycon_core import Explainer, Target
from program import bench, stamps
from release1.interface import describe_interface
from samples import REFUSED, LoanModel, bundled, loan_margin, loans

STORED = Path(__file__).with_name("stored")
RELEASED = json.loads((STORED / "interface.json").read_text())
TODAY = describe_interface()


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_every_released_call_still_fits():
    assert not RELEASED["python"].keys() - TODAY["python"].keys()
    for path, before in RELEASED["python"].items():
        if before is None:
            continue
        now = TODAY["python"][path]
        positional = [given for given in before if given[1] == "POSITIONAL_OR_KEYWORD"]
        assert [given[:2] for given in now[: len(positional)]] == [given[:2] for given in positional], path
        defaults = {name: default for name, _, default in now}
        for name, _, default in before:
            assert name in defaults, path
            if default is not None and (path, name) not in RECALIBRATED:
                assert defaults[name] == default, (path, name)
        required = {name for name, kind, default in now if default is None and not kind.startswith("VAR")}
        assert required <= {given[0] for given in before}, path


RECALIBRATED = {
    (f"{module}.{method}.Options", name)
    for module in ("baycon_core", "baycon_core.explainers")
    for method in ("PaperBayCon", "RandomSearch")
    for name in ("n_trees", "width")
}
"""Defaults that made the paper's method unlike its authors', and so gave wrong results."""


def test_every_released_flag_and_config_key_is_still_known():
    for flag, words in RELEASED["flags"].items():
        assert set(words) <= set(TODAY["flags"][flag]), flag
    assert set(RELEASED["config_keys"]) <= set(TODAY["config_keys"])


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
    if name.endswith("skops"):
        forest = skops.io.load(name, trusted=skops.io.get_untrusted_types(file=name))
    else:
        forest = joblib.load(name)
    probabilities = forest.predict_proba(bundled("german_credit")[0][:20])[:, 1]
    assert probabilities == pytest.approx(
        json.loads(Path("forest_probabilities.json").read_text()), abs=1e-12
    )
    assert forest.get_params()["preferences"] == {"age": -1}
    assert "Row 1 is predicted" in bench("explain", "german_credit", "--row", 1, "--model", name).stdout


def test_a_result_folder_is_reported_whole_with_its_verdicts():
    shown = bench("report", "old_study").stdout
    assert "BayCon finds more counterfactuals." in shown
    assert f"{pd.read_csv('old_study/xs_accuracy.csv').accuracy_mean[1]:.3f}" in shown
    assert "published" in Path("old_study/report.html").read_text()


def test_a_result_folder_resumes_and_keeps_its_records():
    before, kept = pd.read_csv("old_study/runs.csv"), stamps("old_study")
    bench("run", "old_study.yaml", "--out", ".", "--jobs", 1)
    assert kept.items() <= stamps("old_study").items()
    after = pd.read_csv("old_study/runs.csv")
    pd.testing.assert_series_equal(after.loc[0, before.columns], before.loc[0])  # the times too: no rerun
