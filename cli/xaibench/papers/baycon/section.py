"""The report's section on the BayCon paper."""

from __future__ import annotations

from dataclasses import replace

from xaibench.papers.baycon import tables
from xaibench.papers.baycon.choices import labels_of
from xaibench.papers.baycon.claims import baycon_claims
from xaibench.papers.sensitivity import sensitivity_figure
from xaibench.papers.studies import cautions, study_runs
from xaibench.papers.verdicts import (
    claims_table,
    tally,
)
from xaibench.report.counterfactuals.figures import candidates
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.results import Results

_INTRODUCTION = (
    "Romashov, Gjoreski, Sokol, Martinez and Langheinrich, 'BayCon: Model-agnostic Bayesian Counterfactual "
    "Generator', IJCAI 2022. baycon_paper is the paper's algorithm and moc its baseline, both written "
    "anew. baycon is this project's tuned search; it is not the paper's, and has no part in this section."
)


def baycon_section(results: Results) -> tuple[Section, str] | None:
    runs = study_runs(results, "baycon")
    if not runs:
        return None
    claims = baycon_claims(results)
    traced = results.table("candidates", runs)
    mains = {(shown, *labels_of(run, "baycon_paper")[:1]) for shown, run in runs.items()}
    traced = traced.loc[[pair in mains for pair in zip(traced.run, traced.method, strict=True)]]
    parts: list[Table | Plot] = [
        claims_table("BayCon", claims),
        *sensitivity_figure("BayCon", claims),
        tables.data_sets(runs),
        tables.runtimes(results, runs),
        tables.scores(results, runs),
        *(
            replace(plot, key="baycon_published_figure1", note=f"As the paper's Figure 1. {plot.note}")
            for plot in candidates(traced)
        ),
        tables.surrogate(results, runs),
    ]
    return Section("baycon-paper", "The BayCon paper", [_INTRODUCTION, *cautions(runs)], parts), tally(
        "BayCon", claims
    )
