"""The command line: parse, call, print. Heavy imports wait inside the commands, so that --help is quick."""

from __future__ import annotations

import io
import sys
from typing import Any

import click

from xaibench import __version__
from xaibench.commands.datasets import datasets
from xaibench.commands.explain import explain
from xaibench.commands.fit import fit
from xaibench.commands.report import report
from xaibench.commands.run import run
from xaibench.commands.setup import completion, init, schema
from xaibench.terminal import say


class _Bench(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no α
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            say("\nInterrupted.", err=True)
            ctx.exit(130)
        except BrokenPipeError:
            raise
        except OSError as error:
            say(
                f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}", err=True
            )
            ctx.exit(2)
        except ValueError as error:  # the libraries' word for bad input
            say(f"Error: {error}", err=True)
            ctx.exit(2)


@click.group(
    cls=_Bench,
    commands=[run, report, explain, fit, datasets, init, schema, completion],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="bench")
def main() -> None:
    """Counterfactual explanations (BayCon) and preference forests (XRF): on your table, or as in the papers.

    Exit status: 0 done, 1 some jobs failed, 2 bad input, 130 interrupted.
    """
