"""Which settings suit each rival on the leaderboard? They are tried on other splits than it has."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd

from xaibench.report.counterfactuals.cases import compared_runs
from xaibench.report.results import load_results

OUT = Path("build/benchmarks/rival_settings")
DELTAS = [0.03, 0.1, 0.3]
SWEEPS = [
    ("asking", "moc", {"population_size": [20, 100, 400]}),
    ("asking", "nearest", {"max_results": [1, 200]}),
    ("asking", "face", {"n_neighbours": [5, 20, 100], "max_results": [200, None]}),
    ("asking", "cchvae", {"n_latent": [8, 32], "width": [0.03, 0.1, 0.3], "max_results": [None]}),
    ("asking", "growing_spheres", {"radius": [0.02, 0.1], "max_results": [None]}),
    (
        "asking",
        "wachter",
        {
            "distance": ["mad", "cost"],
            "population_size": [40, 300],
            "n_generations": [4, 8, 16, 24, 32],
            "max_results": [None],
        },
    ),
    ("asking", "dice", {"n_answers": [10, 100], "posthoc_sparsity": [True, False]}),
    ("asking", "nice", {"optimization": ["proximity", "sparsity"], "justified": [True, False]}),
    ("asking", "fat_forensics", {"step": [None], "max_changed": [1, 2, 3]}),
    ("reading", "wachter_gradient", {"distance": ["mad", "cost"], "max_results": [1, None]}),
    ("reading", "treecf", {"backend": ["exact", "genetic"]}),
    ("lasting", "roar", {"delta": DELTAS, "must_hold": [None]}),
]


def main():
    methods = [{"track": track, "name": name, "sweep": sweep} for track, name, sweep in SWEEPS]
    methods += [{"track": "reading", "name": "baycon", "params": {"plausibility": None}}]  # for the optimum
    methods += [{"track": "lasting", "name": "roar", "label": "roar_lasting", "sweep": {"delta": DELTAS}}]
    dice = {"track": "asking", "name": "dice"}
    methods += [dice | {"label": "dice_genetic", "params": {"search": "genetic"}}]
    many = {"n_answers": [300, 1000, 5000], "posthoc_sparsity": [False], "sample_size": [1000, 3000, 10_000]}
    methods += [dice | {"label": "dice_many", "sweep": many}]
    settings = {
        "seed": 1,
        "counterfactuals.methods": methods,
        "counterfactuals.instances": {"declined": 1, "own_split": True},
        "counterfactuals.published": None,
        "counterfactuals.time_limit": 10,
    }
    flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    subprocess.run(
        [sys.executable, "-m", "xaibench", "run", "leaderboard", "--out", OUT, *flags], check=False
    )
    runs = compared_runs(load_results([OUT]))
    measures = pd.DataFrame(
        {"efficiency": 1 / runs.ratio, "survival": runs.survival, "seconds": runs.cpu_seconds}
    )
    print(measures.groupby(runs.method, sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
