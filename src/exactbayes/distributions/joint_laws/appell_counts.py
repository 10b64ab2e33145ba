"""Pairs of counts whose probabilities are the terms of Appell's F2 or F4.

`Mixture(Ladder(Gamma(...)), law.marginal(key))` runs on compiled kernels, for either count or for F4's "total".
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np

from exactbayes.distributions.counts import GeneralizedHypergeometric
from exactbayes.distributions.joint_laws.base import Coordinates, Joint, Labels
from exactbayes.distributions.mixtures.node_counts import NodeCounts
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special.appell import checked_f2, checked_f4
from exactbayes.special.double_series import DoubleSeries, DoubleSums
from exactbayes.special.double_terms import F2


class AppellCounts(Joint):
    """P(K1 = m, K2 = n) is term (m, n) of `_series` over its sum."""

    discrete: ClassVar[bool] = True
    _derived = ("_sums",)

    @property
    def _series(self) -> DoubleSeries:
        raise NotImplementedError

    @cached_property
    def _sums(self) -> DoubleSums:
        sums = self._series.sums()
        self._series.require_digits(sums)
        return sums

    def _led_by(self, index: int) -> tuple[DoubleSeries, tuple[Real, Real]]:
        """The series and its anchor, with this count first."""
        return (self._series.swapped(), self._sums.anchor[::-1]) if index else (self._series, self._sums.anchor)

    def _default_labels(self) -> Labels:
        return Labels(("k1", "k2"))

    def _marginal(self, index: int) -> NodeCounts:
        return _Marginal._of(law=self, index=index)

    def _conditional(self, index: int, at: Points) -> GeneralizedHypergeometric:
        return GeneralizedHypergeometric._of_series(self._led_by(index)[0].row(at.x))

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        m, n = (point.x for point in at)
        inside = (m >= 0) & (m % 1 == 0) & (n >= 0) & (n % 1 == 0)
        log_terms = self._series.log_terms(np.where(inside, m, 0.0), np.where(inside, n, 0.0), self._sums.anchor)
        return np.where(inside, log_terms - self._sums.log_sum, -np.inf)

    def _covariance(self, first: int, second: int) -> Real:
        return self._sums.covariance


class _Marginal(NodeCounts):
    """One of the counts. Each probability is a Gauss hypergeometric function, as in (4.43)."""

    def __repr__(self) -> str:
        return f"{self._values[0]!r}.marginal({self._values[1]})"

    def _window(self) -> tuple[Real, Real]:
        law, index = self._values
        return law._led_by(index)[0].window()[:2]

    def _log_density(self, at: Points) -> Real:
        law, index = self._values
        series, anchor = law._led_by(index)
        return series.log_rows(at.x, anchor)[0] - law._sums.log_sum

    def _moments(self) -> tuple[Real, Real]:
        law, index = self._values
        return law._sums.means[index], law._sums.variances[index]


class _Total(NodeCounts):
    """K1 + K2 under an F4: the S of Remark 4.5."""

    def __repr__(self) -> str:
        return f"{self._values[0]!r}.marginal('total')"

    def _window(self) -> tuple[Real, Real]:
        (low1, high1), (low2, high2) = (marginal._window() for marginal in self._values[0]._marginals)
        return low1 + low2, high1 + high2

    def _log_density(self, at: Points) -> Real:
        (law,) = self._values
        return law._series.log_diagonals(at.x, law._sums.anchor) - law._sums.log_sum

    def _moments(self) -> tuple[Real, Real]:
        sums = self._values[0]._sums
        return sum(sums.means), sum(sums.variances) + 2 * sums.covariance


class AppellF2(AppellCounts):
    """P(m, n) is proportional to (a)_(m+n) (b1)_m (b2)_n x^m y^n / ((c1)_m (c2)_n m! n!), for x + y < 1: (3.13)."""

    example = (7.0, 3.0, 1.5, 2.0, 5.0, 0.27, 0.24)

    def __init__(self, a: Real, b1: Real, b2: Real, c1: Real, c2: Real, x: Real, y: Real) -> None:
        self._store(self._of_series(checked_f2("AppellF2", a, b1, b2, c1, c2, x, y))._fields)

    @classmethod
    def _of_series(cls, series: DoubleSeries) -> AppellF2:
        _, a, b1, b2, c1, c2, x, y, x_gap, y_gap = series
        return cls._of(a=a, b1=b1, b2=b2, c1=c1, c2=c2, x=x, y=y, _x_gap=x_gap, _y_gap=y_gap)

    @property
    def _series(self) -> DoubleSeries:
        return DoubleSeries(F2, *self._values)


def _total(law: AppellF4) -> NodeCounts:
    return law._total


class AppellF4(AppellCounts):
    """P(m, n) is proportional to (a)_(m+n) (b)_(m+n) x^m y^n / ((c1)_m (c2)_n m! n!), for √x + √y < 1.

    It is the law of (K′, L′) in Example 4.11, where c1 goes with x. `marginal("total")` is the law of their sum.
    """

    example = (5.0, 5.0, 3.0, 2.0, 0.15, 0.09)

    def __init__(self, a: Real, b: Real, c1: Real, c2: Real, x: Real, y: Real) -> None:
        _, a, b, _, c1, c2, x, y, _, _ = checked_f4("AppellF4", a, b, c1, c2, x, y)
        self._store({"a": a, "b": b, "c1": c1, "c2": c2, "x": x, "y": y})

    @property
    def _series(self) -> DoubleSeries:
        return DoubleSeries.f4(*self._values)

    @cached_property
    def _total(self) -> NodeCounts:
        return _Total._of(law=self)

    def _default_labels(self) -> Labels:
        return super()._default_labels()._replace(quantities=(("total", _total),))
