"""A commented config for the user's table."""

import json
import re
from collections.abc import Sequence
from typing import Any

from xaibench.config.dataset import DatasetSpec
from xaibench.data.dataset import Dataset
from xaibench.io.terminal import printable
from xaibench.registry.methods import METHODS
from xaibench.registry.models import MODELS

_TYPES = {"integer": "number", "number": "number", "category": "category"}


def config_text(name: str, spec: DatasetSpec, dataset: Dataset | None, assumptions: Sequence[str]) -> str:
    """Without a data set, the columns are placeholders."""
    source = spec.model_dump(exclude_defaults=True, exclude={"types"})
    lines = [f"  {key}: {_quoted(value)}" for key, value in source.items()]
    if dataset is not None and dataset.kinds:
        lines.append("  types:  # as inferred; uncomment a line to state number, category or ignore")
        for column, kind in dataset.kinds.items():
            if column != spec.target or column in spec.types:
                comment = "" if column in spec.types else "# "
                remark = "" if kind in _TYPES else f"  # {kind}"
                lines.append(f"    {comment}{_quoted(column)}: {_TYPES.get(kind, 'ignore')}{remark}")
    first, last = (
        _quoted(column) for column in (dataset.X.columns[[0, -1]] if dataset else ("age", "income"))
    )
    targets = "[other_class]  # or {label: x}"
    if dataset is not None and dataset.task == "regression":
        targets = "[increase, decrease]  # or above, below, {between: [low, high]}"
    folder = re.sub(r"\W+", "_", name)[:80] or "experiment"
    assumed = "".join(f"\n  # Assumed: {' '.join(printable(one).splitlines())}" for one in assumptions)
    source_lines = "\n".join(lines)
    return f"""\
# Run with `bench run THIS_FILE`, then `bench report`. `bench schema` prints a JSON Schema for editors.
name: {_quoted(folder)}  # the folder under results/
dataset:  # a path is relative to this file
{source_lines}
seed: 0

# What is the least change that gets another prediction? Delete the section to skip it.
counterfactuals:
  models: [random_forest]  # of {", ".join(MODELS)}; or my_module:MyModel
  # Of {", ".join(METHODS)};
  # or my_module:MyMethod. For a sweep: {{name: moc, sweep: {{max_model_rows: [500, 2000]}}}}
  methods: [baycon, moc]
  metrics: [l0, l1]  # docs/reference/metrics.md lists the others; or my_module:my_metric
  instances: {{random: {min(10, len(dataset.X) // 2) if dataset else 10}}}  # or {{rows: [0, 5]}}
  targets: {targets}
  repeats: 1
  time_limit: 900  # seconds a search{assumed}
  # constraints:
  #   infer: false  # assume nothing
  #   immutable: [{first}]
  #   max_changed: 3
  # cost: {{weights: {{{last}: 2}}, per_change: 0.05}}

# A forest that leans on the columns that you prefer. Delete the section to skip it.
xrf:
  preferences: invert  # the paper's challenge; or your own, such as {{{first}: -1, {last}: 1}}
  alphas: [0.05, 0.1, 0.2, 0.5, auto]  # higher steers harder; auto gives up 2 points of accuracy
  solvers: [gradient]  # genetic is the paper's
  forest: {{n_estimators: 100, max_depth: 7}}
  repeats: 3
"""


def _quoted(value: Any) -> str:
    """JSON is YAML, and keeps any name a string."""
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
