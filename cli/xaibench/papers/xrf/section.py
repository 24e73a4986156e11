"""The report's section on the XRF paper."""

from xaibench.papers.sensitivity import sensitivity_figure
from xaibench.papers.studies import Findings, cautions, study_runs
from xaibench.papers.verdicts import claims_tables, robustness_sentence, verdicts_sentence
from xaibench.papers.xrf.claims import xrf_claims
from xaibench.report.forests.tables import results_cells
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.results import Results

_INTRODUCTION = (
    "Amit and Gur, 'eXplainable Random Forest', CEUR Workshop Proceedings 3765, 2024. genetic is the "
    "paper's solver. gradient is this project's tuned one; it is not the paper's, and has no part in the "
    "verdicts. The paper's table values are not available, so only its claims are compared. Our versions "
    "of its Tables 1 and 2 and its three figures are in the section on preference forests. XRF is judged as "
    "printed, since no published figure shows that its program made the results; BayCon's tables do."
)


def xrf_findings(results: Results) -> Findings | None:
    ablation = study_runs(results, "xrf_ablation")
    runs = study_runs(results, "xrf") | ablation | study_runs(results, "xrf_trees")
    if not runs:
        return None
    claims = xrf_claims(results)
    variants = results.table("xs_accuracy", ablation)
    cells, n_keys = results_cells(variants[variants.alternative.isna()])
    note = "As its Table 3, whose values are not available. XS is by each variant's own similarity."
    verdicts, evidence = claims_tables("XRF", claims)
    parts: list[Table | Plot] = [evidence, *sensitivity_figure("XRF", claims)]
    return Findings(
        [verdicts_sentence("XRF", claims), *robustness_sentence("XRF", claims)],
        [Table("xrf_table3", "The XRF paper's ablation", note, cells, True, n_keys)],
        verdicts,
        Section("xrf-paper", "The XRF paper", [_INTRODUCTION, *cautions(runs)], parts),
    )
