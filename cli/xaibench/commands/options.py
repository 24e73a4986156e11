"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.help_page import Heading, together
from xaibench.errors import BadInput

if TYPE_CHECKING:
    from pydantic import BaseModel

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
_PLOT_SUFFIXES = (".png", ".pdf", ".svg")


DEBUG = "xaibench.debug"
"""The key in click's `Context.meta` that says whether --debug was given."""


def _note_debug(context: click.Context, parameter: click.Parameter, given: bool) -> None:
    if given:
        context.meta[DEBUG] = True


debug_option = click.option(
    "--debug", is_flag=True, expose_value=False, callback=_note_debug, help="Show the traceback of an error."
)


seed_option = Heading.RUNNING.flag(
    "--seed", type=click.IntRange(0, 2**31), default=0, help="Fixes all that is random."
)
jobs_option = Heading.RUNNING.flag("--jobs", "-j", type=click.IntRange(1), default=1, help="Cores to use.")
worker_options = together(
    Heading.RUNNING.flag(
        "--jobs", "-j", type=click.IntRange(1, 1024), help="Worker processes.  [default: one a core]"
    ),
    Heading.RUNNING.flag("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler instead."),
    Heading.RUNNING.flag("--fresh", is_flag=True, help="Delete the records of earlier runs first."),
)


table_options = together(
    Heading.TABLE.flag("--target", metavar="COLUMN", help="The column to predict."),
    Heading.TABLE.flag(
        "--task", type=click.Choice(["classification", "regression"]), help="[default: from the target]"
    ),
    Heading.TABLE.flag(
        "--type",
        "types",
        multiple=True,
        metavar="COLUMN=TYPE",
        help="Read it as number or category, or ignore it.",
    ),
    Heading.TABLE.flag("--delimiter", help="One character, 'tab' or 'space'."),
    Heading.TABLE.flag(
        "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."
    ),
    Heading.TABLE.flag("--encoding", help="Such as latin-1, if the text is not UTF or Windows-1252."),
    Heading.TABLE.flag("--header-line", type=click.IntRange(1), help="The line that holds the column names."),
    Heading.TABLE.flag(
        "--no-header", is_flag=True, help="The file has no names; they become column_1 and so on."
    ),
    Heading.TABLE.flag("--sheet", help="The workbook's sheet.  [default: the first with data]"),
)


def fields_of(section: type[BaseModel], options: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, of those that this section of a request has."""
    return {name: options[name] for name in section.model_fields if options.get(name) is not None}


def check_outputs(inputs: Iterable[Any], plot: Path | None, *others: Path | None) -> None:
    """Refuse before the work is done, and never write over an input."""
    if plot is not None and plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise BadInput(f"The plot's file must end in {', '.join(_PLOT_SUFFIXES)}; got {plot.name!r}.")
    taken = {Path(path).resolve() for path in inputs if path}
    for path in filter(None, (plot, *others)):
        if not path.parent.is_dir():
            raise BadInput(f"There is no folder {str(path.parent)!r} to write {path.name!r} in.")
        if path.resolve() in taken:
            raise BadInput(f"Writing {str(path)!r} would overwrite another file of this command.")
        taken.add(path.resolve())
