"""A ladder of gammas or betas whose Poisson count has a mean that is itself random, on the nodes of a mesh.

Averaging the count's probabilities once leaves one short sum for each tail or density. A signed statistic has a
second ladder, half a rung higher, which is odd in the noncentrality and carries the difference between its sides.
The results have a small absolute error, so they serve for all but the far tails.
"""

import math

from exactbayes.numerics.arrays import Floats, Indices
from exactbayes.numerics.chebyshev import ORDER, WEIGHTS, roughness
from exactbayes.numerics.jit import borrowing_kernel, reduction_kernel
from exactbayes.special import rungs as rung
from exactbayes.special.rungs import Rungs

LARGEST_MEAN = 400.0
"""Each sum starts at zero, where a larger mean would let terms that matter underflow."""

# A whole panel's integral is far better than the interpolant that `roughness` judges. Against adaptive quadrature on
# 7,000 random designs the ratio was at most 2e-6.
_ERROR_PER_ROUGHNESS = 2e-5
_TWO_OVER_ROOT_PI = 2 / math.sqrt(math.pi)


@reduction_kernel
def average_counts(
    roots: Floats, masses: Floats, owners: Indices, lengths: Indices, weights: Floats, errors: Floats, scratch: Floats
) -> None:
    """Add each panel to the `weights` of its owner, by ladder and count, and its error to `errors`.

    `roots` are the signed square roots of the Poisson means, and `lengths` says how many counts a panel reaches.
    """
    term, cumulative = scratch[0], scratch[1]
    for panel in range(len(owners)):
        for odd in range(weights.shape[1]):
            for j in range(ORDER):
                root = roots[panel, j]
                term[j] = masses[panel, j] * math.exp(-root * root) * (_TWO_OVER_ROOT_PI * root if odd else 1.0)
                cumulative[j] = 0.0
            roughest = 0.0
            for k in range(lengths[panel]):
                total, step = 0.0, 1 / (k + 1 + 0.5 * odd)
                for j in range(ORDER):
                    total += WEIGHTS[j] * term[j]
                    cumulative[j] += term[j]
                    term[j] *= roots[panel, j] * roots[panel, j] * step
                weights[owners[panel], odd, k] += total
                # Summed by parts, a tail is an average of the cumulative weights, and no rougher than the roughest.
                if k < 4 or k % 4 == 0:
                    roughest = max(roughest, roughness(cumulative))
            errors[owners[panel]] += _ERROR_PER_ROUGHNESS * roughest


@borrowing_kernel
def sum_ladders(weights: Floats, lengths: Indices, inputs: Floats, results: Floats) -> None:
    """For columns of row, rungs and side: the upper tail, the density of u, and the largest density of a rung."""
    for i in range(inputs.shape[1]):
        row, tail, density, largest = int(inputs[0, i]), 0.0, 0.0, 0.0
        for odd in range(weights.shape[1]):
            rungs = Rungs(inputs[1, i] + 0.5 * odd, inputs[2, i], inputs[3, i], inputs[4, i])
            beyond, gap = (
                math.exp(rung.log_tail(rungs, 0.0, True)),
                math.exp(rung.log_density(rungs, 0.0)) / rungs.shape,
            )
            side = inputs[5, i] if odd else 1.0
            for k in range(lengths[row]):
                weight, height = side * weights[row, odd, k], gap * (rungs.shape + k)
                tail += weight * beyond
                density += weight * height
                largest = max(largest, height)
                beyond += gap
                gap *= rung.step_ratio(rungs, float(k))
        results[0, i], results[1, i], results[2, i] = tail, density, largest
