"""Kernels are ready before a row's clock starts, and are never stale. HiGHS stays silent."""

import os
import shutil
import subprocess
import sys

import pytest

from samples import ROOT

AFTER_SET_UP = """
import numba.core.event, pandas as pd, pickle, sys
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from baycon_core import BayCon, Target
X = pd.read_csv(sys.argv[1]).iloc[:, :5]
y = X.duration > 20
X = X.astype({name: "category" for name in X.select_dtypes(exclude="number")})
models = [RandomForestClassifier(3), LogisticRegression()]
explainers = [BayCon(model.fit(X[["duration", "credit_amount"]], y), X) for model in models]
with numba.core.event.install_recorder("numba:compiler_lock") as compiling:
    for explainer in explainers:
        assert explainer.explain(X.iloc[0], Target.other_class()).status == "found"
sys.exit(len(compiling.buffer))
"""
PRINTING_SOLVER = """
import ctypes, numpy as np, os
from scipy import optimize
from sklearn.linear_model import LogisticRegression
from baycon_core import Exact, Target
solve = optimize.milp
def printing(*arguments, **options):
    ctypes.CDLL(None).puts(b"HighsMipSolverData::transformNewIntegerFeasibleSolution tmpSolver.run();")
    os.write(1, b"another thread\\n")
    return solve(*arguments, **options)
optimize.milp = printing
X = np.arange(40).reshape(-1, 2) % 7
Exact(LogisticRegression().fit(X, X[:, 0] > 3), X, tree_search=False).explain([0, 0], Target.label(True))
"""


def python(script, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, **options
    )


def test_no_kernel_is_compiled_or_loaded_while_a_row_is_explained():
    done = python(AFTER_SET_UP, ROOT / "datasets/german_credit.csv")
    assert done.returncode == 0, done.stderr


def test_the_solvers_debug_lines_are_dropped_and_nothing_else():
    assert set(python(PRINTING_SOLVER, check=True).stdout.splitlines()) == {"another thread"}


@pytest.mark.long
def test_a_kernel_is_compiled_again_when_only_what_it_reads_has_changed(tmp_path):
    package = shutil.copytree(
        ROOT / "baycon_core", tmp_path / "baycon_core", ignore=lambda *_: ["__pycache__"]
    )
    (package / "_kernel.py").write_text(
        "from baycon_core._compiling import compiled\nfrom baycon_core._constant import VALUE\n"
        "@compiled\ndef value():\n    return VALUE\n"
    )
    for value in ("1", "22"):
        (package / "_constant.py").write_text(f"VALUE = {value}")
        script = "from baycon_core._kernel import value; print(value())"
        assert (
            python(script, env=os.environ | {"PYTHONPATH": str(tmp_path)}, cwd=tmp_path).stdout.strip()
            == value
        )
