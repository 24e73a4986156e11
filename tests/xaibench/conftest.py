import sys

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
