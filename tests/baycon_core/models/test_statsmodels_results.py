"""The exposure, offset and classes of a statsmodels result, which it does not state in a plain way."""

import numpy as np
import pandas as pd
import pytest

from baycon_core import InputError, StatedModel, adapt_model
from optional import optional

sm = optional("statsmodels.api")

RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "town": RNG.choice(["north", "south"], 60),
        "age": RNG.uniform(1, 3, 60),
        "years": RNG.uniform(1, 5, 60),
        "load": RNG.uniform(-1, 1, 60),
    }
)
CLAIMS = pd.Series(RNG.poisson(X.age * X.years))


def poisson(table, formula="claims ~ age", **added):
    return sm.GLM.from_formula(
        formula, table.assign(claims=CLAIMS), family=sm.families.Poisson(), **added
    ).fit()


def assert_predicts_its_fitted_values(result, rows, offsets):
    adapter = adapt_model(result, rows)
    np.testing.assert_allclose(adapter.predict(rows), result.fittedvalues, rtol=1e-5)
    assert list(adapter.facts.offsets) == offsets


@pytest.mark.parametrize(
    ("added", "offsets"),
    [
        ({"offset": X.load}, ["load"]),
        ({"exposure": X.years, "offset": X.load}, ["years", "load"]),
        ({"exposure": X.age}, ["age"]),
        ({"offset": np.log(X.years).astype("float32")}, ["years"]),
        ({"offset": np.full(60, 0.5)}, []),
    ],
    ids=["offset", "both", "also a term", "single precision", "constant"],
)
def test_the_column_of_an_exposure_or_offset_is_found_by_its_values(added, offsets):
    assert_predicts_its_fitted_values(poisson(X, "claims ~ age + town", **added), X, offsets)


def test_an_exposure_is_found_although_rows_were_dropped_for_their_gaps():
    table = X.assign(age=X.age.mask(X.index % 7 == 0))
    assert_predicts_its_fitted_values(poisson(table, exposure=table.years), table.dropna(), ["years"])


@pytest.mark.parametrize("labels", [np.arange(60) // 2, np.arange(60) + 30], ids=["repeated", "shifted"])
def test_an_exposure_is_found_in_a_table_with_other_row_labels(labels):
    claims, terms = CLAIMS.set_axis(np.arange(60) // 2), X[["age"]].set_axis(np.arange(60) // 2)
    result = sm.GLM(claims, terms, family=sm.families.Poisson(), exposure=X.years.to_numpy()).fit()
    assert_predicts_its_fitted_values(result, X.set_axis(labels), ["years"])


def test_an_exposure_is_found_for_a_model_of_arrays():
    rows = X[["age", "years"]].to_numpy()
    result = sm.GLM(CLAIMS.to_numpy(), rows, family=sm.families.Poisson(), exposure=rows[:, 1]).fit()
    assert_predicts_its_fitted_values(result, rows, [1])


def test_an_exposure_is_taken_from_the_column_that_the_table_has():
    result = poisson(X.assign(duration=X.years), exposure=X.years)
    assert_predicts_its_fitted_values(result, X.rename(columns={"years": "duration"}), ["duration"])


@pytest.mark.parametrize(
    "table",
    [X.drop(columns="years"), X.assign(years=X.years * 1.001), X[:40]],
    ids=["no column", "other values", "fewer rows"],
)
def test_an_exposure_that_the_table_does_not_show_is_refused(table):
    result = sm.GLM(CLAIMS, X[["age"]], family=sm.families.Poisson(), exposure=X.years).fit()
    with pytest.raises(InputError, match="fitted with an exposure"):
        adapt_model(result, table)


@pytest.mark.parametrize("levels", [[False, True], ["no", "yes"], [2, 5], ["0.5", "1.5"], ["1", "few"]])
def test_the_classes_of_a_formula_keep_their_type_and_their_probabilities(levels):
    outcome = pd.Categorical.from_codes((X.index % 4 == 0).astype(int), levels)
    result = sm.GLM.from_formula("y ~ age", X.assign(y=outcome), family=sm.families.Binomial()).fit()
    adapter = adapt_model(result, X)
    shares = dict(zip(map(repr, adapter.classes.tolist()), adapter.scores(X).mean(axis=0), strict=True))
    assert shares == pytest.approx({repr(levels[0]): 0.75, repr(levels[1]): 0.25})


def test_brackets_in_the_names_of_counts_are_no_classes_without_a_formula():
    counts = pd.DataFrame({"n[won]": CLAIMS, "n[lost]": 3})
    result = sm.GLM(counts, X[["age"]], family=sm.families.Binomial()).fit()
    assert adapt_model(result, X).classes.tolist() == [0, 1]


def test_stating_the_output_of_an_adapted_result_leaves_it_a_classifier():
    result = sm.Logit((CLAIMS > 5).astype(int), X[["age"]]).fit(disp=False)
    adapter = adapt_model(result, X)
    as_number = adapt_model(StatedModel(adapter, "number"), X)
    np.testing.assert_allclose(as_number.predict(X), result.predict())
    assert not as_number.inner.predicts_probability
    assert adapter.predict(X).tolist() == (result.predict() > 0.5).tolist()
