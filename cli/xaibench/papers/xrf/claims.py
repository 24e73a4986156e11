"""The XRF paper's claims, tested on the genetic solver. The tuned solver has no part in them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from xaibench.experiments.xrf.grid import GENETIC_KEYS
from xaibench.io.formatting import number
from xaibench.papers.studies import study_runs
from xaibench.papers.verdicts import (
    AGAINST,
    FOR,
    UNDECIDED,
    Claim,
    Evidence,
    interval_outcome,
)
from xaibench.papers.xrf.readings import PLAIN, Reading, rises, steps
from xaibench.report.results import Results
from xaibench.statistics import half_interval

_WIDE = 20
"""The paper's wide data sets have 20 and 30 features."""
_OTHER_VISIBLE_CHANGES = (0.01, 0.05)
_PENALISED, _NEUTRAL, _REWARDED = -1, 0, 1


def xrf_claims(results: Results) -> list[Claim]:
    runs = [
        run for study in ("xrf", "xrf_ablation", "xrf_trees") for run in study_runs(results, study).values()
    ]
    if not runs:
        return []
    main = Reading(results)
    labels = [other["label"] for run in runs for other in run.section("xrf").get("alternatives") or ()]
    rerun = {name: replace(main, alternative=name) for name in labels}
    visible = {f"visible change: {size}": replace(main, visible=size) for size in _OTHER_VISIBLE_CHANGES}
    measure = {"the measure: accuracy and F1 alone": replace(main, steering_counts=False)}
    baseline = {"baseline: the other of plain and α = 0.5": replace(main, other_baseline=True)}
    largest = {"α: the largest only": replace(main, largest_alpha_only=True)}

    def claim(
        text: str, short: str, judge: Callable[[Reading], Evidence], *further: dict[str, Reading]
    ) -> Claim:
        readings = {name: reading for group in (rerun, *further) for name, reading in group.items()}
        return Claim(text, short, judge(main), {name: judge(reading) for name, reading in readings.items()})

    return [
        claim(
            "On most data sets, accuracy and F1 fall gradually as α grows.",
            "performance falls",
            _performance_falls,
            baseline,
        ),
        claim("Performance falls less on the wider data sets.", "less so if wide", _wide_tables_lose_less),
        claim("On most data sets, XS rises with α.", "XS rises", _xs_rises, baseline),
        claim("At α = 0.5 it beats the plain forest on nursery.", "beats plain on nursery", _beats_plain),
        claim(
            "Importance moves from penalised features to rewarded ones on iris and nursery.",
            "penalised to rewarded",
            partial(_exchange, ("iris", "nursery"), _REWARDED),
            visible,
        ),
        claim(
            "Importance moves from penalised features to neutral ones on adult.",
            "penalised to neutral",
            partial(_exchange, ("adult",), _NEUTRAL),
            visible,
        ),
        claim("Rewarded features stay flat on adult and yeast.", "rewarded stay flat", _stay_flat, visible),
        claim("The ablation's four searches choose the same settings.", "searches agree", _searches_agree),
        claim(
            "Softmax with cosine is as good as the other variants, or better.",
            "softmax + cosine as good",
            _as_good,
            measure,
        ),
        claim(
            "XS hardly depends on the number of trees.",
            "size hardly matters",
            _size_hardly_matters,
            visible,
            largest,
        ),
        Claim(
            "The values in the paper's Tables 2 and 3.",
            why_untestable="They are not available to this project.",
        ),
    ]


def _performance_falls(reading: Reading) -> Evidence:
    outcomes, f1 = {}, reading.curves("f1")
    for run, accuracy in reading.curves("accuracy").items():
        ends = {
            rises(curve.iloc[:, int(reading.other_baseline)] - curve.iloc[:, -1])
            for curve in (accuracy, f1[run])
        }
        gradual = FOR not in steps(accuracy) + steps(f1[run])
        falls, gains = FOR in ends, AGAINST in ends
        outcomes[run] = (
            FOR if falls and gradual and not gains else AGAINST if gains and not falls else UNDECIDED
        )
    test = (
        "At the largest α one of them is below the plain forest's, and neither rises on the way; t tests "
        "paired by seed."
    )
    return Evidence(outcomes, test, about_most=True)


def _wide_tables_lose_less(reading: Reading) -> Evidence:
    losses = pd.DataFrame(
        {run: curve[PLAIN] - curve.iloc[:, -1] for run, curve in reading.curves("accuracy").items()}
    )
    sizes = {
        run: reading.dataset(run)["numeric_features"] + reading.dataset(run)["categorical_features"]
        for run in losses
    }
    wide = [run for run in losses if sizes[run] >= _WIDE]
    if not 0 < len(wide) < len(sizes):
        return Evidence({})
    narrow = losses.drop(columns=wide).mean(axis=1)
    shown = ", ".join(f"{number(100 * losses[run].mean(), 1)} on {run}" for run in wide)
    test = (
        f"Points of accuracy lost at the largest α: {shown}; {number(100 * narrow.mean(), 1)} on average on "
        "the others."
    )
    return Evidence({run: rises((narrow - losses[run]).dropna()) for run in wide}, test)


def _xs_rises(reading: Reading) -> Evidence:
    outcomes = {}
    for run, curve in reading.curves("xs").items():
        end = rises(curve.iloc[:, -1] - curve.iloc[:, 0 if reading.other_baseline else 1])
        outcomes[run] = UNDECIDED if end == FOR and AGAINST in steps(curve) else end
    test = (
        "XS is higher at the largest α than at the smallest, and never falls on the way; t tests paired by "
        "seed."
    )
    return Evidence(outcomes, test, about_most=True)


def _beats_plain(reading: Reading) -> Evidence:
    for run, curve in reading.curves("accuracy").items():
        if reading.dataset(run)["catalogue"] == "nursery" and 0.5 in curve:
            test = f"Accuracy {number(curve[0.5].mean())} against {number(curve[PLAIN].mean())}."
            return Evidence({run: rises(curve[0.5] - curve[PLAIN])}, test)
    return Evidence({})


def _shifts(reading: Reading, datasets: Sequence[str]) -> dict[str, pd.DataFrame]:
    """By preference, the change in summed importance from the plain forest to the largest α."""
    shifts = {}
    for run, table in reading.tables("importances", "xrf").items():
        plain, steered = table[table.solver == "plain"], table[table.alpha == table.alpha.max()]
        if reading.dataset(run)["catalogue"] in datasets and len(plain) and table.n_runs.min() > 1:
            both = pd.concat([steered, plain.assign(importance=-plain.importance)])
            groups = both.assign(variance=both.importance_sd**2).groupby("preference")
            reach = half_interval(np.sqrt(groups.variance.sum()), table.n_runs.min())
            shifts[run] = pd.DataFrame({"change": groups.importance.sum(), "reach": reach})
    return shifts


def _described(shifts: dict[str, pd.DataFrame], visible: float) -> str:
    names = {_PENALISED: "penalised", _NEUTRAL: "neutral", _REWARDED: "rewarded"}
    listed = [
        f"{run}: " + ", ".join(f"{name} {shift.change[sign]:+.3f}" for sign, name in names.items())
        for run, shift in shifts.items()
    ]
    return f"{'; '.join(listed)}. A change above {visible} counts as visible."


def _exchange(datasets: Sequence[str], receiver: int, reading: Reading) -> Evidence:
    shifts = _shifts(reading, datasets)
    outcomes = {
        run: min(
            interval_outcome(direction * shift.change[sign] - reading.visible, shift.reach[sign])
            for sign, direction in ((_PENALISED, -1), (receiver, 1))
        )
        for run, shift in shifts.items()
    }
    return Evidence(outcomes, _described(shifts, reading.visible))


def _stay_flat(reading: Reading) -> Evidence:
    shifts = _shifts(reading, ("adult", "yeast"))
    outcomes = {
        run: interval_outcome(reading.visible - abs(shift.change[_REWARDED]), shift.reach[_REWARDED])
        for run, shift in shifts.items()
    }
    return Evidence(outcomes, _described(shifts, reading.visible))


def _searches_agree(reading: Reading) -> Evidence:
    for shown, run in study_runs(reading.results, "xrf_ablation").items():
        cells = reading.results.table("grid_search", [shown])
        rules = {other["label"]: other["ties"] for other in run.section("xrf").get("alternatives") or ()}
        if not len(cells) or (reading.alternative and not rules.get(reading.alternative)):
            continue
        chosen = (
            cells.chosen_by.fillna("").str.contains(rules[reading.alternative])
            if reading.alternative
            else cells.chosen
        )
        cells = cells[chosen & (cells.step == 2)]
        if len(cells) >= 4:
            n = len(cells.drop_duplicates(list(GENETIC_KEYS)))
            test = (
                f"They choose {n} distinct set{'s' * (n > 1)}. At α = 0 the similarity plays no part, so "
                "only the normalization can differ."
            )
            return Evidence({shown: FOR if n == 1 else AGAINST}, test)
    return Evidence({})


def _as_good(reading: Reading) -> Evidence:
    for table in reading.tables("xrf_runs", "xrf_ablation").values():
        table = table[table.solver == "genetic"].replace({"similarity": {"unit_cosine": "cosine"}})
        means = table.groupby(["normalization", "similarity", "repeat"])[
            ["accuracy", "f1", "reliance"]
        ].mean()
        variants = {" + ".join(key): seeds.droplevel([0, 1]) for key, seeds in means.groupby(level=[0, 1])}
        if (default := variants.pop("softmax + cosine", None)) is None:
            continue
        outcomes = {}
        for name, other in variants.items():
            leads = (other - default).dropna().apply(rises)
            excused = reading.steering_counts and leads.reliance == AGAINST
            ahead = leads if reading.steering_counts else leads[["accuracy", "f1"]]
            outcomes[f"against {name}"] = AGAINST if (ahead == FOR).any() and not excused else FOR
        test = (
            "Another variant is better if it gains accuracy, F1 or reliance, and steers no less; t tests "
            "paired by seed."
        )
        return Evidence(outcomes, test)
    return Evidence({})


def _size_hardly_matters(reading: Reading) -> Evidence:
    for run, table in reading.tables("xrf_runs", "xrf_trees").items():
        table = table[table.alpha == table.alpha.max()] if reading.largest_alpha_only else table
        by_size = table[table.solver == "genetic"].groupby("n_estimators")["xs"].mean()
        if len(by_size) > 2:
            line, span = stats.linregress(by_size.index, by_size), np.ptp(by_size.index)
            change, reach = line.slope * span, stats.t.ppf(0.975, len(by_size) - 2) * line.stderr * span
            test = (
                f"A straight line through XS, averaged over α, changes by {change:+.3f} ± {reach:.3f} "
                "over the "
                f"sizes. A change above {reading.visible} counts as visible."
            )
            return Evidence({run: interval_outcome(reading.visible - abs(change), reach)}, test)
    return Evidence({})
