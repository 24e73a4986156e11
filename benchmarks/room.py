"""What a leeway costs, and our regions beside treecf's around the same answers."""

import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import treecf
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier

from baycon_core import BayCon, Constraints, Cost, Judge, Target
from common import show
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_named

N_ROWS, N_DRAWS, LEEWAY = 20, 300, 0.25
TARGET = Target.label(True)
MODELS = {
    "LightGBM": lambda: LGBMClassifier(verbose=-1, n_jobs=1, random_state=0),
    "forest": lambda: RandomForestClassifier(50, min_samples_leaf=3, random_state=0),
}


def tables() -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name in ("diabetes", "biodeg", "heloc"):
        yield name, *load_named(entry_named(name)).labelled()


def share_broken(model: Any, X: pd.DataFrame, results: list[Any]) -> float:
    """The share of answers for which some drawn overshoot fails. The model is asked, and nothing is read."""
    rng = np.random.default_rng(0)
    broken = []
    steps = 10.0 ** -np.array([next((d for d in range(7) if (X[c].round(d) == X[c]).all()), 7) for c in X])
    for result in results:
        before = result.row.to_numpy(float)
        after = result.counterfactuals[:1].to_numpy(float)
        beyond = np.minimum(1.5 * rng.random((N_DRAWS, X.shape[1])), 1) * LEEWAY * (after - before)
        rows = (after + np.trunc(beyond / steps) * steps).round(7)
        rows = np.clip(rows, np.minimum(X.min().to_numpy(), after), np.maximum(X.max().to_numpy(), after))
        broken.append(not model.predict(pd.DataFrame(rows, columns=X.columns)).all())
    return float(np.mean(broken))


def leeway(model: Any, X: pd.DataFrame, rows: pd.DataFrame) -> dict[str, Any]:
    line, costs = {}, []
    for name, share in (("without", 0), ("with", LEEWAY)):
        settings = {"cost": Cost(per_change=0.05), "plausibility": None, "max_results": 1, "random_state": 0}
        explainer = BayCon(model, X, leeway=share, **settings)
        started = time.process_time()
        results = explainer.explain_many(rows, TARGET)
        line[f"ms {name}"] = 1000 * (time.process_time() - started) / len(rows)
        line[f"broken {name}"] = share_broken(model, X, [one for one in results if one.status == "found"])
        costs.append(pd.Series([one.scores.cost.min() for one in results]))
    return {
        "solved": f"{costs[1].count()}/{costs[0].count()}",
        "cost ratio": (costs[1] / costs[0]).mean(),
    } | line


def regions(model: Any, X: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Around treecf's own answers, over the changed features. Its time is what a region adds to a search."""
    limits = Constraints(infer=False, keep_precision=False)
    spans = X.max() - X.min()
    ours = BayCon(model, X, constraints=limits)
    judge = Judge(model, X, constraints=limits)
    ranges = [treecf.Range(name, X[name].min(), X[name].max()) for name in X]
    theirs = treecf.Explainer(model, normalizers=spans.to_numpy(float), constraints=ranges)
    space = treecf.Target.raw if hasattr(model, "estimators_") else treecf.Target.probability
    goal = space(range=(0.5 + 1e-9, 1.0))
    rng = np.random.default_rng(0)
    lines = []
    for _, row in rows.iterrows():
        seconds, found = {}, {}
        for mode in (None, "fast", "maximal"):
            wish = {"region": True, "region_mode": mode} if mode else {}
            started = time.process_time()
            found[mode] = theirs.explain(row.to_numpy(float), goal, sparsity_weight=0.05, seed=0, **wish)
            seconds[mode] = time.process_time() - started
        if not hasattr(found[None], "x_cf"):
            continue
        explanation = judge.explain(row, TARGET, [found[None].x_cf])
        if explanation.status != "found":
            continue
        started = time.process_time()
        region = ours.region(explanation)
        boxes = {"ours": (dict(region), time.process_time() - started)}
        for mode in ("fast", "maximal"):
            ends = pd.DataFrame([found[mode].region.lo, found[mode].region.hi], columns=X.columns)
            ends = ends.clip(X.min(), X.max(), axis=1)
            boxes[f"treecf, {mode}"] = (
                {name: tuple(ends[name]) for name in region},
                seconds[mode] - seconds[None],
            )
        for method, (box, spent) in boxes.items():
            drawn = explanation.counterfactuals.iloc[[0] * N_DRAWS].astype(float)
            drawn = drawn.assign(**{name: rng.uniform(*ends, N_DRAWS) for name, ends in box.items()})
            width = np.mean([(high - low) / spans[name] for name, (low, high) in box.items()])
            sound = model.predict(drawn).all()
            lines.append({"method": method, "sound": sound, "width": width, "ms": 1000 * spent})
    groups = pd.DataFrame(lines).groupby("method", sort=False)
    return groups.agg(
        answers=("sound", "size"), sound=("sound", "sum"), width=("width", "mean"), ms=("ms", "median")
    )


def main() -> None:
    warnings.simplefilter("ignore")
    leeways, compared = [], []
    for name, X, y in tables():
        for kind, make in MODELS.items():
            model = make().fit(X, y == y.mode()[0])
            rows = X[~model.predict(X)][:N_ROWS]
            leeways.append({"table": name, "model": kind} | leeway(model, X, rows))
            if name == "diabetes":
                compared.append(regions(model, X, rows).reset_index().assign(model=kind))
    show(f"A leeway of {LEEWAY}", pd.DataFrame(leeways))
    show("Regions on diabetes", pd.concat(compared))


if __name__ == "__main__":
    main()
