"""The Gauss hypergeometric law: that of the ratio of a generalised McKay pair.

Expanding (1 + z x)^−c about the end of the range that keeps its terms positive makes it a `Ladder` mixture. That holds
for every z > −1, whereas the power series of (4.35) needs z < 1.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.counts import GeneralizedHypergeometric, NegativeBinomial
from exactbayes.distributions.domains import POSITIVE, Domain
from exactbayes.distributions.gamma_beta import Beta, BetaPrime, RungLaw
from exactbayes.distributions.mixtures.base import Ladder, LadderMixture
from exactbayes.numerics.arrays import Real, Shape, choose, everywhere
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special.series import Series


class GaussHypergeometric(Continuous):
    """Density proportional to x^(a − 1) (1 − x)^(b − 1) (1 + z x)^−c on (0, 1)."""

    domains = {"a": POSITIVE, "b": POSITIVE, "c": POSITIVE, "z": Domain(-1.0, typical=(-0.9, 3.0))}
    _derived = ("_count",)

    def __init__(self, a: Real, b: Real, c: Real, z: Real) -> None:
        super().__init__(a=a, b=b, c=c, z=z)

    # Given a count k, y is Beta(raised + k, other), where y is 1 − x if z > 0, and otherwise x.

    @property
    def _flipped(self) -> Any:
        return self._values[3] > 0

    def _either(self, first: Real, second: Real) -> tuple[Real, Real]:
        """Both, exchanged where y is 1 − x."""
        return choose(self._flipped, second, first), choose(self._flipped, first, second)

    @cached_property
    def _count(self) -> GeneralizedHypergeometric:
        a, b, c, z = self._values
        argument, gap = choose(self._flipped, z / (1 + z), -z + 0.0), choose(self._flipped, 1 / (1 + z), 1 + z)
        return GeneralizedHypergeometric._of_series(Series((c, self._either(a, b)[0]), (a + b,), argument, gap))

    def _mixed(self, law: RungLaw) -> LadderMixture:
        return LadderMixture._of(component=Ladder(law), mixing=self._count)

    def _odds(self) -> LadderMixture:
        """The law of y / (1 − y), which keeps the digits of both ends."""
        raised, other = self._either(*self._values[:2])
        return self._mixed(BetaPrime._of(a=raised, b=other, scale=1.0))

    def _given_count(self, k: Real) -> Beta:
        a, b = self._values[:2]
        extra_a, extra_b = self._either(k, 0.0)
        return Beta._of(a=a + extra_a, b=b + extra_b)

    def _support(self) -> tuple[Real, Real]:
        return 0.0, 1.0

    def _landmarks(self) -> Landmarks:
        mean, variance = self._count._sums[2:]
        raised, other = self._either(*self._values[:2])
        width = Beta._of(a=raised, b=other)._ladder_landmark(mean, variance).width
        return (Landmark(self._given_count(mean)._moments()[0], width),)

    def _log_density(self, at: Points) -> Real:
        """By Bayes's rule at one likely count, so that no factor is huge."""
        k, (_, _, argument, gap) = np.floor(self._count._sums.mean), self._count._series
        y, rest = self._either(at.x, at.below(1.0))
        count_given_x = NegativeBinomial._of(r=self._values[2], p=gap + argument * rest, _q=argument * y)
        log_joint = self._count._log_density(Points(k)) + self._given_count(k)._log_density(at)
        return log_joint - count_given_x._log_density(Points(k))

    def _log_tail(self, at: Points, upper: Any) -> Real:
        y, rest = self._either(at.x, at.below(1.0))
        return self._odds()._log_tail(Points(np.minimum(y / rest, 1e308)), upper != self._flipped)

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        odds = self._odds()._quantile(log_p, upper != self._flipped)
        return 1 / (1 + choose(self._flipped, odds, 1 / odds))

    def _moments(self) -> tuple[Real, Real]:
        raised, other = self._either(*self._values[:2])
        mean, variance = self._mixed(Beta._of(a=raised, b=other))._moments()
        mean = choose(self._flipped, 1 - mean, mean)
        return mean if everywhere(mean > 1e-3) else self._moment(1.0), variance

    def _moment(self, order: Real) -> Real:
        """E x^r = x^r f(x) / f′(x) at any x, where f′ has a + r in place of a."""
        a = self._values[0]
        tilted = self._replace(a=choose(a + order > 0, a + order, a))
        at = Points(tilted._landmarks()[0].centre)
        return np.where(a + order > 0, np.exp(order * at.log + self._log_density(at) - tilted._log_density(at)), np.inf)

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        return self._given_count(self._count._sample(rng, shape))._sample(rng, shape)
