"""The flags that `bench explain` and `bench audit` share, and the request that they make."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.constraint_options import constraint_options, recourse_spec
from xaibench.commands.help_page import Heading, together
from xaibench.commands.options import fields_of, seed_option
from xaibench.errors import BadInput
from xaibench.registry.methods import EXPLAINERS
from xaibench.registry.models import MODELS

if TYPE_CHECKING:
    from xaibench.config.request import Request

recourse_options = together(
    Heading.ROWS.flag(
        "--rows-from",
        type=click.Path(),
        help="The table of rows to explain; it needs no target column.  [default: DATA]",
    ),
    Heading.ROWS.flag(
        "--id", "id_column", metavar="COLUMN", help="Names the rows in the output, and is no feature."
    ),
    Heading.ROWS.flag(
        "--probability", type=click.FloatRange(0, 1), help="The least probability for the class of --to."
    ),
    Heading.ROWS.flag(
        "--aim",
        type=click.FloatRange(0, 1),
        help="Advice reaches this probability, while the cut-off says who is declined.",
    ),
    Heading.ROWS.flag(
        "--shift",
        type=float,
        help="In place of --to: so far above each row's own prediction; below if negative.",
    ),
    Heading.OUTPUT.flag(
        "--reason-codes", type=click.Path(path_type=Path), help="A YAML file of your own wording for reasons."
    ),
    Heading.LASTING.flag(
        "--leeway",
        type=click.FloatRange(0),
        help="Advice must bear an overshoot of this share of each change, such as 0.25.",
    ),
    Heading.MODEL.flag(
        "--model",
        default="rf",
        help=f"{', '.join(MODELS)} (rf for short is the first), a model file, or module:function.",
    ),
    Heading.MODEL.flag(
        "--output",
        type=click.Choice(["labels", "probabilities", "probability", "logits", "number"]),
        help="What a function gives.",
    ),
    Heading.MODEL.flag("--classes", metavar="A,B", help="Names for the model's classes, in its order."),
    Heading.MODEL.flag(
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The probability from which the second class is predicted.",
    ),
    Heading.MODEL.flag(
        "--trust", is_flag=True, help="Load a skops file that holds more than known estimators."
    ),
    Heading.CONSTRAINTS.flag(
        "--no-infer", is_flag=True, help="Guess nothing from the table: no codes, dummies or traits."
    ),
    *constraint_options(),
    Heading.COST.flag(
        "--weight",
        "weights",
        multiple=True,
        metavar="COLUMN=W|DOWN,UP",
        help="Its cost is this times its distance.",
    ),
    Heading.COST.flag(
        "--per-change", type=click.FloatRange(0), help="The price of changing a feature at all."
    ),
    Heading.COST.flag(
        "--scale", type=click.Choice(["range", "mad", "percentile"]), help="The unit of a number's distance."
    ),
    Heading.CONSTRAINTS.flag(
        "--constraints",
        type=click.Path(path_type=Path),
        help="A YAML file of constraints and costs; flags add to it.",
    ),
    Heading.LASTING.flag(
        "--retrain",
        type=click.IntRange(0, 1000),
        metavar="N",
        help="Answers must hold under N retrained models too.",
    ),
    Heading.LASTING.flag(
        "--must-hold", multiple=True, metavar="MODEL", help="Answers must hold under this model too."
    ),
    Heading.SEARCH.flag(
        "--method",
        type=click.Choice(list(EXPLAINERS)),
        metavar="NAME",
        help=f"{', '.join(EXPLAINERS)}.  [default: baycon]",
    ),
    Heading.SEARCH.flag(
        "--prove", is_flag=True, help="Prove the least cost, or that there is no way: --method exact."
    ),
    Heading.SEARCH.flag(
        "--plausibility",
        type=click.Choice(["lof", "lof_raw", "none"]),
        help="The outlier filter.  [default: the method's]",
    ),
    Heading.SEARCH.flag(
        "--max-seconds", type=click.FloatRange(0, min_open=True), help="The time that one row may take."
    ),
    Heading.SEARCH.flag(
        "--max-model-rows", type=click.IntRange(2), help="How many rows one search may ask the model about."
    ),
    seed_option,
)


def input_files(request: Request, options: dict[str, Any]) -> list[Any]:
    reference = request.reason_codes and request.reason_codes.reference
    named = [options[name] for name in ("data", "model", "constraints", "rows_from", "reason_codes")]
    return [*named, *request.constraints.must_hold, reference]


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
