"""What an audit is about, as its manifest records it. The page shows this, and `bench verify` compares it."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import metadata
from typing import Any

import pandas as pd

from baycon_core import adapt_model
from xaibench.io.files import digest
from xaibench.workflows.explained_model import behaviour_fingerprint, model_fingerprint
from xaibench.workflows.recourse import Recourse

_PACKAGES = ("xaibench", "scikit-learn", "numpy", "pandas", "scipy")


def fingerprints(parts: Sequence[Recourse]) -> dict[str, Any]:
    """If one of these changes, the audit's answers are about something else."""
    first = parts[0]
    further = first.settings["must_hold"][: len(first.spec.must_hold)]
    rows = pd.concat([part.applicants.X for part in parts]).sort_index()
    return {
        "the model's file": first.explained.fingerprint,
        "the model's predictions": digest(
            [behaviour_fingerprint(part.explained.model, part.explained.background) for part in parts]
        ),
        "the models that must hold": [
            [
                model_fingerprint(name),
                behaviour_fingerprint(adapt_model(model, first.explained.X), first.explained.background),
            ]
            for name, model in zip(first.spec.must_hold, further, strict=True)
        ],
        "the training data": first.dataset.checksum,
        "the audited rows": digest(rows.to_csv(lineterminator="\n")),
    }


def cut_off(recourse: Recourse) -> str:
    model, search = recourse.explained.model, recourse.search
    if search.probability is not None or recourse.explained.classes is None:
        return "that of the target"
    if model.threshold is not None and model.classes is not None:
        return f"class {model.classes.tolist()[1]!r} from a probability of {model.threshold:.10g}"
    return (
        "the class with the highest score" if model.scores_decide else "whatever the model's own predict uses"
    )


def versions(recourse: Recourse) -> str:
    """Ours, and those of the libraries behind the model."""
    model = recourse.explained.model.model
    libraries = {type(one).__module__.partition(".")[0] for one in (model, *_inner_models(model))}
    distributions = metadata.packages_distributions()
    names = dict.fromkeys(
        [*_PACKAGES, *(name for library in sorted(libraries) for name in distributions.get(library, ()))]
    )
    return ", ".join(f"{name} {metadata.version(name)}" for name in names)


def _inner_models(model: Any) -> list[Any]:
    return list(model.get_params().values()) if hasattr(model, "get_params") else []
