"""Many rows of adult on one core: `explain_many` beside DiCE and treecf's batch mode."""

import os
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import treecf
from threadpoolctl import threadpool_limits

import adult
from baycon_core import BayCon, Constraints, Judge, Target
from common import show, timed
from xaibench.methods.peers.dice import Dice

ROWS, PEER_ROWS = 384, 24
WORKERS_ROWS = 5000
LIMITS = Constraints(immutable=adult.PERSONAL)
WANTED = Target.label(1)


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
        "n_answers": 3,
        "posthoc_sparsity": False,
    }
    explainer = Dice(wrapped, X[: adult.N_TRAINING], **settings)
    started = time.process_time()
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
            "BayCon, no filter": adult.time_baycon(name, ROWS, plausibility=None),
            "BayCon, no filter, wrapped model": adult.time_baycon(
                name, ROWS, wrapped=True, plausibility=None
            ),
            "DiCE random, wrapped model": dice(model, X, rows),
            **({"treecf, batch": treecf_batch(model, X, rows)} if name == "LightGBM" else {}),
        }
        for method, run in runs.items():
            costs = np.array(run["costs"], float)
            ours = np.array(runs["BayCon"]["costs"][: len(costs)])
            lines.append(
                {
                    "model": name,
                    "method": method,
                    "ms a row": 1000 * run["seconds"],
                    "the model alone, in bulk": 1000 * run.get("bulk", np.nan),
                    "solved": f"{np.isfinite(costs).sum()}/{len(costs)}",
                    "cost over BayCon's": f"{np.nanmean(costs / ours):.3f}",
                    f"on the first {PEER_ROWS} rows": f"{np.nanmean((costs / ours)[:PEER_ROWS]):.3f}",
                }
            )
    show("CPU time a row", pd.DataFrame(lines))
    model = adult.trained("LightGBM", X, y)
    explainer = BayCon(model, X[: adult.N_TRAINING], constraints=LIMITS, max_results=3, random_state=0)
    rows = adult.declined(model, X, WORKERS_ROWS)
    explainer.explain_many(rows[:20], WANTED, n_jobs=2)  # starts the workers
    one, two = (timed(explainer.explain_many, rows, WANTED, n_jobs=n_jobs)[1] for n_jobs in (1, 2))
    print(f"\nOn {len(rows):,} rows, two workers are {one / two:.2f} times as fast as one.")


if __name__ == "__main__":
    os.environ["RAYON_NUM_THREADS"] = "1"
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        main()
