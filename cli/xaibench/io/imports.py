"""Users' classes and functions, by import path. Importing runs their code."""

import ast
import contextlib
import hashlib
import importlib.util
import inspect
import os
import pkgutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cloudpickle

from xaibench.errors import BadInput

_OUR_PACKAGES = ("baycon_core", "xrf_core", "xaibench")


def is_import_path(name: str) -> bool:
    return "." in name or ":" in name


@contextlib.contextmanager
def users_modules(folder: Path) -> Iterator[None]:
    """Let the modules in a folder be imported meanwhile. An installed module of the same name comes first."""
    sys.path.append(str(folder))
    importlib.invalidate_caches()
    try:
        with contextlib.redirect_stdout(sys.stderr):  # what users' code prints must not mix with results
            yield
    finally:
        sys.path.remove(str(folder))
    for name, module in list(sys.modules.items()):
        if _lies_in(folder, name):
            # Workers cannot import it from there, so its code travels with the job.
            cloudpickle.register_pickle_by_value(module)


def import_object(path: str, folder: Path, models_too: bool = False) -> Any:
    """Resolve `package.module:Name` or `package.module.Name`, looking in the config's folder too."""
    try:
        with users_modules(folder):
            found = pkgutil.resolve_name(path)
    except Exception as error:
        raise BadInput(f"Cannot import {path!r}: {type(error).__name__}: {error}") from error
    if not (callable(found) or (models_too and hasattr(found, "predict"))):
        raise BadInput(f"{path!r} is no class or function; give a path such as my_module:MyClass.")
    return found


def code_version(imported: Any) -> list[Any]:
    """Changes with the object's `version`, its package's, its source file, or a user's file behind that."""
    module = str(getattr(imported, "__module__", ""))
    package_version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", None)
    checksums = [
        hashlib.sha256(source.read_bytes()).hexdigest() if source.is_file() else None
        for source in map(_source, [module, *sorted(_own_modules_behind(module))])
    ]
    return [str(getattr(imported, "version", None)), str(package_version), *checksums]


def _own_modules_behind(module: str) -> set[str]:
    """The modules from its own folder that it imports, directly or through each other."""
    source, found, waiting = _source(module), {module}, [module]
    if not source.is_file() or not {"site-packages", "dist-packages"}.isdisjoint(source.parts):
        return set()
    folder = source.parents[module.count(".") + (source.name == "__init__.py")]
    while waiting:
        name = waiting.pop()
        for node in ast.walk(ast.parse(_source(name).read_bytes())):
            for other in _imported_by(node, sys.modules[name].__package__):
                if other not in found and other in sys.modules and _lies_in(folder, other):
                    found.add(other)
                    waiting.append(other)
    return found - {module}


def _imported_by(node: ast.AST, package: str | None) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom):
        return []
    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    return [base, *(f"{base}.{alias.name}" for alias in node.names)]


def call_with(function: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """Call with those keywords that it takes, so that users' code need not declare them all."""
    parameters = inspect.signature(function).parameters
    takes_all = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return function(
        *arguments, **{name: value for name, value in offered.items() if takes_all or name in parameters}
    )


def _lies_in(folder: Path, module: str) -> bool:
    """Whether a module was imported from the folder. Our own packages are installed for the workers too."""
    parts = module.split(".")
    stem = os.path.join(folder, *parts)  # noqa: PTH118 (it runs for every loaded module, and Path is slower)
    source = getattr(sys.modules[module], "__dict__", {}).get("__file__")
    return parts[0] not in _OUR_PACKAGES and source in (f"{stem}.py", f"{stem}{os.sep}__init__.py")


def _source(module: str) -> Path:
    return Path(getattr(sys.modules.get(module), "__file__", None) or "")
