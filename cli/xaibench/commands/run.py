"""`bench run`."""

from __future__ import annotations

import contextlib
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from xaibench.commands.help_page import GroupedCommand, Heading
from xaibench.commands.options import DEBUG, worker_options
from xaibench.errors import BadInput
from xaibench.io.terminal import say

if TYPE_CHECKING:
    from xaibench.running.executors import Executor
    from xaibench.running.run import Plan
    from xaibench.running.store import Store


def _complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    from xaibench.config.loading import bundled_configs

    folder = Path(typed) if typed.endswith("/") else Path(typed).parent
    names = [*bundled_configs(), *map(str, folder.glob("*.y*ml"))]
    return sorted(name for name in names if name.startswith(typed))


@click.command(cls=GroupedCommand)
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, shell_complete=_complete)
@Heading.OUTPUT.flag(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="results",
    help="A run writes to a folder of its name in here.",
)
@worker_options
@Heading.RUN.flag(
    "--set", "overrides", metavar="KEY=VALUE", multiple=True, help="Override a key: xrf.repeats=2."
)
@Heading.RUN.flag(
    "--add", "added", metavar="METHOD", multiple=True, help="One more method: a name, or my_module:MyClass."
)
@Heading.RUN.flag(
    "--dry-run",
    is_flag=True,
    help="List the jobs and how many are done, and run none. It still downloads missing data, whose checksum "
    "names the jobs.",
)
def run(
    configs: tuple[str, ...],
    out: Path,
    jobs: int | None,
    scheduler: str | None,
    overrides: tuple[str, ...],
    added: tuple[str, ...],
    fresh: bool,
    dry_run: bool,
) -> None:
    """Run experiments and write their CSV tables.

    \b
    Examples:
      bench run smoke
      bench run leaderboard --add my_module:MyMethod

    CONFIG is a YAML file, or the name of a bundled one: smoke, diabetes, study, leaderboard, or one of the
    papers', such as paper/kc2; paper is all of those. The same command resumes a run that was cut short.
    """
    _check_workers(jobs, scheduler)
    runs = _runs(configs, overrides, added, out, fresh)
    if dry_run:
        for plan, store in runs:
            _list_jobs(plan, store, fresh)
        return
    total = Counter[str]()
    with started_executor(jobs, scheduler) as executor:
        for plan, store in runs:
            counts = run_to_the_end(plan, store, executor, fresh)
            ends = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
            say(f"{plan.name}: {len(plan.jobs)} jobs: {ends}. Tables are in {store.folder}")
            total += counts
    if total["failed"]:
        raise click.exceptions.Exit(1)


def _check_workers(jobs: int | None, scheduler: str | None) -> None:
    if jobs is not None and scheduler is not None:
        raise BadInput("--jobs sets local workers, so it cannot go with --scheduler.")


def started_executor(jobs: int | None, scheduler: str | None) -> contextlib.closing[Executor]:
    from joblib import cpu_count

    from xaibench.running.executors import DaskExecutor, LocalExecutor

    _check_workers(jobs, scheduler)
    return contextlib.closing(DaskExecutor(scheduler) if scheduler else LocalExecutor(jobs or cpu_count()))


def run_to_the_end(plan: Plan, store: Store, executor: Executor, fresh: bool) -> Counter[str]:
    from xaibench.running.run import run_plan

    try:
        return run_plan(plan, store, executor, fresh, debug=DEBUG in click.get_current_context().meta)
    except (KeyboardInterrupt, OSError):
        say("Finished jobs are kept: the same command (without --fresh) does the rest.", err=True)
        raise


def _list_jobs(plan: Plan, store: Store, fresh: bool) -> None:
    from xaibench.running.run import settled_records

    done = {} if fresh else settled_records(plan, store)
    stored = {job.id for job in plan.jobs if not fresh and job.id not in done and store.answers_of(job)}
    for job in plan.jobs:
        state = "done " if job.id in done else "score" if job.id in stored else "to do"
        say(f"{state}  {job.name}")
    summary = f"{plan.name}: {len(plan.jobs)} jobs, {len(done)} done, {len(plan.jobs) - len(done)} to do"
    say(summary + (f", of which {len(stored)} only score stored answers" if stored else ""))


def _runs(
    configs: tuple[str, ...], overrides: tuple[str, ...], added: tuple[str, ...], out: Path, fresh: bool
) -> list[tuple[Plan, Store]]:
    """Every config is checked before the first job starts."""
    from xaibench.config.loading import load_configs
    from xaibench.experiments import make_experiment
    from xaibench.registry.names import BUILT_IN
    from xaibench.running.store import Store

    runs = []
    for config, folder in load_configs(configs, overrides, BUILT_IN, added):
        runs_all = fresh and config.counterfactuals
        experiment = make_experiment(config.with_searches(published=None) if runs_all else config, folder)
        for dataset in experiment.datasets:
            for line in dataset.account():
                say(f"{config.name if len(experiment.datasets) == 1 else dataset.name}: {line}", err=True)
        manifest = experiment.plans[0].manifest
        for line in [*manifest["assumptions"], *manifest["left_out"]]:
            say(f"{config.name}: {line}", err=True)
        runs += [(plan, Store(out / plan.name, out / config.name)) for plan in experiment.plans]
    return runs
