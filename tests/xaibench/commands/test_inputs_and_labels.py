"""What a flag must not do beside its own job."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from program import bench, refused
from xaibench.io.tables.options import ReadOptions
from xaibench.io.tables.reader import read_table

RNG = np.random.default_rng(0)
X = pd.DataFrame({"age": RNG.integers(20, 70, 200), "income": RNG.integers(0, 100, 200)})
EXPLAIN = ("explain", "t.csv", "--target", "y", "--model", "linear", "--row", 0, "--to", "good")


@pytest.fixture(autouse=True)
def table(in_an_empty_folder):
    rows = pd.concat([pd.DataFrame({"age": [30], "income": [50]}), X])
    rows.assign(y=np.where(4 * rows.age + rows.income > 200, "good", "bad")).to_csv("t.csv", index=False)


def test_a_label_does_not_lift_the_protection_of_a_personal_trait():
    (result,) = json.loads(bench(*EXPLAIN, "--label", "age=Age,years", "--json").stdout)
    assert {name for answer in result["counterfactuals"] for name in answer["changes"]} == {"income"}


def test_no_output_replaces_the_reference_rows_of_the_reasons():
    X.to_csv("approved.csv", index=False)
    Path("codes.yaml").write_text("codes: {Low: [income]}\nreference: approved.csv\n")
    assert "overwrite" in refused(*EXPLAIN, "--reason-codes", "codes.yaml", "--csv", "approved.csv")
    assert pd.read_csv("approved.csv").equals(X)


def test_a_line_of_units_that_has_only_dashes_is_no_row():
    head, *lines = Path("t.csv").read_text().splitlines()
    Path("units.csv").write_text("\n".join([head, "-,-,", *lines]))
    assert read_table(Path("units.csv"), ReadOptions()).frame.equals(pd.read_csv("t.csv"))


def test_a_typed_file_gives_what_its_text_does():
    table = X.assign(share=X.age / 7, gaps=X.income.where(X.age > 30), whole=X.income * 1.0, row=range(200))
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    text, typed = (read_table(Path(name), ReadOptions()) for name in ("t.csv", "t.parquet"))
    pd.testing.assert_frame_equal(typed.frame, text.frame)
    assert typed.kinds == text.kinds


def test_reading_a_table_needs_no_model_library():
    script = "import sys, xaibench.data.dataset; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
