import multiprocessing
import multiprocessing.forkserver
import sys
from types import SimpleNamespace

import pytest

from program import STARTED


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    sys.modules.pop("mine", None)  # the name under which tests write users' code
    while STARTED:  # a test that failed may have left one
        STARTED[-1].kill()
        STARTED.pop().wait()


@pytest.fixture(scope="session")
def fork_server(isolated):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["xaibench.experiments", "xaibench.running.sandbox", "sklearn.ensemble"])
    multiprocessing.forkserver.ensure_running()
    return context


@pytest.fixture(autouse=True)
def quick_workers(request, fork_server, monkeypatch):
    """A spawned worker spends two seconds on imports, so most tests fork theirs from a server that has them.

    The long tests, and every `bench` in a process of its own, spawn their workers as users do.
    """
    if not request.node.get_closest_marker("long"):
        forking = SimpleNamespace(get_context=lambda _: fork_server)
        monkeypatch.setattr("xaibench.running.sandbox.multiprocessing", forking)
