"""The flags of the constraints, and how they add to a constraints file."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.help_page import Heading
from xaibench.constraint_keys import CONSTRAINT_KEYS, ConstraintKey
from xaibench.io.flags import assignments, listed, parse_range

if TYPE_CHECKING:
    from xaibench.config.constraints import RecourseSpec


def constraint_options() -> list[Any]:
    def option(key: ConstraintKey) -> Any:
        kind: dict[str, Any] = {"type": click.IntRange(1)} if key.shape == "count" else {"multiple": True}
        return Heading.CONSTRAINTS.flag(key.flag, key.name, metavar=key.metavar, help=key.help, **kind)

    return [option(key) for key in CONSTRAINT_KEYS]


def _one_or_pair(text: str) -> Any:
    return [part.strip() or None for part in text.split(",")] if "," in text else text


def _action(text: str) -> dict[str, Any]:
    up_to, _, effects = text.partition(":")
    return {"up_to": up_to, "effects": assignments("--action", "NAME=UP_TO:COLUMN=EFFECT", listed(effects))}


def _label(text: str) -> dict[str, Any]:
    name, _, unit = text.rpartition(",") if "," in text else (text, "", "")
    return {"name": name.strip() or None, "unit": unit.strip() or None}


def _with_flags(key: ConstraintKey, in_file: Any, flags: Any) -> Any:
    parsers: dict[str, Callable[[str], Any]] = {
        "groups": listed,
        "range by column": parse_range,
        "values by column": listed,
        "columns by name": listed,
        "limit by column": _one_or_pair,
        "action by name": _action,
        "label by column": _label,
    }
    parse = parsers.get(key.shape, str)
    if key.shape == "count":
        return flags
    if isinstance(in_file, dict):
        texts = assignments(key.flag, key.metavar, flags)
        return in_file | {column: parse(text) for column, text in texts.items()}
    return [*(in_file or ()), *map(parse, flags)]


def recourse_spec(options: dict[str, Any]) -> RecourseSpec:
    from xaibench.config.constraints import RecourseSpec
    from xaibench.config.loading import load_section, validate

    file = options["constraints"]
    merged = (load_section(RecourseSpec, file) if file else RecourseSpec()).model_dump()
    for key in CONSTRAINT_KEYS:
        if options[key.name]:
            merged[key.name] = _with_flags(key, merged[key.name], options[key.name])
    merged["must_hold"] = [
        str(file.parent / name) if (file.parent / name).is_file() else name for name in merged["must_hold"]
    ]
    merged["must_hold"] += options["must_hold"]
    merged["infer"] &= not options["no_infer"]
    merged |= {name: options[name] for name in ("retrain", "leeway") if options[name] is not None}
    cost = {name: options[name] for name in ("per_change", "scale") if options[name] is not None}
    if weights := assignments("--weight", "COLUMN=W", options["weights"]):
        in_file = (merged["cost"] or {}).get("weights", {})
        cost["weights"] = in_file | {name: _one_or_pair(text) for name, text in weights.items()}
    merged["cost"] = (merged["cost"] or {}) | cost or None
    return validate(RecourseSpec, merged, "the constraints")
