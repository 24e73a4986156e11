"""Wachter with gradients, ROAR, FACE and C-CHVAE, against the optima of their own objectives."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from baycon_core import CCHVAE, FACE, ROAR, Constraints, Cost, NearestExample, NotApplicable, Target, Wachter
from baycon_core.explainers._cchvae.autoencoder import Autoencoder
from samples import REFUSED, bundled, encoded, loan_margin, loans

X = loans()
MODEL = encoded(LogisticRegression(max_iter=2000)).fit(X, loan_margin(X) > 0)
YES = Target.label(True)
BASELINES = [partial(Wachter, gradients=True), ROAR, FACE, partial(CCHVAE, n_training_steps=300)]
PATIENTS, ILL = bundled("diabetes")
LINEAR = make_pipeline(StandardScaler(), LogisticRegression()).fit(PATIENTS, ILL == "tested_negative")
DECLINED = PATIENTS[~LINEAR.predict(PATIENTS)][:6]


@pytest.mark.parametrize("kind", BASELINES)
def test_answers_keep_the_constraints_the_seed_and_the_budget(kind):
    constraints = Constraints(immutable=["age"], increase_only=["income"], allowed={"housing": ["free"]})
    explainer, twin = (kind(MODEL, X, constraints=constraints, random_state=0) for _ in "ab")
    found = explainer.explain(REFUSED, YES).counterfactuals
    assert len(found) == 1 and MODEL.predict(found).all() and found.dtypes.equals(X.dtypes)
    assert (found.age == 40).all() and (found.income >= 50).all() and (found.housing != "own").all()
    (_, again) = pickle.loads(pickle.dumps(twin)).explain_many([REFUSED | {"debt": 30}, REFUSED], YES)
    pd.testing.assert_frame_equal(again.counterfactuals, found)
    for budget in (2, 3, 50):
        stats = explainer.explain(REFUSED, YES, max_model_rows=budget).stats
        assert stats.model_rows + stats.gradient_calls <= budget


@pytest.mark.parametrize("kind", BASELINES)
def test_a_cap_a_probability_and_a_row_that_cannot_move(kind):
    capped = kind(MODEL, X, constraints=Constraints(max_changed=1), random_state=0).explain(REFUSED, YES)
    assert capped.scores.n_changed.tolist() == ([] if kind is FACE else [1])
    sure = kind(MODEL, X, random_state=0).explain(REFUSED, Target.probability(True, 0.99)).counterfactuals
    assert MODEL.predict_proba(sure)[0, 1] >= 0.99
    stuck = Constraints(immutable=["income", "debt", "housing"])
    assert kind(MODEL, X, constraints=stuck, random_state=0).explain(REFUSED, YES).status == "not_found"


def test_wachter_comes_near_the_least_distance_of_a_linear_program():
    deviations = (PATIENTS - PATIENTS.median()).abs().median().to_numpy()
    weights = LINEAR[-1].coef_[0] / LINEAR[0].scale_
    explainer = Wachter(LINEAR, PATIENTS, gradients=True)
    for _, row in DECLINED.iterrows():
        room = [(0, size) for size in (*(PATIENTS.max() - row), *(row - PATIENTS.min()))]
        margin = LINEAR.decision_function(row.to_frame().T)
        least = linprog(np.tile(1 / deviations, 2), [np.append(-weights, weights)], margin, bounds=room).fun
        found = explainer.explain(row, YES).counterfactuals.iloc[0]
        assert least <= ((found - row).abs() / deviations).sum() <= 1.12 * least + 0.05


@pytest.mark.parametrize("gradients", [True, False])
def test_wachter_can_be_told_the_cost(gradients):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 101, (300, 2)), columns=["a", "b"])
    model = Ridge().fit(table, 2 * table.a + table.b)

    def changed(**options):
        settings = {"cost": Cost(weights={"a": 10}), "gradients": gradients, "random_state": 0}
        answer = Wachter(model, table, **settings, **options).explain([20, 20], Target.at_least(89.5))
        return answer.counterfactuals.iloc[0].tolist()

    assert changed() == [35, 20]
    assert changed(distance="cost") == [20, 50]


def test_wachter_changes_a_level_and_hits_a_closed_range():
    only_housing = Constraints(immutable=["income", "debt", "age"])
    result = Wachter(MODEL, X, gradients=True, constraints=only_housing).explain(REFUSED, YES)
    assert result.describe() == "change `housing` from 'rent' to 'own'"
    model = encoded(Ridge()).fit(X, loan_margin(X))
    found = Wachter(model, X, gradients=True).explain(REFUSED, Target.between(-31, -30)).counterfactuals
    assert -31 <= model.predict(found)[0] <= -30


def test_roar_reaches_the_optimum_of_its_objective_and_outlasts_every_shift():
    scaler, weights, intercept = LINEAR[0], LINEAR[-1].coef_[0], LINEAR[-1].intercept_[0]
    bounds = scaler.transform(PATIENTS.agg(["min", "max"])).T

    def worst_log_odds(point):
        return weights @ point + intercept - 0.1 * (np.abs(point).sum() + 1)

    def objective(point, start):
        return -np.log(expit(worst_log_odds(point))) + 0.1 * np.abs(point - start).sum()

    explainer = ROAR(LINEAR, PATIENTS)
    for (_, row), start in zip(DECLINED.iterrows(), scaler.transform(DECLINED), strict=True):
        (found,) = scaler.transform(explainer.explain(row, YES).counterfactuals)
        least = minimize(objective, start, (start,), "Powell", bounds=bounds, tol=1e-9).fun
        assert objective(found, start) <= least + 0.01
        assert worst_log_odds(found) > 0


def test_roar_takes_a_black_box_through_a_local_model_and_no_range():
    found = ROAR(lambda rows: loan_margin(rows) > 0, X, random_state=0).explain(REFUSED, YES)
    assert loan_margin(found.counterfactuals)[0] > 3  # well past the edge
    with pytest.raises(NotApplicable, match="needs a class"):
        ROAR(loan_margin, X).explain(REFUSED, Target.at_least(5))


def test_face_goes_along_the_data_where_the_nearest_row_lies_across_a_gap():
    """The data form a hook. Its tip is near the start through the air, and its bend comes first along it."""
    angles = np.linspace(0.15, 2 * np.pi - 0.15, 200)
    ring = pd.DataFrame({"x": np.cos(angles), "y": np.sin(angles)}).round(3)

    def model(rows):
        return rows.y < 0

    face = FACE(model, ring, n_neighbours=4, random_state=0)
    result = face.explain(ring.iloc[0], YES)
    assert result.counterfactuals.iloc[0].tolist() == ring.iloc[100].tolist()
    assert NearestExample(model, ring).explain(ring.iloc[0], YES).counterfactuals.x[0] > 0.9
    path = face.path(result)
    assert path.iloc[-1].tolist() == ring.iloc[100].tolist() and path.x.is_monotonic_decreasing
    assert np.linalg.norm(path.diff()[1:], axis=1).max() < 0.15


def test_faces_edges_weigh_their_length_by_the_density_at_their_middle():
    table = pd.DataFrame(np.random.default_rng(0).random((30, 2)))
    face = FACE(lambda rows: rows[0] > 0.5, table, n_neighbours=3)
    points = ((table - table.min()) / (table.max() - table.min())).to_numpy()
    edges = face._graph.tocoo()
    for i, j, weight in zip(edges.row, edges.col, edges.data, strict=True):
        squares = ((points - (points[i] + points[j]) / 2) ** 2).sum(axis=1)
        density = np.exp(-squares / (2 * face._variance)).mean()
        assert weight == pytest.approx(-np.log(density) * np.linalg.norm(points[i] - points[j]), abs=1e-6)
    assert edges.nnz == 30 * 4


def test_the_autoencoders_gradient_equals_differences_of_its_loss():
    rng = np.random.default_rng(0)
    features = np.array([0, 1, 1, 1, 2, 3, 3])
    autoencoder = Autoencoder(features, np.isin(features, [1, 3]), features >= 2, 2, 4, rng)
    points = np.column_stack([rng.normal(size=3), np.eye(3), rng.normal(size=3), np.eye(2)[[0, 1, 1]]])
    noise = rng.normal(size=(3, 2))
    for values, gradient in zip(autoencoder.parameters, autoencoder.loss(points, noise)[1], strict=True):
        direction = rng.normal(size=values.shape)
        values += 1e-6 * direction
        above = autoencoder.loss(points, noise)[0]
        values -= 2e-6 * direction
        below = autoencoder.loss(points, noise)[0]
        assert (gradient * direction).sum() == pytest.approx((above - below) / 2e-6, rel=1e-3)


def test_cchvae_keeps_to_the_datas_line_for_the_rows_own_group():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.random(500), "group": rng.choice(["up", "down"], 500)})
    table["b"] = np.where(table.group == "up", table.a, 1 - table.a) + rng.normal(0, 0.01, 500)
    constraints = Constraints(immutable=["group"])
    explainer = CCHVAE(lambda rows: rows.a > 0.7, table, constraints=constraints, n_latent=2, random_state=0)
    for group, start, end in [("up", 0.2, 0.7), ("down", 0.8, 0.3)]:
        found = explainer.explain({"a": 0.2, "group": group, "b": start}, YES).counterfactuals.iloc[0]
        assert (found.a, found.b) == pytest.approx((0.7, end), abs=0.06)
