"""Sets our MOC of 2020 against its authors' program, with and without rounding. It sees no verdict.

moc_2020_runs.csv has a line a run, with a forest and 175 generations. `benchmark` marks the runs that Dandl
et al. published with their paper, and `program` further runs of their R program (commit d2fa9e0).
"""

from collections.abc import Iterator
from typing import Any

import joblib
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from baycon_core import MOC, Constraints, Target
from common import HERE, show
from xaibench.config.counterfactuals import TargetSpec
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_named
from xaibench.experiments.counterfactual.trained_model import resolve_target

SEEDS = range(5)
MEASURES = ["valid", "s_f", "s_x"]


def our_runs(name: str, rows: list[int], keep_precision: bool) -> Iterator[dict[str, Any]]:
    dataset = load_named(entry_named(name))
    X, y = dataset.labelled(rows)
    classifies = dataset.task == "classification"
    model = (RandomForestClassifier if classifies else RandomForestRegressor)(random_state=0).fit(X, y)
    limits = Constraints(infer=False, keep_precision=keep_precision)
    moc = MOC(model, X, categorical=dataset.categorical, constraints=limits, operators="benchmark_2020")
    explained = dataset.X.iloc[rows]
    targets = [
        Target.other_class() if classifies else resolve_target(TargetSpec(rule="above"), predicted, y)
        for predicted in model.predict(explained)
    ]
    for seed in SEEDS:
        for found in moc.with_seed(seed).explain_many(explained, targets):
            yield {"seed": seed, "valid": len(found.scores), **found.scores[["s_f", "s_x"]].mean()}


def compared(source: str, name: str, theirs: pd.DataFrame) -> list[dict[str, Any]]:
    lines = [{"runs of": source, "data set": name, "MOC": "theirs", **theirs[MEASURES].mean()}]
    lines[0]["median valid"] = theirs.valid.median()
    for label, keep_precision in (("ours", False), ("ours, rounded", True)):
        ours = pd.DataFrame(our_runs(name, theirs.row.tolist(), keep_precision))
        by_seed = ours.groupby("seed").valid.mean()
        spread = {
            "median valid": ours.valid.median(),
            "by seed": f"{by_seed.min():.0f} to {by_seed.max():.0f}",
        }
        lines.append(lines[0] | {"MOC": label, **ours[MEASURES].mean()} | spread)
    return lines


def main() -> None:
    recorded = pd.read_csv(HERE / "moc_2020_runs.csv").groupby(["source", "dataset"], sort=False)
    parts = joblib.Parallel(2)(joblib.delayed(compared)(*key, runs) for key, runs in recorded)
    show("Means over runs", pd.DataFrame(line for lines in parts for line in lines))


if __name__ == "__main__":
    main()
