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
import sklearn

from samples import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
IS_PINNED = f"scikit-learn=={sklearn.__version__}" in (ROOT / "constraints.txt").read_text("utf-8")


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    return re.findall(r"^```(python|yaml|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def without_digits(text):
    """Blanks the fractions in the output lines of an example."""
    lines = text.splitlines(keepends=True)
    return "".join(line if line[0] in "$>" else re.sub(r"(?<= )-?\d+\.\d+", "...", line) for line in lines)


def without_numbers(text):
    """Blanks every number in the output lines of a console block."""
    lines = text.replace("\\\n", "").splitlines(keepends=True)
    return "".join(line if line[0] == "$" else re.sub(r"\d+(\.\d+)?", "...", line) for line in lines)


def without_our_figures(text):
    """Blanks our own lines in the paper's tables. They hold times, and rounding can divert a search."""
    return re.sub(r"(baycon_program|moc_2020) .*", r"\1 ...", text)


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


def example(page):
    starts_processes = any(language == "console" for language, _ in blocks(page))
    return pytest.param(page, id=name_of(page), marks=[pytest.mark.long] if starts_processes else [])


@pytest.mark.parametrize("page", [example(page) for page in PAGES if blocks(page)])
def test_examples(page, tmp_path, monkeypatch):
    for library in ("lightgbm", "shap", "onnxruntime"):
        if re.search(rf"import .*\b{library}\b", page.read_text("utf-8")):
            pytest.importorskip(library, exc_type=ImportError)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, text in blocks(page):
        # The forests' solver sums in float32, whose last digits depend on the processor.
        if page.name == "forests.md" or ("XRFClassifier" in text and not IS_PINNED):
            text = without_digits(text)
        if page.name == "reproduce-a-paper.md":
            text = without_our_figures(text)
        # Another version of scikit-learn trains a slightly different model, as the page says.
        if page.name == "credit-model.md" and language == "console" and not IS_PINNED:
            text = without_numbers(text)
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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text("utf-8")
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").glob("*/*.md")]
    assert [page for page in pages if f"({page})" not in index] == []
