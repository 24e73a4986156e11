"""An audit that is right with no further flag."""

import html
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from program import bench

RNG = np.random.default_rng(0)
X = pd.DataFrame({"income": RNG.integers(20, 99, 300), "debt": RNG.integers(0, 60, 300)})
X["branch"] = np.where(np.arange(300) % 2, "east", "west")
X["tenure"] = RNG.integers(0, 30, 300)
AUDIT = ("audit", "t.csv", "--target", "y", "--to", 1, "--jobs", 1)
pytestmark = pytest.mark.usefixtures("in_an_empty_folder")


def audited(table, *flags):
    table.to_csv("t.csv", index=False)
    bench(*AUDIT, *flags)
    assert "The audit passes." in bench("verify", "audit").stdout
    return pd.read_csv("audit/answers.csv"), html.unescape(Path("audit/audit.html").read_text("utf-8"))


@pytest.mark.parametrize(
    ("by", "flags"),
    [
        ("branch", []),
        ("branch", ["--only", "branch", "--only", "income"]),
        ("tenure:15", ["--increase-only", "tenure"]),
        ("branch_east", []),
    ],
)
def test_a_change_of_group_is_no_recourse(by, flags):
    table = X.assign(y=1 * ((X.branch == "east") & (X.tenure >= 15) | (X.income - X.debt > 70)))
    table = pd.get_dummies(table, dtype=int) if by == "branch_east" else table
    answers, page = audited(table, "--model", "linear", "--by", by, "--sample", 12, *flags)
    column = by.partition(":")[0]
    assert not answers.filter(regex=f"^(new|then):{column.partition('_')[0]}").shape[1]
    assert f"`{column}` is protected, since a change of group is no recourse." in page


@pytest.mark.parametrize(
    ("column", "edge", "flags"),
    [("tenure", 15, ["--action", "wait=20:tenure=1"]), ("left", 30, ["--derived", "left=income - debt"])],
)
def test_a_column_that_follows_others_moves_within_its_group(column, edge, flags):
    table = X.assign(left=X.income - X.debt, y=1 * (X.income - X.debt + 3 * X.tenure > 80))
    answers, _ = audited(table, "--model", "linear", "--by", f"{column}:{edge}", "--sample", 20, *flags)
    moved = answers[f"then:{column}"].dropna()
    assert len(moved) > 2
    assert ((moved >= edge) == (table[column][moved.index] >= edge)).all()


@pytest.mark.parametrize("n_rows", [100, 250])
def test_rows_of_another_file_are_not_trained_on(n_rows):
    table = X.assign(y=RNG.integers(0, 2, 300))
    table[:n_rows][::-1].to_csv("rows.csv", index=False)
    answers, _ = audited(table, "--rows-from", "rows.csv", "--sample", 1)
    assert (answers.prediction == table.y[:n_rows].to_numpy()[::-1]).mean() < 0.7


def test_a_column_that_the_model_does_not_take_feeds_a_derived_one_or_is_protected():
    table = X.assign(burden=X.debt / X.income, y=1 * (X.debt / X.income < 0.4))
    joblib.dump(LogisticRegression(C=100).fit(table[["debt", "burden"]], table.y), "m.joblib")
    flags = ["--model", "m.joblib", "--derived", "burden=debt / income", "--protected", "branch"]
    answers, page = audited(table, *flags, "--only", "debt", "--sample", 5)
    found = answers[answers.status == "found"]
    assert len(found) == 5
    assert found["then:burden"].tolist() == pytest.approx((found["new:debt"] / X.income[found.row]).tolist())
    assert "The model does not take `branch`." in page


def test_the_page_has_the_notes_and_says_where_there_are_too_few():
    y = 1 * (X.income - X.debt > 30)
    answers, page = audited(X.assign(status=np.where(y, "paid", "lost"), y=y), "--sample", 3)
    assert "new:status" not in answers
    assert "left out 'status': it looks like 'y' under another name" in page
    assert "(too few to tell)" in page
