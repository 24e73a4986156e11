"""The BayCon paper's claims, tested on `baycon_paper` and `moc`. The tuned method has no part in them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from xaibench.papers.baycon.choices import Comparison, comparisons
from xaibench.papers.studies import study_runs
from xaibench.papers.verdicts import (
    AGAINST,
    FOR,
    Claim,
    Evidence,
    outcome,
)
from xaibench.report.results import Results
from xaibench.statistics import paired_test

_OTHER_PROGRAM = "This is about the running time of {}, which is not run here."
_PUBLISHED_S_Y = {("bike", "random_forest"): False, ("bike", "svm"): True, ("tecator", "svm"): True}
"""Whether MOC was better, wherever the paper tests S_y on a regression."""
_Test = Callable[[Results, Comparison], Evidence]


def baycon_claims(results: Results) -> list[Claim]:
    runs = study_runs(results, "baycon")
    if not runs:
        return []
    main, settings = comparisons(runs)
    counting = {"counting: with near misses": replace(main, counting="paper")}
    if old_moc := settings.get("MOC's operators: benchmark_2020"):  # the paper's own pair of choices
        counting["MOC and counting together: as in the paper"] = replace(old_moc, counting="paper")
    means = {"reading Table 3: by means, with near misses": replace(main, counting="paper", by_means=True)}
    test = {"the test: paired, by case": replace(main, by_case=True)}
    measure = {"the measure: top 100 only": replace(main, diversity="n_feature_sets")}

    def claim(text: str, short: str, judge: _Test, further: dict[str, Comparison]) -> Claim:
        others = {name: judge(results, comparison) for name, comparison in (settings | further).items()}
        return Claim(text, short, judge(results, main), others)

    in_r = _OTHER_PROGRAM.format("MOC in R")
    return [
        claim("BayCon finds more counterfactuals.", "finds more", _finds_more, counting),
        claim("BayCon's counterfactuals are more diverse.", "more diverse", _more_diverse, measure),
        claim(
            "BayCon's counterfactuals lie closer to the row (S_x).",
            "closer (S_x)",
            partial(_scores_higher, "s_x"),
            counting | means | test,
        ),
        claim(
            "BayCon's counterfactuals change fewer features (S_f).",
            "fewer changes (S_f)",
            partial(_scores_higher, "s_f"),
            counting | means | test,
        ),
        claim(
            "MOC is better in S_y only with the SVM on bike and tecator.",
            "S_y as published",
            _output_scores,
            test,
        ),
        Claim("BayCon takes less time than MOC.", why_untestable=in_r),
        Claim("BayCon finds its first counterfactual sooner.", why_untestable=in_r),
        Claim("MOC does not finish on house_sales in 15 minutes.", why_untestable=in_r),
        Claim(
            "Brute force yields explanations only on diabetes.",
            why_untestable=_OTHER_PROGRAM.format("FAT Forensics"),
        ),
    ]


def case_values(results: Results, run: str, methods: Sequence[str], column: str) -> pd.DataFrame:
    """Cases × methods, averaged over repeats. A run that found nothing, failed or timed out counts 0."""
    searches = results.table("runs", [run])
    searches = searches[~searches.status.isin(["already_met", "missing"])]
    means = (
        searches[column]
        .fillna(0)
        .groupby([searches[key] for key in ("model", "row", "target", "method")])
        .mean()
    )
    return means.unstack().reindex(columns=list(methods)).dropna()


def _paired_outcomes(results: Results, comparison: Comparison, column: str) -> dict[str, int]:
    outcomes = {}
    for run, (baycon, moc) in comparison.pairs.items():
        if len(cases := case_values(results, run, [baycon, moc], column)):
            _, p, effect = paired_test(cases[baycon] - cases[moc])
            outcomes[run] = outcome(effect, p)
    return outcomes


def _finds_more(results: Results, comparison: Comparison) -> Evidence:
    column = "n_counterfactuals" if comparison.counting == "strict" else "n_counted_by_paper"
    empty, n_runs = [0, 0], 0
    for run, pair in comparison.pairs.items():
        searches = results.table("runs", [run]).query("status not in ['already_met', 'missing']")
        n_runs += (searches.method == pair[0]).sum()
        for position, method in enumerate(pair):
            empty[position] += (searches[column][searches.method == method].fillna(0) == 0).sum()
    test = (
        f"Wilcoxon's test of the counts over cases. Of {n_runs} runs, BayCon found nothing in {empty[0]} "
        f"and MOC in {empty[1]}; those count 0."
    )
    return Evidence(_paired_outcomes(results, comparison, column), test)


def _more_diverse(results: Results, comparison: Comparison) -> Evidence:
    searches = results.table("runs", comparison.pairs)
    # Format 1 counts among the top 100 only.
    whole = comparison.diversity in searches and searches[comparison.diversity].notna().any()
    test = "The paper has no measure; ours is a run's number of distinct sets of changed features."
    return Evidence(
        _paired_outcomes(results, comparison, comparison.diversity if whole else "n_feature_sets"), test
    )


def pair_tests(results: Results, run: str, baycon: str, moc: str) -> pd.DataFrame:
    """Rows of mann_whitney.csv, turned so that BayCon is method a."""
    tests = results.table("mann_whitney", [run])
    straight = tests[(tests.method_a == baycon) & (tests.method_b == moc)]
    if len(straight):
        return straight
    turned = tests[(tests.method_a == moc) & (tests.method_b == baycon)]
    effects = {column: -turned[column] for column in turned if column.startswith("effect_size")}
    return turned.assign(mean_a=turned.mean_b, mean_b=turned.mean_a, **effects)


def _score_outcomes(results: Results, comparison: Comparison, score: str) -> dict[tuple[str, str], int]:
    outcomes, ending = {}, "_by_case" * comparison.by_case
    for run, pair in comparison.pairs.items():
        tests = pair_tests(results, run, *pair)
        # Classification has one way of counting.
        tests = tests[(tests.score == score) & tests.counting.isin(["strict", comparison.counting])]
        for test in tests.drop_duplicates("model", keep="last").to_dict("records"):
            if pd.notna(test["p"]) and pd.notna(test.get(f"p{ending}")):
                lead = (
                    test["mean_a"] - test["mean_b"] if comparison.by_means else test[f"effect_size{ending}"]
                )
                outcomes[run, test["model"]] = outcome(lead, test[f"p{ending}"])
    return outcomes


def _scores_higher(score: str, results: Results, comparison: Comparison) -> Evidence:
    outcomes = _score_outcomes(results, comparison, score)
    return Evidence(
        {"/".join(case): result for case, result in outcomes.items()}, "The paper's test, on valid rows."
    )


def _output_scores(results: Results, comparison: Comparison) -> Evidence:
    outcomes = {}
    for (run, model), result in _score_outcomes(
        results, replace(comparison, counting="paper"), "s_y"
    ).items():
        moc_was_better = _PUBLISHED_S_Y.get((results.runs[run].dataset["catalogue"], model))
        if moc_was_better is not None:
            outcomes[f"{run}/{model}"] = -result if moc_was_better else AGAINST if result == AGAINST else FOR
    return Evidence(outcomes, "With near misses counted, as valid rows all have S_y = 1.")
