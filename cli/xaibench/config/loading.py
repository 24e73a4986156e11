"""From a file or a bundled name to a validated config."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from xaibench.config import yaml_text
from xaibench.config.components import MethodSpec
from xaibench.config.schema import Config
from xaibench.errors import BadInput, unknown
from xaibench.io.files import bundled

M = TypeVar("M", bound=BaseModel)
BuiltIn = Mapping[str, Collection[str]]
"""The names that a config may use, by kind: model, method, metric and solver."""


def bundled_configs() -> dict[str, Path]:
    """The configs by name, such as `smoke` and `paper/kc2`, which is also `kc2` if that name is free."""
    folder = bundled("configs")
    paths = sorted(folder.rglob("*.yaml"))
    by_path = {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}
    return {path.stem: path for path in paths} | by_path


def load_configs(
    names: Sequence[str],
    overrides: Sequence[str] = (),
    built_in: BuiltIn | None = None,
    added: Sequence[str] = (),
) -> list[tuple[Config, Path]]:
    """The named configs and those that they list under `also`, each once and with its folder.

    A bundled config's folder is the current one, so that users' modules are found. `added` are further
    methods.
    """
    waiting = [path for name in names for path in _find(name)]
    loaded = dict[Path, Config]()
    while waiting:
        path = waiting.pop(0)
        if path.resolve() not in loaded:
            config = _with_published_beside(load_config(path, overrides, built_in), path)
            loaded[path.resolve()] = _with_methods(config, added, built_in)
            waiting[:0] = [path.parent / other for other in config.also]
    for name, count in Counter(config.name.lower() for config in loaded.values()).items():
        if count > 1:
            raise BadInput(f"{count} configs are named {name!r}, and would write to one folder.")
    ours = {path.resolve() for path in bundled_configs().values()}
    return [(config, Path.cwd() if path in ours else path.parent) for path, config in loaded.items()]


def _with_published_beside(config: Config, path: Path) -> Config:
    section = config.counterfactuals
    if section is None or section.published is None:
        return config
    return config.with_searches(published=str(path.parent / section.published))


def _with_methods(config: Config, added: Sequence[str], built_in: BuiltIn | None) -> Config:
    """Each is a name, an import path, or a mapping in YAML. Without tracks, it gets the others' budget."""
    if not added:
        return config
    if (section := config.counterfactuals) is None:
        raise BadInput(f"{config.name} has no counterfactuals section, so no method can be added to it.")
    given = [yaml_text.parse(text, "--add") if text.startswith("{") else {"name": text} for text in added]
    budgets = {method.max_model_rows for method in section.methods} - {None}
    if len(budgets) == 1 and not section.has_tracks:
        given = [{"max_model_rows": min(filter(None, budgets))} | one for one in given]
    methods = [*section.methods, *(validate(MethodSpec, one, "--add", built_in=built_in) for one in given)]
    return config.with_searches(methods=methods)


def _find(name: str) -> list[Path]:
    """A file, a bundled config, or all the configs in a bundled folder such as `paper`."""
    if Path(name).is_file():
        return [Path(name)]
    known = bundled_configs()
    if name in known:
        return [known[name]]
    if in_folder := [path for key, path in known.items() if key.startswith(f"{name}/")]:
        return in_folder
    if Path(name).suffix:
        raise BadInput(f"There is no config file {name!r}.")
    raise unknown("config", name, known)


def load_config(path: Path, overrides: Sequence[str] = (), built_in: BuiltIn | None = None) -> Config:
    text = yaml_text.read_text(path)
    given = {"name": path.stem} | _mapping(text, path)
    for override in overrides:
        given = _overridden(given, override)
    return validate(Config, given, str(path), text, built_in)


def load_section(section: type[M], path: Path) -> M:
    text = yaml_text.read_text(path)
    return validate(section, _mapping(text, path), str(path), text)


def validate(model: type[M], given: Any, source: str, text: str = "", built_in: BuiltIn | None = None) -> M:
    """Build a section, or raise one message with the place of the first fault."""
    try:
        return model.model_validate(given, context=built_in)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    place = _as_written(given, error["loc"])
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "unknown_key":
        place.append(error["ctx"]["key"])
    elif error["type"] == "missing":
        message = "This is required."
    elif error["type"] == "model_type":
        message = f"Expected keys and values; got {str(error['input'])[:80]!r}."
    elif error["type"] != "value_error":
        message += f"; got {error['input']!r:.80}."
    line = yaml_text.line_of(text, place)
    dotted = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place).lstrip(".")
    raise BadInput(": ".join(filter(None, [source + (f", line {line}" if line else ""), dotted, message])))


def _as_written(given: Any, place: Sequence[str | int]) -> list[str | int]:
    """The place of a fault, without the [0] of a single value that stands for a list."""
    steps = []
    for step in place:
        if isinstance(given, list) or not isinstance(step, int):
            steps.append(step)
            known = (
                step in given
                if isinstance(given, dict)
                else isinstance(given, list) and step in range(len(given))
            )
            given = given[step] if known else None
    return steps


def _mapping(text: str, path: Path) -> dict[str, Any]:
    given = yaml_text.parse(text, str(path))
    if not isinstance(given, dict):
        raise BadInput(f"{path} is empty." if given is None else f"{path} must hold keys and values.")
    return given


def _overridden(given: dict[str, Any], override: str) -> dict[str, Any]:
    key, equals, text = override.partition("=")
    steps = key.strip().split(".")
    if not equals or not all(steps) or len(steps) > yaml_text.MAX_DEPTH:
        raise BadInput(f"--set needs KEY=VALUE, such as xrf.repeats=2; got {override!r}.")

    def assign(section: Any, steps: list[str]) -> Any:
        if not steps:
            return yaml_text.parse(text, f"--set {key}")
        if not isinstance(section, dict | None):
            raise BadInput(
                f"--set {key}: {steps[0]!r} cannot be set inside {section!r}; set the whole value."
            )
        return {**(section or {}), steps[0]: assign((section or {}).get(steps[0]), steps[1:])}

    return dict(assign(given, steps))
