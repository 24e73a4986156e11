"""Reading a result: variety, words, the notebook view and plots."""

import io

import pytest

from baycon_core import BayCon, Target, plots
from samples import REFUSED, LoanModel, loans

X = loans()
EXPLAINER = BayCon(LoanModel(), X, random_state=0, n_distinct=3)
RESULT = EXPLAINER.explain(REFUSED, Target.label("good"))


def test_diverse_answers_change_different_features():
    positions = RESULT.diverse(3).index
    assert [RESULT.describe(position) for position in positions] == [
        "raise `income` from 50 to 62",
        "lower `debt` from 20.5 to 8.9",
        "change `housing` from 'rent' to 'own'",
    ]


def test_working_values_equal_the_hand_worked_ones():
    values = [EXPLAINER.working_values(RESULT, position) for position in RESULT.diverse(3).index]
    assert values == [[62, X.income.max()], [X.debt.min(), 8.9], ["own"]]


def test_repr_shows_the_answers():
    assert repr(RESULT).splitlines()[1] == "  1. raise `income` from 50 to 62"


def test_odd_names_stay_text_in_html_and_plots():
    name = r"<b>$\nonsense$"
    data = X[["income", "debt"]].rename(columns={"income": name})
    explainer = BayCon(lambda rows: rows[name] > 60, data, random_state=0)
    result = explainer.explain([50, 20], Target.label(True))
    assert "&lt;b&gt;" in result._repr_html_()
    surface = plots.plot_decision_surface(explainer, result, [name, "debt"])
    for figure in (result.plot(), plots.plot_change_frequency([result]), surface):
        figure.savefig(io.BytesIO())  # matplotlib would fail on the name as a formula


def test_the_changes_plot_shows_shares_of_the_range():
    widths = [bar.get_width() for bar in RESULT.plot(3).axes[0].patches]
    spans = X.income.max() - X.income.min(), X.debt.max() - X.debt.min()
    assert widths == pytest.approx([12 / spans[0], -11.6 / spans[1], 1])


def test_the_frequency_plot_adds_up_to_the_changes():
    results = EXPLAINER.explain_many(X[:6], Target.other_class())
    total = sum(bar.get_width() for bar in plots.plot_change_frequency(results).axes[0].patches)
    assert total == pytest.approx(sum(own.scores.n_changed[0] for own in results) / 6)


def test_the_decision_surface_shows_the_models_probability():
    axes = plots.plot_decision_surface(EXPLAINER, RESULT, ["income", "housing"]).axes[0]
    corner = X[:1].assign(**REFUSED | {"income": X.income.max(), "housing": "own"})
    assert axes.collections[0].get_array().max() == pytest.approx(LoanModel().predict_proba(corner)[0, 1])
