"""The report's section on the BayCon paper."""

from collections.abc import Mapping
from dataclasses import replace

from xaibench.papers.baycon import questions, tables
from xaibench.papers.baycon.choices import baycon_labels, judged_variant
from xaibench.papers.baycon.claims import baycon_claims
from xaibench.papers.sensitivity import sensitivity_figure
from xaibench.papers.studies import Findings, cautions, study_runs
from xaibench.papers.verdicts import claims_tables, robustness_sentence, verdicts_sentence
from xaibench.report.counterfactuals.figures import candidates
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.results import Results, Run

_INTRODUCTION = (
    "Romashov, Gjoreski, Sokol, Martinez and Langheinrich, 'BayCon: Model-agnostic Bayesian Counterfactual "
    "Generator', IJCAI 2022. baycon_program is the search of the authors' program, from which the paper's "
    "tables come; baycon_paper is the algorithm as printed; moc_2020 is the baseline as the "
    "paper ran it. All are written anew. "
    "baycon is this project's tuned search; it is not the paper's, and has no part in this section."
)
_ON_TIME = "The claims on time are judged by a few recorded runs of the original programs, and not by ours."
_PRINTED_ONLY = (
    "These runs have only the printed algorithm, which is weaker than the program that made the paper's "
    "tables. To judge the paper fairly, add baycon_program to the config."
)


def baycon_findings(results: Results) -> Findings | None:
    runs = study_runs(results, "baycon")
    if not runs:
        return None
    claims = baycon_claims(results)
    variant = judged_variant(runs)
    traced = results.table("candidates", runs)
    mains = {(shown, *baycon_labels(run, variant)[:1]) for shown, run in runs.items()}
    if len(traced):
        traced = traced.loc[[pair in mains for pair in zip(traced.run, traced.method, strict=True)]]
    verdicts, evidence = claims_tables("BayCon", claims)
    parts: list[Table | Plot] = [
        evidence,
        *sensitivity_figure("BayCon", claims),
        *questions.variants(results, runs),
        tables.data_sets(runs),
        *(
            replace(plot, key="baycon_published_figure1", note=f"As the paper's Figure 1. {plot.note}")
            for plot in candidates(traced)
        ),
        questions.surrogate(results, runs),
    ]
    on_variants = [_PRINTED_ONLY] if variant == "printed" else _variants_sentence(results, runs)
    return Findings(
        [verdicts_sentence("BayCon", claims), *robustness_sentence("BayCon", claims), *on_variants, _ON_TIME],
        [tables.runtimes(results, runs), tables.scores(results, runs)],
        verdicts,
        Section("baycon-paper", "The BayCon paper", [_INTRODUCTION, *cautions(runs)], parts),
    )


def _variants_sentence(results: Results, runs: Mapping[str, Run]) -> list[str]:
    searches = questions.variant_searches(results, runs)
    if not searches:
        return []
    solved = {variant: (table.n_counterfactuals > 0).sum() for variant, table in searches.items()}
    return [
        "These verdicts judge our version of the authors' program, from which the paper's tables come: it "
        f"finds a valid row in {solved['program']} of {len(searches['program'])} runs, and the algorithm as "
        f"the paper prints it in {solved['printed']}."
    ]
