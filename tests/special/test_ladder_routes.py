"""The ladder's tail in vector lanes against its general walk and stride, across the seams between them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from exactbayes.numerics.parallel import evaluate
from exactbayes.special import ladder
from exactbayes.special.ladder_lanes import ordinary_log_tails
from exactbayes.special.series import Series

SIZE = 20_000


def general_log_tails(table, results):
    results[:] = np.nan
    ladder._other_log_tails(table, results)


@pytest.mark.parametrize(("uppers", "lowers"), [(0, 0), (1, 0), (0, 1), (1, 1), (2, 1)])
def test_both_routes_agree(uppers, lowers):
    rng = np.random.default_rng(10 * uppers + lowers)

    def between(low, high):
        return np.exp(rng.uniform(np.log(low), np.log(high), SIZE))

    z = between(1e-3, 0.99) if uppers > lowers else between(1e-3, 3e3) ** (1 + lowers - uppers)
    series = Series(*(tuple(between(1e-6, 2e3) for _ in range(count)) for count in (uppers, lowers)), z, 1 - z)
    sums, shape = series.sums(), between(0.01, 3e3)
    other = np.where(rng.random(SIZE) < 0.5, np.inf, between(0.1, 1e6))
    centre = shape + sums.mean
    y = centre * np.exp(np.minimum(np.sqrt(centre + sums.variance) / centre, 3) * rng.standard_t(3, SIZE).clip(-30, 9))
    rest = 1 / (1 + y / other)
    y = np.where(other < np.inf, y / other * rest, y)
    arguments = *series.rows(), *sums, shape, other, y, rest, rng.random(SIZE) < 0.5
    lanes, general = (evaluate(kernel, *arguments)[0] for kernel in (ordinary_log_tails, general_log_tails))
    both = ~np.isnan(lanes + general)
    assert both.mean() > 0.3
    assert_allclose(lanes[both], general[both], rtol=1e-12, atol=2e-10)
