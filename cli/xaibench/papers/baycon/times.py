"""The BayCon paper's claims on time. They are about the original programs, so recorded runs judge them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from xaibench.io.formatting import number
from xaibench.papers.baycon.published import published
from xaibench.papers.verdicts import Choice, Claim, Evidence
from xaibench.report.results import Results

_BASIS = "in recorded runs"
_HOUSE_SALES_SECONDS = 290
"""The estimate for a whole run. recorded/README.md has the method."""
_LIMIT_SECONDS = 15 * 60
_PUBLISHED_PACE = Choice("the paper's pace", "when MOC runs at the paper's slowest pace")


def time_claims(results: Results, pairs: Mapping[str, tuple[str, str]]) -> list[Claim]:
    """`pairs` has each run's labels of our two versions, whose figures stand beside the recorded ones."""
    recorded = pd.read_csv(Path(__file__).with_name("recorded") / "times.csv")
    ours = _our_versions(results, pairs)
    total, to_first = (_sooner(recorded, column, ours) for column in ("seconds", "seconds_to_first"))
    slower = published(2).query("method == 'moc'").set_index("dataset").seconds_mean
    slowest = (slower / recorded.groupby("dataset").moc_seconds.mean()).max()
    return [
        Claim("BayCon takes less time than MOC.", "§4.2, Table 2", "faster than MOC", total, basis=_BASIS),
        Claim(
            "BayCon finds its first counterfactual sooner.",
            "§4.2, Table 2",
            "first answer sooner",
            to_first,
            basis=_BASIS,
        ),
        Claim(
            "MOC does not finish on house_sales in 15 minutes.",
            "§4.1",
            "MOC times out on house_sales",
            _times_out(_HOUSE_SALES_SECONDS),
            {_PUBLISHED_PACE: _times_out(_HOUSE_SALES_SECONDS * slowest)},
            basis="by one recorded estimate for a linear model",
        ),
    ]


def _sooner(recorded: pd.DataFrame, column: str, ours: pd.DataFrame) -> Evidence:
    outcomes, times = {}, []
    for run in recorded.to_dict("records"):
        baycon, moc = run[f"baycon_{column}"], run[f"moc_{column}"]
        outcomes[f"{run['dataset']} row {run['row']}"] = int(np.sign(moc - baycon))
        times.append(f"{baycon:g} / {moc:g}")
    figures = f"CPU seconds, BayCon / MOC: {', '.join(times)}."
    if len(ours):
        seconds, rows = (
            " / ".join(number(v, n) for v in ours[name]) for name, n in ((column, 3), ("rows", 0))
        )
        figures += f" Our Python versions, which give no verdict: {seconds} s, and {rows} model rows a run."
    test = f"Recorded runs of both original programs, and only {len(recorded)}; none is made here."
    return Evidence(outcomes, test, figures)


def _our_versions(results: Results, pairs: Mapping[str, tuple[str, str]]) -> pd.DataFrame:
    """Means over data sets: a line for BayCon, and one for MOC."""
    lines = []
    for run, (baycon, moc) in pairs.items():
        times = results.table("runtimes", [run]).set_index("method")
        for side, (label, first) in enumerate(
            [(baycon, "seconds_to_first"), (moc, "seconds_per_counterfactual")]
        ):
            means = times.loc[label, ["cpu_seconds_mean", f"{first}_mean", "model_rows_mean"]]
            lines.append([side, *means])
    table = pd.DataFrame(lines, columns=["side", "seconds", "seconds_to_first", "rows"])
    return table.groupby("side").mean()


def _times_out(seconds: float) -> Evidence:
    test = (
        "Estimated from a recorded generation of the R program, with a linear model; no whole run was made."
    )
    figures = f"A run would take about {round(seconds, -1):,.0f} of the {_LIMIT_SECONDS} s."
    return Evidence({"house_sales": int(np.sign(seconds - _LIMIT_SECONDS))}, test, figures)
