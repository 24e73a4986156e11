"""The protocols, against the same work done by hand with scikit-learn."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split

from program import bench, write_config
from samples import bundled
from xaibench.config.counterfactuals import TargetSpec
from xaibench.experiments.counterfactual.trained_model import resolve_target
from xrf_core import XRFClassifier


def run(name, **config):
    bench("run", write_config("c.yaml", **config))
    return pd.read_csv(f"results/c/{name}.csv")


@pytest.mark.parametrize(
    ("rule", "bounds"),
    [("increase", (110, np.inf)), ("decrease", (-np.inf, 90)), ("above", (110, 115)), ("below", (85, 90))],
)
def test_the_protocols_regression_targets(rule, bounds):
    target = resolve_target(TargetSpec(rule=rule), 100, pd.Series([10, 20, 30, 40, 50]))
    assert (target.low, target.high) == bounds


def test_stored_counterfactuals_flip_a_forest_trained_by_hand():
    constraints = {"immutable": ["age"], "max_changed": 2}
    section = {"instances": {"rows": [0, 3]}, "constraints": constraints}
    found = run("counterfactuals", dataset="diabetes", counterfactuals=section)
    X, y = bundled("diabetes")
    model = RandomForestClassifier(random_state=0).fit(X.drop([0, 3]), y.drop([0, 3]))
    rows = pd.DataFrame(X.loc[one.row].to_dict() | json.loads(one.changes) for one in found.itertuples())
    before = X.loc[found.row].reset_index(drop=True)
    assert len(found) == 20
    assert (model.predict(rows) != model.predict(before)).all()
    assert (rows.age == before.age).all()
    np.testing.assert_allclose(found.s_x, 1 - ((rows - before).abs() / (X.max() - X.min())).mean(axis=1))


def test_the_grid_search_equals_separate_fits():
    grid = {"n_estimators": [3, 8], "max_depth": [1, 4], "max_samples": [0.5], "n_generations": [1, 4]}
    grid |= {"mating_probability": [0.5], "mutation_probability": [0.4]}
    section = {"solvers": ["genetic"], "alphas": [1], "grid_search": grid}
    cells = run("grid_search", dataset="diabetes", seed=42, xrf=section)
    X, y = bundled("diabetes")
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=42)
    folds = StratifiedKFold(3, shuffle=True, random_state=42)

    def size(cell):
        return {
            "n_estimators": cell.n_estimators,
            "max_depth": cell.max_depth,
            "max_samples": 0.5,
            "random_state": 42,
        }

    for cell in cells.itertuples():
        forest = RandomForestClassifier(**size(cell))
        if cell.step == 2:
            genetic = {"n_generations": int(cell.n_generations), "mating_probability": 0.5}
            forest = XRFClassifier(**size(cell), **genetic, solver="genetic", alpha=0, preferences={0: 1})
        assert cell.score == pytest.approx(cross_val_score(forest, X, y, cv=folds).mean())
    best = next(cells[cells.chosen].itertuples())
    assert best.score == cells[cells.step == 1].score.max()
    plain = RandomForestClassifier(**size(best)).fit(X, y)
    avoided = X.columns[np.argsort(plain.feature_importances_)[-2:]]
    dropped = RandomForestClassifier(**size(best)).fit(X.drop(columns=avoided), y)
    accuracy = pd.read_csv("results/c/xrf_runs.csv").set_index("solver").accuracy
    assert accuracy["plain"] == pytest.approx(plain.score(X_test, y_test))
    assert accuracy["dropped"] == pytest.approx(dropped.score(X_test.drop(columns=avoided), y_test))
    assert set(pd.read_csv("results/c/importances.csv").query("preference < 0").feature) == set(avoided)


@pytest.mark.long
def test_built_in_and_imported_black_boxes_on_a_mixed_table():
    models = [
        "gradient_boosting",
        "linear",
        {"name": "mlp", "params": {"max_iter": 20}},
        "xgboost:XGBClassifier",
    ]
    models.append({"name": "lightgbm.LGBMClassifier", "params": {"verbose": -1}})
    section = {
        "models": models,
        "instances": {"rows": [1]},
        "methods": [{"name": "baycon", "max_model_rows": 800}],
    }
    runs = run("runs", dataset="german_credit", counterfactuals=section)
    assert runs.status.tolist() == ["found"] * 5
    assert runs.model_rows.max() <= 800


@pytest.mark.long
@pytest.mark.parametrize("dataset", ["diabetes", "diabetes_progression"])
def test_peers(dataset):
    for package in ("dice_ml", "treecf"):
        pytest.importorskip(package)
    section = {
        "methods": ["dice", "treecf"],
        "instances": {"rows": [0]},
        "constraints": {"immutable": ["age"]},
    }
    section["targets"] = ["other_class" if dataset == "diabetes" else "decrease"]
    assert run("runs", dataset=dataset, counterfactuals=section).status.tolist() == ["found", "found"]
