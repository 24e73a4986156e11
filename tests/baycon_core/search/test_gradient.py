"""The embedding, and the gradient against differences of the models' own outputs."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC

from baycon_core import (
    Constraints,
    Exact,
    Explainer,
    InputError,
    NotApplicable,
    StatedModel,
    Target,
    Wachter,
)
from optional import optional
from samples import REFUSED, LoanModel, loan_margin, loans

torch = optional("torch")
X = loans().astype({"income": float, "age": float})
MARGIN = loan_margin(X)
LABELS = {2: (MARGIN > 0).astype(int), 3: pd.qcut(MARGIN, 3, labels=False), 0: MARGIN + 100}
NUMBERS = ["income", "debt", "age"]
SPANS = (X[NUMBERS].max() - X[NUMBERS].min()).to_numpy()
SMALL = {"hidden_layer_sizes": (5, 4), "max_iter": 30, "random_state": 0}


class Keeper(Explainer):
    def search(self, search, rng):
        self.kept = search


def search_of(model, target, table=X, row=REFUSED, **settings):
    keeper = Keeper(model, table, **settings)
    keeper.explain(row, target)
    return keeper.kept


def fitted(estimator, n_classes, scaler=None, drop=None):
    steps = make_column_transformer(
        (OneHotEncoder(drop=drop), ["housing"]), (scaler or StandardScaler(), NUMBERS)
    )
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(steps, estimator).fit(X, LABELS[n_classes])


def own_response(model, target, rows):
    if target.kind == "range":
        return model.predict(rows) * (1 if target.high == np.inf else -1)
    if not hasattr(model, "predict_proba"):
        return model.decision_function(rows) * (1 if target.wanted else -1)
    probabilities = model.predict_proba(rows)
    wanted, others = probabilities[:, target.wanted], np.delete(probabilities, target.wanted, axis=1)
    if target.kind == "probability":
        return np.log(wanted / others.sum(axis=1)) - np.log(target.low / (1 - target.low))
    return np.log(wanted / others.max(axis=1))


def assert_exact(model, target, step=1e-6, tolerance=1e-5):
    search = search_of(model, target)
    rows = X[:8]
    response, gradient = search.gradient(search.embedding.points(search.space.encode(rows)))
    np.testing.assert_allclose(response, own_response(model, target, rows), tolerance, tolerance)
    for i, name in enumerate(NUMBERS):
        above, below = (
            own_response(model, target, rows.assign(**{name: rows[name] + sign * step * SPANS[i]}))
            for sign in (1, -1)
        )
        np.testing.assert_allclose(gradient[:, i], (above - below) / (2 * step), tolerance, tolerance)
    points = search.embedding.points(search.space.encode(rows))
    for level in range(3, 6):
        shift = step * np.eye(6)[level]
        above, below = (search.gradient(points + sign * shift)[0] for sign in (1, -1))
        np.testing.assert_allclose(gradient[:, level], (above - below) / (2 * step), tolerance, tolerance)


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (LogisticRegression(), 2),
        (LogisticRegression(), 3),
        *((MLPClassifier(activation=unit, **SMALL), 2) for unit in ("relu", "tanh", "logistic", "identity")),
        (MLPClassifier(**SMALL), 3),
    ],
    ids=str,
)
def test_classifiers(estimator, n_classes):
    for scaler, drop in [(None, None), (MinMaxScaler(), "first")]:
        model = fitted(estimator, n_classes, scaler, drop)
        other = int(model.predict(pd.DataFrame([REFUSED]))[0] == 0)
        assert_exact(model, Target.label(other))
        assert_exact(model, Target.probability(other, 0.9))


def test_a_decision_value():
    assert_exact(fitted(LinearSVC(), 2), Target.label(1))


@pytest.mark.parametrize(
    "estimator",
    [
        Ridge(),
        PoissonRegressor(),
        TransformedTargetRegressor(MLPRegressor(**SMALL), transformer=StandardScaler()),
    ],
    ids=str,
)
def test_regressors(estimator):
    model = fitted(estimator, 0)
    assert_exact(model, Target.at_least(500))
    assert_exact(model, Target.at_most(1))


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (LoanModel, "no kind of model that is read"),
        (lambda: fitted(RandomForestClassifier(3), 2), "made of trees"),
        (lambda: fitted(SVC(), 2), "kernel SVM"),
        (lambda: fitted(LogisticRegression(), 2, FunctionTransformer(np.log1p)), "bins or bends 'income'"),
        (lambda: fitted(CalibratedClassifierCV(LinearSVC(), ensemble=False), 2), "calibrated"),
    ],
)
def test_a_model_without_an_exact_gradient_is_refused_at_set_up(make, reason):
    with pytest.raises(NotApplicable, match=reason):
        Wachter(make(), X, gradients=True)


def test_a_derived_column_that_the_model_uses_has_no_gradient():
    table = X[NUMBERS].eval("net = income - debt")
    model = Ridge().fit(table, MARGIN)
    with pytest.raises(NotApplicable, match="derived"):
        Wachter(model, table, gradients=True, constraints=Constraints(derived={"net": "income - debt"}))


def test_a_network_of_tanh_units_is_not_proved_as_one_of_relu_units():
    model = fitted(MLPClassifier(activation="tanh", **SMALL), 2)
    proof = Exact(model, X).explain(REFUSED, Target.probability(1, 0.9999), max_model_rows=2).proof
    assert proof.kind == "bound" and "only ReLU" in proof.reason


def test_gradient_calls_are_counted_and_share_the_budget():
    explainer = Wachter(fitted(LogisticRegression(), 2), X, gradients=True)
    assert explainer.explain(REFUSED, Target.label(1)).stats.gradient_calls > 10
    stats = explainer.explain(REFUSED, Target.label(1), max_model_rows=10).stats
    assert (stats.model_rows, stats.gradient_calls) == (1, 9)


def module(*last):
    torch.manual_seed(0)
    layers = [torch.nn.BatchNorm1d(3), torch.nn.Linear(3, 6), torch.nn.GELU(), torch.nn.Dropout(0.5), *last]
    network = torch.nn.Sequential(*layers).double()
    for _ in range(50):  # it learns the columns' scales
        network(torch.tensor(X[NUMBERS].to_numpy()))
    return network


@pytest.mark.parametrize("output", ["logits", "probability", "probabilities", "number"])
def test_a_pytorch_module(output):
    last = {"probability": [torch.nn.Sigmoid()], "probabilities": [torch.nn.Softmax(1)]}.get(output, [])
    network = module(torch.nn.Linear(6, 2 if output == "probabilities" else 1), *last)
    table = X[NUMBERS]
    target = Target.at_least(99) if output == "number" else Target.probability(1, 0.999)
    search = search_of(StatedModel(network, output), target, table, table[:1])
    _, gradient = search.gradient(search.embedding.points(table[:5].to_numpy()))
    assert network.training and all(weights.grad is None for weights in network.parameters())

    def response(values):
        given = network.eval()(torch.tensor(values)).detach().numpy()[:, -1]
        return np.log(given / (1 - given)) if last else given

    steps = 1e-6 * np.diag(SPANS)
    differences = [
        response(table[:5].to_numpy() + step) - response(table[:5].to_numpy() - step) for step in steps
    ]
    np.testing.assert_allclose(gradient, np.transpose(differences) / 2e-6, atol=1e-6)


def test_a_module_inside_an_estimator_behind_an_encoder():
    from sklearn.base import BaseEstimator, ClassifierMixin

    class Holder(ClassifierMixin, BaseEstimator):
        def fit(self, rows, y):
            torch.manual_seed(0)
            self.classes_ = np.unique(y)
            self.module_ = torch.nn.Sequential(
                torch.nn.Linear(6, 4), torch.nn.Tanh(), torch.nn.Linear(4, 2)
            ).double()
            return self

        def predict_proba(self, rows):
            return self.module_(torch.tensor(rows)).softmax(1).detach().numpy()

        def predict(self, rows):
            return self.predict_proba(rows).argmax(axis=1)

    assert_exact(fitted(Holder(), 2), Target.probability(1, 0.999))


def test_a_module_needs_a_table_of_numbers():
    with pytest.raises(InputError, match="'housing' has dtype"):
        Wachter(module(), X)


def test_points_turn_back_into_their_rows():
    search = search_of(LoanModel(), Target.label("good"))
    points = search.embedding.points(search.training_rows)
    np.testing.assert_allclose(points[:, 0], (X.income - X.income.min()) / SPANS[0])
    np.testing.assert_array_equal(search.embedding.rows(points), search.training_rows)


def test_a_projection_is_the_nearest_point_that_the_constraints_allow():
    constraints = Constraints(immutable=["age"], increase_only=["income"], allowed={"housing": ["free"]})
    search = search_of(LoanModel(), Target.label("good"), constraints=constraints)
    embedding = search.embedding
    own = 3 + list(search.space.features[3].levels).index("own")
    assert (embedding.low[0], embedding.high[2], embedding.high[own]) == (
        embedding.start[0],
        embedding.start[2],
        0,
    )
    for point in np.random.default_rng(0).normal(0.4, 0.7, (10, 6)):
        nearest = minimize(
            lambda other, point=point: ((other - point) ** 2).sum(),
            embedding.start,
            bounds=np.transpose([embedding.low, embedding.high]),
            constraints={"type": "eq", "fun": lambda other: other[3:].sum() - 1},
            tol=1e-12,
        )
        np.testing.assert_allclose(embedding.project(point[None])[0], nearest.x, atol=1e-5)


def test_what_has_no_size_stays_and_a_cap_keeps_the_largest_moves():
    table = X.assign(age=X.age.mask(X.index % 9 == 0, -8), debt=X.debt.mask(X.index % 7 == 0))
    row = {"income": 50, "debt": np.nan, "age": -8, "housing": "boat"}
    never = StatedModel(lambda rows: np.zeros(len(rows)), "number")
    search = search_of(never, Target.at_least(1), table, row, constraints=Constraints(special={"age": [-8]}))
    np.testing.assert_array_equal(search.embedding.rows(np.ones((1, 6)))[0], [99, *search.x[1:]])
    search = search_of(never, Target.at_least(1), constraints=Constraints(max_changed=1))
    moved = search.embedding.rows(search.embedding.start + np.array([[0.1, 0.3, -0.2, 0, 0, 0]]))[0]
    assert (moved != search.x).tolist() == [False, True, False, False]
