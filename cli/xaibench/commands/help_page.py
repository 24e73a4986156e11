"""A command's help, with its flags under headings."""

from collections.abc import Callable
from enum import StrEnum
from functools import reduce
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
_WIDEST_FLAG = 34


class Heading(StrEnum):
    ROWS = "What to explain"
    RUN = "What to run"
    PREFERENCES = "Preferences"
    PRICE = "The price in accuracy"
    FOREST = "The forest"
    CHECKS = "What to check"
    MODEL = "The model"
    CONSTRAINTS = "What may change"
    COST = "What changes cost"
    LASTING = "Advice that lasts"
    SEARCH = "The search"
    OUTPUT = "Output"
    RUNNING = "Running"
    TABLE = "Reading the table"
    OTHER = "Other options"

    def flag(self, *names: str, **settings: Any) -> Callable[[F], F]:
        return click.option(*names, cls=_Flag, heading=self, **settings)


class _Flag(click.Option):
    def __init__(self, names: list[str], heading: Heading, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.heading = heading


def together(*flags: Callable[[Any], Any]) -> Callable[[F], F]:
    """One decorator for these flags, in the order of the help."""
    return lambda command: reduce(lambda declared, flag: flag(declared), reversed(flags), command)


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [parameter for parameter in self.get_params(ctx) if isinstance(parameter, click.Option)]
        for heading in Heading:
            own = [one for one in options if getattr(one, "heading", Heading.OTHER) == heading]
            if lines := [line for one in own if (line := one.get_help_record(ctx))]:
                with formatter.section(heading):
                    formatter.write_dl(lines, col_max=_WIDEST_FLAG)
