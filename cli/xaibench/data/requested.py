"""The table that a command's flags name."""

from pathlib import Path

from xaibench.config.dataset import DatasetSpec, UnlabelledSpec
from xaibench.config.loading import validate
from xaibench.config.request import TableRequest
from xaibench.data.catalogue import catalogue
from xaibench.data.dataset import Dataset
from xaibench.errors import BadInput
from xaibench.io.flags import assignments

_READING = {"task", "delimiter", "decimal", "encoding", "header_line", "sheet"}
_DELIMITER_WORDS = {"tab": "\t", "\\t": "\t", "space": " "}


def dataset_spec(table: TableRequest, needs_target: bool = True) -> DatasetSpec:
    given = table.model_dump(include=_READING, exclude_none=True)
    if table.delimiter in _DELIMITER_WORDS:
        given["delimiter"] = _DELIMITER_WORDS[table.delimiter]
    if table.no_header:
        given["header"] = False
    if table.types:
        given["types"] = assignments("--type", "COLUMN=TYPE", table.types)
    if not Path(table.data).is_file() and table.data in catalogue():
        target = catalogue()[table.data].target
        if table.target not in (None, target):
            raise BadInput(f"The target of {table.data} is {target!r}, not {table.target!r}.")
        return validate(DatasetSpec, {"name": table.data, **given}, "the options")
    if table.target is None and needs_target:
        raise BadInput("Name the column to predict with --target.")
    kind = DatasetSpec if needs_target else UnlabelledSpec
    return validate(kind, {"path": table.data, "target": table.target, **given}, "the options")


def on_reading(dataset: Dataset) -> list[str]:
    task = "" if dataset.y.name is None else f"; the task is {dataset.task}"
    head = f"Read {len(dataset.X):,} rows and {dataset.X.shape[1]} features{task}."
    return [head, *(f"  {line}" for line in dataset.account())]
