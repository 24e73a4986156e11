"""Each command's help opens with an example that parses, and shows every flag under a heading."""

import re
import shlex
from pathlib import Path

import click
import pytest

from program import bench
from xaibench.commands import main
from xaibench.config.loading import load_configs

COMMANDS = {(): main} | {(name,): command for name, command in main.commands.items()}
COMMANDS |= {("datasets", name): command for name, command in main.commands["datasets"].commands.items()}


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_the_help_has_an_example_and_every_flag(words):
    text = bench(*words, "--help").stdout
    usage, summary, examples, *_ = text.split("\n\n")
    assert usage.startswith("Usage:") and summary.strip()
    assert examples.lstrip().startswith("Example")
    assert " ".join(["bench", *words]) in examples
    flags = {flag for one in COMMANDS[words].params if isinstance(one, click.Option) for flag in one.opts}
    assert flags <= set(re.findall(r"--?[\w-]+", text))
    assert len(text.partition("Other options:")[2].splitlines()) <= 4


@pytest.mark.parametrize("name", ["audit", "explain", "fit", "init", "report", "run", "verify"])
def test_the_examples_parse(name):
    Path("audit").mkdir()
    examples = re.findall(rf"^ +bench {name} (.*)", bench(name, "--help").stdout, re.M)
    assert examples
    for example in examples:
        assert main.commands[name].make_context(name, shlex.split(example)).params


def test_one_name_stands_for_all_the_configs_of_the_papers():
    names = [config.name for config, _ in load_configs(["paper"])]
    assert len(names) == 18
    assert {"kc2", "yeast_trees"} < set(names)
