"""`bench explain`."""

from __future__ import annotations

import contextlib
import json
import re
from typing import Any

import click

from xaibench.commands.constraint_options import recourse_spec
from xaibench.commands.help_page import GroupedCommand
from xaibench.commands.options import OUTPUT_FILE, check_outputs, table_options
from xaibench.commands.recourse_options import input_files, open_recourses, recourse_options
from xaibench.errors import BadInput
from xaibench.io.terminal import say, stdout_to_stderr

_MAX_ROWS = 100_000


@click.command(cls=GroupedCommand, short_help="Find the least change that gets another prediction.")
@click.argument("data", type=click.Path())
@click.option(
    "--row",
    "rows",
    multiple=True,
    metavar="N",
    help="From 0. Also 3,7 or 10-19; repeatable.  [default with --rows-from: all]",
)
@click.option("--row-id", "row_ids", multiple=True, metavar="ID", help="A row by its --id; repeatable.")
@click.option(
    "--to",
    metavar="VALUE|LO..HI",
    help="A class, a value to reach, or a range with open ends allowed.  [default: another class]",
)
@click.option(
    "--answers", type=click.IntRange(1, 100), default=3, show_default=True, help="Different answers a row."
)
@recourse_options
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=1, show_default=True, help="Processes, for many rows."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of words.")
@click.option("--csv", type=OUTPUT_FILE, help="Write the answers as table rows.")
@click.option("--plot", type=OUTPUT_FILE, help="Draw the answers (.png, .pdf or .svg).")
@table_options
def explain(data: str, **options: Any) -> None:
    """Say what the least change is that gets a row another prediction.

    \b
    Examples:
      bench explain german_credit --row 4 --to good --immutable age --prove
      bench explain loans.csv --target default --row 0-9 --model model.joblib --csv answers.csv

    DATA is a CSV, TSV, gzip, Parquet, workbook, ARFF, Stata, SAS or SPSS file, or a name from
    `bench datasets`. It gives the ranges and levels, and trains the model unless one is loaded.
    """
    check_outputs(input_files(data, options), options["plot"], options["csv"])
    names_rows = options["rows"] or options["row_ids"]
    if not (names_rows or options["rows_from"]):
        raise BadInput(
            "Name the rows to explain with --row or --row-id, or a table of them with --rows-from."
        )
    numbers = _row_numbers(options["rows"]) if options["rows"] else []

    from xaibench.data.rows import ChosenRows

    chosen = ChosenRows(numbers, options["row_ids"]) if names_rows else None
    with stdout_to_stderr() if options["as_json"] else contextlib.nullcontext():
        (recourse,) = open_recourses(
            data, options, recourse_spec(options), chosen, options["as_json"], n_distinct=options["answers"]
        )

    from xaibench.workflows.explain import advice, wording

    with stdout_to_stderr():
        results = advice.advise(recourse, options["answers"], options["jobs"])
    decided = [result for result in results if isinstance(result, advice.Advice)]
    if not decided:
        raise BadInput(wording.as_text(results[0]))
    if options["as_json"]:
        click.echo(json.dumps([wording.as_json(result) for result in results], indent=1, default=str))
    else:
        say("".join(f"\n{wording.as_text(result)}\n" for result in results).rstrip())
    if options["csv"]:
        wording.write_csv(results, options["id_column"], options["csv"])
        say(f"Wrote {options['csv']}", err=True)
    if options["plot"]:
        wording.write_plot(decided, options["answers"], options["plot"])
        say(f"Wrote {options['plot']}", err=True)
    if len(decided) < len(results):
        say(f"{len(results) - len(decided):,} of {len(results):,} rows got no decision.", err=True)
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
