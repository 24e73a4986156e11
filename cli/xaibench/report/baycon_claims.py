"""The BayCon paper's claims, tested on `baycon_paper` and `moc`. The tuned method has no part in them."""

from __future__ import annotations

import pandas as pd

from xaibench.experiments.counterfactual.statistics import paired_test
from xaibench.report.parts import Claim, number, p_value
from xaibench.report.results import Results

_SIGNIFICANT = 0.05


def baycon_claims(results: Results) -> list[Claim]:
    datasets = results.baycon_runs()
    if not datasets:
        return []
    times, runs = results.table("runtimes", list(datasets)), results.table("runs", list(datasets))
    by_method = times.set_index(["method", "run"])

    def beats(own: str, other: str, lower: bool, table: pd.DataFrame = by_method) -> dict[str, bool]:
        if not {"baycon_paper", "moc"} <= set(table.index.get_level_values(0)):
            return {}
        lead = (table.loc["baycon_paper", own] - table.loc["moc", other]).dropna()
        return dict(lead < 0 if lower else lead > 0)

    variety = runs.groupby(["method", "run"], sort=False)[["n_feature_sets"]].mean()
    return [
        Claim.counted(
            "BayCon takes less time than MOC.",
            "Data sets with a lower mean time (the paper timed MOC in R; here both are vectorised Python)",
            beats("seconds_mean", "seconds_mean", lower=True),
        ),
        Claim.counted(
            "BayCon finds its first counterfactual sooner.",
            "Data sets with a lower mean time to the first, measured alike for both",
            beats("seconds_to_first_mean", "seconds_to_first_mean", lower=True),
        ),
        Claim.counted(
            "BayCon finds more counterfactuals.",
            "Data sets with a higher mean count, near misses left out",
            beats("n_counterfactuals_mean", "n_counterfactuals_mean", lower=False),
        ),
        Claim.counted(
            "BayCon's counterfactuals are more diverse.",
            "Data sets with more distinct sets of changed features among a run's top 100",
            beats("n_feature_sets", "n_feature_sets", lower=False, table=variety),
        ),
        _score_claim(results, "BayCon's counterfactuals lie closer to the row (S_x).", "s_x"),
        _score_claim(results, "BayCon's counterfactuals change fewer features (S_f).", "s_f"),
        _output_claim(results),
        Claim.counted(
            "MOC does not finish on house_sales in 15 minutes.",
            "Black boxes on which this MOC, in Python, timed out (the paper's was in R)",
            {
                model: bool((own.status == "timeout").any())
                for model, own in runs.query(
                    "dataset == 'house_sales' and method == 'moc' and status != 'missing'"
                ).groupby("model")
            },
        ),
        _brute_force_claim(runs),
        _surrogate_claim(results, runs),
    ]


def _against_moc(results: Results, score: str, counting: str) -> pd.DataFrame:
    """Tests with `lead` positive where baycon_paper scores higher. Classification has one way of counting."""
    tests = results.table("mann_whitney", list(results.baycon_runs()))
    pair = ["baycon_paper", "moc"]
    tests = tests[(tests.score == score) & tests.method_a.isin(pair) & tests.method_b.isin(pair)].dropna(
        subset="p"
    )
    tests = tests[tests.counting.isin(["strict", counting])].drop_duplicates(["run", "model"], keep="last")
    lead = tests.effect_size.where(tests.method_a == "baycon_paper", -tests.effect_size)
    return tests.assign(lead=lead.where(tests.p < _SIGNIFICANT, 0)).set_index(tests.run + "/" + tests.model)


def _score_claim(results: Results, text: str, score: str) -> Claim:
    strict, lenient = (_against_moc(results, score, counting).lead > 0 for counting in ("strict", "paper"))
    test = (
        f"With near misses counted, the paper's test favours it on {lenient.sum()} of {len(lenient)} pairs "
        "of data set and model. With valid rows alone"
    )
    return Claim.counted(text, test, dict(strict))


def _output_claim(results: Results) -> Claim:
    tests = _against_moc(results, "s_y", "paper")
    exception = tests.dataset.isin(["bike", "tecator"]) & (tests.model == "svm")
    outcomes = ((tests.lead < 0) == exception)[tests.dataset != "house_sales"]
    text = "MOC is better in S_y only with the SVM on bike and tecator."
    return Claim.counted(text, "Data sets and models that come out so, near misses counted", dict(outcomes))


def _brute_force_claim(runs: pd.DataFrame) -> Claim:
    text = "Brute force yields explanations only on diabetes."
    searches = runs[(runs.method == "exhaustive") & runs.best_score.notna()]
    proved = searches.optimal.eq(True).groupby(searches.run, sort=False).sum()
    if not (searches.dataset != "diabetes").any():
        return Claim.untestable(text)
    elsewhere = searches.optimal.eq(True)[searches.dataset != "diabetes"].any()
    evidence = (
        "Runs in which it proved the grid's optimum: "
        + ", ".join(f"{run} {n}" for run, n in proved.items())
        + "."
    )
    return Claim(text, evidence, "does not hold" if elsewhere else "holds in part")


def _surrogate_claim(results: Results, runs: pd.DataFrame) -> Claim:
    text = "The surrogate picks better candidates than chance (implied; the paper does not test it)."
    pairs = []
    for run, own in runs[~runs.status.isin(["already_met", "missing"])].groupby("run", sort=False):
        labels = results.equal_rows_methods(run)
        if labels and set(labels.values()) <= set(own.method):
            best = (
                own.best_score.fillna(0)
                .groupby([own.model, own.row, own.target, own.method])
                .mean()
                .unstack()
            )
            pairs.append(
                pd.DataFrame({name: best[label] for name, label in labels.items()}).dropna().assign(run=run)
            )
    if not pairs:
        return Claim.untestable(text)
    cases = pd.concat(pairs, ignore_index=True)
    lead = cases.baycon_paper - cases.random
    _, p, effect = paired_test(lead)
    tests = {run: paired_test(own) for run, own in lead.groupby(cases.run, sort=False)}
    wins = [run for run, (_, own_p, own_effect) in tests.items() if own_p < _SIGNIFICANT and own_effect > 0]
    evidence = (
        f"At one budget of model rows, over {len(cases)} cases: mean best F "
        f"{number(cases.baycon_paper.mean())} against {number(cases.random.mean())} (Wilcoxon p "
        f"{p_value(p)}, effect size {number(effect, 2)}). Significant on "
        f"{', '.join(wins) or 'no single data set'}."
    )
    if len(wins) == len(tests):
        return Claim(text, evidence, "holds")
    return Claim(
        text, evidence, "holds in part" if wins or (p < _SIGNIFICANT and effect > 0) else "does not hold"
    )
