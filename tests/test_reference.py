"""The libraries' public names are documented, in `help()` and on the reference page."""

import dataclasses
import importlib
import inspect
import re

import pytest

from baycon_core import Explainer
from samples import ROOT

MODULES = ["baycon_core", "baycon_core.plots", "xrf_core", "xrf_core.plots"]
PUBLIC = {
    (module.__name__, name): getattr(module, name)
    for module in map(importlib.import_module, MODULES)
    for name in module.__all__
}


def is_function(member):
    return inspect.isroutine(member) and callable(member)  # a cached property counts as a routine


def functions():
    for (_, name), thing in PUBLIC.items():
        members = inspect.getmembers(thing, is_function) if inspect.isclass(thing) else [("", thing)]
        for member, function in members:
            ours = str(getattr(function, "__module__", "")).startswith(("baycon_core", "xrf_core"))
            if ours and not member.startswith("_"):
                yield pytest.param(function, id=f"{name}.{member}")


def listed_parameters(text):
    section = re.search(r"^Parameters\n-+\n(.*?)(^\w+\n-+$|\Z)", text, re.M | re.S)
    return (
        set(re.findall(r"\w+", " ".join(re.findall(r"^\S[^:\n]*", section[1], re.M)))) if section else set()
    )


@pytest.mark.parametrize("function", list(functions()))
def test_every_function_is_described_and_a_list_of_its_parameters_is_complete(function):
    text, signature = inspect.getdoc(function), inspect.signature(function)
    assert text
    assert listed_parameters(text) in (set(), signature.parameters.keys() - {"self"})


@pytest.mark.parametrize("kind", [thing for thing in PUBLIC.values() if inspect.isclass(thing)])
def test_every_class_is_described_and_every_explainer_lists_its_options(kind):
    assert kind.__doc__
    if issubclass(kind, Explainer):
        options = {field.name for field in dataclasses.fields(kind.Options)}
        arguments = inspect.signature(kind).parameters.keys() - {"options"}
        assert options | arguments <= listed_parameters(inspect.cleandoc(kind.__doc__))


def test_the_reference_page_lists_exactly_the_public_names():
    listed = set()
    for section in re.split(r"^## ", (ROOT / "docs/reference/api.md").read_text(), flags=re.M)[1:]:
        module = section.split("`")[1]
        first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.M))
        listed |= {(module, name) for name in re.findall(r"`(\w+)`", first_cells)}
    assert listed == PUBLIC.keys()
