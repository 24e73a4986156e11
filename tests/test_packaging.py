import os
import subprocess
import sys

import pytest

from program import COMMAND
from samples import ROOT


@pytest.mark.long
def test_the_wheel_works_in_an_empty_folder(tmp_path):
    site, work = tmp_path / "site", tmp_path / "work"
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, ROOT], check=True)
    installed = {path.name for path in site.iterdir() if not path.name.endswith("dist-info")}
    assert installed == {"bin", "baycon_core", "xaibench", "xrf_core"}

    work.mkdir()
    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    code = "from xaibench.io.files import bundled; print(bundled('datasets'))"
    assert subprocess.check_output([sys.executable, "-c", code], **options).startswith(str(site))
    subprocess.check_output([*COMMAND, "run", "smoke"], **options)
    assert "Wrote results/report.html" in subprocess.check_output([*COMMAND, "report"], **options)
