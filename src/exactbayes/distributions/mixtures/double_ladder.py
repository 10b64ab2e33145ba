"""Beta prime laws with both shapes raised by counts: the doubly noncentral F and its predictive laws."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.batched import Batched, Bound, batch_shape_of, fill_gaps, flat, prepare, row_numbers, take
from exactbayes.distributions.counts import Poisson, SeriesLaw
from exactbayes.distributions.gamma_beta import BetaPrime
from exactbayes.distributions.joint_laws.base import points_of
from exactbayes.distributions.joint_laws.count_grid import DEPTHS, LOG_SMALLEST, Grid, forecast_grid
from exactbayes.distributions.mixtures.base import ContinuousMixture, Ladder, LadderMixture
from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Real, anywhere, as_real, choose, flatten, quiet
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import rungs
from exactbayes.special.double_series import DoubleSeries
from exactbayes.special.double_terms import F2
from exactbayes.special.gamma import LOG_SQRT_2PI
from exactbayes.special.rungs import Rungs
from exactbayes.special.series import Series

_NORMAL_FROM = 1e10


class DoubleLadder(Batched):
    """The components of (3.12): `law`, with its shapes raised by the two counts on the last axis of k."""

    def __init__(self, law: BetaPrime) -> None:
        self._store({"law": law})

    @property
    def law(self) -> BetaPrime:
        return self._values[0]

    def raised(self, first: Real, second: Real) -> BetaPrime:
        a, b, scale = self.law._values
        return BetaPrime._of(a=a + first, b=b + second, scale=scale)

    def __call__(self, k: Real) -> BetaPrime:
        return self.raised(*(count.x for count in points_of(k, (2,))))


def double_series(at: Rungs, first: Series, second: Series) -> DoubleSeries:
    """Weights times the densities of the rungs, for two Poisson counts or for two negative binomial ones."""
    c1, c2, share, rest = at
    x, y = first.z * share, second.z * rest
    if not first.a:
        return DoubleSeries.psi2(c1 + c2, c1, c2, x, y)
    gaps = first.gap + first.z * rest, second.gap + second.z * share
    return DoubleSeries(F2, c1 + c2, first.a[0], second.a[0], c1, c2, x, y, *gaps)


class _DoubleMixture(ContinuousMixture):
    def _support(self) -> tuple[Real, Real]:
        return 0.0, math.inf

    def _landmarks(self) -> Landmarks:
        (a, b, scale), counts = self._values[0].law._values, self.mixing._marginals
        (mean1, variance1), (mean2, variance2) = (law._moments() for law in counts)
        a, b = a + mean1, b + mean2
        spread = np.sqrt((1 + variance1 / a) / a + (1 + variance2 / b) / b)
        return (Landmark(scale * a / b, scale * a / b * np.minimum(spread, 1.5)),)


def _singly_mixed(component: DoubleLadder, first: Any, second: Points) -> LadderMixture:
    return LadderMixture._of(component=Ladder(component.raised(0.0, second.x)), mixing=first)


class IndependentMixture(_DoubleMixture):
    """Over independent counts. The first is summed by a compiled ladder, for each value of the second."""

    def _parts(self) -> tuple[Callable[[Any], Any], Any]:
        first, second = self.mixing._marginals
        return Bound(_singly_mixed, self.component, first), second

    def _log_density(self, at: Points) -> Real:
        observed, (first, second) = self._values[0].law._rungs(at), self.mixing._marginals
        if not isinstance(first, Poisson):
            return _summed(observed, first, second) - at.log
        # Rows run over the smaller count, so that there are few. Exchanging the two leaves logit y its density.
        (c1, c2, share, rest), (mean1,), (mean2,) = observed, first._values, second._values
        x, y = mean1 * share, mean2 * rest
        pairs = (c1, c2), (share, rest), (mean1, mean2)
        c1, c2, share, rest, mean1, mean2 = (choose(x > y, b, a) for pair in pairs for a, b in (pair, pair[::-1]))
        arguments = Rungs(c1, c2, share, rest), Poisson._of(mean=mean1), Poisson._of(mean=mean2)
        log_density = _walked(*arguments)
        if anywhere(normal := np.sqrt(x) * np.sqrt(y) > _NORMAL_FROM):
            log_density = np.where(normal, _by_saddlepoint(arguments[0], mean1, mean2), log_density)
        return fill_gaps(log_density, _summed, *arguments) - at.log


def _log_term(at: Rungs, first: SeriesLaw, second: SeriesLaw, m: Real, n: Real) -> Real:
    """One term of the density of logit y, which the laws evaluate without cancellation."""
    log_rung = rungs.log_densities(at._replace(other=at.other + n), m)
    return first._log_density(Points(m)) + second._log_density(Points(n)) + log_rung


def _summed(at: Rungs, first: SeriesLaw, second: SeriesLaw) -> Real:
    (m, n), log_sum = double_series(at, first._series, second._series).sums()[:2]
    return _log_term(at, first, second, m, n) + log_sum


def _walked(at: Rungs, first: Poisson, second: Poisson) -> Real:
    m, n, log_sum = double_series(at, first._series, second._series).walked()
    return _log_term(at, first, second, m, n) + log_sum


def _by_saddlepoint(at: Rungs, mean1: Real, mean2: Real) -> Real:
    """The log density of logit y for Poisson counts, with a relative error of one over the smaller.

    Scaling the two gamma variables by p and q tilts them until their ratio is centred on the point.
    """
    c1, c2, share, rest = at
    p = q = 1.0
    for _ in range(5):
        tilt = np.sqrt(share * (mean2 + c2 / q)) / np.sqrt(rest * (mean1 + c1 / p))
        p, q = share + rest * tilt, share / tilt + rest
    exponent = (tilt - 1) * (mean1 * rest - mean2 * share / tilt) + c1 * np.log(p) + c2 * np.log(q)
    sizes = c1 + mean1 * p, c2 + mean2 * q
    variance = sum((2 - c / size) / size for c, size in zip((c1, c2), sizes, strict=True))
    return exponent - 0.5 * np.log(variance) - LOG_SQRT_2PI


class _Grids:
    """The grids of a flat batch of forecasts, built as they are needed. It hides that batch from indexing."""

    def __init__(self, counts: Any) -> None:
        prepare(counts.mixing)
        self._counts, self._latest = flat(counts, counts.batch_shape), dict[float, tuple[int, Grid]]()

    def of(self, row: int, depth: float) -> Grid:
        latest = self._latest.get(depth)
        if latest is None or latest[0] != row:
            family, posterior = take(self._counts, row)._parts()
            latest = self._latest[depth] = row, forecast_grid(posterior, family, depth)
        return latest[1]


class ForecastMixture(_DoubleMixture):
    """Over new counts J that are negative binomial given Appell counts K, as under (3.13).

    Four nested sums would be slow, so the law of J is tabulated: to a modest depth, and deeper for a far tail.
    """

    _derived = ("_grids",)

    @cached_property
    def _grids(self) -> tuple[_Grids, Real]:
        return _Grids(self.mixing), row_numbers(self.mixing.batch_shape)

    def _average_on_grids(self, log: Callable[..., Real], *arguments: Any) -> Real:
        """log E exp(log(component, *arguments)). Below `LOG_SMALLEST` it is only a lower bound."""
        grids, row = self._grids
        shape = batch_shape_of((self, arguments))
        rows, parts = flatten(row, shape).astype(np.intp), flat((self.component, *arguments), shape)
        results = np.empty(len(rows))
        for i in np.argsort(rows, kind="stable"):
            component, *rest = take(parts, i)
            for depth in DEPTHS:
                grid = grids.of(int(rows[i]), depth)
                results[i], deep_enough = grid.log_average(log(component.raised(grid.first, grid.second), *rest))
                if deep_enough:
                    break
        return results.reshape(shape)[()]

    def _log_density(self, at: Points) -> Real:
        return self._average_on_grids(BetaPrime._log_density, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        return self._average_on_grids(BetaPrime._log_tail, at, upper)

    @quiet
    def logpdf(self, x: Real) -> Real:
        log_density = super().logpdf(x)
        _require_depth(log_density + np.log(x), x)
        return log_density

    def _precise_log_tail(self, method: str, x: Any, upper: bool) -> Real:
        log_tail = super()._precise_log_tail(method, x, upper)
        _require_depth(log_tail, x)
        return log_tail

    def _moment(self, order: Real) -> Real:
        return np.exp(self._average_on_grids(_log_moment, order))

    def _moments(self) -> tuple[Real, Real]:
        mean = self._moment(1.0)
        return mean, np.exp(self._average_on_grids(_log_spread, choose(mean < np.inf, mean, 0.0)))


def _require_depth(log_probability: Real, x: Any) -> None:
    x = as_real(x, "x")
    message = "This predictive has logarithms only for probabilities above 1e-300; pdf, cdf and sf give 0 beyond that"
    require((log_probability > LOG_SMALLEST) | (x <= 0) | (x == np.inf), message, ConvergenceError, x=x)


def _log_moment(law: BetaPrime, order: Real) -> Real:
    return np.log(law._moment(order))


def _log_spread(law: BetaPrime, centre: Real) -> Real:
    mean, variance = law._moments()
    return np.log(variance + (mean - centre) ** 2)
