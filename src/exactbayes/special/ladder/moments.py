"""The moments of a ladder of betas, which unlike those of gammas do not follow from the count's."""

import math

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing_kernel
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.stride import MAX_NODES, NEGLIGIBLE, stride_node
from exactbayes.special.series import Series, stride_over
from exactbayes.special.terms import (
    log_term_ratio,
    read_terms,
)


@borrowing_kernel
def _beta_moments(table: Floats, results: Floats) -> None:
    for i in range(table.shape[1]):
        terms, shape, other = read_terms(table, i), table[-2, i], table[-1, i]
        stride, last_peak = stride_over(terms, 0.0)
        # Means are measured from that of the central rung, in units of its distance from 1.
        central = shape + other + stride.centre
        total = first = second = 0.0
        for direction in (1.0, -1.0):
            for count in range(direction < 0, MAX_NODES):
                k, offset, weight = stride_node(stride, direction * count)
                if k < 0:
                    break
                weight *= math.exp(log_term_ratio(terms, k, stride.centre, offset))
                size = shape + other + k
                square = (offset / size) ** 2 + (central / size) ** 2 * (shape + k) / (other * (size + 1))
                total += weight
                first += weight * offset / size
                second += weight * square
                spent = weight <= NEGLIGIBLE * total and weight * square <= NEGLIGIBLE * second
                if (spent and (direction < 0 or k > last_peak)) or stride.step < 1e-9:
                    break
        unit, shift = other / central, first / total
        results[0, i] = (shape + stride.centre) / central + unit * shift
        results[1, i] = unit * unit * (second / total - shift * shift)


def beta_moments(weights: Series, shape: Real, other: Real) -> tuple[Real, Real]:
    """The mean and variance of a ladder of betas."""
    mean, variance = evaluate(_beta_moments, *weights.rows(), shape, other, outputs=2, chunk=2048)
    return mean, variance
