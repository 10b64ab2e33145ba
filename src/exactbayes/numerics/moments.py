"""The mean and variance of a function from its values at the nodes of a finished mesh, where those suffice."""

import math

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.chebyshev import NODES, ORDER, WEIGHTS, relative_exp, roughness
from exactbayes.numerics.jit import reduction_kernel
from exactbayes.numerics.mesh import HIGH, LOW, ROW, SCALE, TOTAL, UNIT

# A whole panel's integral is far better than the interpolant that `roughness` judges.
_TOLERANCE = 3e-10
_TRUNCATION = 1e-11


@reduction_kernel
def node_moments(mesh: Floats, logs: Floats, totals: Floats, values: Floats, scratch: Floats, out: Floats) -> None:
    """Write each row's mean and variance, or NaN if the mesh is too coarse or too short for them."""
    first = 0
    while first < mesh.shape[0]:
        row, after = int(mesh[first, ROW]), first
        mass = mean = size = 0.0
        while after < mesh.shape[0] and mesh[after, ROW] == row:
            half = 0.5 * (mesh[after, HIGH] - mesh[after, LOW])
            # Not `relative_exp`, which drops a panel that a large function may revive.
            factor = half * math.exp(mesh[after, SCALE] - totals[row, UNIT]) / totals[row, TOTAL]
            for j in range(ORDER):
                scratch[after, j] = factor * relative_exp(logs[after, j] - mesh[after, SCALE])
            for j in range(ORDER):
                mass += WEIGHTS[j] * scratch[after, j]
                mean += WEIGHTS[j] * scratch[after, j] * values[after, j]
                size += WEIGHTS[j] * scratch[after, j] * abs(values[after, j])
            after += 1
        variance = mean_error = variance_error = 0.0
        for panel in range(first, after):
            for j in range(ORDER):
                scratch[panel, j] *= values[panel, j] - mean
            mean_error += roughness(scratch[panel])
            for j in range(ORDER):
                scratch[panel, j] *= values[panel, j] - mean
                variance += WEIGHTS[j] * scratch[panel, j]
            variance_error += roughness(scratch[panel])
        trusted = mean_error < _TOLERANCE * size and variance_error < _TOLERANCE * variance and mass > 1 - _TRUNCATION
        for panel, outer, inner in ((first, 0, 2), (after - 1, ORDER - 1, ORDER - 3)):
            # What lies beyond an end, were the variance's integrand to go on falling at its present rate.
            ratio = (values[panel, inner] - mean) / (values[panel, outer] - mean)
            fall = (logs[panel, inner] - logs[panel, outer] + 2 * math.log(abs(ratio))) / (NODES[2] - NODES[0])
            half = 0.5 * (mesh[panel, HIGH] - mesh[panel, LOW])
            end = half * math.exp(logs[panel, outer] - totals[row, UNIT]) / totals[row, TOTAL]
            distance = abs(values[panel, outer] - mean)
            small = end * distance**2 < _TRUNCATION * variance * fall and end * distance < _TRUNCATION * size * fall
            trusted &= small or logs[panel, outer] == -math.inf
        out[0, row], out[1, row] = (mean, variance) if trusted else (math.nan, math.nan)
        first = after
