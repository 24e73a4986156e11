"""The counterfactual methods. Classes are given by import path, so that listing them imports nothing."""

from __future__ import annotations

import dataclasses
import difflib
import importlib.util
import inspect
from functools import cache
from importlib import metadata
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from xaibench.errors import BadInput, unknown

if TYPE_CHECKING:
    from xaibench.config.components import MethodSpec

EXPLAINERS = {
    "baycon": "baycon_core:BayCon",
    "baycon_paper": "baycon_core:PaperBayCon",
    "baycon_program": "xaibench.methods.variants:ProgramBayCon",
    "exact": "baycon_core:Exact",
    "moc": "baycon_core:MOC",
    "exhaustive": "baycon_core:Exhaustive",
    "random": "baycon_core:RandomSearch",
    "nearest": "baycon_core:NearestExample",
    "growing_spheres": "baycon_core:GrowingSpheres",
    "wachter": "baycon_core:Wachter",
    "wachter_gradient": "xaibench.methods.variants:GradientWachter",
    "face": "baycon_core:FACE",
    "roar": "baycon_core:ROAR",
    "cchvae": "baycon_core:CCHVAE",
}
"""These work in configs and in `bench explain`."""
PEERS = {
    "dice": "xaibench.methods.peers.dice:Dice",
    "fat_forensics": "xaibench.methods.peers.fat_forensics:FatForensics",
    "nice": "xaibench.methods.peers.nice:Nice",
    "ocean": "xaibench.methods.peers.ocean:Ocean",
    "treecf": "xaibench.methods.peers.treecf:TreeCF",
}
"""Other projects' tools. These work in configs."""
METHODS = EXPLAINERS | PEERS
_MINIMISE_THE_COST = ("baycon", "exact", "exhaustive")
"""The other explainers keep their own objectives, and so search alike under any cost."""
_RETURN_THE_CHEAPEST = ("baycon_paper", "baycon_program", "random", "moc")
"""The cost decides which answers these return, if there is a cap on them."""


def method_class(name: str) -> Any:
    if name not in METHODS:
        raise unknown("method", name, METHODS)
    return resolve_name(METHODS[name])


def resolve_method(spec: MethodSpec, folder: Path) -> tuple[Any, Any]:
    """The method's class, with its parameters checked, and its version."""
    from baycon_core import Explainer, InputError
    from xaibench.io.imports import code_version, import_object, is_import_path

    imported = is_import_path(spec.name)
    method = import_object(spec.name, folder) if imported else method_class(spec.name)
    if not hasattr(method, "explain"):
        raise BadInput(f"{spec.name} is no counterfactual method: it needs an explain method.")
    if spec.max_model_rows is not None and getattr(method, "reads_the_model", False):
        raise BadInput(
            f"{spec.shown} reads the model rather than asking it, so max_model_rows cannot hold it. "
            f"Give it as {{name: {spec.name}, max_model_rows: null}}."
        )
    is_explainer = isinstance(method, type) and issubclass(method, Explainer)
    set_by_the_runner = {"categorical", "constraints", "random_state"}
    if is_explainer:
        set_by_the_runner |= {"ordered", "cost", "must_hold", "leeway"}
    if spec.track == "lasting":
        set_by_the_runner.discard("must_hold")  # null declines the retrained models
    if reserved := spec.params.keys() & set_by_the_runner:
        raise BadInput(f"{spec.shown}: the runner sets {reserved.pop()}; remove it from params.")
    try:
        inspect.signature(method).bind_partial(None, None, **spec.params)
        if is_explainer:
            method.read_options(_meant_as_options(method, spec.params))
    except (TypeError, InputError) as error:
        raise BadInput(f"{spec.shown} does not take these parameters: {error}") from None
    return method, code_version(method, spec.name) if imported else method.version


def lacking_package(name: str, method: Any) -> str | None:
    """A sentence on the package that the method needs, if that is not installed."""
    package = getattr(method, "requires", None)
    if package is None or importlib.util.find_spec(package) is not None:
        return None
    install = getattr(method, "install", "pip install dice-ml treecf")
    return f"The method {name} needs the package {package}: {install}"


@cache
def installed_versions(method: Any) -> list[str]:
    """The versions of the package that the method needs, so that an upgrade reruns its jobs."""
    package = getattr(method, "requires", None)
    distributions = metadata.packages_distributions().get(package, []) if package else []
    return [metadata.version(name) for name in sorted(set(distributions))]


def takes_a_cost(spec: MethodSpec, method: Any) -> bool:
    """Whether a method's answers may depend on the config's cost."""
    if spec.name in EXPLAINERS:
        is_capped = spec.name in _RETURN_THE_CHEAPEST and "max_results" in spec.params
        return spec.name in _MINIMISE_THE_COST or is_capped or spec.params.get("distance") == "cost"
    if "price" in inspect.signature(method.explain).parameters:
        return True
    parameters = inspect.signature(method).parameters
    return "cost" in parameters or any(one.kind is one.VAR_KEYWORD for one in parameters.values())


def _meant_as_options(explainer: Any, params: dict[str, Any]) -> dict[str, Any]:
    """A constructor of one's own may take any keyword out of `**settings`, but hardly an option misspelt."""
    constructors = [vars(kind)["__init__"] for kind in explainer.__mro__[:-1] if "__init__" in vars(kind)]
    named = {name for constructor in constructors for name in inspect.signature(constructor).parameters}
    options = [field.name for field in dataclasses.fields(explainer.Options)]
    return {
        name: value
        for name, value in params.items()
        if name not in named and (len(constructors) == 1 or difflib.get_close_matches(name, options, 1, 0.85))
    }
