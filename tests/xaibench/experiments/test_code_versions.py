"""Which of a user's files make the results of an imported object stale."""

import sys
from pathlib import Path

import pytest

from xaibench.io.imports import code_version, import_object

HELPERS = ["own/helper.py", "own/inner/__init__.py", "own/inner/near.py", "own_beside.py", "own_far.py"]


@pytest.fixture(autouse=True)
def users_package(in_an_empty_folder):
    Path("own/inner").mkdir(parents=True)
    for name in ["own/__init__.py", *HELPERS]:
        Path(name).write_text("SIZE = 1\n")
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] in ("own", "own_main")]:
        del sys.modules[name]


def files_that_count(file, path, statement, folder="."):
    """The helpers whose edit changes the version of a function that holds the statement."""
    Path(file).write_text(f"def measure():\n    {statement}\n")
    function = import_object(path, Path(folder).resolve())
    counted = []
    for name in HELPERS:
        before = code_version(function, path)
        Path(name).write_text(Path(name).read_text() + "# edited\n")
        if code_version(function, path) != before:
            counted.append(name)
    return counted


@pytest.mark.parametrize(
    ("file", "module", "statement", "expected"),
    [
        ("own_main.py", "own_main", "import json, own_beside", ["own_beside.py"]),
        ("own_main.py", "own_main", "from own_beside import SIZE", ["own_beside.py"]),
        ("own_main.py", "own_main", "from own import helper", ["own/helper.py"]),
        ("own_main.py", "own_main", "import own.inner", ["own/inner/__init__.py"]),
        ("own_main.py", "own_main", "from . import own_beside", []),
        ("own/main.py", "own.main", "import own_beside", ["own_beside.py"]),
        ("own/main.py", "own.main", "from .helper import SIZE", ["own/helper.py"]),
        ("own/inner/main.py", "own.inner.main", "from ..helper import SIZE", ["own/helper.py"]),
        ("own/__init__.py", "own", "from . import helper", ["own/helper.py"]),
        ("own/__init__.py", "own", "import own_beside", ["own_beside.py"]),
    ],
)
def test_an_edit_counts_only_in_a_file_that_is_imported(file, module, statement, expected):
    assert files_that_count(file, f"{module}:measure", statement) == expected


def test_imports_are_followed_through_other_files_and_round_a_circle():
    Path("own_beside.py").write_text("import own_far\n")
    Path("own_far.py").write_text("import own_beside, own_main\n")
    counted = files_that_count("own_main.py", "own_main:measure", "import own_beside")
    assert counted == ["own_beside.py", "own_far.py"]


@pytest.mark.parametrize("packages", ["site-packages", "dist-packages"])
def test_an_installed_package_is_not_followed(packages, monkeypatch):
    Path(packages).mkdir()
    monkeypatch.syspath_prepend(Path.cwd())
    assert (
        files_that_count(f"{packages}/own_main.py", "own_main:measure", "import own_beside", packages) == []
    )


def test_an_installed_package_that_a_user_imports_does_not_count(monkeypatch):
    Path("site-packages").mkdir()
    monkeypatch.syspath_prepend("site-packages")
    Path("site-packages/own_installed.py").write_text("import own_far\n")
    assert files_that_count("own_main.py", "own_main:measure", "import own_installed") == []


@pytest.mark.parametrize("path", ["own_main:measure", "own_main.measure"])
def test_the_named_file_counts_though_another_defines_the_object(path):
    Path("own_main.py").write_text("from functools import partial\nmeasure = partial(max, 1)\n")
    function = import_object(path, Path.cwd())
    before = code_version(function, path)
    Path("own_main.py").write_text("from functools import partial\nmeasure = partial(max, 2)\n")
    assert code_version(function, path) != before


def test_an_installed_class_has_the_version_of_the_file_that_defines_it():
    tree = import_object("sklearn.tree:DecisionTreeClassifier", Path.cwd())
    public = code_version(tree, "sklearn.tree:DecisionTreeClassifier")
    assert public == code_version(tree, f"{tree.__module__}:DecisionTreeClassifier")
