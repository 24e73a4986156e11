"""What the set-up does for the models of `must_hold`, and what it keeps apart for each target."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Exhaustive, InputError, InputWarning, Judge, StatedModel, Target

LINE = pd.DataFrame({"a": range(101)})
YES = Target.label(1)


def share(threshold=None, head_start=0):
    return StatedModel(
        lambda rows: (rows.a + head_start).clip(0, 100) / 100, "probability", threshold=threshold
    )


@pytest.mark.parametrize(
    ("first", "further", "least"),
    [
        (share(0.705), share(head_start=-10), 81),
        (share(0.705), share(0.655, head_start=-10), 76),
        (share(0.305), StatedModel(lambda rows: 1 * (rows.a >= 40), "labels", classes=[0, 1]), 40),
        (share(0.305), StatedModel(lambda rows: np.eye(3)[1 * (rows.a >= 40)], "probabilities"), 40),
    ],
)
def test_a_stated_threshold_goes_to_further_models_with_two_probabilities_and_none_of_their_own(
    first, further, least
):
    scores = Judge(first, LINE, must_hold=[further]).score([0], YES, LINE)
    assert scores.index[scores.valid].min() == least


def test_a_single_further_model_must_come_in_a_list():
    with pytest.raises(InputError, match="must_hold must be a list"):
        Judge(share(), LINE, must_hold=share())


def test_a_further_model_that_answers_at_random_is_warned_of_by_an_explainer_alone():
    rng = np.random.default_rng(0)
    noisy = StatedModel(lambda rows: rng.random(len(rows)), "probability")
    with pytest.warns(InputWarning, match="No answer is certain to hold"):
        Exhaustive(share(), LINE, must_hold=[noisy])
    with warnings.catch_warnings(action="error"):
        Judge(share(), LINE, must_hold=[noisy])


def test_the_reason_says_when_only_a_further_model_is_in_the_way():
    explainer = Exhaustive(share(0.505), LINE, must_hold=[share(0.9, head_start=-50)])
    assert "none under all the models that must hold" in explainer.explain([0], YES).reason
    assert "60 model rows ran out" in explainer.explain([45], YES, max_model_rows=60).reason


def test_a_region_ends_where_a_further_model_does():
    first, further = (DecisionTreeClassifier().fit(LINE, 1 * LINE.a.between(40, last)) for last in (90, 60))
    explainer = Exhaustive(first, LINE, must_hold=[further])
    assert explainer.region(explainer.explain([0], YES)) == {"a": (40, 60)}


def test_one_explainer_keeps_apart_the_targets_and_classes_that_it_has_seen():
    model = DecisionTreeClassifier().fit(LINE, LINE.a // 40)
    explainer = BayCon(model, LINE, constraints=Constraints(infer=False), plausibility=None, random_state=0)
    for start, target, ends in [
        (10, Target.other_class(), (40, 100)),
        (90, Target.other_class(), (0, 79)),
        (10, Target.label(1), (40, 79)),
        (10, Target.label(2), (80, 100)),
    ]:
        assert explainer.region(explainer.explain([start], target)) == {"a": ends}
