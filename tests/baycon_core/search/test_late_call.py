"""A method of one's own may use all its time, and hand in its answer after that."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Explainer, Target

X = pd.DataFrame({"a": range(100)})
MODEL = DecisionTreeClassifier().fit(X, X.a >= 50)
YES = Target.label(True)


class Late(Explainer):
    def search(self, search, rng):
        search.meter.started -= search.meter.max_seconds
        search.ask(np.arange(60.0, 100)[:, None])
        search.ask(np.array([[50.0]]))


def test_the_first_late_call_is_answered_and_the_second_is_not():
    explanation = Late(MODEL, X).explain([0], YES, max_seconds=1000)
    assert explanation.counterfactuals.a.tolist() == list(range(60, 100))
    assert explanation.stats.timed_out


def test_a_late_call_keeps_to_the_budget_of_rows():
    explanation = Late(MODEL, X).explain([0], YES, max_seconds=1000, max_model_rows=5)
    assert explanation.stats.model_rows == 5


def test_a_built_in_method_stops_at_once():
    explanation = BayCon(lambda rows: rows.a, X).explain([0], Target.at_least(50), max_seconds=1e-9)
    assert (explanation.status, explanation.stats.model_rows) == ("not_found", 1)
