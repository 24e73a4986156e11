"""The command line: parse, call, print. Heavy imports wait inside the commands, so that --help is quick."""

import io
import sys
import traceback
import warnings
from typing import Any

import click

from xaibench import __version__
from xaibench.commands.audit import audit
from xaibench.commands.datasets import datasets
from xaibench.commands.explain import explain
from xaibench.commands.fit import fit
from xaibench.commands.options import DEBUG, debug_option
from xaibench.commands.report import report
from xaibench.commands.run import run
from xaibench.commands.setup import completion, init, schema
from xaibench.commands.verify import verify
from xaibench.errors import is_bad_input
from xaibench.io.terminal import say
from xaibench.running import collect_garbage_seldom

_BAD_INPUT, _INTERNAL_ERROR = 2, 70


class _Bench(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no α
        collect_garbage_seldom()
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                # A model that was fitted on an array has no names to check; the user is told that, once.
                warnings.filterwarnings("ignore", "X has feature names")
                return super().invoke(ctx)
        except KeyboardInterrupt:
            say("\nInterrupted.", err=True)
            ctx.exit(130)
        except (BrokenPipeError, click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            if ctx.meta.get(DEBUG):
                say(traceback.format_exc(), err=True)
            message, status = _explained(error)
            say(message, err=True)
            ctx.exit(status)


def _show_warning(message: Any, *where: Any, **more: Any) -> None:
    say(f"Warning: {message}", err=True)


def _explained(error: Exception) -> tuple[str, int]:
    if isinstance(error, OSError):
        return (
            f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}",
            _BAD_INPUT,
        )
    if is_bad_input(error):
        return f"Error: {error}", _BAD_INPUT
    return (
        f"Internal error: {type(error).__name__}: {error}\n"
        "This is a fault in xaibench, not in your input. --debug shows the traceback for a report."
    ), _INTERNAL_ERROR


@click.group(
    cls=_Bench,
    commands=[run, report, explain, audit, verify, fit, datasets, init, schema, completion],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110, "show_default": True},
)
@click.version_option(__version__, prog_name="bench")
def main() -> None:
    """Counterfactual explanations (BayCon) and preference forests (XRF): on your table, or as in the papers.

    \b
    Examples:
      bench explain german_credit --row 4 --to good --prove   The least change that gets a loan
      bench fit diabetes --avoid age                          A forest that avoids a column
      bench run smoke && bench report                         A small experiment, and its tables

    Exit status: 0 done, 1 some job, row or check failed, 2 bad input, 70 internal error, 130 interrupted.
    """


for _command in (main, *main.commands.values(), *datasets.commands.values()):
    debug_option(_command)
