"""`bench audit`."""

from pathlib import Path
from typing import Any

import click

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.commands.options import table_options, worker_options
from xaibench.commands.recourse_options import input_files, recourse_options, request_of
from xaibench.commands.run import run_to_the_end, started_executor
from xaibench.errors import BadInput
from xaibench.io.terminal import remark, say


@click.command(cls=GroupedCommand, short_help="Find recourse for a whole portfolio, and compare groups.")
@click.argument("data", type=click.Path())
@Heading.ROWS.flag(
    "--to",
    multiple=True,
    metavar="VALUE|LO..HI",
    help="The wanted class (repeatable), or a range with open ends allowed.",
)
@Heading.ROWS.flag(
    "--by", multiple=True, metavar="COLUMN[:A,B]", help="Compare its groups, or a number's bands: age:25,62."
)
@Heading.ROWS.flag(
    "--sample", type=click.IntRange(1), metavar="N", help="Explain only N of the declined rows, at random."
)
@Heading.OUTPUT.flag(
    "--out", type=click.Path(file_okay=False, path_type=Path), default="audit", help="The folder to write to."
)
@worker_options
@recourse_options
@table_options
def audit(**options: Any) -> None:
    """Find recourse for every row that does not meet the target, and compare groups.

    \b
    Examples:
      bench audit german_credit --to good --by housing --immutable age --sample 60
      bench audit train.csv --model model.joblib --to 1 --rows-from applicants.csv --by sex --prove

    It writes three tables and audit.html. The same command resumes an audit that was cut short.
    DATA gives the ranges and levels, and trains the model unless one is loaded.
    """
    if not options["to"] and options["shift"] is None:
        raise BadInput("Say what the rows should get, with --to or --shift.")
    folder, request = options["out"], request_of(options)
    written = {
        (folder / name).resolve() for name in ("answers.csv", "groups.csv", "comparisons.csv", "audit.html")
    }
    if written & {Path(name).resolve() for name in input_files(request, options) if name}:
        raise BadInput(f"The audit would write over one of its inputs in {folder}. Choose another --out.")
    from xaibench.report.own_files import check_page
    from xaibench.running.executors import import_meanwhile

    check_page(folder / "audit.html", "--out")
    with started_executor(options["jobs"], options["scheduler"]) as workers:
        import_meanwhile(workers, "xaibench.workflows.audit.plan")

        from xaibench.running.store import Store
        from xaibench.workflows.audit.page import write_page
        from xaibench.workflows.audit.plan import Audit
        from xaibench.workflows.project import open_project

        project = open_project(request, on_note=remark, max_results=1)
        remark(project.explained.quality)
        work = Audit(project)
        counts = run_to_the_end(work.plan(folder), Store(folder), workers, options["fresh"])
    for sentence in write_page(work, folder / "audit.html"):
        say(sentence)
    say(f"Wrote answers.csv, groups.csv, comparisons.csv and audit.html to {folder}")
    if counts["failed"] or counts["timeout"] or work.groups.n_failed[0]:
        raise click.exceptions.Exit(1)
