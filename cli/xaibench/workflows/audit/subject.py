"""What an audit is about, as its manifest records it. The page shows this, and `bench verify` compares it."""

import hashlib
from importlib import metadata
from pathlib import Path
from typing import Any

from baycon_core import adapt_model
from xaibench import __version__
from xaibench.io.files import digest
from xaibench.workflows.explained_model import behaviour_fingerprint, model_fingerprint
from xaibench.workflows.project import Project

_PACKAGES = ("scikit-learn", "numpy", "pandas", "scipy")


def fingerprints(project: Project) -> dict[str, Any]:
    """If one of these changes, the audit's answers are about something else."""
    first, names = project.folds[0], project.spec.must_hold
    return {
        "the model's file": first.explained.fingerprint,
        "the model's predictions": digest(
            [behaviour_fingerprint(one.explained.model, one.explained.background) for one in project.folds]
        ),
        "the models that must hold": [
            [
                model_fingerprint(name),
                behaviour_fingerprint(adapt_model(model, first.explained.X), first.explained.background),
            ]
            for name, model in zip(names, first.settings["must_hold"], strict=False)
        ],
        "the training data": project.dataset.checksum,
        **_of_reference(project),
        "the audited rows": digest(project.applicants.X.to_csv(lineterminator="\n")),
    }


def _of_reference(project: Project) -> dict[str, str]:
    codes = project.request.reason_codes
    path = codes and codes.reference
    return (
        {"the reasons' reference rows": hashlib.sha256(Path(path).read_bytes()).hexdigest()} if path else {}
    )


def cut_off(project: Project) -> str:
    model, search = project.explained.model, project.request.search
    if search.probability is not None or project.explained.classes is None:
        return "that of the target"
    if model.threshold is not None and model.classes is not None:
        return f"class {model.classes.tolist()[1]!r} from a probability of {model.threshold:.10g}"
    return (
        "the class with the highest score" if model.scores_decide else "whatever the model's own predict uses"
    )


def versions(project: Project) -> str:
    """Ours, and those of the libraries behind the model."""
    model = project.explained.model.model
    libraries = {type(one).__module__.partition(".")[0] for one in (model, *_inner_models(model))}
    distributions = metadata.packages_distributions()
    names = dict.fromkeys(
        [*_PACKAGES, *(name for library in sorted(libraries) for name in distributions.get(library, ()))]
    )
    names.pop("xaibench", None)
    return ", ".join([f"xaibench {__version__}", *(f"{name} {metadata.version(name)}" for name in names)])


def _inner_models(model: Any) -> list[Any]:
    return list(model.get_params().values()) if hasattr(model, "get_params") else []
