"""Ways to run `bench` and to read what it wrote."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import yaml
from click.testing import CliRunner

from xaibench.commands import main

COMMAND = [sys.executable, "-m", "xaibench"]
STARTED = []


def bench(*arguments, status=0):
    """Runs in this process, where an uncaught exception fails the test."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refused(*arguments):
    """The one message with which bad input is refused."""
    lines = [line for line in bench(*arguments, status=2).stderr.splitlines() if line.startswith("Error: ")]
    assert len(lines) == 1
    return lines[0]


def start(*arguments, **options):
    """A shell's background job ignores SIGINT, and a child would inherit that. It inherits no handler."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        STARTED.append(subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes | options))
    finally:
        signal.signal(signal.SIGINT, before)
    return STARTED[-1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def write_config(path, **config):
    Path(path).write_text(yaml.safe_dump(config, sort_keys=False))
    return path


def records(folder):
    return sorted(Path(folder).glob("jobs/*.json"))


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in records(folder)}


def tables(folder):
    """Every table of a run, without its times."""
    names = json.loads((Path(folder) / "manifest.json").read_text())["tables"]
    return {name: pd.read_csv(Path(folder) / name).filter(regex="^(?!.*seconds)").to_csv() for name in names}
