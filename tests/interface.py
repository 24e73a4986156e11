"""The public interface of whichever xaibench is imported, as plain data, and its check against a release."""

import dataclasses
import importlib
import inspect

MODULES = ["baycon_core", "baycon_core.explainers", "baycon_core.plots", "xrf_core", "xrf_core.plots"]


def describe_interface():
    from xaibench.commands import main
    from xaibench.config import Config

    schema = Config.model_json_schema()
    return {
        "python": dict(python_names()),
        "flags": dict(command_flags("bench", main)),
        "config_keys": sorted(set(config_keys(schema, schema["$defs"], ""))),
    }


def python_names():
    """Each public name with its parameters, or None if it is not called."""
    for module in map(importlib.import_module, MODULES):
        plots = [name for name in vars(module) if name.startswith("plot_")]
        for name in getattr(module, "__all__", plots):
            yield from members(f"{module.__name__}.{name}", getattr(module, name))


def members(path, thing):
    is_error = inspect.isclass(thing) and issubclass(thing, Exception)  # these have no signature
    yield path, parameters(thing) if callable(thing) and not is_error else None
    if inspect.isclass(thing):
        ours = [kind for kind in thing.__mro__ if kind.__module__.startswith(("baycon_core", "xrf_core"))]
        fields = (
            [field.name for field in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
        )
        for name in sorted({*fields, *(name for kind in ours for name in vars(kind))}):
            if not name.startswith(("_", "set_")):
                yield from members(f"{path}.{name}", getattr(thing, name, None))


def parameters(function):
    return [
        [given.name, given.kind.name, None if given.default is given.empty else repr(given.default)]
        for given in inspect.signature(function).parameters.values()
        if not given.name.startswith("_")
    ]


def command_flags(path, command):
    """Each command and flag, with the words that it accepts if it has a fixed list."""
    yield path, []
    for parameter in command.params:
        for flag in parameter.opts:
            yield f"{path} {flag}", list(getattr(parameter.type, "choices", []))
    for name, inner in getattr(command, "commands", {}).items():
        yield from command_flags(f"{path} {name}", inner)


def config_keys(schema, definitions, path):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for word in schema.get("enum", []):
        yield f"{path}={word}"
    for inner in [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]:
        yield from config_keys(inner, definitions, path)
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from config_keys(inner, definitions, f"{path}.{key}")


def check_calls(released, changed_defaults=()):
    """Every call that was valid in a release still binds, with the same defaults."""
    today = describe_interface()["python"]
    assert not released["python"].keys() - today.keys()
    for path, before in released["python"].items():
        if before is None:
            continue
        now = today[path]
        positional = [given for given in before if given[1] == "POSITIONAL_OR_KEYWORD"]
        assert [given[:2] for given in now[: len(positional)]] == [given[:2] for given in positional], path
        defaults = {name: default for name, _, default in now}
        for name, _, default in before:
            assert name in defaults, path
            if default is not None and (path, name) not in changed_defaults:
                assert defaults[name] == default, (path, name)
        required = {name for name, kind, default in now if default is None and not kind.startswith("VAR")}
        assert required <= {given[0] for given in before}, path


def check_flags_and_config_keys(released):
    today = describe_interface()
    for flag, words in released["flags"].items():
        assert set(words) <= set(today["flags"][flag]), flag
    assert set(released["config_keys"]) <= set(today["config_keys"])
