"""The examples in the docs run, and print what the docs show.

A block that starts with `# FILE.yaml` or `# FILE.py` is written to that file. Any other `python` block
runs, as a doctest if it has prompts. In a `console` block each `$` line runs, and its output must hold the
lines below it, where `...` stands for anything. `sh` blocks set up or take long, and do not run.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from samples import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(python|yaml|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def without_digits(text):
    """Blanks the fractions in the output lines of an example."""
    lines = text.splitlines(keepends=True)
    return "".join(line if line[0] in "$>" else re.sub(r"(?<= )-?\d+\.\d+", "...", line) for line in lines)


def run_commands(text):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
        command, *shown = step.splitlines()
        printed = subprocess.check_output(
            command, shell=True, text=True, stderr=subprocess.STDOUT, env=environment
        )
        for line in shown:
            pattern = ".*".join(map(re.escape, " ".join(line.split()).split("...")))
            assert re.search(pattern, " ".join(printed.split())), f"{line!r} is not in:\n{printed}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    for library in ("catboost", "onnxruntime", "shap", "skl2onnx"):
        if re.search(rf"import .*\b{library}\b", page.read_text("utf-8")):
            pytest.importorskip(library, exc_type=ImportError)
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, text in blocks(page):
        if page.name == "forests.md":  # the solver sums in float32, whose last digits depend on the processor
            text = without_digits(text)
        if file := re.match(r"# (\w+\.(?:yaml|py))\n", text):
            Path(file[1]).write_text(text)
        elif language == "console":
            run_commands(text)
        elif ">>>" in text:
            test = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0)
            flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            assert not doctest.DocTestRunner(optionflags=flags).run(test, clear_globs=False).failed
            names = test.globs
        else:
            assert language == "python", "a YAML example needs a file name, and a command that uses it"
            exec(text, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
        assert (page.parent / target).exists()
