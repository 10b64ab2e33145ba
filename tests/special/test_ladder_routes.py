"""The ladder's tail in vector lanes against its general walk and stride, across the seams between them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import exactbayes as eb
from exactbayes.numerics.parallel import evaluate
from exactbayes.special import ladder
from exactbayes.special.ladder.lanes import ordinary_log_tails
from exactbayes.special.series import Series

SIZE = 20_000


def general_log_tails(table, results):
    results[:] = np.nan
    ladder.tails._other_log_tails(table, results)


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


@pytest.mark.parametrize("least", [1.0, 80.0])
def test_moments_alone_equal_those_of_the_sums(least):
    a, c, z = np.exp(np.random.default_rng(0).uniform(np.log([0.01, 0.01, least]), np.log([9, 9, 1e4]), (SIZE, 3))).T
    series = Series((a,), (c,), z, 0.0)
    assert_allclose(series.moments(), series.sums()[2:], rtol=1e-11)


def test_counts_too_large_to_sum_are_refused():
    with pytest.raises(eb.ConvergenceError, match="too close together"):
        eb.Mixture(lambda k: eb.Gamma(1 + k, 1), eb.Poisson(1e24)).sf(1.0)
