"""`bench verify`."""

from __future__ import annotations

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.errors import BadInput
from xaibench.io.terminal import remark, say, show_table

if TYPE_CHECKING:
    import pandas as pd

    from xaibench.workflows.audit.plan import Audit

_MAX_LISTED = 20


@click.command(cls=GroupedCommand)
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
@Heading.MODEL.flag(
    "--model", "challenger", metavar="MODEL", help="Also list whose advice fails under this one."
)
@Heading.CHECKS.flag(
    "--proofs", type=click.IntRange(0), default=50, help="The most proofs to check by asking."
)
@Heading.MODEL.flag("--trust", is_flag=True, help="Load a skops file that holds more than known estimators.")
def verify(folder: Path, challenger: str | None, proofs: int, trust: bool) -> None:
    """Check an audit's answers again, without trusting the search.

    \b
    Example:
      bench verify audit --model challenger.joblib

    It loads the model and the data that the audit names, as `bench audit` did. So verify only an audit whose
    model you would run. The exit status is 1 if a check fails, or if some advice fails under --model.
    """
    stored = _stored_audit(folder)

    from xaibench.config.loading import validate
    from xaibench.config.request import Request
    from xaibench.workflows.audit.plan import Audit
    from xaibench.workflows.audit.verification import Verification
    from xaibench.workflows.project import open_project

    # Whether to trust a model's file is for the one who runs this to say, and not for the audit.
    model = stored["request"].get("model", {}) | {"trust": trust}
    request = validate(Request, stored["request"] | {"model": model}, str(folder / "manifest.json"))
    with contextlib.chdir(folder / stored["folder"]):
        audit = Audit(open_project(request, on_note=remark))
    remark(audit.project.explained.quality)
    checked = Verification(audit, folder, stored, proofs)
    for sentence in [*checked.faults[:_MAX_LISTED], *checked.sentences]:
        say(sentence)
    n_faults = len(checked.faults)
    say(f"The audit fails {n_faults:,} check{'s' * (n_faults > 1)}." if n_faults else "The audit passes.")
    all_hold = challenger is None or _challenge(audit, checked.advised, challenger)
    if n_faults or not all_hold:
        raise click.exceptions.Exit(1)


def _stored_audit(folder: Path) -> dict[str, Any]:
    from xaibench.running.store import read_manifest

    stored = (read_manifest(folder) or {}).get("audit")
    if not isinstance(stored, dict):
        raise BadInput(f"{folder} holds no audit. Give the --out folder of bench audit.")
    if "request" not in stored:
        raise BadInput(
            f"The audit in {folder} does not record its data and model. "
            "Run its bench audit command again, and then verify it."
        )
    return stored


def _challenge(audit: Audit, advised: list[pd.DataFrame], challenger: str) -> bool:
    from xaibench.workflows.audit.challenger import by_group, holding

    holds = holding(audit, advised, challenger)
    say(f"Under {challenger}, {holds.sum():,} of {len(holds):,} answers hold.")
    show_table(by_group(audit, holds))
    for row in holds.index[~holds]:
        say(f"{audit.project.applicants.name(row)} no longer gets it by: {audit.answers.changes[row]}")
    if not holds.all():
        say(f"Some advice fails under {challenger}.")
    return bool(holds.all())
