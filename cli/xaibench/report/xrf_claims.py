"""The XRF paper's claims, tested on the genetic solver in runs that follow its protocol."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import stats

from xaibench.report.parts import Claim, number, p_value
from xaibench.report.results import XRF_DATASETS, Results

_WIDE = 20
"""The paper's wide data sets have 20 and 30 features."""
_VISIBLE = 0.02
"""The least change of importance, or of XS, that would show in the paper's figures."""
_SIGNIFICANT = 0.05


def xrf_claims(results: Results) -> list[Claim]:
    main, ablation, trees = (_faithful(results, study) for study in ("main", "ablation", "trees"))
    if not (main or ablation or trees):
        return []
    curves = {run: curve for run in main if (curve := _curve(results, run)) is not None}

    def each(test: Callable[[pd.DataFrame], bool]) -> dict[str, bool]:
        return {run: bool(test(curve)) for run, curve in curves.items()}

    def falls(curve: pd.DataFrame) -> bool:
        means = curve[["accuracy_mean", "f1_mean"]]
        return bool(
            (means.iloc[-1] < means.iloc[0]).all() and (means.iloc[1:].diff().iloc[1:] <= 0).all(axis=None)
        )

    def ending(column: str, sign: int) -> int:
        return sum(each(lambda curve: sign * (curve[column].iloc[-1] - curve[column].iloc[0]) > 0).values())

    return [
        Claim.counted(
            "On most data sets, accuracy and F1 fall gradually as α grows.",
            f"Accuracy ends below the plain forest's on {ending('accuracy_mean', -1)} data sets. Both end "
            "below it, and never rise with α, on",
            each(falls),
            most=True,
        ),
        _width_claim(results, curves),
        Claim.counted(
            "On most data sets, XS rises with α.",
            f"XS ends above the plain forest's on {ending('xs_mean', 1)} data sets. It also never falls "
            "with α on",
            each(
                lambda curve: (
                    curve.xs_mean.iloc[1:].is_monotonic_increasing
                    and curve.xs_mean.iloc[-1] > curve.xs_mean.iloc[0]
                )
            ),
            most=True,
        ),
        _nursery_claim(curves),
        _shift_claim(
            results,
            main,
            "Importance moves from penalised features to rewarded ones on iris and nursery.",
            ["iris", "nursery"],
            lambda s: -s[-1] > _VISIBLE and s[1] > _VISIBLE,
        ),
        _shift_claim(
            results,
            main,
            "Importance moves from penalised features to neutral ones on adult.",
            ["adult"],
            lambda s: -s[-1] > _VISIBLE and s[0] > max(s[1], _VISIBLE),
        ),
        _shift_claim(
            results,
            main,
            "Rewarded features stay flat on adult and yeast.",
            ["adult", "yeast"],
            lambda s: abs(s[1]) <= _VISIBLE,
        ),
        _searches_claim(results, ablation),
        _variants_claim(results, ablation),
        _trees_claim(results, trees),
        Claim.untestable(
            "The values in the paper's Tables 2 and 3.", "They are not available to this project."
        ),
    ]


def _faithful(results: Results, study: str) -> list[str]:
    sections = {run: results.section(run, "xrf") for run in results.xrf_runs(study)}
    return [
        run
        for run, section in sections.items()
        if run in results.on_catalogue(XRF_DATASETS)
        and section["grid_search"]
        and section["preferences"] == "invert"
        and "genetic" in section["solvers"]
    ]


def _curve(results: Results, run: str) -> pd.DataFrame | None:
    """The plain forest, then the genetic solver by rising α."""
    table = results.table("xs_accuracy", [run])
    curve = table[table.solver.isin(["plain", "genetic"])].sort_values("alpha", na_position="first")
    return (
        curve if curve.solver.iloc[0] == "plain" and len(curve) > 2 and curve.xs_mean.notna().all() else None
    )


def _width_claim(results: Results, curves: dict[str, pd.DataFrame]) -> Claim:
    text = "Performance falls less on the wider data sets."
    losses: dict[bool, list[float]] = {True: [], False: []}
    for run, curve in curves.items():
        dataset = results.manifests[run]["dataset"]
        wide = dataset["numeric_features"] + dataset["categorical_features"] >= _WIDE
        losses[wide].append(100 * (curve.accuracy_mean.iloc[0] - curve.accuracy_mean.iloc[-1]))
    if not all(losses.values()):
        return Claim.untestable(text)
    wide_loss, narrow_loss = np.mean(losses[True]), np.mean(losses[False])
    evidence = (
        f"Points of accuracy lost at the largest α: {number(wide_loss, 1)} with {_WIDE} or more features, "
        f"{number(narrow_loss, 1)} with fewer."
    )
    if max(losses[True]) < min(losses[False]):
        return Claim(text, evidence, "holds")
    if wide_loss < narrow_loss:
        return Claim(text, evidence + " The two groups overlap.", "holds in part")
    return Claim(text, evidence, "does not hold")


def _nursery_claim(curves: dict[str, pd.DataFrame]) -> Claim:
    text = "At α = 0.5 it beats the plain forest on nursery."
    for curve in curves.values():
        if curve.dataset.iloc[0] == "nursery" and (curve.alpha == 0.5).any():
            plain, steered = curve.accuracy_mean.iloc[0], curve.accuracy_mean[curve.alpha == 0.5].iloc[0]
            evidence = f"Accuracy {number(steered, 4)} against {number(plain, 4)}."
            return Claim(text, evidence, "holds" if steered > plain else "does not hold")
    return Claim.untestable(text)


def _shift_claim(
    results: Results, runs: list[str], text: str, datasets: list[str], test: Callable[[pd.Series], bool]
) -> Claim:
    """`test` gets the change in summed importance, from the plain forest to the largest α, by preference."""
    outcomes, shown = {}, []
    for run in runs:
        table = results.table("importances", [run])
        steered = table[(table.solver == "genetic") & (table.alpha == table.alpha.max())]
        plain = table[table.solver == "plain"]
        if len(steered) and len(plain) and table.dataset.iloc[0] in datasets:
            shift = (
                steered.groupby("preference").importance.sum() - plain.groupby("preference").importance.sum()
            )
            outcomes[run] = bool(test(shift))
            shown.append(
                f"{run}: penalised {shift[-1]:+.3f}, neutral {shift[0]:+.3f}, rewarded {shift[1]:+.3f}"
            )
    return Claim.counted(text, f"{'; '.join(shown)}. Counting a change above {_VISIBLE}", outcomes)


def _searches_claim(results: Results, runs: list[str]) -> Claim:
    text = "The ablation's four searches choose the same settings."
    table = results.table("grid_search", runs[:1])
    chosen = table[table.chosen & (table.step == 2)] if len(table) else table
    if len(chosen) < 4:
        return Claim.untestable(text)
    n = len(chosen[["n_generations", "mating_probability", "mutation_probability"]].drop_duplicates())
    evidence = (
        f"They choose {n} distinct set{'s' * (n > 1)}. At α = 0 the similarity plays no part, so only the "
        "normalization can differ."
    )
    return Claim(text, evidence, "holds" if n == 1 else "does not hold")


def _variants_claim(results: Results, runs: list[str]) -> Claim:
    text = "Softmax with cosine is as good as the other variants, or better."
    table = results.table("xrf_runs", runs[:1])
    if not len(table):
        return Claim.untestable(text)
    table = table[table.solver == "genetic"]
    means = table.groupby(["normalization", "similarity", "repeat"])[["accuracy", "f1"]].mean().dropna()
    variants = {key: own.droplevel([0, 1]) for key, own in means.groupby(level=[0, 1])}
    default, outcomes = variants.pop(("softmax", "cosine"), None), {}
    for key, other in variants.items() if default is not None else ():
        lead = (other - default).dropna()
        better = [
            stats.ttest_1samp(own, 0, alternative="greater").pvalue
            for _, own in lead.items()
            if own.std() > 0
        ]
        outcomes[" + ".join(key)] = not any(p < _SIGNIFICANT for p in better)
    relied = table.groupby(["normalization", "similarity"]).reliance.mean()
    steering = ", ".join(f"{' + '.join(key)} {number(value, 2)}" for key, value in relied.items())
    test = (
        f"They steer unequally (mean reliance: {steering}). Other variants that are no better in accuracy "
        "or F1, by a paired t test over seeds"
    )
    return Claim.counted(text, test, outcomes)


def _trees_claim(results: Results, runs: list[str]) -> Claim:
    text = "XS hardly depends on the number of trees."
    table = results.table("xrf_runs", runs[:1])
    table = table[(table.solver == "genetic") & table["xs"].notna()] if len(table) else table
    if not len(table) or table.n_estimators.nunique() < 3:
        return Claim.untestable(text)
    by_size, by_alpha = (table.groupby(key)["xs"].mean() for key in ("n_estimators", "alpha"))
    rho, p = stats.spearmanr(by_size.index, by_size)
    evidence = (
        f"Mean XS spans {number(np.ptp(by_size))} over the sizes and {number(np.ptp(by_alpha))} over α; "
        f"its rank correlation with the size is {number(rho, 2)} (p {p_value(p)})."
    )
    small, trendless = np.ptp(by_size) <= _VISIBLE, p >= _SIGNIFICANT
    return Claim(text, evidence, "holds" if small else "holds in part" if trendless else "does not hold")
