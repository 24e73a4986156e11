"""The paper's formulas (Romashov et al., IJCAI 2022, equations 1 to 5).

The score is F = S_x * S_y * S_f. `distance.Gower` measures the distance in S_x.
"""

from typing import Any

import numpy as np

from baycon_core._common import Array

THETA = 1e-12


def s_x(gower_distance: Any) -> Any:
    return 1 - gower_distance


def s_f(n_changed: Any, n_features: int) -> Any:
    """The share of features unchanged. Equation 5 prints the share changed; Table 3 uses this."""
    return 1 - n_changed / n_features


def s_y_regression(output: Array, original: float, low: float, high: float) -> Array:
    """1 inside [low, high]; outside, the share of the way from the original output to the nearer bound."""
    bound = np.clip(output, low, high)
    covered = 1 - np.abs(output - bound) / (np.abs(original - bound) + THETA)
    # Rounding must not lift a miss to 1, which marks a counterfactual.
    return np.where(output == bound, 1.0, np.clip(covered, 0, np.nextafter(1, 0)))
