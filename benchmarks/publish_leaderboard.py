"""Packs the finished run in results/leaderboard into the file that ships with its config."""

from pathlib import Path

from xaibench.config.loading import load_configs
from xaibench.experiments import make_experiment
from xaibench.experiments.counterfactual.published import Published
from xaibench.running.run import settled_records
from xaibench.running.store import Store


def main():
    ((config, folder),) = load_configs(["leaderboard"])
    experiment = make_experiment(config.with_searches(published=None), folder)
    records = {}
    for plan in experiment.plans:
        records |= settled_records(plan, Store(Path("results", plan.name)))
    Published(Path(config.counterfactuals.published)).write(experiment.searches, records)


if __name__ == "__main__":
    main()
