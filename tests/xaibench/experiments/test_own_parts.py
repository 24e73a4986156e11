"""A method, metric or forest of one's own is compared fairly, and its faults cost only itself."""

import re
from pathlib import Path

import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from program import bench, refused, write_config
from xaibench.config.components import ModelSpec
from xaibench.registry.training import make_estimator
from xaibench.report.counterfactuals.cases import compared_runs
from xaibench.report.counterfactuals.models import recourse_by_model
from xaibench.report.results import load_results

OWN = """
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from baycon_core import Explainer

class Uniform(Explainer):
    def __init__(self, model, X_train, **settings):
        self.n = settings.pop("n_rows", 400)
        super().__init__(model, X_train, **settings)

    def search(self, search, rng):
        search.ask(search.domain.uniform(self.n, rng))

class Still:
    def __init__(self, model, X_train):
        pass

    def explain(self, row, target):
        return row

class Boasting(RandomForestClassifier):
    @property
    def feature_importances_(self):
        return np.eye(self.n_features_in_)[0]

def broken(row, answers):
    raise KeyError("tariff")
"""


@pytest.fixture(autouse=True)
def own(in_an_empty_folder):
    Path("own_parts.py").write_text(OWN)


def config(name="c", seed=0, **section):
    section = {"models": ["linear"], "instances": {"rows": [60, 61]}} | section
    return write_config(f"{name}.yaml", dataset="iris", seed=seed, counterfactuals=section)


def test_an_added_method_gets_the_shared_budget():
    bench(
        "run",
        config(methods=[{"name": "nearest", "max_model_rows": 70}]),
        "--add",
        "own_parts:Uniform",
        "-j1",
    )
    assert pd.read_csv("results/c/runs.csv").query("method != 'nearest'").model_rows.tolist() == [70, 70]


def test_a_misspelt_option_is_named_but_a_keyword_of_its_own_is_not():
    def given(**params):
        return "run", config(methods=[{"name": "own_parts:Uniform", "params": params}]), "--dry-run"

    assert "max_results" in refused(*given(max_resuts=1))
    assert "2 to do" in bench(*given(n_rows=5)).output


def test_an_edit_to_an_imported_file_makes_results_stale():
    Path("own_base.py").write_text(OWN)
    Path("own_variant.py").write_text("import own_base\n\nclass Variant(own_base.Uniform):\n    pass\n")
    bench("run", config(methods=["own_variant:Variant"]), "-j1")
    assert "0 to do" in bench("run", "c.yaml", "--dry-run").output
    Path("own_base.py").write_text(OWN.replace("400", "40"))
    assert "2 to do" in bench("run", "c.yaml", "--dry-run").output


def test_so_does_one_that_is_imported_inside_a_function_from_another_folder(monkeypatch):
    Path("lib").mkdir()
    monkeypatch.syspath_prepend("lib")
    Path("lib/own_late.py").write_text("SIZE = 1\n")
    Path("own_lazy.py").write_text(OWN + "\ndef unused():\n    import own_late\n")
    bench("run", config(methods=["own_lazy:Uniform"]), "-j1")
    Path("lib/own_late.py").write_text("SIZE = 2\n")
    assert "2 to do" in bench("run", "c.yaml", "--dry-run").output


def test_so_does_an_edit_to_a_metric_that_is_a_partial():
    metric = "from functools import partial\nsize = partial(lambda n, row, answers: n, {})\n"
    Path("own_partial.py").write_text(metric.format(1))
    bench("run", config(methods=["nearest"], metrics=["own_partial:size"]), "-j1")
    Path("own_partial.py").write_text(metric.format(2))
    assert "2 to do" in bench("run", "c.yaml", "--dry-run").output


def test_the_report_names_a_metric_that_raised_and_answers_that_were_rejected():
    bench("run", config(methods=["nearest", "own_parts:Still"], metrics=["l0", "own_parts:broken"]), "-j1")
    solved = pd.read_csv("results/c/runs.csv").query("method == 'nearest'")
    assert (solved.status == "found").all() and solved.l0.notna().all() and solved.broken.isna().all()
    bench("report")
    page = Path("results/report.html").read_text("utf-8")
    assert "The metric broken raised KeyError" in page
    assert re.search(r"own_parts:Still +2 +2 +the target is missed", bench("report").stdout)


def test_two_scales_of_cost_get_a_leaderboard_each():
    configs = [
        config(scale, [0, 1], methods=["nearest"], cost={"scale": scale}) for scale in ("range", "mad")
    ]
    bench("run", *configs, "-j1")
    shown = bench("report", "--table", "leaderboard").output
    assert len(re.findall("^Leaderboard", shown, re.M)) == 2
    assert set(re.findall(r"^nearest +(\d+)", shown, re.M)) == {"4"}


def test_an_imported_forest_is_scored_by_what_it_states_with_the_wanted_measure():
    first = "sepallength"
    xrf = {
        "preferences": {first: 1},
        "solvers": ["own_parts:Boasting"],
        "baselines": [],
        "performance": "roc_auc",
    }
    bench("run", write_config("c.yaml", dataset="iris", xrf=xrf), "-j1")
    forests = pd.read_csv("results/c/xrf_runs.csv").query("solver != 'plain'")
    assert forests["xs"].tolist() == pytest.approx([1] * len(forests))
    assert forests.roc_auc.min() > 0.9


def test_an_imported_pipeline_gets_the_seed_where_it_has_none():
    def pipeline():
        return make_pipeline(PCA(random_state=5), RandomForestClassifier())

    seeds = make_estimator(ModelSpec(name="own:pipeline"), pipeline, "classification", 7).get_params()
    assert (seeds["pca__random_state"], seeds["randomforestclassifier__random_state"]) == (5, 7)


def test_a_free_answer_leaves_the_others_solved_and_a_failure_stays_among_the_declined():
    bench(
        "run", config(methods=["nearest", "growing_spheres"], instances={"random": 4}, test_size=0.2), "-j1"
    )
    results = load_results([Path("results")])
    runs = results.table("runs")
    runs.loc[runs.method == "nearest", "best_cost"] = 0
    assert (compared_runs(results).solved == 100).all()
    runs.loc[runs.row == runs.row[0], ["status", "best_cost", "model_score"]] = "failed", None, None
    assert recourse_by_model(results)[0].cells["of them, with recourse"][0].startswith("0.75")
