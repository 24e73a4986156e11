from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from baycon_core import BayCon, Constraints, Exhaustive, Explainer, InputError, Target
from samples import REFUSED, LoanModel, loan_margin, loans

X = loans()


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"immutable": ["incme"]}, "Did you mean 'income'"),
        ({"ranges": {"dept": (0, 1)}}, "Did you mean 'debt'"),
        ({"ranges": {"debt": (5, 1)}}, "is empty"),
        ({"ranges": {"debt": (1,)}}, "two numbers"),
        ({"ranges": {"age": (30.2, 30.8)}}, "holds no value"),
        ({"ranges": {"housing": (0, 1)}}, "categorical"),
        ({"allowed": {"housing": []}}, "no value"),
        ({"allowed": {"age": [1.5]}}, "cannot be 1.5"),
        ({"allowed": {"age": [20]}, "ranges": {"age": (30, 40)}}, "contradict"),
        ({"increase_only": ["age"], "decrease_only": ["age"]}, "contradict"),
        ({"increase_only": ["housing"]}, "no order"),
        ({"one_hot": {"g": ["age", "debt"]}}, "0 and 1"),
        ({"max_changed": 0}, "at least 1"),
        ({"rules": ["debt > income", "debt < income"]}, "contradict"),
        ({"rules": ["debt >= 60"], "ranges": {"debt": (0, 50)}}, "contradict"),
        ({"rules": ["debt <= incme"]}, "Did you mean 'income'"),
        ({"rules": ["housing <= 3"]}, "holds no numbers"),
        ({"rules": ["__import__('os').getpid() > 0"]}, "no comparison of columns"),
        ({"rules": [lambda rows: True]}, "one boolean a row"),
        ({"rules": [lambda rows: rows["nothing"]]}, "Rule 1 raised KeyError"),
    ],
)
def test_bad_constraints(constraints, message):
    with pytest.raises(ValueError, match=message):
        BayCon(LoanModel(), X, constraints=Constraints(**constraints)).explain(REFUSED, Target.label("good"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X_train": X[:0]}, "empty"),
        ({"X_train": X.set_axis(list("aabc"), axis=1)}, "repeats column 'a'"),
        ({"X_train": np.arange(4)}, "rows and columns"),
        ({"X_train": X.assign(day=pd.Timestamp(0))}, "'day' has dtype"),
        ({"model": "forest"}, "needs a predict method"),
        ({"model": lambda rows: 1 / 0}, "raised ZeroDivisionError"),
        ({"model": lambda rows: np.full(len(rows), np.nan)}, "NaN"),
        ({"model": lambda rows: [1]}, "returned shape"),
        ({"categorical": ["house"]}, "Did you mean 'housing'"),
        ({"plausibility": "loff"}, "Did you mean 'lof'"),
        ({"constraint": None}, "Did you mean 'constraints'"),
        ({"max_results": 0}, "greater than or equal to 1"),
    ],
)
def test_bad_set_up(arguments, message):
    with pytest.raises(ValueError, match=message):
        BayCon(**{"model": LoanModel(), "X_train": X, **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": Target.label("god")}, "Did you mean 'good'"),
        ({"target": "good"}, "must be a Target"),
        ({"target": Target.at_least(1)}, "predicts classes"),
        ({"row": X[:2]}, "explain_many"),
        ({"row": {"income": 3}}, "lacks column 'debt'"),
        ({"row": [1, 2]}, "has 2 values"),
        ({"row": REFUSED | {"debt": "much"}}, "holds numbers"),
        ({"max_model_rows": 0}, "at least 2"),
        ({"max_seconds": -1}, "above 0"),
    ],
)
def test_bad_questions(arguments, message):
    with pytest.raises(ValueError, match=message):
        BayCon(LoanModel(), X).explain(**{"row": REFUSED, "target": Target.label("good"), **arguments})


def test_bad_targets():
    with pytest.raises(ValueError, match="is empty"):
        Target.between(3, 1)
    with pytest.raises(ValueError, match="must be a number"):
        Target.at_least(np.nan)
    with pytest.raises(ValueError, match="between 0 and 1"):
        Target.probability("good", 80)
    with pytest.raises(ValueError, match="predicts numbers"):
        BayCon(loan_margin, X).explain(REFUSED, Target.other_class())


def test_a_model_that_returns_nan_during_the_search_names_the_row():
    explainer = BayCon(lambda rows: loan_margin(rows).mask(rows.debt == 20.5, np.nan), X[X.debt != 20.5])
    with pytest.raises(ValueError, match=r"NaN.*'debt': 20\.5"):
        explainer.explain(REFUSED, Target.at_least(0))


class Configurable(Explainer):
    @dataclass(frozen=True)
    class Options(Explainer.Options):
        retries: int = 0
        width: float = 1
        shift: float = 0.0
        mode: Literal["fast", "slow"] = "fast"
        cap: int | None = None
        sizes: tuple = ()
        helper: "NotImportedHere" = None  # noqa: F821

    def search(self, search, rng):
        pass


def test_options_are_checked_by_their_declared_type():
    fine = {"retries": np.int64(0), "width": 0.5, "shift": -1, "cap": 3, "sizes": [1, 2], "helper": "any"}
    assert vars(Configurable.read_options(fine)).items() >= fine.items()
    for kind, options, message in (
        (Configurable, {"retries": 1.5}, "retries must be a valid integer; got 1.5"),
        (Configurable, {"mode": "quick"}, "must be 'fast' or 'slow'"),
        (Configurable, {"cap": "3"}, "cap must be a valid integer"),
        (BayCon, {"surrogate": "no"}, "surrogate must be a valid boolean"),
        (BayCon, {"patience": True}, "patience must be a valid integer"),
    ):
        with pytest.raises(InputError, match=message):
            kind.read_options(options)


@pytest.mark.parametrize("limit", [0, 2, 12])
def test_the_limit_on_near_misses_holds_for_classes(limit):
    frozen = Constraints(immutable=["income", "debt", "housing"], ranges={"age": (18, 100)})
    explainer = Exhaustive(LoanModel(), X, constraints=frozen, max_near_misses=limit)
    assert len(explainer.explain(REFUSED, Target.label("good")).near_misses) == limit


GOOD = Target.label("good")


def with_own(**limits):
    return BayCon(LoanModel(), X).explain(REFUSED, GOOD, constraints=Constraints(**limits))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Constraints(infer="no"), "infer must be True or False"),
        (lambda: BayCon(LoanModel(), X, ordered=["housing"]), "ordered must map columns"),
        (lambda: Constraints(rules=["debt is 3"]).parsed_rules(), "whether a column is missing"),
        (lambda: Constraints(rules=["1 / 2 ** 3 < 4"]).parsed_rules(), "names no column"),
        (
            lambda: BayCon(DecisionTreeClassifier().fit(X[["age"]], X.age * 0), X[["age"]]),
            "a single class, 0",
        ),
        (lambda: Target.any_of([]), "one or more classes"),
        (lambda: Target.any_of("good"), "one or more classes"),
        (lambda: Target.shift(0), "other than 0"),
        (lambda: Target.shift(np.inf), "finite"),
        (
            lambda: BayCon(LoanModel(), X).explain(REFUSED, Target.any_of(["bad", "good"])),
            "all of the model's",
        ),
        (lambda: BayCon(LoanModel(), X).explain_many(X[:3], [GOOD] * 2), "2 targets for 3 rows"),
        (lambda: BayCon(LoanModel(), X).explain(REFUSED, GOOD, constraints={}), "a Constraints object"),
        (lambda: with_own(ranges={"housing": (0, 1)}), "limit it with allowed"),
        (lambda: with_own(allowed={"housing": ["owned"]}), "Did you mean 'own'"),
    ],
)
def test_a_call_that_makes_no_sense_names_its_fault(call, message):
    with pytest.raises(InputError, match=message):
        call()
