"""The columns that `bench` does not train on as they are. The reader has left out the keys already."""

import shlex
from collections.abc import Callable
from dataclasses import replace

from baycon_core import column_role
from xaibench.data.dataset import Dataset
from xaibench.data.leaks import copies_of_target


def for_training(dataset: Dataset, is_mentioned: Callable[[str], bool]) -> Dataset:
    """Without the columns that give the target away, and with postal codes as categories. Notes list each.

    A stated type overrules both guesses. A column that the user has mentioned in another way is not left out.
    """
    guessed = dataset.X.drop(columns=list(dataset.stated_types), errors="ignore")
    leaks = (
        [] if dataset.entry else list(copies_of_target(guessed, dataset.y, dataset.task == "classification"))
    )
    for name in leaks:
        if not is_mentioned(name) and dataset.X.shape[1] > 1:
            flag = shlex.quote(f"{name}={'category' if name in dataset.categorical else 'number'}")
            why = f"it looks like {dataset.y.name!r} under another name"
            note = f"left out {name!r}: {why}; --type {flag} keeps it"
            dataset = _noting(dataset.without(name), name, "it gives the target away", note)
    for name, column in guessed.items():
        if name in dataset.X and name not in dataset.categorical and column_role(column) == "postal code":
            note = f"read {name!r} as categories: it looks like a postal code"
            dataset = _noting(
                replace(dataset, categorical=[*dataset.categorical, name]), name, "category", note
            )
    return dataset


def _noting(dataset: Dataset, column: str, kind: str, note: str) -> Dataset:
    return replace(dataset, kinds=dataset.kinds | {column: kind}, notes=[*dataset.notes, note])
