"""The flags that `bench explain` and `bench audit` share: the model, the constraints, the cost and the
search.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from xaibench.commands.constraint_options import constraint_options, listed
from xaibench.commands.options import F, dataset_spec, open_dataset
from xaibench.errors import BadInput
from xaibench.io.terminal import say
from xaibench.io.unicode import composed
from xaibench.registry.methods import EXPLAINERS
from xaibench.registry.models import MODELS

if TYPE_CHECKING:
    from xaibench.config.constraints import RecourseSpec
    from xaibench.config.dataset import DatasetSpec
    from xaibench.data.dataset import Dataset
    from xaibench.data.rows import ChosenRows
    from xaibench.workflows.explained_model import LacksColumns
    from xaibench.workflows.recourse import Recourse


def _repeatable(*names: str, metavar: str, help: str) -> Any:
    return click.option(*names, multiple=True, metavar=metavar, help=help)


_OPTIONS = [
    click.option(
        "--rows-from",
        type=click.Path(path_type=Path),
        help="The table of rows to explain; it needs no target column.  [default: DATA]",
    ),
    click.option(
        "--id", "id_column", metavar="COLUMN", help="Names the rows in the output, and is no feature."
    ),
    click.option(
        "--probability", type=click.FloatRange(0, 1), help="The least probability for the class of --to."
    ),
    click.option(
        "--model",
        default="rf",
        show_default=True,
        help=f"{', '.join(MODELS)} (rf for short is the first), a model file, or module:function.",
    ),
    click.option(
        "--output",
        type=click.Choice(["labels", "probabilities", "probability", "logits", "number"]),
        help="What a function gives.",
    ),
    click.option("--classes", metavar="A,B", help="Names for the model's classes, in its order."),
    click.option(
        "--threshold",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="The probability from which the second class is predicted.",
    ),
    click.option("--trust", is_flag=True, help="Load a skops file that holds more than known estimators."),
    click.option(
        "--no-infer", is_flag=True, help="Guess nothing from the table: no codes, dummies or traits."
    ),
    *constraint_options(),
    _repeatable(
        "--weight", "weights", metavar="COLUMN=W|DOWN,UP", help="Its cost is this times its distance."
    ),
    click.option("--per-change", type=click.FloatRange(0), help="The price of changing a feature at all."),
    click.option(
        "--scale", type=click.Choice(["range", "mad", "percentile"]), help="The unit of a number's distance."
    ),
    click.option(
        "--constraints",
        type=click.Path(path_type=Path),
        help="A YAML file of constraints and costs; flags add to it.",
    ),
    click.option(
        "--retrain",
        type=click.IntRange(0, 1000),
        metavar="N",
        help="Answers must hold under N retrained models too.",
    ),
    _repeatable("--must-hold", metavar="MODEL", help="Answers must hold under this model too."),
    click.option(
        "--method",
        type=click.Choice(list(EXPLAINERS)),
        metavar="NAME",
        help=f"{', '.join(EXPLAINERS)}.  [default: baycon]",
    ),
    click.option(
        "--prove", is_flag=True, help="Prove the least cost, or that there is no way: --method exact."
    ),
    click.option(
        "--plausibility",
        type=click.Choice(["lof", "lof_raw", "none"]),
        help="The outlier filter.  [default: the method's]",
    ),
    click.option(
        "--max-seconds", type=click.FloatRange(0, min_open=True), help="The time that one row may take."
    ),
    click.option(
        "--max-model-rows", type=click.IntRange(2), help="How many rows one search may ask the model about."
    ),
    click.option(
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


def input_files(data: str, options: dict[str, Any]) -> list[Any]:
    return [data, options["model"], options["constraints"], options["rows_from"], *options["must_hold"]]


def open_recourses(
    data: str,
    options: dict[str, Any],
    spec: RecourseSpec,
    chosen: ChosenRows | None,
    quiet: bool,
    in_folds: bool = False,
    **settings: Any,
) -> list[Recourse]:
    """Read the tables, get the model, and set up the explainer, saying what was found on the way.

    `chosen` is None for all. `settings` are options for `BayCon` and `Exact`. There is one `Recourse`, unless
    `in_folds` is set and the model would be trained on the very rows that it is to judge.
    """
    options |= {name: composed(options[name]) for name in ("id_column", "by") if name in options}
    if options["prove"] and options["method"] not in (None, "exact"):
        raise BadInput(f"--prove is the method exact, so it cannot go with --method {options['method']}.")
    source = dataset_spec(data, options, needs_target=options["model"] in ("rf", *MODELS))
    id_column = None if options["rows_from"] else options["id_column"]
    is_trained_here = options["model"] in ("rf", *MODELS)
    dataset = open_dataset(source, id_column, spec.mentions if is_trained_here and spec.infer else None)

    from xaibench.data.presets import with_catalogue
    from xaibench.workflows.applicants import applicants_of
    from xaibench.workflows.audit.groups import bands_of
    from xaibench.workflows.explained_model import LacksColumns, ModelRequest, fold_models, prepare_model
    from xaibench.workflows.personal import personal_traits
    from xaibench.workflows.recourse import SearchRequest, set_up_recourse

    dataset = dataset.without(options["id_column"])
    # A model that is trained here is kept from the explained rows, if they are rows of DATA.
    held_out = chosen.among(len(dataset.X), dataset.ids) if chosen and not options["rows_from"] else []
    classes = options["classes"] and listed(options["classes"])
    model = ModelRequest(options["model"], options["trust"], options["output"], classes, options["threshold"])
    folds: list[tuple[Any, Any]] = []
    if (
        in_folds
        and model.is_trained_here
        and (not options["rows_from"] or options["rows_from"] == Path(data))
    ):
        folds = fold_models(model, dataset, options["seed"])
        explained = folds[0][1]
    while not folds:
        try:
            explained = prepare_model(model, dataset, held_out, options["seed"])
            break
        except LacksColumns as error:
            source, dataset = _with_keys(source, id_column, error)
    say(explained.quality, err=quiet)
    applicants = applicants_of(
        explained,
        dataset,
        source,
        options["rows_from"],
        options["id_column"],
        [bands_of(one)[0] for one in options.get("by", ())],
    )
    for line in applicants.notes:
        say(line, err=True)
    spec = with_catalogue(spec, replace(dataset, X=explained.X))
    traits = personal_traits(spec, explained.X)
    spec = spec.model_copy(update={"protected": [*spec.protected, *traits]})
    personal = [f"`{name}` is a personal trait, so it is protected." for name in traits]
    rows = chosen.among(len(applicants.X), applicants.ids) if chosen else None
    method = "exact" if options["prove"] else options["method"] or "baycon"
    search = SearchRequest(
        method, **{name: options[name] for name in SearchRequest.__dataclass_fields__ if name != "method"}
    )
    recourses = [
        set_up_recourse(one, model, dataset, applicants.taken(own).screened(one), spec, search, settings)
        for own, one in folds or [(rows, explained)]
    ]
    for line in [
        *recourses[0].notes,
        *(f"Assumed: {one}" for one in [*personal, *recourses[0].explainer.assumptions]),
    ]:
        say(line, err=True)
    return recourses


def _with_keys(
    source: DatasetSpec, id_column: str | None, error: LacksColumns
) -> tuple[DatasetSpec, Dataset]:
    """The table again, with the numbers that looked like keys but are features to the model."""
    from xaibench.data.dataset import load_dataset

    keys = [key for key in error.keys if key != id_column and key not in source.types]
    if not keys or source.path is None:
        raise error
    stated = source.types
    source = source.model_copy(update={"types": source.types | dict.fromkeys(keys, "number")})
    try:
        dataset = load_dataset(source, Path(), id_column)
    except BadInput:  # a key of text
        raise error from None
    say(
        f"  kept {', '.join(map(repr, keys))} for the model",
        err=True,
    )
    return source, replace(dataset, stated_types=stated)
