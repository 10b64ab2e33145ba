"""Models of a sample whose likelihood is η^n exp(−S η), for a power η of the parameter."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.algebra import as_h_law
from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.distributions.batched import Bound, batch_shape_of, fill_gaps
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import NON_NEGATIVE, PROBABILITY
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.h_laws.powered import Powered
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.weighted import MellinWeighted, Weight, Weighted
from exactbayes.errors import ImproperPosteriorError, require
from exactbayes.inference.fit import Fit
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.model import Model
from exactbayes.inference.predictive import ContinuousPredictive
from exactbayes.inference.solution import Solution
from exactbayes.numerics.arrays import Floats, Real, anywhere, common_shape, everywhere
from exactbayes.numerics.axis import Points
from exactbayes.special.gamma import log_complement

_FLAG = PROBABILITY._replace(whole=True)


class Statistics(NamedTuple):
    weight: Weight
    log_rest: Real
    """The part of the log density that is free of the parameter. It is NaN if the statistics leave it unknown."""


class SampleModel(Model):
    """A model reduces the last axis of its data to `Statistics`."""

    def _sample_of(self, x: Any, **options: Any) -> Real:
        x = super()._observe(x, **options)
        require(x.shape[-1:] != (0,), "The sample is empty; give one or more values on the last axis of x")
        common_shape(self.batch_shape, x.shape[:-1])
        return x if x.ndim else x[None]

    def _likelihood(self, data: Any, pool: bool) -> Likelihood:
        """One sample is pooled already."""
        return super()._likelihood(data, pool and bool(batch_shape_of((self, data))))

    def _fit_statistics(self, statistics: Statistics, prior: Any, method: str | None) -> Fit:
        return self._fit(Likelihood(self, statistics), prior, method)

    def _statistics(self, **given: Any) -> list[Real]:
        owner = f"{type(self).__name__}.fit_statistics"
        values = [NON_NEGATIVE.check(owner, name, value) for name, value in given.items()]
        common_shape(self.batch_shape, *(value.shape for value in values))
        return values

    def _landmarks(self, data: Statistics) -> Landmarks:
        return (data.weight.landmark(),)

    def _log_likelihood(self, data: Statistics, *at: Points) -> Real:
        peak = data.weight.log_peak()
        return data.weight.log_change(peak, data.weight.power * at[0].log - peak)

    def _log_constant(self, data: Statistics) -> Real:
        message = "These statistics fix the posterior and Bayes factors, but not the evidence; fit the sample itself"
        require(data.log_rest == data.log_rest, message)
        return data.log_rest + _log_height(data.weight)

    def _closed_form(self, data: Statistics, prior: Any, method: str | None) -> Solution | None:
        weight = data.weight
        if isinstance(prior, Improper):
            message = f"Under {prior!r} the posterior has infinite mass near 0; it needs more events or a proper prior"
            holds = weight.count * weight.power + prior.power > -1
            require(holds, message, ImproperPosteriorError, events=weight.count)
        if isinstance(prior, Gamma | Improper) and everywhere(weight.power == 1):
            return _conjugate(weight, prior)
        is_update = isinstance(prior, MellinWeighted) and everywhere(prior.weight.power == weight.power)
        # One contour costs more than integrating a density in closed form, and less than one that is itself a contour.
        if is_update or ((law := as_h_law(prior)) and (method == "mellin" or not isinstance(law, Powered))):
            return _weighted(MellinWeighted, weight, prior)
        return None

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        if isinstance(likelihood, Pooled) or not isinstance(prior, Continuous):
            return super()._by_quadrature(likelihood, prior)
        return _weighted(Weighted, likelihood._values[1].weight, prior)


def _log_height(weight: Weight) -> Real:
    return weight.log_at(weight.log_peak())


def _require_exposure(holds: Any, weight: Weight) -> None:
    message = (
        "The posterior has infinite mass: with every value at the lower end of its range the likelihood grows for "
        "ever; it takes a larger value, or a prior with a lighter upper tail"
    )
    require(holds, message, ImproperPosteriorError, events=weight.count)


def _conjugate(weight: Weight, prior: Gamma | Improper) -> Solution:
    """Here the H-function is a gamma function."""
    shape, rate = (prior.power + 1, 0.0) if isinstance(prior, Improper) else prior._values
    rate = rate + np.exp(weight.log_exposure)
    _require_exposure(rate > 0, weight)
    posterior = Gamma._of(shape=shape + weight.count, rate=rate)
    return Solution("mellin", posterior, Bound(_log_evidence_by_bayes_rule, weight, prior, posterior))


def _log_evidence_by_bayes_rule(weight: Weight, prior: Continuous, posterior: Gamma) -> Real:
    at, peak = Points(posterior._moments()[0]), weight.log_peak()
    return prior._log_density(at) + weight.log_change(peak, at.log - peak) - posterior._log_density(at)


def _weighted(kind: type[Weighted], weight: Weight, prior: Continuous) -> Solution:
    if isinstance(prior, Weighted) and everywhere(prior.weight.power == weight.power):
        # Statistics add, so a long run of updates costs no more than one fit.
        posterior = kind(prior.law, prior.weight.times(weight))
        log_evidence = Bound(_log_evidence_of_update, weight, prior, posterior)
    else:
        posterior = kind(prior, weight)
        log_evidence = Bound(kind._log_integral, posterior)
    if anywhere(posterior.weight.log_exposure == -np.inf):
        _require_exposure(posterior._log_mass < np.inf, weight)
    return Solution("mellin" if kind is MellinWeighted else "quadrature", posterior, log_evidence)


def _log_evidence_of_update(weight: Weight, before: Weighted, after: Weighted) -> Real:
    peak = after.weight.log_peak()
    log_drop = sum(part.log_change(part.log_peak(), peak - part.log_peak()) for part in (weight, before.weight))
    return after._log_integral() - before._log_integral() + log_drop


class WaitingTimeModel(SampleModel):
    """Some rising function of each value, its exposure, is exponential with rate η. Values may be censored."""

    def _log_exposure(self, at: Points) -> Real:
        raise NotImplementedError

    def _log_slope(self, at: Points) -> Real:
        """The log of the exposure's derivative."""
        raise NotImplementedError

    def _power(self) -> Real:
        return 1.0

    def _log_total_exposure(self, x: Floats) -> Real:
        """Over the last axis. This is also the place to refuse values that the design rules out."""
        raise NotImplementedError

    def _landmarks_of_one(self, x: Real) -> Landmarks:
        return (Weight(1.0, self._log_exposure(Points(x)), self._power()).landmark(),)

    def _observe(self, x: Any, censored: Any = None, **options: Any) -> Statistics:
        x, by_value = self._sample_of(x, **options), self._map(lambda design: design[..., None])
        count, log_slopes = float(x.shape[-1]), by_value._log_slope(Points(x))
        if censored is not None:
            observed = 1 - _FLAG.check(type(self).__name__, "censored", censored)
            x, observed = (np.broadcast_to(each, common_shape(x.shape, observed.shape)) for each in (x, observed))
            count, log_slopes = observed.sum(axis=-1), log_slopes * observed
        return Statistics(Weight(count, by_value._log_total_exposure(x), self._power()), log_slopes.sum(axis=-1))

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        return WaitingTime._of(model=self, belief=belief, _shown=None)


class WaitingTime(ContinuousPredictive):
    """The next value. Its density and upper tail are ratios of two values of J (Theorem 5), where that is known."""

    def _log_further(self, count: float, at: Points) -> Real:
        """log E η^count exp(−η × the exposure of `at`). It is NaN where it fails, and None without a theorem."""
        model, belief, _ = self._values
        log_exposure = model._log_exposure(at)
        if isinstance(belief, MellinWeighted) and everywhere(belief.weight.power == model._power()):
            return belief._log_further(count, log_exposure)
        if isinstance(belief, Gamma) and everywhere(model._power() == 1):
            shape, rate = belief._values
            growth = np.logaddexp(0.0, log_exposure - np.log(rate))
            return count * np.log(shape / rate) - (shape + count) * growth
        return None

    def _log_density(self, at: Points) -> Real:
        if (log_further := self._log_further(1.0, at)) is None:
            return super()._log_density(at)
        return fill_gaps(log_further + self._values[0]._log_slope(at), ContinuousPredictive._log_density, self, at)

    def _log_tail(self, at: Points, upper: Any) -> Real:
        if (log_above := self._log_further(0.0, at)) is None:
            return super()._log_tail(at, upper)
        # A ratio of integrals near 1 has no digits left for its complement.
        has_digits = isinstance(self._values[1], Gamma) or log_above < -0.5
        log_tail = np.where(upper, log_above, np.where(has_digits, log_complement(log_above), np.nan))
        return fill_gaps(log_tail, ContinuousPredictive._log_tail, self, at, upper)

    def _mode(self) -> Real:
        return self._support()[0] if everywhere(self._values[0]._power() <= 1) else super()._mode()
