"""What each kind of target asks of a row, and which models it suits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Exhaustive, InputError, Judge, StatedModel, Target
from baycon_core._search.case import Case
from baycon_core._search.oracle import Oracle

LINE = pd.DataFrame({"a": range(101)})
FOUR_CLASSES = DecisionTreeClassifier().fit(LINE, LINE.a // 30)
LABELS = StatedModel(lambda rows: np.where(rows.a > 50, "yes", "no"), "labels", classes=["no", "yes"])


def share(threshold=None):
    return StatedModel(lambda rows: rows.a / 100, "probability", classes=["no", "yes"], threshold=threshold)


@pytest.mark.parametrize(
    ("target", "prediction", "resolved"),
    [
        (Target.reach(5), 3, Target.at_least(5)),
        (Target.reach(5), 7, Target.at_most(5)),
        (Target.shift(2), -7, Target.at_least(-5)),
        (Target.shift(-2), 7, Target.at_most(5)),
        (Target.label("yes", aim=0.8), "no", Target.probability("yes", 0.8)),
        (Target.label("yes", aim=0.8), "yes", Target.label("yes")),
        (Target.label("yes"), "no", Target.label("yes")),
        (Target.probability("yes", 0.8), "yes", Target.probability("yes", 0.8)),
    ],
)
def test_a_target_is_resolved_by_the_rows_prediction(target, prediction, resolved):
    assert target.resolve(prediction) == resolved


def test_a_class_that_is_named_twice_counts_once():
    assert Target.any_of(np.array([2, 2])) == Target.label(2)
    assert Target.any_of([2, 1, 2]) == Target.any_of([2, 1])


@pytest.mark.parametrize(
    ("target", "text"),
    [
        (Target.any_of(np.array(["a", "b"])), "class 'a' or 'b'"),
        (Target.shift(2.5), "a prediction at least 2.5 higher"),
        (Target.shift(-2.5), "a prediction at least 2.5 lower"),
        (Target.reach(-0.0), "a prediction that reaches 0"),
    ],
)
def test_a_target_is_put_in_words(target, text):
    assert str(target) == text


@pytest.mark.parametrize(
    "make",
    [
        lambda: Target.label(1, aim=80),
        lambda: Target.probability(1, -0.1),
        lambda: Target.at_least(np.inf),
        lambda: Target.at_most(-np.inf),
        lambda: Target.reach("much"),
    ],
)
def test_a_target_that_nothing_can_meet_is_refused(make):
    with pytest.raises(InputError):
        make()


@pytest.mark.parametrize(
    ("model", "target", "message"),
    [
        (share(), Target.label("yes", aim=0.5), "above the model's cut-off, 0.5"),
        (share(), Target.label("yes", aim=0), "above the model's cut-off, 0.5"),
        (share(0.7), Target.label("yes", aim=0.6), "above the model's cut-off, 0.7"),
        (share(0.2), Target.label("no", aim=0.7), "above the model's cut-off, 0.8"),
        (LABELS, Target.label("yes", aim=0.8), "needs a model with predict_proba"),
        (LABELS, Target.probability("yes", 0.8), "needs a model with predict_proba"),
        (FOUR_CLASSES, Target.any_of([1, 7]), "Unknown class"),
        (FOUR_CLASSES, Target.shift(1), "predicts classes"),
        (FOUR_CLASSES, Target.reach(1), "predicts classes"),
        (LABELS.model, Target.at_least(1), "predicts classes"),
    ],
)
def test_a_target_that_does_not_suit_the_model_is_refused(model, target, message):
    with pytest.raises(InputError, match=message):
        Judge(model, LINE).meets([0], target)


@pytest.mark.parametrize(
    ("threshold", "target", "start", "answers"),
    [
        (None, Target.label("yes", aim=0.795), 40, [80]),
        (None, Target.label("yes", aim=0.795), 60, []),
        (0.2, Target.label("yes", aim=0.295), 10, [30]),
        (0.8, Target.label("no", aim=0.295), 90, [70]),
    ],
)
def test_the_cut_off_says_who_needs_advice_and_the_aim_how_far_it_goes(threshold, target, start, answers):
    explanation = Exhaustive(share(threshold), LINE, max_results=1).explain([start], target)
    assert explanation.counterfactuals.a.tolist() == answers


@pytest.mark.parametrize("label", ["no", "yes"])
def test_the_response_is_zero_at_a_stated_threshold(label):
    case = Case.of(Judge(share(0.7), LINE)._setup, [0], Target.label(label))
    response = Oracle(case).ask(np.array([[69.0], [70], [71]])).response
    expected = [-1, 0, 1] if label == "yes" else [1, 0, -1]
    assert np.sign(response.round(9)).tolist() == expected


@pytest.mark.parametrize(
    ("classes", "start", "answer", "ends"),
    [([0, 3], 40, 29, (0, 29)), ([0, 3], 80, 90, (90, 100)), ([1, 2, 3], 5, 30, (30, 100))],
)
def test_any_of_several_classes_gives_the_nearest_of_them(classes, start, answer, ends):
    explainer = BayCon(FOUR_CLASSES, LINE, plausibility=None, max_results=1, random_state=0)
    explanation = explainer.explain([start], Target.any_of(classes))
    assert explanation.counterfactuals.a.tolist() == [answer]
    assert explainer.region(explanation) == {"a": ends}


def test_a_row_that_only_a_further_model_declines_scores_below_one():
    models = [LinearRegression().fit(LINE, LINE.a - lag) for lag in (0, 20)]
    scores = Judge(models[0], LINE, must_hold=models[1:]).score([0], Target.at_least(50), [[60], [80]])
    assert scores.valid.to_dict() == {1: True, 0: False}


@pytest.fixture(params=[Target.label(0), Target.label(1), Target.probability(0, 0.8)])
def target_of_folds(request):
    return request.param


def calibrated(inner, target):
    """The margins of two calibrated folds, their values on the line, and where the model meets the target."""
    labels = 1 * (LINE.a + np.random.default_rng(0).normal(0, 15, len(LINE)) > 50)
    model = CalibratedClassifierCV(inner, cv=2).fit(LINE, labels)
    margins = Oracle(Case.of(Exhaustive(model, LINE)._setup, [0], target)).margins()
    meets = model.predict_proba(LINE)[:, target.wanted] >= max(target.low, 0.5)
    return margins, margins.of(LINE.to_numpy(float)), meets


def test_the_margins_of_calibrated_folds_agree_with_the_model(target_of_folds):
    margins, values, meets = calibrated(GradientBoostingClassifier(n_estimators=3), target_of_folds)
    assert margins.may_be_met(values).tolist() == meets.tolist()
    assert margins.is_surely_met(values).tolist() == meets.tolist()
    assert not margins.is_surely_met(np.array([[np.nan, -np.inf], [1e9, 1e9]])).any()


def test_the_margins_of_calibrated_folds_with_pure_leaves_claim_nothing_false(target_of_folds):
    """The log-odds of a pure leaf hang on rounding, so the margins may leave its rows to the model."""
    margins, values, meets = calibrated(DecisionTreeClassifier(max_depth=3), target_of_folds)
    may_be_met, is_sure = margins.may_be_met(values), margins.is_surely_met(values)
    assert may_be_met[meets].all() and meets[is_sure].all()
    assert (may_be_met == is_sure).mean() > 0.5
