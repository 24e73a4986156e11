"""Which forests predict little better than guessing. Their XS and reliance mean nothing."""

from collections.abc import Iterator

import pandas as pd

from xaibench.report.results import Results

_SKILL_LEFT, _LEAST_SKILL = 0.25, 0.05
NOTE = (
    "A collapsed forest keeps under a quarter of the plain forest's lead over guessing in macro F1 or R², as "
    "when it always predicts the commonest class."
)


def with_collapse(results: Results) -> pd.DataFrame:
    """xs_accuracy.csv with the column `collapsed`. Without a plain forest, a run's best one stands in."""
    table = results.table("xs_accuracy")
    n_classes = table.run.map({shown: run.dataset["classes"] for shown, run in results.runs.items()})
    skill = (table.f1_mean - 1 / n_classes.astype(float)).fillna(table.r2_mean)
    plain = skill.where(table.solver == "plain").groupby(table.run).transform("max")
    plain = plain.fillna(skill.groupby(table.run).transform("max"))
    steered = table.solver != "plain"
    return table.assign(collapsed=steered & (skill < _SKILL_LEFT * plain.where(plain > _LEAST_SKILL)))


def cautions(results: Results) -> Iterator[str]:
    table = with_collapse(results)
    table = table[table.collapsed & table.alternative.isna()]
    cases = [
        f"{solver} on {run}" + (f" (α = {', '.join(map('{:g}'.format, alphas))})" if alphas else "")
        for (run, solver), forests in table.groupby(["run", "solver"], sort=False)
        for alphas in [sorted(set(forests.alpha.dropna()))]
    ]
    if cases:
        yield (
            f"These forests have collapsed, so their reliance is no success: {'; '.join(cases)}. {NOTE} Use "
            "a smaller α, or auto with performance: f1."
        )
