"""`bench init`, `bench schema` and `bench completion`."""

import json
import os
from pathlib import Path
from typing import Any

import click
from click.shell_completion import get_completion_class

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.commands.options import OUTPUT_FILE, fields_of, table_options
from xaibench.errors import BadInput
from xaibench.io.terminal import say


@click.command(cls=GroupedCommand, short_help="Write a commented config for your table.")
@click.argument("data", type=click.Path(), required=False)
@Heading.OUTPUT.flag(
    "--out", type=OUTPUT_FILE, help="The config to write.  [default: the table's name, with .yaml]"
)
@table_options
def init(data: str | None, out: Path | None, **options: Any) -> None:
    """Write a commented config for your table; without DATA, one with placeholders.

    \b
    Example:
      bench init loans.csv --target default
    """
    from baycon_core import Constraints
    from xaibench.config.dataset import DatasetSpec
    from xaibench.config.request import TableRequest
    from xaibench.data.dataset import load_dataset
    from xaibench.data.requested import dataset_spec, on_reading
    from xaibench.data.training_columns import for_training
    from xaibench.workflows.init import config_text

    name = Path(data or "experiment").name.partition(".")[0] or "experiment"
    out = out or Path(f"{name}.yaml")
    if out.exists():
        raise BadInput(f"{out} exists already. Choose another file with --out.")
    spec, dataset = DatasetSpec(path="my_table.csv", target="my_target"), None
    if data:
        spec = dataset_spec(TableRequest(data=data, **fields_of(TableRequest, options)))
        dataset = for_training(load_dataset(spec, Path()), lambda column: False)
        say("\n".join(on_reading(dataset)), err=True)
    if data and spec.path is not None:
        spec = spec.model_copy(update={"path": Path(os.path.relpath(spec.path, out.parent)).as_posix()})
    assumptions = Constraints().check(dataset.X, dataset.categorical) if dataset else []
    for sentence in assumptions:
        say(f"Assumed: {sentence}", err=True)
    out.write_text(config_text(name, spec, dataset, assumptions), "utf-8")
    say(f"Wrote {out}. {'Next' if data else 'Name your table and target in it, then'}: bench run {out}")


@click.command(short_help="Print the JSON Schema of configs.")
def schema() -> None:
    """Print the JSON Schema of configs, for an editor to check and complete them.

    \b
    Example:
      bench schema > bench.schema.json
    """
    from xaibench.config.schema import Config

    described = Config.model_json_schema()
    described["required"].remove("name")  # it defaults to the file's name
    click.echo(json.dumps(described, indent=1))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
    Example:
      eval "$(bench completion bash)"
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "bench", "_BENCH_COMPLETE").source())
