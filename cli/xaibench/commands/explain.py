"""`bench explain`."""

from __future__ import annotations

import csv
import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.options import (
    OUTPUT_FILE,
    assignments,
    check_outputs,
    dataset_spec,
    open_dataset,
    table_options,
)
from xaibench.errors import BadInput
from xaibench.io.terminal import say
from xaibench.registry.methods import EXPLAINERS
from xaibench.registry.models import MODELS

if TYPE_CHECKING:
    from xaibench.config.constraints import ConstraintsSpec

_MAX_ROWS = 100_000


@click.command()
@click.argument("data", type=click.Path())
@click.option(
    "--row", "rows", multiple=True, required=True, metavar="N", help="From 0. Also 3,7 or 10-19; repeatable."
)
@click.option(
    "--to",
    metavar="VALUE|LO..HI",
    help="A class, a value to reach, or a range with open ends allowed.  [default: another class]",
)
@click.option(
    "--probability", type=click.FloatRange(0, 1), help="The least probability for the class of --to."
)
@click.option(
    "--model",
    default="rf",
    show_default=True,
    help=f"{', '.join(MODELS)} (rf for short is the first), a model file, or module:function.",
)
@click.option(
    "--output",
    type=click.Choice(["labels", "probabilities", "probability", "logits", "number"]),
    help="What a function gives.",
)
@click.option("--classes", metavar="A,B", help="Names for the model's classes, in its order.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="The probability from which the second class is predicted.",
)
@click.option("--trust", is_flag=True, help="Load a skops file that holds types from unknown packages.")
@click.option(
    "--method",
    type=click.Choice(list(EXPLAINERS)),
    default="baycon",
    show_default=True,
)
@click.option(
    "--answers", type=click.IntRange(1, 100), default=3, show_default=True, help="Different answers a row."
)
@click.option("--immutable", multiple=True, metavar="COLUMN", help="May not change.")
@click.option("--increase-only", multiple=True, metavar="COLUMN", help="May not fall.")
@click.option("--decrease-only", multiple=True, metavar="COLUMN", help="May not rise.")
@click.option("--range", "ranges", multiple=True, metavar="COLUMN=LO..HI", help="Where a number may go.")
@click.option("--allowed", multiple=True, metavar="COLUMN=A,B", help="The values that it may change to.")
@click.option(
    "--one-hot", multiple=True, metavar="NAME=COLUMN,COLUMN", help="0/1 columns that are one feature."
)
@click.option("--rule", "rules", multiple=True, metavar="RULE", help="Such as 'debt <= 0.4 * income'.")
@click.option("--max-changed", type=click.IntRange(1), help="The most features that an answer changes.")
@click.option(
    "--constraints", type=click.Path(path_type=Path), help="A YAML file of constraints; flags add to it."
)
@click.option(
    "--plausibility",
    type=click.Choice(["lof", "lof_raw", "none"]),
    help="The outlier filter.  [default: the method's]",
)
@click.option("--max-seconds", type=click.FloatRange(0, min_open=True), help="Budget a row.")
@click.option("--max-model-rows", type=click.IntRange(2), help="Budget a row.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True)
@click.option(
    "--jobs", "-j", type=click.IntRange(1), default=1, show_default=True, help="Processes, for many rows."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of words.")
@click.option("--csv", type=OUTPUT_FILE, help="Write the answers as table rows.")
@click.option("--plot", type=OUTPUT_FILE, help="Draw the answers (.png, .pdf or .svg).")
@table_options
def explain(data: str, **options: Any) -> None:
    """Say what the least change is that gets a row another prediction.

    DATA is a CSV, TSV, gzip, Parquet, Excel or ARFF file, or a name from `bench datasets`.
    """
    check_outputs([data, options["model"], options["constraints"]], options["plot"], options["csv"])
    rows, constraints = _rows(options["rows"]), _constraints(options)
    dataset = open_dataset(dataset_spec(data, options, needs_target=options["model"] in ("rf", *MODELS)))
    dataset.check_rows(rows)

    from xaibench.workflows.explain import advice, wording
    from xaibench.workflows.explained_model import ModelRequest, prepare_model

    explained = prepare_model(
        ModelRequest(
            options["model"],
            options["trust"],
            options["output"],
            options["classes"] and next(csv.reader([options["classes"]], skipinitialspace=True)),
            options["threshold"],
        ),
        dataset,
        rows,
        options["seed"],
    )
    say(explained.quality, err=options["as_json"])
    request = advice.Request(**{name: options[name] for name in advice.Request.__dataclass_fields__})
    results = advice.advise(explained, rows, constraints, request)
    if options["as_json"]:
        click.echo(json.dumps([wording.as_json(result) for result in results], indent=1, default=str))
    else:
        say("".join(f"\n{wording.as_text(result)}\n" for result in results).rstrip())
    if options["csv"]:
        wording.write_csv(results, options["csv"])
        say(f"Wrote {options['csv']}", err=True)
    if options["plot"]:
        wording.write_plot(results, options["answers"], options["plot"])
        say(f"Wrote {options['plot']}", err=True)


def _rows(given: tuple[str, ...]) -> list[int]:
    rows: list[int] = []
    for part in ",".join(given).split(","):
        match = re.fullmatch(r"\s*(-?\d+)(?:(?:-|\.\.)(\d+))?\s*", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not span or span.stop - span.start + len(rows) > _MAX_ROWS:
            raise BadInput(
                f"--row needs up to {_MAX_ROWS:,} row numbers, such as 3, 3,7 or 10-19; got {part!r}."
            )
        rows += span
    return list(dict.fromkeys(rows))


def _constraints(options: dict[str, Any]) -> ConstraintsSpec:
    from xaibench.config.constraints import ConstraintsSpec
    from xaibench.config.loading import load_constraints, validate
    from xaibench.config.ranges import parse_range

    merged = (
        load_constraints(options["constraints"]) if options["constraints"] else ConstraintsSpec()
    ).model_dump()
    for name in ("immutable", "increase_only", "decrease_only", "rules"):
        merged[name] += options[name]
    for column, text in assignments("--range", "COLUMN=LO..HI", options["ranges"]).items():
        merged["ranges"][column] = parse_range(text)
    for name, flag in (("allowed", "--allowed"), ("one_hot", "--one-hot")):
        for column, text in assignments(flag, "NAME=A,B", options[name]).items():
            merged[name][column] = next(csv.reader([text], skipinitialspace=True))
    merged["max_changed"] = options["max_changed"] or merged["max_changed"]
    return validate(ConstraintsSpec, merged, "the constraints")
