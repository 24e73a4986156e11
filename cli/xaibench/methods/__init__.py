"""Counterfactual methods by name, and the one way in which the runner calls any of them."""

from __future__ import annotations

import importlib.util
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from baycon_core import MOC, BayCon, Exhaustive, Explainer, PaperBayCon, RandomSearch
from xaibench.config.schema import MethodSpec
from xaibench.errors import BadInput
from xaibench.imports import code_version, import_object, is_import_path
from xaibench.methods.peers import Dice, TreeCF

BUILT_IN: dict[str, Any] = {
    "baycon": BayCon,
    "baycon_paper": PaperBayCon,
    "moc": MOC,
    "exhaustive": Exhaustive,
    "random": RandomSearch,
    "dice": Dice,
    "treecf": TreeCF,
}


def resolve_method(spec: MethodSpec, folder: Path) -> tuple[Any, Any]:
    """The method's class, with its parameters checked, and its version."""
    imported = is_import_path(spec.name)
    method = import_object(spec.name, folder) if imported else BUILT_IN[spec.name]
    if not hasattr(method, "explain"):
        raise BadInput(f"{spec.name} is no counterfactual method: it needs an explain method.")
    if (package := getattr(method, "requires", None)) and importlib.util.find_spec(package) is None:
        raise BadInput(f"The method {spec.name} needs the peers extra: pip install '.[peers]'.")
    if reserved := spec.params.keys() & {"categorical", "constraints", "random_state"}:
        raise BadInput(f"{spec.shown}: the runner sets {reserved.pop()}; remove it from params.")
    try:
        inspect.signature(method).bind_partial(None, None, **spec.params)
    except TypeError as error:
        raise BadInput(f"{spec.shown} does not take these parameters: {error}") from None
    if method.__init__ is Explainer.__init__:
        method.read_options({name: value for name, value in spec.params.items() if name != "plausibility"})
    return method, code_version(method) if imported else method.version


def call_with(function: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """Call with those keywords that it takes, so that a small class need not declare them all."""
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return function(
        *arguments, **{name: value for name, value in offered.items() if takes_all or name in parameters}
    )
