"""Many rows of adult on one core: `explain_many` beside release 1, DiCE and treecf's batch mode."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import treecf
from threadpoolctl import threadpool_limits

import adult
from baycon_core import Constraints, Judge, Target
from common import HERE, show
from xaibench.methods.peers import Dice

RELEASE_1 = "19c985c013f636a62b1e616f7a65ad8dd5598c6d"
ROWS, PEER_ROWS = 384, 24
LIMITS, WANTED = Constraints(immutable=adult.PERSONAL), Target.label(1)


def release_1(name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE_1], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([folder, f"{folder}/cli"])}
        return json.loads(
            subprocess.check_output([sys.executable, HERE / "adult.py", name, str(ROWS)], env=environment)
        )


def judged(
    model: Any, X: pd.DataFrame, rows: pd.DataFrame, answers: list[pd.DataFrame], seconds: float
) -> dict[str, Any]:
    judge = Judge(model, X[: adult.N_TRAINING], constraints=LIMITS)
    scores = [judge.score(rows.iloc[[i]], WANTED, found) for i, found in enumerate(answers)]
    return {"seconds": seconds / len(rows), "costs": [table.cost[table.valid].min() for table in scores]}


def dice(model: Any, X: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Any]:
    """Its quickest settings. The wrapper's way back to the category dtype is part of its time."""
    levels = X.select_dtypes("category").dtypes.to_dict()
    wrapped = adult.Wrapped(model)
    wrapped.predict, wrapped.predict_proba = (
        lambda table, ask=ask: ask(table.astype(levels)) for ask in (model.predict, model.predict_proba)
    )
    settings = {
        "categorical": list(levels),
        "constraints": LIMITS,
        "random_state": 0,
        "n_answers": 3,
        "posthoc_sparsity": False,
    }
    explainer, started = Dice(wrapped, X[: adult.N_TRAINING], **settings), time.process_time()
    answers = [explainer.explain(rows.iloc[[i]], WANTED) for i in range(len(rows))]
    return judged(model, X, rows, answers, time.process_time() - started)


def treecf_batch(model: Any, X: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Any]:
    levels = X.select_dtypes("category").dtypes.to_dict()
    codes = X.assign(**{name: X[name].cat.codes for name in levels}).astype(float)
    limits = [treecf.Freeze(name) for name in adult.PERSONAL]
    numbers = [name for name in X if name not in levels and name not in adult.PERSONAL]
    limits += [
        treecf.Range(name, codes[name][: adult.N_TRAINING].min(), codes[name][: adult.N_TRAINING].max())
        for name in numbers
    ]
    units = np.where(X.columns.isin(levels), 1, codes.max() - codes.min())
    explainer = treecf.Explainer(
        model, constraints=limits, normalizers=units, value_policy=dict.fromkeys(numbers, "integer")
    )
    started = time.process_time()
    batch = explainer.explain_batch(
        codes.loc[rows.index].to_numpy(),
        treecf.Target.probability(range=(0.5 + 1e-9, 1)),
        sparsity_weight=1.0,
    )
    seconds, answers = time.process_time() - started, []
    for record in batch.records:
        found = pd.DataFrame([] if record.x_cf is None else [record.x_cf], columns=X.columns)
        answers.append(
            found.assign(
                **{
                    name: pd.Categorical.from_codes(found[name].astype(int), dtype=levels[name])
                    for name in levels
                }
            )
        )
    return judged(model, X, rows, answers, seconds)


def main() -> None:
    (X, y), lines = adult.table(), []
    for name in adult.MODELS:
        model = adult.trained(name, X, y)
        rows = adult.declined(model, X, PEER_ROWS)
        runs = {
            "BayCon": adult.time_baycon(name, ROWS),
            "BayCon, release 1": release_1(name),
            "BayCon, no filter": adult.time_baycon(name, ROWS, plausibility=None),
            "BayCon, no filter, wrapped model": adult.time_baycon(
                name, ROWS, wrapped=True, plausibility=None
            ),
            "DiCE random, wrapped model": dice(model, X, rows),
            **({"treecf, batch": treecf_batch(model, X, rows)} if name == "LightGBM" else {}),
        }
        for method, run in runs.items():
            costs, ours = (
                np.array(run["costs"], float),
                np.array(runs["BayCon"]["costs"][: len(run["costs"])]),
            )
            lines.append(
                {
                    "model": name,
                    "method": method,
                    "ms a row": 1000 * run["seconds"],
                    "the model alone, in bulk": 1000 * run.get("bulk", np.nan),
                    "solved": f"{np.isfinite(costs).sum()}/{len(costs)}",
                    "cost over BayCon's": f"{np.nanmean(costs / ours):.3f}",
                }
            )
    show("CPU time a row", pd.DataFrame(lines))


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        main()
