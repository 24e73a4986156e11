"""The XRF paper's claims, tested on the genetic solver. The tuned solver has no part in them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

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
    Choice,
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
_ACCURACY_ALONE = Choice(
    "accuracy and F1 alone", "when only accuracy and F1 count, however little a variant steers"
)
_OTHER_BASELINE = Choice(
    "the other baseline", "when the plain forest and α = 0.5 swap roles as the starting point"
)
_LARGEST_ALPHA = Choice("the largest α only", "at the largest α alone")
_WORDINGS: dict[tuple[tuple[str, Any], ...], str] = {
    (("similarity", "unit_cosine"),): "when XS is (1 + cosine) / 2, as in the authors' program",
    (("ties", "weakest"),): "when ties in the grid search go to the weakest genetic settings",
    (("ties", "within_noise"),): "when the grid search takes settings within noise as tied",
    (("split_per_repeat", True),): "when each seed has its own test rows",
    (("shared", False),): "when each variant runs with its own genetic settings",
}


def xrf_claims(results: Results) -> list[Claim]:
    runs = [
        run for study in ("xrf", "xrf_ablation", "xrf_trees") for run in study_runs(results, study).values()
    ]
    if not runs:
        return []
    main = Reading(results)
    rerun = {
        _choice(other): replace(main, alternative=other["label"])
        for run in runs
        for other in run.section("xrf").get("alternatives") or ()
    }
    visible = {
        Choice(f"visible change: {size}", f"when a change of {size} counts as visible"): replace(
            main, visible=size
        )
        for size in _OTHER_VISIBLE_CHANGES
    }
    measure = {_ACCURACY_ALONE: replace(main, steering_counts=False)}
    baseline = {_OTHER_BASELINE: replace(main, other_baseline=True)}
    largest = {_LARGEST_ALPHA: replace(main, largest_alpha_only=True)}

    def judged(claim: Claim, judge: Callable[[Reading], Evidence], *further: dict[Choice, Reading]) -> Claim:
        readings = {choice: reading for group in (rerun, *further) for choice, reading in group.items()}
        alternatives = {choice: judge(reading) for choice, reading in readings.items()}
        return replace(claim, main=judge(main), alternatives=alternatives)

    return [
        judged(
            Claim(
                "On most data sets, accuracy and F1 fall gradually as α grows.",
                "Figure 1",
                "performance falls with α",
            ),
            _performance_falls,
            baseline,
        ),
        judged(
            Claim(
                "Performance falls less on the wider data sets.",
                "Figure 1",
                "wide tables lose less",
                cases="wide data sets",
            ),
            _wide_tables_lose_less,
        ),
        judged(
            Claim("On most data sets, XS rises with α.", "Figure 1", "XS rises with α"), _xs_rises, baseline
        ),
        judged(
            Claim(
                "At α = 0.5 it beats the plain forest on nursery.",
                "Figure 1",
                "beats the plain forest on nursery",
            ),
            _beats_plain,
        ),
        judged(
            Claim(
                "Importance moves from penalised features to rewarded ones on iris and nursery.",
                "Figure 2",
                "importance moves to rewarded features",
            ),
            partial(_exchange, ("iris", "nursery"), _REWARDED),
            visible,
        ),
        judged(
            Claim(
                "Importance moves from penalised features to neutral ones on adult.",
                "Figure 2",
                "importance moves to neutral features",
            ),
            partial(_exchange, ("adult",), _NEUTRAL),
            visible,
        ),
        judged(
            Claim(
                "Rewarded features stay flat on adult and yeast.", "Figure 2", "rewarded features stay flat"
            ),
            _stay_flat,
            visible,
        ),
        judged(
            Claim(
                "The ablation's four searches choose the same settings.",
                "the text before Table 3",
                "the grid searches agree",
            ),
            _searches_agree,
        ),
        judged(
            Claim(
                "Softmax with cosine is as good as the other variants, or better.",
                "Table 3",
                "softmax with cosine is as good",
                cases="comparisons",
                basis="by our own rule, that a better variant must steer no less",
            ),
            _as_good,
            measure,
        ),
        judged(
            Claim("XS hardly depends on the number of trees.", "Figure 3", "forest size hardly matters"),
            _size_hardly_matters,
            visible,
            largest,
        ),
    ]


def _choice(alternative: dict[str, Any]) -> Choice:
    """An alternative of a config, in words where it is one of the reproduction's own."""
    changes = {
        key: value
        for key, value in alternative.items()
        if key != "label" and value is not None and (key, value) != ("split_per_repeat", False)
    }
    settings = {key: value for key, value in changes.pop("settings", {}).items() if value is not None}
    label, known = alternative["label"], _WORDINGS.get(tuple(changes.items()))
    return Choice(label, known if known and not settings else f"with “{label}”")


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
    figures = (
        f"Points of accuracy lost at the largest α: {shown}; {number(100 * narrow.mean(), 1)} on average on "
        "the others."
    )
    return Evidence({run: rises((narrow - losses[run]).dropna()) for run in wide}, figures=figures)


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
            figures = f"Accuracy {number(curve[0.5].mean())} against {number(curve[PLAIN].mean())}."
            return Evidence({run: rises(curve[0.5] - curve[PLAIN])}, figures=figures)
    return Evidence({})


def _shifts(reading: Reading, datasets: Sequence[str]) -> dict[str, pd.DataFrame]:
    """For each preference, the change in summed importance from the plain forest to the largest α."""
    shifts = {}
    for run, table in reading.tables("importances", "xrf").items():
        plain, steered = table[table.solver == "plain"], table[table.alpha == table.alpha.max()]
        if reading.dataset(run)["catalogue"] in datasets and len(plain) and table.n_runs.min() > 1:
            both = pd.concat([steered, plain.assign(importance=-plain.importance)])
            groups = both.assign(variance=both.importance_sd**2).groupby("preference")
            half_width = half_interval(np.sqrt(groups.variance.sum()), table.n_runs.min())
            shifts[run] = pd.DataFrame({"change": groups.importance.sum(), "half_width": half_width})
    return shifts


def _described(shifts: dict[str, pd.DataFrame]) -> str:
    names = {_PENALISED: "penalised", _NEUTRAL: "neutral", _REWARDED: "rewarded"}
    listed = [
        f"{run}: " + ", ".join(f"{name} {shift.change[sign]:+.3f}" for sign, name in names.items())
        for run, shift in shifts.items()
    ]
    return f"Change in importance on {'; on '.join(listed)}."


def _exchange(datasets: Sequence[str], receiver: int, reading: Reading) -> Evidence:
    shifts = _shifts(reading, datasets)
    outcomes = {
        run: min(
            interval_outcome(direction * shift.change[sign] - reading.visible, shift.half_width[sign])
            for sign, direction in ((_PENALISED, -1), (receiver, 1))
        )
        for run, shift in shifts.items()
    }
    return Evidence(outcomes, f"A change above {reading.visible} counts as visible.", _described(shifts))


def _stay_flat(reading: Reading) -> Evidence:
    shifts = _shifts(reading, ("adult", "yeast"))
    outcomes = {
        run: interval_outcome(reading.visible - abs(shift.change[_REWARDED]), shift.half_width[_REWARDED])
        for run, shift in shifts.items()
    }
    return Evidence(outcomes, f"A change above {reading.visible} counts as visible.", _described(shifts))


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
            test = "At α = 0 the similarity plays no part, so only the normalization can differ."
            figures = f"The four searches choose {n} distinct set{'s' * (n > 1)} of settings."
            return Evidence({shown: FOR if n == 1 else AGAINST}, test, figures)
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
            line = stats.linregress(by_size.index, by_size)
            span = np.ptp(by_size.index)
            change = line.slope * span
            half_width = stats.t.ppf(0.975, len(by_size) - 2) * line.stderr * span
            test = f"A change above {reading.visible} counts as visible."
            figures = (
                f"A straight line through XS changes by {change:+.3f} ± {half_width:.3f} over the sizes."
            )
            return Evidence({run: interval_outcome(reading.visible - abs(change), half_width)}, test, figures)
    return Evidence({})
