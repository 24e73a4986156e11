"""The paper's formulas (Romashov et al., IJCAI 2022, equations 1 to 5), on coded rows."""

from typing import Any

import numpy as np

from baycon_core._common import Array
from baycon_core._space import FeatureSpace

THETA = 1e-12


def changed(rows: Array, x: Array) -> Array:
    """Which features differ from x. A value that stays missing is unchanged."""
    differs: Array = rows != x
    if np.isnan(x).any():
        differs &= ~(np.isnan(rows) & np.isnan(x))
    return differs


def feature_distances(rows: Array, x: Array, space: FeatureSpace) -> Array:
    """Gower's terms: the change over the training range, or 1 for another level or a filled gap."""
    # Level codes are whole numbers over a span of 1, so the cap of 1 serves both kinds of feature.
    terms: Array = np.fmin(np.abs(rows - x) * space.inverse_span, 1)
    if np.isnan(x).any():
        terms[np.isnan(rows) & np.isnan(x)] = 0
    return terms


def gower(rows: Array, x: Array, space: FeatureSpace) -> Array:
    return np.asarray(feature_distances(rows, x, space).mean(axis=-1))


def s_x(gower_distance: Array) -> Array:
    return 1 - gower_distance


def s_f(n_changed: Array, n_features: int) -> Array:
    """The share of features unchanged. Equation 5 prints the share changed; Table 3 uses this."""
    return 1 - n_changed / n_features


def closeness(gower_distance: Any, n_changed: Any, n_features: int) -> Array:
    """S_x * S_f: the part of F that is known without asking the model."""
    return s_x(gower_distance) * s_f(n_changed, n_features)


def s_y_regression(output: Array, original: float, low: float, high: float) -> Array:
    """1 inside [low, high]; outside, the share of the way from the original output to the nearer bound."""
    bound = np.clip(output, low, high)
    covered = 1 - np.abs(output - bound) / (np.abs(original - bound) + THETA)
    # Rounding must not lift a miss to 1, which marks a counterfactual.
    return np.where(output == bound, 1.0, np.clip(covered, 0, np.nextafter(1, 0)))
