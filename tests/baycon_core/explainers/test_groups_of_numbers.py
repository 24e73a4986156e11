"""Columns that change together cost the same at any level, so the nearest level that works is advised."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Cost, Exact, Target

RNG = np.random.default_rng(0)
X = pd.DataFrame({"years": RNG.integers(1, 11, 400), "rooms": RNG.integers(1, 9, 400)})
X = X.assign(
    school=X.years.map(dict(enumerate("qzaxbwcvdue"))), flat=X.rooms.map(dict(enumerate("mlknjoiph")))
)
ROW = {"years": 9, "rooms": 8, "school": "u", "flat": "h"}


def approves(rows):
    return (rows.years <= 4) & (rows.rooms <= 5)


ONLY_NUMBERS = make_column_transformer(("passthrough", ["years", "rooms"]))
TREE = make_pipeline(ONLY_NUMBERS, DecisionTreeClassifier()).fit(X, approves(X))


@pytest.mark.parametrize("kind", [BayCon, Exact])
@pytest.mark.parametrize("model", [approves, TREE])
@pytest.mark.parametrize("cost", [None, Cost()])
def test_each_group_goes_no_further_than_it_must(kind, model, cost):
    explainer = kind(model, X, cost=cost, plausibility=None, max_results=1, random_state=0)
    (answer,) = explainer.explain(ROW, Target.label(True)).counterfactuals.to_dict("records")
    assert answer == {"years": 4, "rooms": 5, "school": "b", "flat": "o"}


@pytest.mark.parametrize("model", [approves, TREE])
def test_the_nearest_level_must_be_allowed(model):
    explainer = BayCon(model, X, constraints=Constraints(allowed={"years": [1, 3, 8]}), random_state=0)
    assert explainer.explain(ROW, Target.label(True)).counterfactuals.years[0] == 3
