"""Printing in which users' text stays text: no markup, and no control characters."""

from __future__ import annotations

import contextlib
import ctypes
import os
import re
import shutil
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_WIDTH = 200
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


def show_table(table: pd.DataFrame, title: str | None = None) -> None:
    """Print a table whose cells are text already."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    drawn = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, column in table.items():
        numbers = column.astype(str).str.fullmatch(r"[-+<>−]?[\d.].*|–|").all()
        drawn.add_column(Text(printable(name)), justify="right" if numbers else "left", overflow="fold")
    for row in table.itertuples(index=False):
        drawn.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=shutil.get_terminal_size().columns if sys.stdout.isatty() else _LOG_WIDTH)
    if title:
        console.print(Text(printable(title), style="bold"))
    console.print(drawn)
    console.print()


def remark(text: str) -> None:
    """What is no result goes to stderr."""
    say(text, err=True)
