"""`bench fit`."""

from pathlib import Path
from typing import Any

import click

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.commands.options import (
    OUTPUT_FILE,
    check_outputs,
    fields_of,
    jobs_option,
    seed_option,
    table_options,
)
from xaibench.errors import BadInput
from xaibench.io.terminal import say, show_table
from xaibench.io.unicode import composed


@click.command(cls=GroupedCommand, short_help="Fit a forest that leans on the features you prefer.")
@click.argument("data", type=click.Path())
@Heading.PREFERENCES.flag(
    "--prefer", multiple=True, metavar="COLUMN", help="A feature to lean on; repeatable."
)
@Heading.PREFERENCES.flag(
    "--avoid", multiple=True, metavar="COLUMN", help="A feature to do without; repeatable."
)
@Heading.PREFERENCES.flag(
    "--never", multiple=True, metavar="COLUMN", help="A feature that no tree may use; repeatable."
)
@Heading.PRICE.flag("--alpha", metavar="A", help="How hard to steer, or auto.  [default: auto]")
@Heading.PRICE.flag(
    "--max-loss", type=click.FloatRange(0), default=0.02, help="The performance that auto may give up."
)
@Heading.PRICE.flag(
    "--performance",
    type=click.Choice(["accuracy", "f1", "roc_auc"]),
    help="Guard this measure alone.  [default: accuracy, ROC AUC and the rare class's F1]",
)
@Heading.PREFERENCES.flag(
    "--rising",
    multiple=True,
    metavar="COLUMN[=CLASS]",
    help="The prediction, or that class's probability, may only rise with it; repeatable.",
)
@Heading.PREFERENCES.flag(
    "--falling", multiple=True, metavar="COLUMN[=CLASS]", help="The same, but only fall."
)
@Heading.FOREST.flag(
    "--solver",
    type=click.Choice(["gradient", "genetic"]),
    default="gradient",
    help="Ours, or the paper's genetic algorithm.",
)
@Heading.FOREST.flag("--trees", type=click.IntRange(1), default=100, help="The most trees.")
@Heading.FOREST.flag("--max-depth", type=click.IntRange(1), help="Of a tree.  [default: no limit]")
@seed_option
@jobs_option
@Heading.OUTPUT.flag(
    "--save", type=OUTPUT_FILE, help="Write the forest (.joblib or .skops), for `bench explain --model`."
)
@Heading.OUTPUT.flag("--plot", type=OUTPUT_FILE, help="Draw the trade-off over α (.png, .pdf or .svg).")
@table_options
def fit(**options: Any) -> None:
    """Fit a forest that leans on the features you prefer, and show it beside a plain one.

    \b
    Example:
      bench fit diabetes --avoid age --prefer mass --save forest.joblib

    DATA is a CSV, TSV, gzip, Parquet, workbook, ARFF, Stata, SAS or SPSS file, or a name from
    `bench datasets`.
    """
    check_outputs([options["data"]], options["plot"], options["save"])
    alpha = _alpha(options["alpha"] or "auto")
    wishes = {name: composed(options[name]) for name in ("prefer", "avoid", "never", "rising", "falling")}
    options |= wishes
    named = {
        name for columns in wishes.values() for given in columns for name in (given, given.partition("=")[0])
    }

    from xaibench.config.request import TableRequest
    from xaibench.data.dataset import load_dataset
    from xaibench.data.requested import dataset_spec, on_reading
    from xaibench.data.training_columns import for_training

    source = dataset_spec(TableRequest(**fields_of(TableRequest, options)))
    dataset = for_training(load_dataset(source, Path()), named.__contains__)
    say("\n".join(on_reading(dataset)), err=True)

    from xaibench.io.files import save_figure
    from xaibench.workflows.directions import in_words
    from xaibench.workflows.fit import compare
    from xaibench.workflows.model_files import save_model

    same = wishes | {
        name: options[name] for name in ("seed", "max_loss", "solver", "max_depth", "performance")
    }
    comparison = compare(dataset, alpha=alpha, n_estimators=options["trees"], n_jobs=options["jobs"], **same)
    forest, split = comparison.forest, comparison.split
    if not (options["prefer"] or options["avoid"]):
        say(
            "With no --prefer or --avoid, this is an ordinary forest"
            + " without the barred columns" * bool(options["never"])
            + "."
        )
    elif alpha == "auto":
        say(f"Chose α = {forest.alpha_:g}: the estimated loss is {forest.oob_loss_:z.3f}.")
        say(forest.steering_.replace("max_loss=", "--max-loss "))
    say(f"Trained on {len(split.X_train):,} rows; measured on {len(split.X_test):,} others.\n")
    if forest.monotonic_cst:
        say(f"{in_words(forest, forest.monotonic_cst)}\n")
    show_table(comparison.performance())
    for caution in comparison.cautions():
        say(f"{caution}\n")
    show_table(comparison.importances())
    say(
        "XS and reliance run from -1 to 1: how well importances, and the effects of shuffling, match your "
        "wishes."
    )
    if options["avoid"] or options["never"]:
        for sentence in comparison.stand_ins():
            say(sentence)
        say("Other columns may stand in for an avoided or barred one, so this is no fairness guarantee.")
    if options["save"]:
        save_model(forest, options["save"])
        say(f"Wrote {options['save']}", err=True)
    if options["plot"]:
        save_figure(comparison.trade_off(), options["plot"])
        say(f"Wrote {options['plot']}", err=True)


def _alpha(text: str) -> float | str:
    try:
        if text == "auto" or 0 <= float(text) < float("inf"):
            return text if text == "auto" else float(text)
    except ValueError:
        pass
    raise BadInput(f"--alpha must be auto or a number of at least 0; got {text!r}.")
