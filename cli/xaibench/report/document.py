"""What the report says, in order: findings, counterfactuals, forests, and how it was run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from xaibench.io.formatting import NOTHING
from xaibench.report.counterfactuals import tables as search_tables
from xaibench.report.counterfactuals.comparison import comparisons
from xaibench.report.counterfactuals.figures import candidates
from xaibench.report.counterfactuals.leaderboard import leaderboards
from xaibench.report.counterfactuals.models import recourse_by_model
from xaibench.report.counterfactuals.sweeps import sweep_figures
from xaibench.report.forests import collapse, tables as forest_tables
from xaibench.report.forests.figures import forest_figures
from xaibench.report.parts import Plot, Section, Table
from xaibench.report.results import Results

_COUNTERFACTUALS = (
    "An answer scores F = S_x · S_y · S_f: closeness to the row, meeting the target, and the share of "
    "features unchanged. The runner re-predicts and scores every method's rows itself."
)
_FORESTS = (
    "A forest is steered towards preferred features with strength α. plain is an ordinary forest, and "
    "dropped is one without the avoided columns. gradient_auto chooses α itself."
)
_MAX_PROBLEMS = 30


def build_report(results: Results, studies: Sequence[Section] = ()) -> list[Section]:
    """`studies` are further sections, with which the report opens. Cautions come before all else."""
    searches = len(results.table("runs"))
    forests = len(results.table("xrf_runs"))
    summaries: list[Table | Plot] = [_problems(results)]
    sections: list[Section] = []
    if searches:
        summaries += leaderboards(results)
        if len((plain := results.without_tracks()).table("runs")):  # these parts compare all with all
            summaries += [*recourse_by_model(plain), *comparisons(plain)]
            sections.append(_counterfactuals(plain))
        summaries += [search_tables.not_applicable(results), search_tables.rejected(results)]
    if forests:
        summaries.append(forest_tables.overview(results))
        tables = [
            forest_tables.data_sets(results),
            forest_tables.chosen_settings(results),
            *forest_tables.performance(results),
        ]
        sections.append(Section("xrf", "Preference forests", [_FORESTS], [*forest_figures(results), *tables]))
    sections = [*studies, Section("findings", "Findings", [], summaries), *sections, _provenance(results)]
    sections[0] = replace(sections[0], paragraphs=[*_cautions(results), *sections[0].paragraphs])
    return [
        replace(section, parts=[part for part in section.parts if isinstance(part, Plot) or len(part.cells)])
        for section in sections
    ]


def _counterfactuals(results: Results) -> Section:
    parts: list[Table | Plot] = [
        search_tables.data_sets(results),
        *sweep_figures(results),
        search_tables.scores(results),
        search_tables.metrics(results),
        search_tables.runtimes(results),
        search_tables.paired_tests(results),
        search_tables.mann_whitney(results),
        *candidates(results.table("candidates")),
    ]
    return Section("baycon", "Counterfactuals", [_COUNTERFACTUALS], parts)


def _cautions(results: Results) -> Iterator[str]:
    for manifest in results.manifests.values():
        jobs = manifest["jobs"]
        if odd := [f"{count} {status}" for status, count in jobs.items() if count and status != "done"]:
            yield (
                f"{manifest['name']} is incomplete: of {sum(jobs.values())} jobs, {', '.join(odd)}. Each "
                "table counts such runs. A search that failed counts as unsolved, and one that has not run "
                "is left out."
            )
        for sentence in manifest["left_out"]:
            yield f"{manifest['name']}: {sentence.partition('. ')[0]}, as it was not available."
    yield from _too_few_declined(results)
    runs = results.table("runs")
    if "published" in runs and runs.published.any():
        yield (
            f"{runs.published.sum():,} of the {len(runs):,} searches are published ones, which were timed on "
            "another machine. `bench run --fresh` runs them all here."
        )
    if priced := [shown for shown, run in results.runs.items() if run.cost and not run.tracks]:
        yield (
            f"{', '.join(priced)}: costs are the config's own, and 'best F' stands for 1 / (1 + the least "
            "cost)."
        )
    if len(results.table("xrf_runs")):
        yield from collapse.cautions(results)
    for copy, original in results.copies.items():
        yield f"{copy} holds the same jobs as {original}, so it is left out."


def _too_few_declined(results: Results) -> Iterator[str]:
    for shown, run in results.runs.items():
        if wanted := run.section("counterfactuals").get("instances", {}).get("declined"):
            counts = (
                results.table("runs", [shown]).groupby(["model", "seed", "target"], sort=False).row.nunique()
            )
            for model, fewest in counts[counts < wanted].groupby("model").min().items():
                yield (
                    f"On {shown}, {model} declines as few as {fewest} held-out rows, and not the {wanted} "
                    f"asked for."
                )


def _problems(results: Results) -> Table:
    rows = []
    for name, what in (("runs", "method"), ("xrf_runs", "solver"), ("grid_search", "step")):
        table = results.table(name)
        if len(table):
            table = table.reindex(columns=["run", what, "status", "error"])
            has_a_fault = table.error.notna() & (table.status != "not_applicable")
            table = table[table.status.isin(["timeout", "failed", "missing"]) | has_a_fault]
            for (run, which, status, error), n in (
                table.fillna({"error": NOTHING}).value_counts(sort=False).items()
            ):
                label = f"grid search, step {which}" if what == "step" else which
                rows.append(
                    {"data set": run, "what": label, "status": status, "rows": str(n), "reason": error}
                )
    note = f"The first {_MAX_PROBLEMS} kinds of {len(rows)}." if len(rows) > _MAX_PROBLEMS else ""
    return Table(
        "problems", "Missing, failed or timed out", note, pd.DataFrame(rows[:_MAX_PROBLEMS]), True, 3
    )


def _provenance(results: Results) -> Section:
    rows, setups = [], []
    for shown, run in results.runs.items():
        manifest, searches = run.manifest, results.table("runs", [shown])
        tuned = searches.dropna(subset="tuned").drop_duplicates("model") if len(searches) else searches
        notes = [
            *manifest["config"]["notes"],
            *(f"Tuned {row.model}: {row.tuned}." for row in tuned.itertuples()),
        ]
        rows.append(
            {
                "run": shown,
                "seed": ", ".join(map(str, run.seeds)),
                "written": manifest["written"][:10],
                "data checksum": run.dataset["checksum"][:8],
                "data credit": run.dataset["credit"] or NOTHING,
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
    n_jobs = sum(sum(manifest["jobs"].values()) for manifest in results.manifests.values())
    paragraphs = [
        f"Each of the {n_jobs:,} jobs ran on one thread. Each folder's manifest.json holds its whole config.",
        *dict.fromkeys(setups),
    ]
    return Section("how", "How it was run", paragraphs, [Table("runs", "Runs", "", pd.DataFrame(rows))])
