"""Options that several commands share."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from xaibench.errors import BadInput
from xaibench.io.terminal import say

if TYPE_CHECKING:
    from xaibench.config.dataset import DatasetSpec
    from xaibench.data.dataset import Dataset

F = TypeVar("F", bound=Callable[..., Any])
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
_PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_READING = ("task", "delimiter", "decimal", "encoding", "header_line", "sheet")
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}


DEBUG = "xaibench.debug"
"""The key in click's `Context.meta` that says whether --debug was given."""


def _note_debug(context: click.Context, parameter: click.Parameter, given: bool) -> None:
    if given:
        context.meta[DEBUG] = True


debug_option = click.option(
    "--debug", is_flag=True, expose_value=False, callback=_note_debug, help="Show the traceback of an error."
)


def worker_options(command: F) -> F:
    for option in (
        click.option("--fresh", is_flag=True, help="Delete the records of earlier runs first."),
        click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler instead."),
        click.option(
            "--jobs", "-j", type=click.IntRange(1, 1024), help="Worker processes.  [default: one a core]"
        ),
    ):
        command = option(command)
    return command


def table_options(command: F) -> F:
    for option in (
        click.option("--sheet", help="The workbook's sheet.  [default: the first with data]"),
        click.option(
            "--no-header", is_flag=True, help="The file has no names; they become column_1 and so on."
        ),
        click.option("--header-line", type=click.IntRange(1), help="The line that holds the column names."),
        click.option("--encoding", help="Such as latin-1, if the text is not UTF or Windows-1252."),
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where it is ambiguous."
        ),
        click.option("--delimiter", help="One character, 'tab' or 'space'."),
        click.option(
            "--type",
            "types",
            multiple=True,
            metavar="COLUMN=TYPE",
            help="Read it as number or category, or ignore it.",
        ),
        click.option(
            "--task", type=click.Choice(["classification", "regression"]), help="[default: from the target]"
        ),
        click.option("--target", metavar="COLUMN", help="The column to predict."),
    ):
        command = option(command)
    return command


def assignments(flag: str, form: str, given: Iterable[str]) -> dict[str, str]:
    """COLUMN=VALUE pairs. The first = divides them, as a level such as >=7 may hold another."""
    pairs = {}
    for text in given:
        column, equals, value = text.partition("=")
        if not equals or column.strip() in pairs:
            raise BadInput(f"{flag} needs {form}, once a column; got {text!r}.")
        pairs[column.strip()] = value.strip()
    return pairs


def dataset_spec(data: str, options: dict[str, Any], needs_target: bool = True) -> DatasetSpec:
    """DATA is a file or a catalogue name."""
    from xaibench.config.dataset import DatasetSpec, UnlabelledSpec
    from xaibench.config.loading import validate
    from xaibench.data.catalogue import catalogue

    given = {name: options[name] for name in _READING if options[name] is not None}
    if given.get("delimiter") in _DELIMITER_WORDS:
        given["delimiter"] = _DELIMITER_WORDS[given["delimiter"]]
    if options["no_header"]:
        given["header"] = False
    if options["types"]:
        given["types"] = assignments("--type", "COLUMN=TYPE", options["types"])
    if not Path(data).is_file() and data in catalogue():
        if options["target"] not in (None, catalogue()[data].target):
            raise BadInput(
                f"The target of {data} is {catalogue()[data].target!r}, not {options['target']!r}."
            )
        return validate(DatasetSpec, {"name": data, **given}, "the options")
    if options["target"] is None and needs_target:
        raise BadInput("Name the column to predict with --target.")
    kind = DatasetSpec if needs_target else UnlabelledSpec
    return validate(kind, {"path": data, "target": options["target"], **given}, "the options")


def open_dataset(
    spec: DatasetSpec, id_column: str | None = None, is_mentioned: Callable[[str], bool] | None = None
) -> Dataset:
    """With `is_mentioned`, the table is to be trained on."""
    from xaibench.data.dataset import load_dataset
    from xaibench.data.training_columns import for_training

    dataset = load_dataset(spec, Path(), id_column)
    if is_mentioned is not None:
        dataset = for_training(dataset, is_mentioned)
    task = "" if dataset.y.name is None else f"; the task is {dataset.task}"
    say(
        f"Read {len(dataset.X):,} rows and {dataset.X.shape[1]} features{task}.",
        err=True,
    )
    for line in dataset.account():
        say(f"  {line}", err=True)
    return dataset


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
