"""Users' classes and functions, by import path. Importing runs their code."""

import ast
import contextlib
import hashlib
import importlib.util
import inspect
import os
import pkgutil
import sys
import sysconfig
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
        if getattr(module, "__dict__", {}).get("__file__") in _places(folder, name):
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


def code_version(imported: Any, path: str) -> list[Any]:
    """Changes with the object's `version`, its package's, its source file, or a user's file behind that."""
    module = str(getattr(imported, "__module__", ""))
    named = path.partition(":")[0] if ":" in path else path.rpartition(".")[0]
    if _source(named).is_file() and not _is_installed(_source(named)):  # it may hold a `partial` of another's
        module = named
    package_version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", None)
    source = _source(module)
    checksums = [
        hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None
        for file in [source, *_own_files_behind(module, source)]
    ]
    return [str(getattr(imported, "version", None)), str(package_version), *checksums]


def _own_files_behind(module: str, source: Path) -> list[Path]:
    """The user's files that a module imports, directly or through each other, be it inside a function."""
    if source.suffix != ".py" or _is_installed(source):
        return []
    own_folder = source.parents[module.count(".") + (source.name == "__init__.py")]
    folders = [own_folder, *(Path(entry) for entry in sys.path if not _is_installed(Path(entry)))]
    files = {module: source}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        package = name if files[name].name == "__init__.py" else name.rpartition(".")[0]
        for node in ast.walk(ast.parse(files[name].read_bytes())):
            for other in _imported_by(node, package):
                places = (file for folder in folders for file in _places(folder, other))
                if other not in files and (file := next(filter(os.path.isfile, places), None)):
                    files[other] = Path(file)
                    waiting.append(other)
    return [files[name] for name in sorted(files) if name != module]


def _source(module: str) -> Path:
    return Path(getattr(sys.modules.get(module), "__file__", None) or "")


def _is_installed(path: Path) -> bool:
    in_packages = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return in_packages or path.is_relative_to(sysconfig.get_path("stdlib"))


def _imported_by(node: ast.AST, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if not isinstance(node, ast.ImportFrom) or (node.level and not package):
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


def _places(folder: Path, module: str) -> tuple[str, ...]:
    """Where a user's module would lie in the folder. Our own packages are installed for the workers too."""
    parts = module.split(".")
    stem = os.path.join(folder, *parts)  # noqa: PTH118 (it runs for every loaded module, and Path is slower)
    return () if parts[0] in _OUR_PACKAGES else (f"{stem}.py", f"{stem}{os.sep}__init__.py")
