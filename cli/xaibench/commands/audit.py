"""`bench audit`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import click

from xaibench.commands.constraint_options import recourse_spec
from xaibench.commands.help_page import GroupedCommand
from xaibench.commands.options import table_options, worker_options
from xaibench.commands.recourse_options import input_files, open_recourses, recourse_options
from xaibench.commands.run import run_to_the_end, started_executor
from xaibench.constraint_keys import CONSTRAINT_KEYS
from xaibench.errors import BadInput
from xaibench.io.terminal import say

_NOT_KEPT = {"out", "jobs", "scheduler", "fresh", "constraints", *(key.name for key in CONSTRAINT_KEYS)}
"""The manifest has the constraints themselves, whether they came from a file or from flags."""


@click.command(cls=GroupedCommand, short_help="Find recourse for a whole portfolio, and compare groups.")
@click.argument("data", type=click.Path())
@click.option(
    "--to", required=True, metavar="VALUE|LO..HI", help="The wanted class, or a range with open ends allowed."
)
@click.option(
    "--by", multiple=True, metavar="COLUMN[:A,B]", help="Compare its groups, or a number's bands: age:25,62."
)
@click.option(
    "--sample", type=click.IntRange(1), metavar="N", help="Explain only N of the declined rows, at random."
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="audit",
    show_default=True,
    help="The folder to write to.",
)
@worker_options
@recourse_options
@table_options
def audit(data: str, **options: Any) -> None:
    """Find recourse for every row that does not meet the target, and compare groups.

    \b
    Examples:
      bench audit german_credit --to good --by housing --immutable age --sample 60
      bench audit train.csv --model model.joblib --to 1 --rows-from applicants.csv --by sex --prove

    It writes three tables and audit.html. The same command resumes an audit that was cut short.
    DATA gives the ranges and levels, and trains the model unless one is loaded.
    """
    folder = options["out"]
    written = {
        (folder / name).resolve() for name in ("answers.csv", "groups.csv", "comparisons.csv", "audit.html")
    }
    if written & {Path(name).resolve() for name in input_files(data, options) if name}:
        raise BadInput(f"The audit would write over one of its inputs in {folder}. Choose another --out.")
    from xaibench.report.own_files import check_page

    check_page(folder / "audit.html", "--out")
    with started_executor(options["jobs"], options["scheduler"]) as workers:
        spec = recourse_spec(options)
        parts = open_recourses(data, options, spec, None, True, in_folds=True, max_results=1)

        from xaibench.running.store import Store
        from xaibench.workflows.audit.page import write_page
        from xaibench.workflows.audit.plan import Audit

        kept = {
            name: str(value) if isinstance(value, Path) else value
            for name, value in options.items()
            if name not in _NOT_KEPT
        }
        work = Audit(parts, options["sample"], {"folder": _way_back(folder), "data": data, "options": kept})
        counts = run_to_the_end(work.plan(), Store(folder), workers, options["fresh"])
    for sentence in write_page(work, folder / "audit.html"):
        say(sentence)
    say(f"Wrote answers.csv, groups.csv, comparisons.csv and audit.html to {folder}")
    if counts["failed"] or counts["timeout"] or work.groups.n_failed[0]:
        raise click.exceptions.Exit(1)


def _way_back(folder: Path) -> str:
    """The path from the audit's folder to the present one, so that both can be handed on together."""
    return (
        os.path.relpath(Path.cwd(), folder.resolve())
        if folder.resolve().drive == Path.cwd().drive
        else str(Path.cwd())
    )
