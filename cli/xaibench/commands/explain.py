"""`bench explain`."""

import json
import re
from typing import Any

import click

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.commands.options import OUTPUT_FILE, check_outputs, jobs_option, table_options
from xaibench.commands.recourse_options import input_files, recourse_options, request_of
from xaibench.errors import BadInput
from xaibench.io.terminal import remark, say, stdout_to_stderr

_MAX_ROWS = 100_000


@click.command(cls=GroupedCommand, short_help="Find the least change that gets another prediction.")
@click.argument("data", type=click.Path())
@Heading.ROWS.flag(
    "--row",
    "rows",
    multiple=True,
    metavar="N",
    help="From 0. Also 3,7 or 10-19; repeatable.  [default with --rows-from: all]",
)
@Heading.ROWS.flag("--row-id", "row_ids", multiple=True, metavar="ID", help="A row by its --id; repeatable.")
@Heading.ROWS.flag(
    "--to",
    multiple=True,
    metavar="VALUE|LO..HI",
    help="A class (repeatable), a value to reach, or a range; an end may be open.  [default: another class]",
)
@Heading.SEARCH.flag("--answers", type=click.IntRange(1, 100), default=3, help="Different answers a row.")
@recourse_options
@jobs_option
@Heading.OUTPUT.flag("--json", "as_json", is_flag=True, help="Print JSON instead of words.")
@Heading.OUTPUT.flag("--csv", type=OUTPUT_FILE, help="Write the answers as table rows.")
@Heading.OUTPUT.flag("--plot", type=OUTPUT_FILE, help="Draw the answers (.png, .pdf or .svg).")
@table_options
def explain(**options: Any) -> None:
    """Say what the least change is that gets a row another prediction.

    \b
    Examples:
      bench explain german_credit --row 4 --to good --immutable age --prove
      bench explain loans.csv --target default --row 0-9 --model model.joblib --csv answers.csv

    DATA is a CSV, TSV, gzip, Parquet, workbook, ARFF, Stata, SAS or SPSS file, or a name from
    `bench datasets`. It gives the ranges and levels, and trains the model unless one is loaded.
    """
    names_rows = options["rows"] or options["row_ids"]
    if not (names_rows or options["rows_from"]):
        raise BadInput(
            "Name the rows to explain with --row or --row-id, or a table of them with --rows-from."
        )
    numbers = _row_numbers(options["rows"]) if options["rows"] else []
    request = request_of(options)
    check_outputs(input_files(request, options), options["plot"], options["csv"])

    from xaibench.data.rows import ChosenRows
    from xaibench.workflows import wording
    from xaibench.workflows.advice import advise
    from xaibench.workflows.project import open_project

    chosen = ChosenRows(numbers, options["row_ids"]) if names_rows else None
    with stdout_to_stderr():  # a user's model may print
        project = open_project(request, chosen, remark, n_distinct=options["answers"])
    say(project.explained.quality, err=options["as_json"])
    with stdout_to_stderr():
        results = advise(project, options["answers"], options["jobs"])
    n_failed = sum(advice.result.status == "failed" for advice in results)
    if n_failed == len(results):
        raise BadInput(wording.as_text(results[0], project))
    if options["as_json"]:
        click.echo(json.dumps([wording.as_json(one, project) for one in results], indent=1, default=str))
    else:
        say("".join(f"\n{wording.as_text(one, project)}\n" for one in results).rstrip())
    if options["csv"]:
        wording.write_csv(results, project, options["csv"])
        remark(f"Wrote {options['csv']}")
    if options["plot"]:
        wording.write_plot(results, project, options["answers"], options["plot"])
        remark(f"Wrote {options['plot']}")
    if n_failed:
        remark(f"{n_failed:,} of {len(results):,} rows got no decision.")
        raise click.exceptions.Exit(1)


def _row_numbers(given: tuple[str, ...]) -> list[int]:
    rows: list[int] = []
    for part in ",".join(given).split(","):
        match = re.fullmatch(r"\s*(-?\d+)(?:(?:-|\.\.)(\d+))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or span.stop - span.start + len(rows) > _MAX_ROWS:
            raise BadInput(
                f"--row needs up to {_MAX_ROWS:,} row numbers, such as 3, 3,7 or 10-19; got {part!r}."
            )
        rows += span
    return rows
