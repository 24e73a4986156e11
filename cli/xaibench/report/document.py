"""What the report says, in order: findings, a section a paper, and how it was run."""

from __future__ import annotations

from collections import Counter
from typing import get_args

import pandas as pd

from xaibench.report import counterfactual_figures, counterfactual_tables, xrf_tables
from xaibench.report.baycon_claims import baycon_claims
from xaibench.report.parts import NOTHING, Claim, Plot, Section, Table, Verdict
from xaibench.report.results import Results
from xaibench.report.xrf_claims import xrf_claims
from xaibench.report.xrf_figures import xrf_figures

_BAYCON = (
    "After Romashov, Gjoreski, Sokol, Martinez and Langheinrich, 'BayCon: Model-agnostic Bayesian "
    "Counterfactual Generator', IJCAI 2022. baycon_paper is the paper's algorithm; baycon is this "
    "project's tuned search and is not the paper's. An answer scores F = S_x · S_y · S_f: closeness to the "
    "row, meeting the target, and the share of features unchanged. The runner re-predicts and scores every "
    "method's rows itself."
)
_XRF = (
    "After Amit and Gur, 'eXplainable Random Forest', CEUR Workshop Proceedings 3765, 2024. genetic is the "
    "paper's solver; gradient is this project's tuned one and is not the paper's. plain is an ordinary "
    "forest, and dropped one without the avoided columns. The paper's own table values are not available, "
    "so only its claims are compared."
)
_MOST_PROBLEMS = 30


def build_report(results: Results) -> list[Section]:
    counterfactuals, forests = bool(len(results.table("runs"))), bool(len(results.table("xrf_runs")))
    sections = [_findings(results, counterfactuals, forests)]
    if counterfactuals:
        parts: list[Table | Plot] = [
            counterfactual_tables.data_sets(results),
            counterfactual_tables.runtimes(results),
        ]
        parts += [counterfactual_tables.scores(results), *counterfactual_figures.score_comparison(results)]
        parts += [counterfactual_tables.mann_whitney(results), counterfactual_tables.paired_tests(results)]
        sections.append(
            Section("baycon", "BayCon", [_BAYCON], [*parts, *counterfactual_figures.candidates(results)])
        )
    if forests:
        tables = (
            xrf_tables.data_sets,
            xrf_tables.chosen_settings,
            xrf_tables.main_experiment,
            xrf_tables.ablation,
        )
        sections.append(
            Section("xrf", "XRF", [_XRF], [*(table(results) for table in tables), *xrf_figures(results)])
        )
    sections.append(_provenance(results))
    return [
        Section(
            own.key, own.title, own.paragraphs, [p for p in own.parts if isinstance(p, Plot) or len(p.cells)]
        )
        for own in sections
    ]


def _findings(results: Results, counterfactuals: bool, forests: bool) -> Section:
    paragraphs = []
    for run, manifest in results.manifests.items():
        jobs = manifest["jobs"]
        if odd := [f"{count} {status}" for status, count in jobs.items() if count and status != "done"]:
            paragraphs.append(
                f"{run} is incomplete: of {sum(jobs.values())} jobs, {', '.join(odd)}. "
                "Means are over the runs that have a result; each table counts the others."
            )
    parts: list[Table | Plot] = [_problems(results)]
    if counterfactuals:
        parts += [counterfactual_tables.overview(results), *counterfactual_figures.overview(results)]
    if forests:
        parts.append(xrf_tables.overview(results))
    for paper, claims in {"BayCon": baycon_claims(results), "XRF": xrf_claims(results)}.items():
        if claims:
            counts = Counter(claim.verdict for claim in claims)
            tally = ", ".join(
                f"{counts[verdict]} “{verdict}”" for verdict in get_args(Verdict) if counts[verdict]
            )
            paragraphs.append(f"Verdicts on the {paper} paper's {len(claims)} claims: {tally}.")
            parts.append(_claims(paper, claims))
    return Section("findings", "Findings", paragraphs, parts)


def _claims(paper: str, claims: list[Claim]) -> Table:
    cells = pd.DataFrame(
        {"claim": claim.text, "verdict": claim.verdict, "evidence": claim.evidence} for claim in claims
    )
    note = "Computed from the CSV tables, for the paper's own method only."
    return Table(f"{paper.lower()}_claims", f"The {paper} paper's claims", note, cells, True)


def _problems(results: Results) -> Table:
    rows = []
    for name, what in (("runs", "method"), ("xrf_runs", "solver"), ("grid_search", "step")):
        table = results.table(name)
        if len(table):
            table = table[table.status.isin(["timeout", "failed", "missing"])].reindex(
                columns=["run", what, "status", "error"]
            )
            for (run, which, status, error), n in (
                table.fillna({"error": NOTHING}).value_counts(sort=False).items()
            ):
                label = f"grid search, step {which}" if what == "step" else which
                rows.append(
                    {"data set": run, "what": label, "status": status, "rows": str(n), "reason": error}
                )
    note = f"The first {_MOST_PROBLEMS} kinds of {len(rows)}." if len(rows) > _MOST_PROBLEMS else ""
    return Table("problems", "Missing, failed or timed out", note, pd.DataFrame(rows[:_MOST_PROBLEMS]), True)


def _provenance(results: Results) -> Section:
    rows, setups = [], []
    for run, manifest in results.manifests.items():
        searches = results.table("runs", [run])
        tuned = searches.dropna(subset="tuned").drop_duplicates("model") if len(searches) else searches
        notes = [
            *manifest["config"]["notes"],
            *(f"Tuned {own.model}: {own.tuned}." for own in tuned.itertuples()),
        ]
        rows.append(
            {
                "run": run,
                "jobs": str(sum(manifest["jobs"].values())),
                "seed": str(manifest["config"]["seed"]),
                "written": manifest["written"][:10],
                "data checksum": manifest["dataset"]["checksum"][:8],
                "data credit": manifest["dataset"]["credit"] or NOTHING,
                "notes and departures": " ".join(notes) or NOTHING,
            }
        )
        machine, versions = (
            manifest["machine"],
            ", ".join(f"{k} {v}" for k, v in manifest["versions"].items()),
        )
        setups.append(
            f"Client: {machine['system']} on {machine['architecture']}, {machine['cores']} cores; {versions}."
        )
    paragraphs = [
        "Each job ran on one thread. Each run's manifest.json holds its whole config.",
        *dict.fromkeys(setups),
    ]
    return Section("how", "How it was run", paragraphs, [Table("runs", "Runs", "", pd.DataFrame(rows))])
