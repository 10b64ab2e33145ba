"""Conjugate pairs in a user's model. A law traced with a `Linear` parameter shows exactly how it depends on it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.batched import Bound
from exactbayes.distributions.counts import GeneralizedHypergeometric, NegativeBinomial, Poisson
from exactbayes.distributions.elementary import Normal
from exactbayes.distributions.gamma_beta import Beta, BetaPrime, Gamma
from exactbayes.distributions.mixtures.base import Ladder
from exactbayes.errors import require
from exactbayes.inference.conjugate import RULES, NegativeBinomialMixing, PoissonMixing
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.linear import Linear, is_constant


class Pair(NamedTuple):
    """What a conjugate prior makes of one observation y."""

    marginal: Any
    """The law of y."""
    posterior: Callable[[Real], Any]


def _only_linear(law: Any, family: Any, name: str) -> Linear | None:
    """The field `name`, if `law` is of this family and no other parameter holds the unknown."""
    if not isinstance(law, family):
        return None
    unknown = [key for key, value in law.parameters.items() if isinstance(value, Linear)]
    return law._fields[name] if unknown == [name] else None


def _multiple(field: Linear | None) -> Real | None:
    if field is None or not is_constant(field.intercept, 0.0):
        return None
    require(np.asarray(field.slope) >= 0, "A rate or a Poisson mean cannot be negative", factor=field.slope)
    return field.slope


def as_ladder(law: Any) -> Ladder | None:
    """The `Ladder` that a kernel is, given its law traced in k."""
    name = "shape" if isinstance(law, Gamma) else "a"
    shape = _only_linear(law, Gamma | Beta | BetaPrime, name)
    if shape is None or not is_constant(shape.slope, 1.0) or not shape.intercept > 0:
        return None
    return Ladder(law._replace(**{name: np.float64(shape.intercept)}))


def as_count_mixing(law: Any) -> PoissonMixing | NegativeBinomialMixing | None:
    if (exposure := _multiple(_only_linear(law, Poisson, "mean"))) is not None:
        return PoissonMixing(exposure)
    p = _only_linear(law, NegativeBinomial, "p")
    if p is not None and is_constant(p.slope, -1.0) and is_constant(p.intercept, 1.0):
        return NegativeBinomialMixing(law._values[0])
    return None


def conjugate_pair(law: Any, prior: Any) -> Pair | None:
    """None unless `prior` is proper and conjugate to the traced `law`."""
    mixing = as_count_mixing(law)
    if prior.proper and (rule := RULES.get((type(mixing), type(prior)))):
        _, posterior, series, _ = rule(mixing, prior)
        if series.b:
            return Pair(GeneralizedHypergeometric._of_series(series), posterior)
        return Pair(NegativeBinomial._of(r=series.a[0], p=series.gap, _q=series.z), posterior)
    if isinstance(prior, Gamma) and (factor := _multiple(_only_linear(law, Gamma, "rate"))) is not None:
        shape, (a, b) = law._values[0], prior._values
        return Pair(BetaPrime._of(a=shape, b=a, scale=b / factor), Bound(_gamma_posterior, a + shape, b, factor))
    if isinstance(prior, Normal) and (mean := _only_linear(law, Normal, "mean")) is not None:
        noise, (centre, sd) = law._values[1], prior._values
        marginal = Normal._of(mean=mean.slope * centre + mean.intercept, sd=np.hypot(noise, mean.slope * sd))
        return Pair(marginal, Bound(_normal_posterior, prior, marginal, mean.slope, noise))
    return None


def _gamma_posterior(shape: Real, rate: Real, factor: Real, y: Real) -> Gamma:
    return Gamma._of(shape=shape, rate=rate + factor * y)


def _normal_posterior(prior: Normal, marginal: Normal, slope: Real, noise: Real, y: Real) -> Normal:
    (centre, sd), (expected, spread) = prior._values, marginal._values
    return Normal._of(mean=centre + slope * (sd / spread) ** 2 * (y - expected), sd=sd * (noise / spread))
