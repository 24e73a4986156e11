"""The BayCon paper's claims, tested on its own search and on MOC. The tuned method has no part in them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from xaibench.experiments.summaries import UNCOUNTED
from xaibench.io.formatting import number
from xaibench.papers.baycon.choices import Comparison, Variant, comparisons, judged_variant
from xaibench.papers.baycon.times import time_claims
from xaibench.papers.studies import study_runs
from xaibench.papers.verdicts import AGAINST, FOR, Choice, Claim, Evidence, outcome
from xaibench.report.results import Results, Run
from xaibench.statistics import paired_test

_PROGRAMS_SCALE = Choice("the program's S_x", "when S_x has the scale of the authors' program")
_ROUNDED = Choice("rounded values", "when both methods keep each column's precision")
_VALID_ONLY = Choice("valid rows only", "when only valid rows count")
_PAIRED = Choice("a paired test", "when a paired test over the explained rows must agree")
_BY_RANKS = Choice("ranks, not means", "when the U test's ranks say who leads, in place of the means")
_PAIRS = "pairs of data set and model"
_PUBLISHED_S_Y = {("bike", "random_forest"): False, ("bike", "svm"): True, ("tecator", "svm"): True}
"""Whether MOC was better, wherever the paper tests S_y on a regression."""
_COUNTS = {"paper": ["n_counted_by_paper"], "strict": ["n_counterfactuals"]}
_FEATURE_SETS = {
    "paper": ["n_feature_sets_by_paper", "n_feature_sets_all", "n_feature_sets"],
    "strict": ["n_feature_sets_all", "n_feature_sets"],
}
"""For each way of counting, the column of runs.csv, and then the nearest ones that older folders have."""
_Test = Callable[[Results, Comparison], Evidence]


def baycon_claims(results: Results, variant: Variant | None = None) -> list[Claim]:
    """The claims, by default judged by the variant from which the paper's tables come."""
    runs = study_runs(results, "baycon")
    if not runs:
        return []
    main, settings = comparisons(runs, variant or judged_variant(runs))
    if rounded := _rounded_pairs(results, main, variant or judged_variant(runs)):
        settings[_ROUNDED] = Comparison(rounded)
    paired = {_PAIRED: replace(main, by_case=True)}
    ranked = {_BY_RANKS: replace(main, by_ranks=True)}
    stricter = {_VALID_ONLY: replace(main, counting="strict")} | paired

    def judged(claim: Claim, judge: _Test, further: dict[Choice, Comparison]) -> Claim:
        alternatives = {choice: judge(results, other) for choice, other in (further | settings).items()}
        return replace(claim, main=judge(results, main), alternatives=alternatives)

    return [
        judged(
            Claim("BayCon finds more counterfactuals.", "§4.2, Table 2; §5", "more answers"),
            partial(_has_more, _COUNTS, "Mean answers a run"),
            stricter,
        ),
        judged(
            Claim("BayCon's counterfactuals are more diverse.", "§5", "more diverse answers"),
            partial(
                _has_more, _FEATURE_SETS, "The paper has no measure. Distinct sets of changed features a run"
            ),
            stricter,
        ),
        judged(
            Claim(
                "BayCon's counterfactuals lie closer to the row (S_x).",
                "§4.2, Table 3",
                "closer answers",
                cases=_PAIRS,
            ),
            partial(_scores_higher, "s_x"),
            ranked | stricter | {_PROGRAMS_SCALE: replace(main, programs_scale=True)},
        ),
        judged(
            Claim(
                "BayCon's counterfactuals change fewer features (S_f).",
                "§4.2, Table 3",
                "fewer changes",
                cases=_PAIRS,
            ),
            partial(_scores_higher, "s_f"),
            ranked | stricter,
        ),
        judged(
            Claim(
                "MOC is better in S_y only with the SVM on bike and tecator.",
                "§4.2, Table 3",
                "meets the target as published",
                cases=_PAIRS,
            ),
            _output_scores,
            ranked | paired,
        ),
        Claim(
            "Within the 15-minute limit, FAT Forensics yields explanations only on diabetes.",
            "§4.1",
            "brute force only on diabetes",
            _brute_force(results, runs),
        ),
        *time_claims(results, main.pairs),
    ]


def _rounded_pairs(results: Results, main: Comparison, variant: Variant) -> dict[str, tuple[str, str]]:
    """The main pairs, each replaced by its run with rounding if it has one. Empty if none has."""
    rounded = comparisons(study_runs(results, "baycon_rounded"), variant)[0].pairs
    twins = {results.runs[run].dataset["catalogue"]: run for run in rounded}
    runs = [twins.get(results.runs[run].dataset["catalogue"], run) for run in main.pairs]
    return {run: {**main.pairs, **rounded}[run] for run in runs} if rounded else {}


def case_values(results: Results, run: str, methods: Sequence[str], column: str) -> pd.DataFrame:
    """Cases × methods, averaged over repeats. A run that found nothing, failed or timed out counts 0."""
    searches = results.table("runs", [run])
    searches = searches[~searches.status.isin(UNCOUNTED)]
    means = (
        searches[column]
        .fillna(0)
        .groupby([searches[key] for key in ("model", "row", "target", "method")])
        .mean()
    )
    return means.unstack().reindex(columns=list(methods)).dropna()


def _has_more(
    columns: dict[str, list[str]], measure: str, results: Results, comparison: Comparison
) -> Evidence:
    """As in the paper's Table 2, the larger mean decides."""
    outcomes, means = {}, []
    for run, (baycon, moc) in comparison.pairs.items():
        searches = results.table("runs", [run])
        stored = [
            name for name in columns[comparison.counting] if name in searches and searches[name].notna().any()
        ]
        if not stored or not len(cases := case_values(results, run, [baycon, moc], stored[0])):
            continue
        leads = cases[baycon] - cases[moc]
        if comparison.by_case:
            _, p, effect = paired_test(leads)
            outcomes[run] = outcome(effect, p)
        else:
            outcomes[run] = int(np.sign(leads.mean()))
        means.append(f"{run} {number(cases[baycon].mean(), 0)} / {number(cases[moc].mean(), 0)}")
    return Evidence(outcomes, figures=f"{measure}, BayCon / MOC: {', '.join(means)}.")


def _brute_force(results: Results, runs: Mapping[str, Run]) -> Evidence:
    """FAT Forensics explains classes only, so it is not tried on a regression."""
    outcomes, solved, budgets = {}, [], set()
    for shown, run in runs.items():
        methods = run.variants("method")
        label = next((label for label, method in methods.items() if method["name"] == "fat_forensics"), None)
        searches = results.table("runs", [shown])
        searches = searches[
            (searches.method == label) & searches.status.isin(["found", "not_found", "timeout"])
        ]
        if label and len(searches):
            n_solved = int((searches.n_counterfactuals > 0).sum())
            as_published = (n_solved > 0) == (run.dataset["catalogue"] == "diabetes")
            outcomes[shown] = FOR if as_published else AGAINST
            solved.append(f"{n_solved} of {len(searches)} cases on {shown}")
            rows, step = methods[label]["max_model_rows"], methods[label]["params"].get("step", 1)
            budgets.add(f"a step of {step} and {f'{rows:,}' if rows else 'any number of'} model rows")
    test = f"With {' or '.join(sorted(budgets))} a search, in place of the authors' 0.1 and 15 minutes."
    return Evidence(outcomes, test, f"It answers {', '.join(solved)}.")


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
    outcomes = {}
    ending = "_by_case" if comparison.by_case else ""
    for run, pair in comparison.pairs.items():
        tests = pair_tests(results, run, *pair)
        # Classification has one way of counting.
        tests = tests[(tests.score == score) & tests.counting.isin(["strict", comparison.counting])]
        for test in tests.drop_duplicates("model", keep="last").to_dict("records"):
            if pd.notna(test["p"]) and pd.notna(test.get(f"p{ending}")):
                lead = test["mean_a"] - test["mean_b"]
                if comparison.by_case or comparison.by_ranks:
                    lead = test[f"effect_size{ending}"]
                outcomes[run, test["model"]] = outcome(lead, test[f"p{ending}"])
    return outcomes


def _scores_higher(score: str, results: Results, comparison: Comparison) -> Evidence:
    outcomes = _score_outcomes(results, comparison, "s_x_program" if comparison.programs_scale else score)
    return Evidence(
        {"/".join(case): result for case, result in outcomes.items()},
        "As in Table 3: the higher mean, where the U test's p is below 0.05.",
    )


def _output_scores(results: Results, comparison: Comparison) -> Evidence:
    outcomes = {}
    for (run, model), result in _score_outcomes(results, comparison, "s_y").items():
        moc_was_better = _PUBLISHED_S_Y.get((results.runs[run].dataset["catalogue"], model))
        if moc_was_better:
            outcomes[f"{run}/{model}"] = -result
        elif moc_was_better is not None:
            outcomes[f"{run}/{model}"] = AGAINST if result == AGAINST else FOR
    return Evidence(outcomes, "A pair supports it if the U test finds what Table 3 found.")
