"""A command's help, with its flags in groups."""

from __future__ import annotations

import click

from xaibench.constraint_keys import CONSTRAINT_KEYS

_GROUPS = {
    "What to explain": ["rows", "row_ids", "rows_from", "id_column", "to", "probability", "by", "sample"],
    "What to run": ["overrides", "added", "dry_run"],
    "Preferences": ["prefer", "avoid", "never", "rising", "falling"],
    "The price in accuracy": ["alpha", "max_loss", "performance"],
    "The forest": ["solver", "trees", "max_depth"],
    "What to check": ["proofs"],
    "The model": ["model", "challenger", "output", "classes", "threshold", "trust"],
    "What may change": ["constraints", "no_infer", *(key.name for key in CONSTRAINT_KEYS)],
    "What changes cost": ["weights", "per_change", "scale"],
    "Advice that lasts": ["retrain", "must_hold"],
    "The search": ["prove", "method", "answers", "plausibility", "max_seconds", "max_model_rows"],
    "Output": ["out", "as_json", "csv", "plot", "save", "html", "export", "table"],
    "Running": ["seed", "jobs", "scheduler", "fresh"],
    "Reading the table": [
        *("target", "task", "types", "delimiter", "decimal"),
        *("encoding", "header_line", "no_header", "sheet"),
    ],
}
"""Each heading's flags, by their names in the code."""
_WIDEST_FLAG = 34


class GroupedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [parameter for parameter in self.get_params(ctx) if isinstance(parameter, click.Option)]
        lines = {flag.name: flag.get_help_record(ctx) for flag in flags}
        for heading, names in _GROUPS.items():
            _write(formatter, heading, [lines.pop(name, None) for name in names])
        _write(formatter, "Other options", list(lines.values()))


def _write(formatter: click.HelpFormatter, heading: str, lines: list[tuple[str, str] | None]) -> None:
    if any(lines):
        with formatter.section(heading):
            formatter.write_dl([line for line in lines if line], col_max=_WIDEST_FLAG)
