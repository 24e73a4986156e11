"""The columns that a config adds to the tables: one for each swept parameter, and one for each metric."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from xaibench.config.components import Variant, value_text


@dataclass(frozen=True)
class ExtraColumns:
    models: Sequence[Variant] = ()
    methods: Sequence[Variant] = ()
    metrics: Sequence[str] = ()
    taken: Collection[str] = field(default_factory=frozenset)
    """The tables' fixed columns."""

    def _variants(self, kind: str) -> Sequence[Variant]:
        return self.models if kind == "model" else self.methods

    def _parameters(self, kind: str) -> list[str]:
        return list(dict.fromkeys(name for variant in self._variants(kind) for name in variant.swept))

    def swept(self, kind: str) -> dict[str, str]:
        """Each swept parameter's column: its name, with `model_` or `method_` before it if that is taken."""
        taken = {*self.taken, *self.metrics, *self._parameters("method" if kind == "model" else "model")}
        return {name: f"{kind}_{name}" if name in taken else name for name in self._parameters(kind)}

    def described(self) -> dict[str, Any]:
        """For the manifest."""
        return {
            "variants": {
                kind: {
                    variant.spec.shown: {
                        **variant.spec.identity(),
                        "family": variant.family,
                        "swept": variant.swept,
                    }
                    for variant in self._variants(kind)
                }
                for kind in ("model", "method")
            },
            "metrics": list(self.metrics),
        }

    def spread(self, table: pd.DataFrame) -> pd.DataFrame:
        """Split a label such as "moc (population_size=10)" into the plain label and a column a parameter."""
        table = table.copy(deep=False)
        for kind, suffix in (("model", ""), ("method", ""), ("method", "_a"), ("method", "_b")):
            if (column := kind + suffix) not in table or not self.swept(kind):
                continue
            labels, variants = (
                table[column],
                {variant.spec.shown: variant for variant in self._variants(kind)},
            )
            added = {f"{column}_variant": labels}
            for name, title in self.swept(kind).items():
                texts = {label: value_text(v.swept[name]) for label, v in variants.items() if name in v.swept}
                added[title + suffix] = labels.map(texts).astype(object)
            table[column] = labels.map({label: variant.family for label, variant in variants.items()})
            for offset, (title, values) in enumerate(added.items(), table.columns.get_loc(column) + 1):
                table.insert(offset, title, values)
        return table
