"""Our Wachter, FACE and C-CHVAE beside those of CARLA, and ROAR beside the optimum of its own objective.

CARLA is the package of C-CHVAE's authors. It needs `pip install torch` and
`pip install --no-deps carla-recourse`.
"""

import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from baycon_core import CCHVAE, FACE, ROAR, Constraints, StatedModel, Target, Wachter
from common import HERE, show

TABLES = ("diabetes", "breast_cancer")
N_ROWS = 20
N_NEIGHBOURS = 5
YES = Target.label(1)
DELTA = DISTANCE_WEIGHT = 0.1


class _StandIns(MetaPathFinder, Loader):
    """CARLA imports these for its other methods, and some do not install on today's Python."""

    PACKAGES = ("tensorflow", "keras", "causalgraphicalmodels", "lime", "recourse", "seaborn", "torchvision")

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name.partition(".")[0] in self.PACKAGES else None

    def exec_module(self, module: Any) -> None:
        module.__getattr__ = partial(getattr, mock.MagicMock())


def split_table(name: str) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame]:
    """The training rows and labels, and the test rows. Every column runs from 0 to 1, as CARLA expects."""
    if name == "diabetes":
        table = pd.read_csv(HERE.parent / "datasets" / "diabetes.csv")
        y = (table.pop("class") == "tested_negative").astype(int)
    else:
        table, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = (table - table.min()) / (table.max() - table.min())
    X_train, X_test, y_train, _ = train_test_split(X, y, random_state=0, stratify=y)
    return X_train, y_train, X_test


def trained_network(X: pd.DataFrame, y: pd.Series) -> torch.nn.Module:
    torch.manual_seed(0)
    layers = [torch.nn.Linear(X.shape[1], 16), torch.nn.ReLU(), torch.nn.Linear(16, 2)]
    network = torch.nn.Sequential(*layers)
    optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=1e-3)
    inputs = torch.tensor(X.to_numpy("float32"))
    labels = torch.tensor(y.to_numpy())
    for _ in range(300):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(inputs), labels).backward()
        optimiser.step()
    return torch.nn.Sequential(network, torch.nn.Softmax(dim=1)).eval()


def probabilities(network: torch.nn.Module, rows: Any) -> np.ndarray:
    return network(torch.tensor(np.asarray(rows, "float32"))).detach().numpy()


def our_methods(network: torch.nn.Module, X: pd.DataFrame) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    model = StatedModel(network, "probabilities")
    settings = {"constraints": Constraints(ranges=dict.fromkeys(X, (0, 1))), "random_state": 0}
    explainers = {
        "Wachter": Wachter(model, X, gradients=True, **settings),
        "FACE": FACE(model, X, **settings),
        "C-CHVAE": CCHVAE(model, X, **settings),
    }
    for name, explainer in explainers.items():
        yield name, lambda row, one=explainer: one.explain(row, YES).counterfactuals.reindex([0]).iloc[0]


def carlas_methods(
    network: torch.nn.Module, X: pd.DataFrame, y: pd.Series
) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    """CARLA's methods keep their defaults, but for three settings that match them to ours.

    Wachter's loss is the squared miss, FACE gets the whole table, and the autoencoder has our size and steps.
    """
    from carla.recourse_methods import CCHVAE as TheirCCHVAE
    from carla.recourse_methods.catalog.face.library import graph_search
    from carla.recourse_methods.catalog.wachter.library import wachter_recourse

    logging.getLogger("carla").setLevel(logging.WARNING)
    yield "Wachter", lambda row: wachter_recourse(network, row[None], [], loss_type="MSE", y_target=[1.0])

    def face(row: np.ndarray) -> np.ndarray:
        # It needs an immutable 0/1 column, so it gets one that is always 1.
        table = pd.DataFrame(np.vstack([row, X])).assign(same=1)
        model = SimpleNamespace(predict_proba=lambda rows: probabilities(network, rows[:, :-1]))
        with mock.patch.object(np, "int", int, create=True):
            return graph_search(table, 0, ["same"], model, frac=1 - 1 / len(table))[:-1]

    yield "FACE", face

    data = SimpleNamespace(df=X.assign(y=y), target="y")
    model = SimpleNamespace(data=data, feature_input_order=list(X), predict_proba=network)
    autoencoder = {"layers": [X.shape[1], 64, 8], "epochs": 2000 * 64 // len(X), "batch_size": 64}
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, CF_MODELS=folder):
        cchvae = TheirCCHVAE(model, {"data_name": "table", "vae_params": autoencoder})
    yield "C-CHVAE", lambda row: cchvae._counterfactual_search(0.1, row[None], [])


def measured(network: torch.nn.Module, X: pd.DataFrame, rows: np.ndarray, answers: np.ndarray) -> str:
    """Solved / mean L1 distance / mean changes / the share of an answer's neighbours that get its class."""
    solved = probabilities(network, np.nan_to_num(answers))[:, 1] >= 0.5
    solved &= ~np.isnan(answers).any(axis=1)
    if not solved.any():
        return "0"
    steps = np.abs(answers - rows)[solved]
    nearest = NearestNeighbors(n_neighbors=N_NEIGHBOURS).fit(X.to_numpy()).kneighbors(answers[solved])[1]
    agreement = probabilities(network, X).argmax(axis=1)[nearest].mean()
    changes = (steps > 1e-5).sum(axis=1).mean()
    return f"{solved.sum()} / {steps.sum(axis=1).mean():.2f} / {changes:.1f} / {agreement:.2f}"


def beside_carla() -> pd.DataFrame:
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for name in TABLES:
        X, y, X_test = split_table(name)
        network = trained_network(X, y)
        rows = X_test[probabilities(network, X_test)[:, 1] < 0.5].to_numpy()[:N_ROWS]
        for source, methods in (("here", our_methods(network, X)), ("CARLA", carlas_methods(network, X, y))):
            for method, explain in methods:
                answers = np.array([explain(row) for row in rows], float)
                cells.setdefault((method, name), {})[source] = measured(network, X, rows, answers)
    return pd.DataFrame(cells).T.sort_index().rename_axis(["method", "data set"]).reset_index()


def roar_beside_its_optimum(name: str) -> dict[str, Any]:
    """For a linear model the objective is convex, so scipy finds its least value."""
    X, y, X_test = split_table(name)
    scaler = StandardScaler().set_output(transform="pandas").fit(X)
    X = scaler.transform(X)
    X_test = scaler.transform(X_test)
    model = LogisticRegression().fit(X, y)

    def objective(point: np.ndarray, row: np.ndarray) -> float:
        worst_log_odds = model.coef_[0] @ point + model.intercept_[0] - DELTA * (np.abs(point).sum() + 1)
        return np.logaddexp(0, -worst_log_odds) + DISTANCE_WEIGHT * np.abs(point - row).sum()

    explainer = ROAR(model, X, delta=DELTA, distance_weight=DISTANCE_WEIGHT)
    rows = X_test[model.predict(X_test) == 0].to_numpy()[:N_ROWS]
    ratios = []
    for row in rows:
        for found in explainer.explain(row, YES).counterfactuals.to_numpy():
            bounds = np.column_stack([np.minimum(X.min(), row), np.maximum(X.max(), row)])
            least = min(
                minimize(objective, start, (row,), "Powell", bounds=bounds, tol=1e-9).fun
                for start in (row, found)
            )
            ratios.append(objective(found, row) / least)
    return {"data set": name, "solved": len(ratios), "mean": np.mean(ratios), "worst": max(ratios)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.meta_path.insert(0, _StandIns())
    torch.set_num_threads(1)
    np.random.seed(0)  # noqa: NPY002 (CARLA draws from the global generator)
    show(f"Of {N_ROWS} rows: solved / L1 distance / changes / agreement", beside_carla())
    show("ROAR's objective over its least value", pd.DataFrame(map(roar_beside_its_optimum, TABLES)))
