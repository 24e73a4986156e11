"""Reading a result: variety, words, the notebook view and plots."""

import io

import numpy as np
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
    assert repr(RESULT).splitlines()[1] == "  1. raise `income` from 50 to 62 (cost 0.275)"


def test_odd_names_stay_text_in_html_and_plots():
    name = r"<b>$\nonsense$"
    data = X[["income", "debt"]].rename(columns={"income": name})
    explainer = BayCon(lambda rows: rows[name] > 60, data, random_state=0)
    result = explainer.explain([50, 20], Target.label(True))
    assert "&lt;b&gt;" in result._repr_html_()
    surface = plots.plot_decision_surface(explainer, result, [name, "debt"])
    for figure in (result.plot(), plots.plot_change_frequency([result]), surface):
        figure.savefig(io.BytesIO())  # matplotlib would fail on the name as a formula


def test_the_changes_plot_shows_each_change_in_its_own_units():
    figure = RESULT.plot(2)
    dots = [[line.get_xdata()[0] for line in axes.lines] for axes in figure.axes if axes.lines]
    assert dots == [[50, 62], [20.5, 8.9]]
    texts = " ".join(text.get_text() for cell in figure.subfigs for text in cell.texts)
    assert "Predicted 'bad' (probability of the target: 0.24)" in texts
    assert "Gives 'good' (probability of the target: 0.51)" in texts


def test_the_frequency_plot_adds_up_to_the_changes():
    results = EXPLAINER.explain_many(X[:6], Target.other_class())
    total = sum(bar.get_width() for bar in plots.plot_change_frequency(results).axes[0].patches)
    assert total == pytest.approx(sum(result.scores.n_changed[0] for result in results) / 6)


def test_the_decision_surface_shows_the_models_probability():
    axes = plots.plot_decision_surface(EXPLAINER, RESULT, ["income", "housing"]).axes[0]
    surface, (incomes, levels) = axes.collections[0], axes.lines[0].get_data()
    columns = np.searchsorted(surface.get_coordinates()[0, :, 0], incomes) - 1
    answers = RESULT.counterfactuals.query("debt == 20.5 and age == 40")
    assert surface.get_array()[levels.astype(int), columns].tolist() == pytest.approx(
        LoanModel().predict_proba(answers)[:, 1]
    )
