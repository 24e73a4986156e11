"""`bench datasets`."""

from pathlib import Path

import click

from xaibench.commands.options import OUTPUT_FILE, check_outputs
from xaibench.errors import BadInput
from xaibench.io.terminal import say, show_table


@click.group(invoke_without_command=True)
@click.pass_context
def datasets(context: click.Context) -> None:
    """List the data sets that configs can name, or fetch some.

    \b
    Example:
      bench datasets
    """
    if context.invoked_subcommand is not None:
        return
    import pandas as pd

    from xaibench.data.catalogue import cache_folder, catalogue, find_file

    rows = [
        {
            "name": name,
            "task": entry.task,
            "rows": f"{entry.shape[0]:,}",
            "features": str(entry.shape[1]),
            "target": entry.target,
            "here": "bundled" if entry.scikit_learn else (find_file(name) or ["to download"])[0],
            "credit": entry.credit,
        }
        for name, entry in catalogue().items()
    ]
    show_table(pd.DataFrame(rows))
    say(f"Downloads are kept in {cache_folder()}")


@datasets.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def fetch(names: tuple[str, ...]) -> None:
    """Download data sets that are not here yet, and check them.

    \b
    Example:
      bench datasets fetch adult heloc
    """
    from xaibench.data.catalogue import entry_named
    from xaibench.data.dataset import load_named

    for entry in [entry_named(name) for name in names]:
        say(f"{entry.name}: {len(load_named(entry).X):,} rows, ready")


@datasets.command()
@click.argument("name")
@click.argument("file", type=OUTPUT_FILE)
def save(name: str, file: Path) -> None:
    """Write a data set as a CSV file, with its target last.

    \b
    Example:
      bench datasets save german_credit loans.csv
    """
    from xaibench.data.catalogue import entry_named
    from xaibench.data.dataset import load_named
    from xaibench.io.files import to_csv, write_atomically

    check_outputs([], None, file)
    if file.exists():
        raise BadInput(f"{file} exists already. Choose another file.")
    dataset = load_named(entry_named(name))
    write_atomically(file, to_csv(dataset.X.join(dataset.y)))
    say(f"Wrote {len(dataset.X):,} rows to {file}. The target is {dataset.y.name!r}.")


@datasets.command()
@click.argument("name")
def preset(name: str) -> None:
    """Print a data set's usual constraints and their source, as a file for --constraints.

    \b
    Example:
      bench datasets preset german_credit > limits.yaml
    """
    import textwrap

    import yaml

    from xaibench.data.catalogue import entry_named
    from xaibench.data.presets import preset_of

    found = preset_of(name, entry_named(name))
    click.echo(textwrap.fill(found.source, 100, initial_indent="# ", subsequent_indent="# "))
    stated = found.constraints.model_dump(exclude_defaults=True)
    click.echo(yaml.safe_dump(stated, default_flow_style=None, sort_keys=False), nl=False)
