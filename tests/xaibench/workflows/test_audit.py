"""`bench audit`, against a model whose answers can be worked out by hand."""

import html
import re
import signal
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from baycon_core import audit_groups
from program import bench, records, refused, stamps, start, tables, wait_for
from samples import LoanModel, loan_margin, loans
from xaibench.workflows.audit.findings import difference

NEW = loans(150, seed=1).assign(ref=[f"0{i}" for i in range(150)], sex=["f", "m", "m"] * 49 + ["<b>x"] * 3)
NEW["debt"] = (NEW.debt + 12 * (NEW.sex == "f")).round(1)
AUDIT = (
    "audit",
    "loans.csv",
    "--to",
    "good",
    "--rows-from",
    "new.csv",
    "--id",
    "ref",
    "--only",
    "income",
    "--plausibility",
    "none",
)
KNOWN = (*AUDIT, "--model", "known.joblib", "--jobs", 1)
SCORED = (*AUDIT[:2], *AUDIT[4:], "--model", "mine:margin", "--type", "risk=ignore", "--to", "20..")
SCORING = """
import time
from pathlib import Path

def margin(rows):
    if (rows.age == 13).any():
        raise RuntimeError("too young")
    while Path("gate").exists() and (rows.age == 14).any() and len(rows) != 300:
        time.sleep(0.02)
    return rows.income - rows.debt
"""


@pytest.fixture(autouse=True)
def files(in_an_empty_folder):
    loans().assign(risk=LoanModel().predict(loans())).to_csv("loans.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    joblib.dump(LoanModel(), "known.joblib")


def read(name, folder="audit"):
    return pd.read_csv(f"{folder}/{name}.csv", dtype={"ref": str})


def test_every_row_has_a_line_and_every_group_its_figures():
    printed = bench(*KNOWN, "--target", "risk", "--by", "sex", "--by", "age").stdout
    answers, groups, margin = read("answers"), read("groups").set_index("group"), loan_margin(NEW)
    needed = (np.floor(-margin.round(6)) + 1).where(margin <= 0)
    status = np.where(margin > 0, "already_met", np.where(NEW.income + needed <= 99, "found", "not_found"))
    assert (answers.ref.tolist(), answers.status.tolist()) == (NEW.ref.tolist(), status.tolist())
    np.testing.assert_allclose(
        answers["change:income"], needed.where(status == "found"), atol=1
    )  # a tie may go either way
    for sex in "fm":
        line, rows = groups.loc[sex], answers[NEW.sex == sex]
        assert line.share_declined == pytest.approx((rows.status != "already_met").mean())
        assert line.share_with_recourse == pytest.approx((rows.status == "found").sum() / line.n_declined)
        assert line["median_change:income"] == rows["change:income"].median()
    assert (groups.small["<b>x"], groups.small["m"], (groups.by == "age").sum()) == (True, False, 4)
    page = Path("audit/audit.html").read_text()
    assert not re.search(r'(src|href)="(?!data:|#)|<script|<b>', page)
    assert "no legal finding" in page
    assert all(sentence in html.unescape(page) for sentence in printed.splitlines()[:-1])


def test_the_intervals_equal_scipys_bootstrap():
    costs = np.random.default_rng(0).exponential(size=101)
    answers = pd.DataFrame({"status": ["found"] * 101 + ["not_found"] * 49, "cost": [*costs, *[np.nan] * 49]})
    line = audit_groups(answers).iloc[0]
    for name, sample, statistic in (
        ("median_cost", costs, np.median),
        ("share_with_recourse", answers.status == "found", np.mean),
    ):
        expected = stats.bootstrap(
            [sample], statistic, n_resamples=40_000, method="percentile", random_state=0
        )
        assert [line[f"{name}_low"], line[f"{name}_high"]] == pytest.approx(
            expected.confidence_interval, abs=0.015
        )


def test_proofs_a_sample_and_retraining():
    flags = (
        "--target",
        "risk",
        "--model",
        "gradient_boosting",
        "--prove",
        "--max-change",
        "income=20",
        "--retrain",
        2,
    )
    printed = bench(*AUDIT, *flags, "--sample", 20, "--jobs", 1).stdout
    answers = read("answers")
    assert set(answers.status) == {"already_met", "not_sampled", "found", "infeasible"}
    assert answers.proof.notna().sum() == 20
    assert (answers.status == "infeasible").equals(answers.proof == "infeasible")
    assert answers.survival.notna().equals(answers.status == "found")
    assert "a way to get it that also holds under 2 further models. For" in printed
    assert "it is proved" in printed
    assert "none was found" not in printed


def test_a_difference_in_cost_says_when_it_has_no_interval():
    line = pd.Series({"measure": "cost", "difference": 0.16, "low": -0.1, "high": 0.3})
    assert difference(line) == "+0.16 (-0.1 to +0.3)"
    line[["low", "high"]] = -np.inf, np.inf
    assert difference(line) == "+0.16 (too few rows for an interval)"


def test_a_bad_row_fails_alone():
    Path("mine.py").write_text(SCORING)
    NEW.assign(age=NEW.age.mask(NEW.index == 5, 13)).to_csv("new.csv", index=False)
    bench(*SCORED, "--jobs", 1, status=1)
    answers = read("answers")
    assert answers.index[answers.status == "failed"].tolist() == [5]
    assert "too young" in answers.reason[5]
    assert (answers.status == "already_met").sum() == (NEW.income - NEW.debt >= 20).drop(5).sum()


@pytest.mark.long
def test_a_killed_audit_resumes_to_the_tables_of_two_workers():
    Path("mine.py").write_text(SCORING)
    many = loans(300, seed=2).assign(income=10, ref=range(300), age=[30] * 299 + [14])
    many.to_csv("new.csv", index=False)
    command = SCORED
    Path("gate").touch()
    process = start(*command, "--jobs", 1)
    wait_for(lambda: len(records("audit")) == 1)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    kept = stamps("audit")
    Path("gate").unlink()
    assert "1 of 2 jobs to run" in bench(*command, "--jobs", 1).stderr
    assert kept.items() <= stamps("audit").items()
    bench(*command, "--jobs", 2, "--out", "whole")
    assert tables("audit") == tables("whole")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--by", "sx"], "Did you mean 'sex'"),
        (["--id", "rf"], "Did you mean 'ref'"),
        (["--jobs", 1, "--scheduler", "x"], "cannot go with"),
    ],
)
def test_bad_flags(flags, message):
    assert message in refused(*KNOWN, "--target", "risk", *flags)
    assert not Path("audit").exists()
