"""Printing in which users' text stays text: no markup, and no control characters."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_WIDTH = 100
_UNBROKEN_CELL = 20
"""A longer cell may wrap between its words."""
_COLUMN_GAP = 2
_STDOUT, _STDERR = 1, 2


def printable(text: object) -> str:
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def say(text: object = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


@contextlib.contextmanager
def stdout_to_stderr() -> Iterator[None]:
    """Keep what models and solvers print out of the results. HiGHS prints from C, past `sys.stdout`."""
    c_library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
    sys.stdout.flush()
    original = os.dup(_STDOUT)
    os.dup2(_STDERR, _STDOUT)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        c_library.fflush(None)
        os.dup2(original, _STDOUT)
        os.close(original)


def say_wrapped(paragraph: str) -> None:
    say(textwrap.fill(paragraph, _width(), break_on_hyphens=False) + "\n")


def _width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _LOG_WIDTH


def show_table(table: pd.DataFrame, title: str | None = None, n_key_columns: int = 1) -> None:
    """Print a table whose cells are text already. A wide one is split, and its key columns repeated."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from xaibench.io.formatting import column_groups

    console = Console(width=_width())
    if title:
        console.print(Text(printable(title), style="bold"))
    widths = [_least_width(str(name), column.astype(str).tolist()) for name, column in table.items()]
    for columns in column_groups(widths, n_key_columns, _width(), _COLUMN_GAP):
        drawn = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for position, (name, column) in zip(columns, table.iloc[:, columns].items(), strict=True):
            numbers = column.astype(str).str.fullmatch(r"[-+<>−]?[\d.].*|–|").all()
            drawn.add_column(
                Text(printable(name)),
                justify="right" if numbers else "left",
                overflow="fold",
                width=widths[position] if column.astype(str).str.len().max() <= _UNBROKEN_CELL else None,
            )
        for row in table.iloc[:, columns].itertuples(index=False):
            drawn.add_row(*(Text(printable(cell)) for cell in row))
        console.print(drawn)
        console.print()


def _least_width(title: str, cells: list[str]) -> int:
    from rich.cells import cell_len

    longest_cell = max((cell_len(printable(cell)) for cell in cells), default=0)
    return max(1, min(longest_cell, _UNBROKEN_CELL), *(cell_len(printable(word)) for word in title.split()))


def remark(text: str) -> None:
    """What is no result goes to stderr."""
    say(text, err=True)
