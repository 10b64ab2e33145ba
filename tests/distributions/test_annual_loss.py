"""The annual loss against a different method: an FFT on ever finer grids, extrapolated to no spacing."""

import math
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import exactbayes as eb
from exactbayes.distributions.annual_loss import AnnualLoss
from exactbayes.distributions.layer import Layer


def on_grid(layer, index, shape, years, quarters, cells):
    """P(total > x) at whole quarters of the limit that are not multiples of it, for a threshold of 1."""
    limit, attachment = layer
    size = cells * 2 ** math.ceil(math.log2(2 * max(quarters) + 8))
    y = np.arange(cells + 1) * limit / cells
    # Each cell's probability is shared between its two ends, so that the error has only even powers of the spacing.
    halves = -np.diff((1 + y / attachment) ** -index) / 2
    payment = np.append(halves, (1 + limit / attachment) ** -index) + np.append(0, halves)
    tilt = np.exp(-30 * np.arange(size) / size)
    transform = np.fft.rfft(payment * tilt[: cells + 1], size)
    total = np.fft.irfft((1 + attachment**-index / years * (1 - transform)) ** -shape) / tilt
    places = np.array(quarters) * cells // 4
    return 1 - np.cumsum(total)[places] + total[places] / 2


def extrapolated(*arguments):
    table = [on_grid(*arguments, cells) for cells in (64, 128, 256, 512)]
    for power in (4, 16, 64):
        table = [(power * fine - coarse) / (power - 1) for coarse, fine in pairwise(table)]
    return table[0]


@pytest.mark.parametrize(
    ("layer", "shape", "years", "quarters"),
    [
        (Layer(20, 5), 109.5, 11, [1, 3, 5, 7, 9, 10]),
        (Layer(0.2, 1.5), 30.5, 2, [13, 34, 47, 63]),
        (Layer(3, 1), 200.5, 10, [19, 26, 35, 45]),
        (Layer(2, 1), 3000.5, 30, [150, 171, 201]),
        (Layer(4, 2), 1.5, 0.5, [2, 5, 21]),
    ],
)
def test_tail_against_the_grid(layer, shape, years, quarters):
    indices, weights = [0.8, 1.0, 1.7], [0.2, 0.3, 0.5]
    loss = AnnualLoss(layer, 1.0, eb.Finite(indices, weights), eb.Gamma(shape, years))
    expected = weights @ np.array([extrapolated(layer, index, shape, years, quarters) for index in indices])
    assert_allclose(loss.sf(np.array(quarters) * layer.limit / 4), expected, rtol=0, atol=2e-11)


@pytest.fixture(scope="module")
def loss():
    return AnnualLoss(Layer(20, 5), 1.0, eb.Gamma(110, 68), eb.Gamma(109.5, 11))


def test_average_over_a_continuous_index(loss):
    nodes, weights = np.polynomial.legendre.leggauss(40)
    index = 1.8 + 1.2 * nodes
    weights = 1.2 * weights * stats.gamma.pdf(index, 110, scale=1 / 68)
    expected = weights @ [extrapolated(loss.layer, each, 109.5, 11, [7])[0] for each in index]
    assert loss.sf(35) == pytest.approx(expected, rel=1e-9)
    assert loss.p_zero == pytest.approx(weights @ stats.nbinom.pmf(0, 109.5, 1 / (1 + 5**-index / 11)), rel=1e-9)


def test_atoms_and_quantiles(loss):
    before, at, after = loss.sf([20 - 1e-9, 20, 20 + 1e-9])
    one_full_loss = eb.Gamma(110, 68).expect(lambda t: stats.nbinom.pmf(1, 109.5, 1 / (1 + 5**-t / 11)) * 5**-t)
    assert before - at == pytest.approx(one_full_loss, rel=1e-8)
    assert at == pytest.approx(after, rel=1e-9)
    assert loss.isf((before + at) / 2) == 20
    assert loss.ppf(loss.p_zero / 2) == 0
    tails = np.array([0.4, before * 1.0001, at * 0.9999, 0.005])
    assert_allclose(loss.sf(loss.isf(tails)), tails, rtol=1e-9)


def test_an_unlimited_layer_is_the_limit_of_wide_ones():
    wide, unlimited = (AnnualLoss(Layer(limit, 2), 1.0, eb.Gamma(8, 9), eb.Gamma(8.5, 3)) for limit in (1e30, math.inf))
    assert unlimited.isf(0.005) == pytest.approx(wide.isf(0.005), rel=1e-9)
    # So far out the total is one huge loss.
    single = eb.Gamma(8, 9).expect(lambda t: -np.expm1(-8.5 * np.log1p((2 + 1e9) ** -t / 3)))
    assert unlimited.sf(1e9) == pytest.approx(single, rel=1e-2)
