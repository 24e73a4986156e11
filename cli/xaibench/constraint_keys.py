"""The one table of constraints. The flags, and the keys of configs and constraints files, follow from it.

It imports nothing heavy, since `bench --help` reads it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConstraintKey:
    """`name` is the key in a file, and the argument of `Constraints`."""

    name: str
    shape: str
    """What its value looks like. Each shape has one type in a config, and one way to write a flag."""
    flag: str
    metavar: str
    help: str


CONSTRAINT_KEYS = (
    ConstraintKey("immutable", "columns", "--immutable", "COLUMN", "May not change."),
    ConstraintKey(
        "only", "columns or none", "--only", "COLUMN", "May change; all others are then immutable."
    ),
    ConstraintKey(
        "protected", "columns", "--protected", "COLUMN", "Immutable, and never named as a way out."
    ),
    ConstraintKey("increase_only", "columns", "--increase-only", "COLUMN", "May not fall."),
    ConstraintKey("decrease_only", "columns", "--decrease-only", "COLUMN", "May not rise."),
    ConstraintKey(
        "ordered", "values by column", "--ordered", "COLUMN=A,B,C", "Its levels, from low to high."
    ),
    ConstraintKey("ranges", "range by column", "--range", "COLUMN=LO..HI", "Where a number may go."),
    ConstraintKey(
        "allowed", "values by column", "--allowed", "COLUMN=A,B", "The values that it may change to."
    ),
    ConstraintKey(
        "steps", "amount by column", "--step", "COLUMN=N", "A changed value is a multiple of this."
    ),
    ConstraintKey(
        "max_change",
        "limit by column",
        "--max-change",
        "COLUMN=N|N%|DOWN,UP",
        "How far it may move from the row's value.",
    ),
    ConstraintKey(
        "special",
        "values by column",
        "--special",
        "COLUMN=A,B",
        "Codes, not quantities; never a destination.",
    ),
    ConstraintKey(
        "together", "groups", "--together", "COLUMN,COLUMN", "Only combinations seen in training; one change."
    ),
    ConstraintKey(
        "derived",
        "text by column",
        "--derived",
        "COLUMN=FORMULA",
        "Recomputed, at no cost: 'left=income - debt'.",
    ),
    ConstraintKey(
        "one_hot", "columns by name", "--one-hot", "NAME=COLUMN,COLUMN", "0/1 columns that are one feature."
    ),
    ConstraintKey(
        "rules", "texts", "--rule", "RULE", "Such as 'debt <= 0.4 * income'; also with and, or and not."
    ),
    ConstraintKey("max_changed", "count", "--max-changed", "N", "The most features that an answer changes."),
    ConstraintKey(
        "actions",
        "action by name",
        "--action",
        "NAME=UP_TO:COLUMN=EFFECT,...",
        "Moves several columns at once: 'wait=24:months=1,since_late=1'.",
    ),
    ConstraintKey(
        "labels", "label by column", "--label", "COLUMN=NAME[,UNIT]", "Its plain name and unit in the advice."
    ),
)
