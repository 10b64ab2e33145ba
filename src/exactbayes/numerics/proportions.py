"""The weights of a mixture of known components that fit some data best."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from exactbayes.errors import ConvergenceError
from exactbayes.numerics.arrays import Floats

_WARM_UP_STEPS, _MOST_STEPS = 20, 500
_RIDGE = 1e-10


def best_proportions(log_densities: Floats, counts: Floats) -> Floats:
    """The weights w that maximise Σ_i counts_i log Σ_j w_j densities_ij. Most weights are zero.

    The problem is convex. Subtracting Σ counts × Σ w makes the weights sum to 1 by themselves, so each Newton step is
    a non-negative least-squares problem.
    """
    densities, total = np.exp(log_densities - log_densities.max(axis=1, keepdims=True)), counts.sum()
    weights = np.full(densities.shape[1], 1 / densities.shape[1])
    for _ in range(_WARM_UP_STEPS):  # EM finds the order of magnitude of a rare component sooner than Newton does.
        weights = weights * (counts / (densities @ weights) @ densities) / total
    for _ in range(_MOST_STEPS):
        shares = densities / (densities @ weights)[:, None]
        gradient = counts @ shares - total
        step = _newton_point(shares.T * counts @ shares, gradient, weights) - weights
        if (gain := gradient @ step) < 1e-7 + 1e-14 * total:
            return (weights + step) / (weights + step).sum()
        change = shares @ step
        # The quadratic is blind to the cost of leaving a rare cell unexplained, so no density may fall far at once.
        length = min(1.0, 0.75 / max(-change.min(), 0.75))
        while counts @ np.log1p(length * change) - length * total * step.sum() < 0.01 * length * gain:
            length /= 2
        weights = weights + length * step
    raise ConvergenceError("The weights of the mixture did not converge.")


def _newton_point(curvature: Floats, gradient: Floats, weights: Floats) -> Floats:
    """Where the quadratic about `weights` is highest, among non-negative weights."""
    scale = np.sqrt(np.maximum(curvature.diagonal(), 1.0))
    root = cholesky(curvature / np.outer(scale, scale) + _RIDGE * np.eye(len(scale)))
    target = root @ (weights * scale) + solve_triangular(root, gradient / scale, trans="T")
    try:
        return nnls(root, target, maxiter=50 * len(scale))[0] / scale
    except RuntimeError as error:
        raise ConvergenceError("A step for the weights of the mixture did not converge.") from error
