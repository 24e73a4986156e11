"""Several data sets, sweeps, metrics and users' own parts, from one config."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from baycon_core import Target
from program import bench, refused, stamps, write_config
from samples import ROOT
from xaibench.registry.metrics import METRICS, Reference, measure_answers
from xaibench.report.counterfactuals.comparison import comparisons
from xaibench.report.results import load_results

FOREST = {"name": "random_forest", "params": {"n_estimators": 5}}


@pytest.fixture(autouse=True)
def users_code(in_an_empty_folder):
    shutil.copy(ROOT / "tests" / "user_code.py", "mine.py")


def run(dataset="iris", **section):
    section = {"models": [FOREST], "instances": {"rows": [60, 61, 62, 63]}} | section
    return bench("run", write_config("c.yaml", dataset=dataset, counterfactuals=section), "--jobs", 1)


@pytest.mark.long
def test_each_swept_value_is_a_column_and_a_new_one_reruns_nothing_else():
    def study(budgets):
        swept = {"name": "growing_spheres", "sweep": {"radius": [0.1, 0.4], "max_model_rows": budgets}}
        models = [FOREST | {"sweep": {"max_depth": [2, 3]}}]
        return run(["iris", "diabetes"], methods=["nearest", swept], models=models, instances={"rows": [60]})

    study([100])
    kept = stamps("results/c")
    assert "8 of 20 jobs to run" in study([100, 300]).stderr
    assert kept.items() <= stamps("results/c").items()
    runs = pd.read_csv("results/c/runs.csv").query("method == 'growing_spheres'")
    assert runs.groupby(["dataset", "max_depth", "radius", "max_model_rows"]).size().tolist() == [1] * 16
    assert (runs.model_rows <= runs.max_model_rows).all()
    bench("report")
    page = Path("results/report.html").read_text()
    assert "Friedman" in page
    assert all(f'id="{key}-figure"' in page for key in ("critical_difference", "performance_profile"))
    assert "published" not in page.partition("</style>")[2]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ({"name": "moc", "sweep": {"population": [4]}}, "population_size"),
        ({"name": "moc", "params": {"operators": "r_package"}, "sweep": {"operators": ["x"]}}, "both swept"),
        ({"name": "treecf", "max_model_rows": 100}, "cannot hold it"),
    ],
)
def test_a_bad_sweep_or_budget_is_refused(method, message):
    assert message in refused(
        "run", write_config("c.yaml", dataset="iris", counterfactuals={"methods": [method]})
    )


def test_no_summary_rewards_giving_up():
    run(methods=[{"name": "mine:Picky", "label": "_picky"}, "mine:Uniform"], metrics=["l1", "mine:widest"])
    table, figure, *_ = comparisons(load_results([Path("results")]))
    overview = table.cells.set_index("method")
    assert overview.index.tolist() == ["mine:Uniform", "_picky"]
    assert overview.solved.tolist() == ["100%", "50%"]
    assert overview.cost.nunique() == 1  # on the cases that both solved, they are the same search
    metrics = pd.read_csv("results/c/metrics.csv")
    assert metrics.n_common.tolist() == [2, 2]
    assert metrics.l1_mean.nunique() == metrics.widest_mean.nunique() == 1
    assert any("_picky" in text.get_text() for text in figure.draw().legends[0].get_texts())


def test_metrics_on_hand_worked_values():
    class Model:
        def predict(self, rows):
            return np.where(rows.a >= 4, "yes", "no")

    # a has a range of 10 and a MAD of 3; b has a range of 100 and a MAD of 10.
    X = pd.DataFrame({"a": [0, 1, 2, 5, 6, 8, 10], "b": [0, 10, 20, 20, 20, 40, 100], "c": list("xxxxyyy")})
    row = X[:1]
    answers = pd.DataFrame({"a": [6, 4], "b": [0, 30], "c": ["y", "x"]})
    values, _ = measure_answers(
        {name: metric for name, metric in METRICS.items() if name != "survival"},
        row,
        answers,
        Target.label("yes"),
        Reference(Model(), X, None, ["c"], {}),
    )
    # The five nearest rows are 4, 5, 6, 3 and 0 for the first answer, and 3, 2, 1, 0 and 4 for the second.
    expected = {"l0": 2, "l1": 0.7, "l2": 0.5, "l1_mad": 6 / 3 + 1, "agreement": 0.6, "diversity": 1.5 / 3}
    assert values == pytest.approx(expected)


def test_a_users_estimator_and_two_forest_sizes_are_all_reported():
    section = {"solvers": ["gradient", "mine:Stump"], "alphas": [0.1], "forest": {"n_estimators": [3, 5]}}
    bench("run", write_config("c.yaml", dataset="iris", xrf=section), "--jobs", 1)
    runs = pd.read_csv("results/c/xrf_runs.csv")
    assert set(runs.query("solver == 'mine:Stump'").accuracy.round(2)) == {
        0.67
    }  # a stump tells two classes apart
    shown = bench("report").stdout
    assert all(f"{accuracy:.3f}" in shown for accuracy in runs.accuracy)


def test_nice_runs_as_a_peer_and_is_counted():
    run("diabetes", methods=["nice", {"name": "dice", "max_model_rows": 100}], instances={"rows": [0]})
    nice, dice = pd.read_csv("results/c/runs.csv").itertuples()
    assert (nice.status, nice.n_rejected) == ("found", 0)
    assert nice.model_rows > 0
    assert dice.model_rows == 100


def test_fat_forensics_asks_about_its_whole_grid_or_does_not_begin():
    X = pd.DataFrame(
        {"a": np.arange(60) % 11, "b": np.arange(60) * 7 % 5, "same": 1, "c": ["x", "y", "z"] * 20}
    )
    X.assign(y=X.a >= 7).to_csv("t.csv", index=False)
    # a has 10 grid values, b has 4, and c has 2 other levels. One more row is the explained one.
    grid = 10 + 4 + 2 + 10 * 4 + 10 * 2 + 4 * 2
    methods = [
        {"name": "fat_forensics", "max_model_rows": grid + 1, "repeats": 1},
        {"name": "fat_forensics", "label": "short", "max_model_rows": grid, "repeats": 1},
        "nearest",
    ]
    run(
        {"path": "t.csv", "target": "y"},
        models=["linear"],
        methods=methods,
        instances={"rows": [0]},
        repeats=2,
    )
    runs = pd.read_csv("results/c/runs.csv")
    assert runs.method.tolist() == ["fat_forensics", "short", "nearest", "nearest"]
    assert runs.status.tolist() == ["found", "not_found", "found", "found"]
    distinct = 9 + 3 + 2 + 9 * 3 + 9 * 2 + 3 * 2  # the row's own numbers lie on the grid
    assert runs.model_rows[:2].tolist() == [distinct + 1, 0]
    assert runs.best_n_changed[0] == 1
    assert "fat_forensics" in bench("report").stdout


def test_an_alternative_that_changes_no_setting_reuses_the_main_fit():
    others = [{"label": "same", "ties": "weakest"}, {"label": "deeper", "settings": {"max_depth": 3}}]
    xrf = {"alphas": [1], "solvers": ["genetic"], "baselines": [], "alternatives": others}
    xrf |= {"forest": {"n_estimators": 5, "max_depth": 1}, "genetic": {"n_generations": 2}}
    bench("run", write_config("c.yaml", dataset="iris", xrf=xrf), "--jobs", 1)
    main, same, deeper = pd.read_csv("results/c/xrf_runs.csv").itertuples()
    assert (same.alternative, same.seconds, same.xs) == ("same", main.seconds, main.xs)
    assert deeper.xs != main.xs
