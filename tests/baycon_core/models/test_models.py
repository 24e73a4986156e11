"""Real models of every kind, and their plain forms against the models themselves."""

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from baycon_core import BayCon, Target
from samples import REFUSED, bundled, encoded, loans

X, Y = bundled("diabetes")
KERNELS = ["rbf", "poly", "sigmoid", "linear"]
FAST = [
    ensemble.RandomForestClassifier(10),
    ensemble.ExtraTreesClassifier(10, class_weight="balanced"),
    ensemble.RandomForestRegressor(10),
    tree.DecisionTreeRegressor(),
    *(make_pipeline(MinMaxScaler(), svm.SVC(kernel=kernel, coef0=0.3)) for kernel in KERNELS),
    *(make_pipeline(StandardScaler(), svm.NuSVR(kernel=kernel)) for kernel in KERNELS),
    TransformedTargetRegressor(make_pipeline(MinMaxScaler(), svm.SVR()), transformer=StandardScaler()),
]


@pytest.mark.parametrize("model", FAST)
def test_plain_forms_equal_the_model(model):
    model.fit(X[:300], (Y[:300] == "tested_positive") * 3)
    method = next(m for m in ("predict_proba", "decision_function", "predict") if hasattr(model, m))
    setup = BayCon(model, X, plausibility=None)._setup
    form = setup.black_box.form(setup.space, setup.sample[0])
    tolerance = 0 if form.is_exact else 1e-8
    output = form.output(form.raw(setup.sample[300:]))
    np.testing.assert_allclose(output, getattr(model, method)(X[300:]), rtol=0, atol=tolerance)


class Contrary(ensemble.RandomForestClassifier):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, ::-1]


CLASSIFIERS = [
    Contrary(10, random_state=0),
    ensemble.RandomForestClassifier(2, random_state=0),  # many tied votes
    FixedThresholdClassifier(LogisticRegression(max_iter=999), threshold=0.8),
    FixedThresholdClassifier(LogisticRegression(max_iter=999), threshold=0.2),
    make_pipeline(StandardScaler(), svm.SVC()),
    ensemble.HistGradientBoostingClassifier(max_iter=20),
    xgboost.XGBClassifier(n_estimators=20),
    lightgbm.LGBMClassifier(n_estimators=20, verbose=-1),
]


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_the_models_own_predict_decides(model):
    model.fit(X[4:], (Y[4:] == "tested_positive").astype(int))
    results = BayCon(model, X, random_state=0).explain_many(X[:4], Target.other_class())
    for result, before in zip(results, model.predict(X[:4]), strict=True):
        assert result.prediction == before
        assert set(model.predict(result.counterfactuals)) == {1 - before}


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(n_estimators=20, enable_categorical=True),
        lightgbm.LGBMClassifier(n_estimators=20, verbose=-1),
        encoded(xgboost.XGBClassifier(n_estimators=20)),
    ],
)
def test_boosted_models_with_categories_and_gaps(model):
    data, labels = bundled("german_credit")
    data = data.astype(dict.fromkeys(data.select_dtypes(exclude="number"), "category"))
    data["age"] = data.age.mask(data.index % 3 == 1)
    model.fit(data, (labels == "good").astype(int))
    found = BayCon(model, data, random_state=0).explain(data.iloc[[1]], Target.other_class()).counterfactuals
    assert set(model.predict(found)) == {1 - model.predict(data)[1]}
    assert found.dtypes.equals(data.dtypes)


@pytest.mark.parametrize(
    "model", [xgboost.XGBRegressor(n_estimators=20), lightgbm.LGBMRegressor(n_estimators=20, verbose=-1)]
)
def test_boosted_regressors(model):
    data = X.drop(columns="plas")
    model.fit(data, X.plas)
    found = (
        BayCon(model, data, random_state=0).explain(data.iloc[3], Target.between(130, 135)).counterfactuals
    )
    assert len(found)
    assert ((model.predict(found) >= 130) & (model.predict(found) <= 135)).all()


@pytest.mark.parametrize("model", [svm.SVC(), svm.SVC(decision_function_shape="ovo"), LogisticRegression()])
@pytest.mark.parametrize("wanted", ["NUC", "MIT"])
def test_many_string_classes(model, wanted):
    data, labels = bundled("yeast")
    keep = labels.isin(["CYT", "NUC", "MIT", "ME3"])
    model.fit(data[keep], labels[keep])
    row = data[model.predict(data) == "CYT"].iloc[0]
    found = BayCon(model, data, plausibility=None, random_state=0).explain(row, Target.label(wanted))
    assert set(model.predict(found.counterfactuals)) == {wanted}


def test_a_function_that_gives_probabilities():
    def model(rows):
        return np.column_stack([1 - rows.income / 100, rows.income / 100])

    result = BayCon(model, loans(), random_state=0).explain(REFUSED, Target.probability(1, at_least=0.7))
    assert result.counterfactuals.income[0] == 70
