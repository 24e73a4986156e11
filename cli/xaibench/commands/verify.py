"""`bench verify`."""

from __future__ import annotations

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.help_page import GroupedCommand
from xaibench.commands.recourse_options import open_recourses
from xaibench.errors import BadInput
from xaibench.io.terminal import say, show_table

if TYPE_CHECKING:
    import pandas as pd

    from xaibench.workflows.recourse import Recourse

_MAX_LISTED = 20


@click.command(cls=GroupedCommand)
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--model", "challenger", metavar="MODEL", help="Also say how much of the advice holds under this one."
)
@click.option(
    "--proofs",
    type=click.IntRange(0),
    default=50,
    show_default=True,
    help="The most proofs to check by asking.",
)
@click.option("--trust", is_flag=True, help="Load a skops file that holds more than known estimators.")
def verify(folder: Path, challenger: str | None, proofs: int, trust: bool) -> None:
    """Check an audit's answers again, without trusting the search.

    \b
    Example:
      bench verify audit --model challenger.joblib

    It loads the model and the data that the audit names, as `bench audit` did. So verify only an audit whose
    model you would run. The exit status is 1 if a check fails, or if some advice fails under --model.
    """
    record = _record(folder)

    from xaibench.config.constraints import RecourseSpec
    from xaibench.workflows.audit import verdict

    lines = verdict.read_answers(folder / "answers.csv")
    options = record["command"]["options"] | {"trust": trust}
    if "no_infer" not in options:  # release 3 inferred nothing
        record["constraints"]["infer"] = False
    options["rows_from"] = options["rows_from"] and Path(options["rows_from"])
    with contextlib.chdir(folder / record["command"]["folder"]):
        spec = RecourseSpec.model_validate(record["constraints"])
        parts = open_recourses(record["command"]["data"], options, spec, None, True, in_folds=True)
        checked = verdict.check(parts, record["fingerprints"], lines, proofs)
    for fault in checked.faults[:_MAX_LISTED]:
        say(fault)
    for sentence in checked.sentences:
        say(sentence)
    all_hold = challenger is None or _challenge(parts, lines, challenger, options["by"])
    if checked.faults or not all_hold:
        raise click.exceptions.Exit(1)


def _record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / "manifest.json").read_bytes())["audit"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise BadInput(f"{folder} holds no audit. Give the --out folder of bench audit.") from None
    if "command" not in record:
        raise BadInput(
            f"The audit in {folder} is from an earlier xaibench, which did not record its data and model. "
            "Run its bench audit command again, and then verify it."
        )
    return dict(record)


def _challenge(parts: list[Recourse], lines: pd.DataFrame, challenger: str, by: list[str]) -> bool:
    from xaibench.workflows.audit import verdict

    table = verdict.under_challenger(parts, lines, challenger, by)
    n_holding, n_answers = table.hold[0], table.answers[0]
    say(f"Under {challenger}, {n_holding:,} of {n_answers:,} answers hold.")
    show_table(table.astype(str))
    if n_holding < n_answers:
        say(f"Some advice fails under {challenger}.")
    return bool(n_holding == n_answers)
