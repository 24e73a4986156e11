"""Two questions that the BayCon paper does not ask: how its variants differ, and what its surrogate adds."""

import itertools
from collections.abc import Mapping

import pandas as pd

from xaibench.experiments.summaries import UNCOUNTED
from xaibench.io.formatting import number, p_value
from xaibench.papers.baycon.choices import Variant, baycon_labels, variant_of
from xaibench.papers.baycon.claims import baycon_claims, case_values
from xaibench.papers.verdicts import (
    FOR,
    Claim,
    outcome,
)
from xaibench.report.parts import Table
from xaibench.report.results import Results, Run
from xaibench.statistics import paired_test


def variant_searches(results: Results, runs: Mapping[str, Run]) -> dict[Variant, pd.DataFrame]:
    """Each variant's rows of runs.csv, on the data sets that have both."""
    found: dict[Variant, list[pd.DataFrame]] = {"program": [], "printed": []}
    for shown, run in runs.items():
        labels = {variant: baycon_labels(run, variant) for variant in found}
        searches = results.table("runs", [shown])
        searches = searches[~searches.status.isin(UNCOUNTED)]
        if all(labels.values()):
            for variant, parts in found.items():
                parts.append(searches[searches.method == labels[variant][0]])
    return {variant: pd.concat(parts) for variant, parts in found.items() if parts}


def variants(results: Results, runs: Mapping[str, Run]) -> list[Table]:
    """The authors' program beside the printed algorithm: what each finds, and its verdicts."""
    searches = variant_searches(results, runs)
    if not searches:
        return []
    rows = [
        {
            "data set": shown,
            "variant": variant,
            "runs solved": f"{(own.n_counterfactuals > 0).sum()} of {len(own)}",
            "count": number(own.n_counted_by_paper.fillna(0).mean(), 0),
            "valid": number(own.n_counterfactuals.fillna(0).mean(), 0),
            "model rows": number(own.model_rows.mean(), 0),
        }
        for shown in runs
        for variant, table in searches.items()
        if len(own := table[table.run == shown])
    ]
    note = "A run is solved if it gives a valid row. The other columns are means over runs."
    verdicts = pd.DataFrame(
        {"claim": program.short, "program": _with_support(program), "printed": _with_support(printed)}
        for program, printed in zip(*(baycon_claims(results, variant) for variant in searches), strict=True)
        if program.tried
    )
    return [
        Table(
            "baycon_variants",
            "The authors' program beside the printed algorithm",
            note,
            pd.DataFrame(rows),
            True,
            2,
        ),
        Table(
            "baycon_variant_verdicts",
            "The verdicts with each variant",
            "In brackets, the cases in support.",
            verdicts,
            True,
        ),
    ]


def _with_support(claim: Claim) -> str:
    return f"{claim.verdict} ({claim.main.count(FOR)} of {len(claim.main.outcomes)})"


def surrogate(results: Results, runs: Mapping[str, Run]) -> Table:
    rows, wins = [], []
    for shown, run in runs.items():
        if not (pair := _with_and_without_surrogate(run)):
            continue
        best, asked = (case_values(results, shown, pair, column) for column in ("best_score", "model_rows"))
        _, p, effect = paired_test(best[pair[0]] - best[pair[1]])
        wins += [shown] if outcome(effect, p) == FOR else []
        rows.append(
            {
                "data set": shown,
                "cases": str(len(best)),
                "best F": " / ".join(number(mean) for mean in best.mean()),
                "p": p_value(p),
                "model rows": " / ".join(number(mean, 0) for mean in asked.mean()),
            }
        )
    note = (
        "This is our question, not a claim of the paper. Cells are surrogate / chance. Both searches draw "
        "the same kinds of candidates and stop by the same rule. An unsolved run counts 0; Wilcoxon's "
        f"test over cases. The surrogate is ahead beyond noise on {', '.join(wins) or 'no data set'}."
    )
    return Table(
        "surrogate", "Does the surrogate pick better candidates than chance?", note, pd.DataFrame(rows), True
    )


def _with_and_without_surrogate(run: Run) -> list[str]:
    """The labels of the paper's search and of a random one that has the same variant and budget."""
    methods = run.variants("method")
    for chance, guided in itertools.permutations(methods, 2):
        first, second = methods[chance], methods[guided]
        is_pair = first["name"] == "random" and second["name"] in ("baycon_paper", "baycon_program")
        if (
            is_pair
            and variant_of(first) == variant_of(second)
            and first["max_model_rows"] == second["max_model_rows"]
        ):
            return [guided, chance]
    return []
