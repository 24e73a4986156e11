"""The flags that `bench explain` and `bench audit` share, and the request that they make."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.constraint_options import constraint_options, recourse_spec
from xaibench.commands.help_page import F, Heading, flag
from xaibench.commands.options import fields_of
from xaibench.errors import BadInput
from xaibench.registry.methods import EXPLAINERS
from xaibench.registry.models import MODELS

if TYPE_CHECKING:
    from xaibench.config.request import Request

_OPTIONS = [
    flag(
        Heading.ROWS,
        "--rows-from",
        type=click.Path(),
        help="The table of rows to explain; it needs no target column.  [default: DATA]",
    ),
    flag(
        Heading.ROWS,
        "--id",
        "id_column",
        metavar="COLUMN",
        help="Names the rows in the output, and is no feature.",
    ),
    flag(
        Heading.ROWS,
        "--probability",
        type=click.FloatRange(0, 1),
        help="The least probability for the class of --to.",
    ),
    flag(
        Heading.ROWS,
        "--aim",
        type=click.FloatRange(0, 1),
        help="Advice reaches this probability, while the cut-off says who is declined.",
    ),
    flag(
        Heading.ROWS,
        "--shift",
        type=float,
        help="In place of --to: so far above each row's own prediction; below if negative.",
    ),
    flag(
        Heading.OUTPUT,
        "--reason-codes",
        type=click.Path(path_type=Path),
        help="A YAML file of your own wording for reasons.",
    ),
    flag(
        Heading.LASTING,
        "--leeway",
        type=click.FloatRange(0),
        help="Advice must bear an overshoot of this share of each change, such as 0.25.",
    ),
    flag(
        Heading.MODEL,
        "--model",
        default="rf",
        show_default=True,
        help=f"{', '.join(MODELS)} (rf for short is the first), a model file, or module:function.",
    ),
    flag(
        Heading.MODEL,
        "--output",
        type=click.Choice(["labels", "probabilities", "probability", "logits", "number"]),
        help="What a function gives.",
    ),
    flag(Heading.MODEL, "--classes", metavar="A,B", help="Names for the model's classes, in its order."),
    flag(
        Heading.MODEL,
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The probability from which the second class is predicted.",
    ),
    flag(
        Heading.MODEL,
        "--trust",
        is_flag=True,
        help="Load a skops file that holds more than known estimators.",
    ),
    flag(
        Heading.CONSTRAINTS,
        "--no-infer",
        is_flag=True,
        help="Guess nothing from the table: no codes, dummies or traits.",
    ),
    *constraint_options(),
    flag(
        Heading.COST,
        "--weight",
        "weights",
        multiple=True,
        metavar="COLUMN=W|DOWN,UP",
        help="Its cost is this times its distance.",
    ),
    flag(
        Heading.COST, "--per-change", type=click.FloatRange(0), help="The price of changing a feature at all."
    ),
    flag(
        Heading.COST,
        "--scale",
        type=click.Choice(["range", "mad", "percentile"]),
        help="The unit of a number's distance.",
    ),
    flag(
        Heading.CONSTRAINTS,
        "--constraints",
        type=click.Path(path_type=Path),
        help="A YAML file of constraints and costs; flags add to it.",
    ),
    flag(
        Heading.LASTING,
        "--retrain",
        type=click.IntRange(0, 1000),
        metavar="N",
        help="Answers must hold under N retrained models too.",
    ),
    flag(
        Heading.LASTING,
        "--must-hold",
        multiple=True,
        metavar="MODEL",
        help="Answers must hold under this model too.",
    ),
    flag(
        Heading.SEARCH,
        "--method",
        type=click.Choice(list(EXPLAINERS)),
        metavar="NAME",
        help=f"{', '.join(EXPLAINERS)}.  [default: baycon]",
    ),
    flag(
        Heading.SEARCH,
        "--prove",
        is_flag=True,
        help="Prove the least cost, or that there is no way: --method exact.",
    ),
    flag(
        Heading.SEARCH,
        "--plausibility",
        type=click.Choice(["lof", "lof_raw", "none"]),
        help="The outlier filter.  [default: the method's]",
    ),
    flag(
        Heading.SEARCH,
        "--max-seconds",
        type=click.FloatRange(0, min_open=True),
        help="The time that one row may take.",
    ),
    flag(
        Heading.SEARCH,
        "--max-model-rows",
        type=click.IntRange(2),
        help="How many rows one search may ask the model about.",
    ),
    flag(
        Heading.RUNNING,
        "--seed",
        type=click.IntRange(0, 2**31),
        default=0,
        show_default=True,
        help="Fixes the training and the search.",
    ),
]


def recourse_options(command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def input_files(options: dict[str, Any]) -> list[Any]:
    return [
        *(options[name] for name in ("data", "model", "constraints", "rows_from", "reason_codes")),
        *options["must_hold"],
    ]


def request_of(options: dict[str, Any]) -> Request:
    from xaibench.config.loading import load_section
    from xaibench.config.request import ModelRequest, ReasonCodesSpec, Request, SearchRequest, TableRequest

    if options["prove"]:
        if options["method"] not in (None, "exact"):
            raise BadInput(f"--prove is the method exact, so it cannot go with --method {options['method']}.")
        options = options | {"method": "exact"}
    sections: dict[str, Any] = {
        "table": fields_of(TableRequest, options),
        "model": fields_of(ModelRequest, options),
        "search": fields_of(SearchRequest, options),
        "constraints": recourse_spec(options),
    }
    if file := options["reason_codes"]:
        codes = load_section(ReasonCodesSpec, file)
        reference = codes.reference and str(file.parent / codes.reference)
        sections["reason_codes"] = codes.model_copy(update={"reference": reference})
    return Request.model_validate(fields_of(Request, options) | sections)
