"""XRF in configs, in the report, in `bench fit`, and as a black box."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

from baycon_core import Exact, Target
from program import bench, refused, write_config
from xaibench.report.counterfactuals.models import recourse_by_model
from xaibench.report.forests.collapse import with_collapse
from xaibench.report.results import load_results
from xrf_core import XRFClassifier

SMALL = {"n_estimators": 15, "max_depth": 5}


@pytest.fixture
def people():
    """`born` decides, `grade` is a noisy copy of it that can be changed, and `noise` tells nothing."""
    rng = np.random.default_rng(0)
    born = rng.normal(size=600)
    table = pd.DataFrame({"born": born, "grade": born + 0.4 * rng.normal(size=600), "noise": rng.random(600)})
    table = table.round(2).assign(town=rng.choice(["a", "b"], 600), ok=np.where(born > -0.5, "yes", "no"))
    table.to_csv("people.csv", index=False)
    return table


def run(**section):
    bench(
        "run", write_config("c.yaml", dataset={"path": "people.csv", "target": "ok"}, **section), "--jobs", 1
    )
    return load_results([Path("results")])


def test_a_default_config_has_small_alphas_and_its_report_flags_collapsed_forests(people):
    table = with_collapse(run(xrf={"forest": SMALL, "preferences": {"born": -1, "noise": 1}}))
    gradient = table[table.solver == "gradient"].set_index("alpha")
    assert gradient.index.tolist() == [0.05, 0.1, 0.2, 0.5, 1, 2]
    assert gradient.collapsed.tolist() == (gradient.f1_mean < 0.6).tolist()
    assert (gradient.collapsed[0.05], gradient.collapsed[2]) == (False, True)
    assert "have collapsed" in " ".join(bench("report").stdout.split())


def test_a_config_can_say_auto_and_roc_auc(people):
    run(xrf={"forest": SMALL, "alphas": ["auto"], "performance": "roc_auc", "preferences": {"born": -1}})
    runs = pd.read_csv("results/c/xrf_runs.csv").set_index("solver")
    assert runs.index.tolist() == ["plain", "dropped", "gradient_auto"]
    assert runs.chosen_alpha.notna().tolist() == [False, False, True]
    assert runs.roc_auc.plain > runs.roc_auc.gradient_auto > runs.roc_auc.dropped > 0.9
    assert {"ROC", "AUC"} <= set(bench("report").stdout.split())


@pytest.mark.parametrize("solvers", [["genetic"], ["genetic", "gradient"]])
def test_auto_alone_is_refused_for_the_genetic_solver(solvers):
    config = write_config("c.yaml", dataset="iris", xrf={"alphas": ["auto"], "solvers": solvers})
    assert "nly the gradient solver takes" in refused("run", config)


def test_fit_names_the_stand_in_and_warns_of_a_collapse(people):
    fit = ("fit", "people.csv", "--target", "ok", "--trees", 15, "--avoid", "born")
    output = bench(*fit, "--alpha", 1, "--rising", "grade").stdout
    assert "`grade` took over from `born`" in output
    assert "`noise`" not in output and "collapsed" not in output
    assert "has collapsed" in bench(*fit, "--prefer", "noise", "--alpha", 3).stdout
    assert "has levels" in refused(*fit, "--falling", "town")


@pytest.mark.long
def test_a_forest_that_avoids_the_immutable_feature_leaves_a_way_out(people):
    size = SMALL | {"max_features": None}
    results = run(
        counterfactuals={
            "models": [
                {"name": "xrf", "label": "plain", "params": size},
                {"name": "xrf", "label": "dropped", "params": size, "without": ["born"]},
                {"name": "random_forest", "params": size, "without": ["born", "town"]},
                {
                    "name": "xrf",
                    "params": size | {"preferences": {"born": -1}, "alpha": 2},
                    "sweep": {"random_state": [0, 1]},
                },
            ],
            "methods": ["exact"],
            "constraints": {"immutable": ["born"]},
            "targets": [{"label": "yes"}],
            "instances": {"random": 12},
            "test_size": 0.25,
        }
    )
    cells = recourse_by_model(results)[0].cells.set_index("model")
    assert cells.seeds.tolist() == ["1", "1", "1", "2"]
    assert [float(text.split()[0]) for text in cells["of them, with recourse"]] == [0, 1, 1, 1]
    assert cells["proved to have none"].astype(float).tolist() == [1, 0, 0, 0]

    tested = np.sort(np.random.default_rng(0).permutation(600)[:150])
    X, y = people[["grade", "noise"]], people.ok
    forest = RandomForestClassifier(**size, random_state=0).fit(X.drop(tested), y.drop(tested))
    scores = results.table("runs").groupby("model").model_score.first()
    assert scores.random_forest == pytest.approx(forest.score(X.loc[tested], y[tested]))
    assert "Leaderboard" not in bench("report").stdout  # a lone method has only itself to lead


def test_exact_reads_a_forest_that_splits_on_being_missing(people):
    X = people[["grade", "noise"]].assign(grade=people.grade.where(people.ok == "yes"))
    forest = XRFClassifier(**SMALL, preferences={"noise": -1}, random_state=0).fit(X, people.ok)
    assert -np.inf in np.concatenate([tree.tree_.threshold for tree in forest.estimators_])
    explanation = Exact(forest, X).explain(X[people.ok == "yes"][:1], Target.other_class())
    assert explanation.proof.kind == "infeasible"
