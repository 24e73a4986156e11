"""What an audit's page says of its settings, its reasons and the room around its advice."""

from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from xaibench.config.request import Request
from xaibench.report import output
from xaibench.running.jobs import Record
from xaibench.workflows.audit.findings import amount, findings
from xaibench.workflows.audit.page import TITLE, page_sections
from xaibench.workflows.audit.plan import Audit
from xaibench.workflows.audit.room import room_figure
from xaibench.workflows.project import open_project

X = pd.DataFrame({"income": np.arange(60) % 20, "debt": np.arange(60) % 7})


@pytest.fixture(autouse=True)
def without_a_look_at_every_installed_package(monkeypatch):
    monkeypatch.setattr("importlib.metadata.packages_distributions", dict)


def audited(table, y, search=None, **fields):
    table.to_csv("t.csv", index=False)
    joblib.dump(LogisticRegression().fit(table, 1 * y), "m.joblib")
    usual = {"table": {"data": "t.csv"}, "model": {"model": "m.joblib"}, "sample": 2}
    search = {"to": "1", "plausibility": "none"} | (search or {})
    audit = Audit(open_project(Request.model_validate(usual | {"search": search} | fields)))
    jobs = audit.plan(Path("audit")).jobs
    audit.tabulate([Record.of(job, "done", job.run(*(need.value for need in job.needs))) for job in jobs])
    return audit


def page_of(audit):
    return output.page(page_sections(audit), TITLE, {})


@pytest.mark.parametrize(
    ("constraints", "warns"),
    [
        (
            {"infer": False, "leeway": 0.1, "cost": {"per_change": 1}, "labels": {"debt": {"unit": "EUR"}}},
            True,
        ),
        ({"immutable": ["debt"]}, False),
    ],
)
def test_the_page_says_when_no_setting_is_a_constraint(constraints, warns):
    page = page_of(audited(X, X.income > 10, constraints=constraints))
    assert ("none were stated" in page) is warns


def test_the_page_gives_the_aim_and_the_budget():
    page = page_of(audited(X, X.income > 10, {"aim": 0.8125, "max_seconds": 77.5, "max_model_rows": 54321}))
    for setting in ("aim", "0.8125", "max_seconds", "77.5", "max_model_rows", "54321"):
        assert f">{setting}<" in page


@pytest.mark.parametrize("one_hot", [{}, {"home": ["home_free", "home_own", "home_rent"]}])
def test_a_protected_dummy_is_named_when_its_group_is_a_reason(one_hot):
    home = pd.get_dummies(np.array(["own", "rent", "free"])[X.index % 3], prefix="home", dtype=int)
    audit = audited(
        X.join(home), home.home_own == 1, constraints={"protected": ["home_own"], "one_hot": one_hot}
    )
    assert "The protected column home_own is among the main reasons for 100%" in " ".join(findings(audit))


@pytest.mark.parametrize(("value", "text"), [(999.4, "999"), (999.5, "1,000"), (-999.7, "-1,000")])
def test_an_amount_that_rounds_to_a_thousand_is_written_out(value, text):
    assert amount(value) == text


def with_answers(n_answers, n_changing):
    """Answer i raises each feature from 100 by i + 1, with room from 1 below that to 5 above."""
    change = np.arange(n_answers, 0, -1)
    cells = {"change": change, "new": 100 + change, "low": 99 + change, "high": 105 + change}
    return SimpleNamespace(
        answers=pd.DataFrame({f"{kind}:{name}": cells[kind] for name in n_changing for kind in cells}),
        groups=pd.DataFrame([{f"n_changing:{name}": count for name, count in n_changing.items()}]),
        name_of=str,
        unit_of=lambda name: " EUR" * (name == "b"),
    )


def test_the_room_is_drawn_for_the_three_commonest_features_that_have_any():
    audit = with_answers(3, {"a": 1, "b": 2, "c": 3, "d": 4, "level": 5, "bare": 6})
    audit.answers = audit.answers.drop(columns=["change:level", "low:bare"])
    audit.answers.loc[1, "low:d"] = None
    (plot,) = room_figure(audit)
    panels = plot.draw().axes
    assert [axes.get_xlabel() for axes in panels] == ["change in d", "change in c", "change in b (EUR)"]
    assert panels[0].lines[0].get_xdata().tolist() == [1, 3]
    assert [line[:, 0].tolist() for line in panels[0].collections[0].get_segments()] == [[0, 6], [2, 8]]


@pytest.mark.parametrize(("n_answers", "n_drawn"), [(40, 40), (41, 21)])
def test_the_room_is_drawn_for_at_most_forty_answers(n_answers, n_drawn):
    (plot,) = room_figure(with_answers(n_answers, {"a": 1}))
    (axes,) = plot.draw().axes
    assert len(axes.lines[0].get_xdata()) == n_drawn
