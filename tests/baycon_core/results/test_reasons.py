"""Reason codes, and the reasons of a model that is only asked."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import BayCon, InputError, ReasonCodes, Target
from samples import REFUSED, LoanModel, loans

X = loans()


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ({"money": ["income"]}, "must be ReasonCodes"),
        (ReasonCodes({"money": []}), "names no column"),
        (ReasonCodes({"money": ["incme"]}), "Did you mean 'income'"),
        (ReasonCodes({"money": ["income", "debt"], "load": ["debt"]}), "'debt' is in two reason codes"),
        (ReasonCodes({"age": ["income"]}), "has the name of a column"),
        (ReasonCodes(reference=X[:0]), "The reference is empty"),
        (ReasonCodes(reference=loans(5001)), "got 5,001"),
        (ReasonCodes(reference=X.drop(columns="debt")), "lack the column 'debt'"),
        (ReasonCodes(reference=X.assign(housing="boat")), "level of 'housing'"),
    ],
)
def test_bad_reason_codes_are_refused(codes, message):
    with pytest.raises(InputError, match=message):
        BayCon(LoanModel(), X, reason_codes=codes)


def test_a_code_may_have_the_name_of_its_own_column_and_the_longest_reference():
    codes = ReasonCodes({"income": ["income", "debt"]}, loans(5000))
    reasons = BayCon(LoanModel(), X, reason_codes=codes).reason_list(REFUSED, Target.label("good"), None)
    assert {one.feature: one.value for one in reasons}["income"] == {"income": 50, "debt": 20.5}


def test_sampled_shortfalls_are_exact_for_effects_of_pairs():
    table = pd.DataFrame(np.random.default_rng(0).integers(1, 10, (40, 10)), columns=list("abcdefghij"))
    weights = np.arange(10)
    explainer = BayCon(
        lambda rows: rows @ weights + rows.a * rows.b, table, reason_codes=ReasonCodes(reference=table)
    )
    expected = weights * (table.mean() - 1)
    expected["a"] += ((table.a - 1) * (table.b + 1) / 2).mean()
    expected["b"] += ((table.b - 1) * (table.a + 1) / 2).mean()
    found = explainer.reason_list([1] * 10, Target.at_least(200), None)
    assert {one.feature: one.shortfall for one in found} == pytest.approx(expected.to_dict())


def test_a_short_budget_gives_no_reasons_and_is_kept():
    model = LoanModel()
    explainer = BayCon(model, X)
    model.asked.clear()
    assert explainer.reasons(REFUSED, Target.label("good"), max_model_rows=50) is None
    assert sum(map(len, model.asked)) <= 50
