"""Sets our versions of BayCon and MOC against their authors' programs. It sees no verdict.

authors_program.csv holds what the BayCon authors' program gave on this project's own models and cases, with
one seed and a 10-tree surrogate. Where `stopped_early`, it had 6 to 10 seconds. The diabetes figures below
are for rows 0 to 5 with a 100-tree forest.
"""

import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from baycon_core import MOC, Constraints, PaperBayCon, Target
from common import CASE, HERE, OUT, run_protocol, show
from xaibench.data.catalogue import entry_named
from xaibench.data.dataset import load_named

VARIANTS = ["baycon_program", "baycon_paper"]
BEST_ANSWERS = 20
ROWS, SEEDS = range(6), range(2)
AUTHORS_ON_DIABETES = {"count": "279 to 386", "S_f": 0.807, "S_x": 0.968}
"""Scored by this project's formulas, on as many of its best rows as MOC returns."""
R_PACKAGE = {"count": 80.3, "S_f": 0.759, "S_x": 0.956}


def our_cases(dataset: str, targets: list[str]) -> Iterator[dict[str, Any]]:
    """Both variants' runs, with the columns of authors_program.csv."""
    run_protocol("calibration", dataset, methods=VARIANTS, targets=targets, repeats=1)
    for path in (OUT / "calibration" / dataset / "jobs").glob("*.json"):
        record = json.loads(path.read_text())
        result = record["result"]
        best = pd.DataFrame(result["strict"], dtype=float)[:BEST_ANSWERS].mean()
        yield record["labels"] | {
            "returned": result["n_counted_by_paper"],
            "valid": result["n_counterfactuals"],
            "top20_s_x": best.s_x,
            "top20_s_f": best.s_f,
            "best_n_changed": result.get("best_n_changed"),
        }


def match_by_data_set() -> pd.DataFrame:
    """The scores are means over the cases that both the authors' program and the variant solved."""
    authors = pd.read_csv(HERE / "authors_program.csv")
    ours = pd.DataFrame(
        case
        for dataset, targets in authors.groupby("dataset").target
        for case in our_cases(dataset, sorted(set(targets)))
    )
    rows = []
    for (dataset, method), cases in ours.merge(authors, on=CASE).groupby(["dataset", "method"]):
        both = cases[(cases.valid_x > 0) & (cases.valid_y > 0)]
        row = {"data set": dataset, "cases": len(cases), "variant": method}
        row["solved"] = f"{(cases.valid_x > 0).sum()} / {(cases.valid_y > 0).sum()}"
        row["answers a run"] = f"{cases.returned_x.mean():,.0f} / {cases.returned_y.mean():,.0f}"
        for title, column in (
            ("S_x", "top20_s_x"),
            ("S_f", "top20_s_f"),
            ("fewest changes", "best_n_changed"),
        ):
            row[title] = f"{both[f'{column}_x'].mean():.3f} / {both[f'{column}_y'].mean():.3f}"
        rows.append(row)
    return pd.DataFrame(rows)


def diabetes_scores(kind: Any, rounded: bool = False, **options: Any) -> list[pd.DataFrame]:
    """One table for each row and seed."""
    dataset = load_named(entry_named("diabetes"))
    X, y = dataset.labelled(ROWS)
    model, table = RandomForestClassifier(random_state=0).fit(X, y), dataset.X
    explainer = kind(model, X, constraints=Constraints(infer=False, keep_precision=rounded), **options)
    return [
        explainer.with_seed(seed).explain(table.iloc[[row]], Target.other_class()).scores
        for row, seed in itertools.product(ROWS, SEEDS)
    ]


def pooled(variant: str, top_n: list[int]) -> dict[str, Any]:
    """A variant's scores, pooled by the rule of the paper's Table 3."""
    tables = diabetes_scores(PaperBayCon, variant=variant)
    best = pd.concat(table[:n] for table, n in zip(tables, top_n, strict=True))
    count = np.mean([len(table) for table in tables])
    return {"BayCon": variant, "count": count, "S_f": best.s_f.mean(), "S_x": best.s_x.mean()}


def front(name: str, tables: list[pd.DataFrame]) -> dict[str, Any]:
    """Means over runs, as the R package's figures are."""
    runs = pd.DataFrame({"count": len(run), "S_f": run.s_f.mean(), "S_x": run.s_x.mean()} for run in tables)
    return {"MOC": name, **runs.mean(), "standard error of S_f": runs.S_f.sem()}


def main() -> None:
    show("Ours / the authors' program, on the same models and cases", match_by_data_set())
    fronts = {
        "r_package": diabetes_scores(MOC),
        "r_package, rounded": diabetes_scores(MOC, rounded=True),
    }
    published = {"MOC": "the R package itself", **R_PACKAGE}
    show("MOC's front on diabetes", pd.DataFrame([*itertools.starmap(front, fronts.items()), published]))
    top_n = [len(table) for table in fronts["r_package"]]
    variants = [pooled(variant, top_n) for variant in ("program", "printed")]
    show("BayCon on diabetes", pd.DataFrame([*variants, {"BayCon": "the authors'", **AUTHORS_ON_DIABETES}]))


if __name__ == "__main__":
    main()
