"""A law of θ times the weight θ^(b n) exp(−S θ^b): every sample model's posterior, and its integral J(n, S)."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.algebra import as_h_law
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.batched import fill_gaps
from exactbayes.distributions.continuous import Continuous, Tabulated
from exactbayes.distributions.h_laws.family import Gammas
from exactbayes.distributions.h_laws.powered import Powered, PoweredBeta, log_ratio
from exactbayes.distributions.summary import Summary
from exactbayes.numerics.arrays import Real, anywhere, choose, everywhere
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.parallel import evaluate
from exactbayes.numerics.quadrature import times
from exactbayes.special.concave import LEAST_TAIL, summarise
from exactbayes.special.gamma import log_pochhammer, log_poisson


class Weight(NamedTuple):
    """η^count exp(−exposure η), where η = θ^power. The exposure is a logarithm, as Σ x^power can overflow."""

    count: Real
    log_exposure: Real
    power: Real = 1.0

    def times(self, other: Weight) -> Weight:
        return Weight(self.count + other.count, np.logaddexp(self.log_exposure, other.log_exposure), self.power)

    def log_peak(self) -> Real:
        """log η where the weight is largest, or else where it starts to fall, or else 0."""
        return choose(self.log_exposure > -np.inf, np.log(np.maximum(self.count, 1.0)) - self.log_exposure, 0.0)

    def log_at(self, log_eta: Real) -> Real:
        return self.count * log_eta - np.exp(self.log_exposure + log_eta)

    def log_change(self, log_eta: Real, step: Real) -> Real:
        """log_at(log_eta + step) − log_at(log_eta), which stays small near a peak however large the count is."""
        return self.count * step - np.exp(self.log_exposure + log_eta) * np.expm1(np.minimum(step, 709.0))

    def landmark(self) -> Landmark:
        centre = np.exp(np.clip(self.log_peak() / self.power, -690.0, 690.0))
        sharpness = choose(self.log_exposure > -np.inf, self.power * np.sqrt(self.count + 1), 0.0)
        return Landmark(centre, centre / np.maximum(sharpness, 2 / 3))


class Conflict(NamedTuple):
    """A prior that is a `Weight` in log θ, as any power of a gamma is, and data that lie far out in its tail.

    Both logarithms are then huge where their product peaks, and keep their digits only as changes from there.
    """

    prior: Weight
    is_deep: Any
    peak: Landmark

    @staticmethod
    def between(prior: Weight, data: Weight) -> Conflict | None:
        low, high = prior.log_peak() / prior.power, data.log_peak() / data.power
        is_deep = (prior.log_change(prior.log_peak(), prior.power * (high - low)) < -1e4) & (data.count >= 1)
        if not anywhere(is_deep := is_deep & (data.log_exposure > -np.inf)):
            return None
        low = (np.log(prior.count) - prior.log_exposure) / prior.power
        low, high = np.minimum(low, high), np.maximum(low, high)
        for _ in range(48):
            middle = (low + high) / 2
            parts = [(part, np.exp(part.log_exposure + part.power * middle)) for part in (prior, data)]
            rises = sum(part.power * (part.count - exposed) for part, exposed in parts) > 0
            low, high = choose(rises, middle, low), choose(rises, high, middle)
        centre, curvature = np.exp(middle), sum(part.power**2 * exposed for part, exposed in parts)
        return Conflict(prior, is_deep & (abs(middle) < 690), Landmark(centre, centre / np.sqrt(curvature + 1)))


class Weighted(Tabulated):
    """Density proportional to that of `law` times `weight`, by quadrature."""

    def __init__(self, law: Continuous, weight: Weight) -> None:
        self._store({"law": law, "weight": weight})

    def __repr__(self) -> str:
        return f"Weighted({self.law!r} × likelihood)"

    @property
    def law(self) -> Continuous:
        return self._values[0]

    @property
    def weight(self) -> Weight:
        return self._values[1]

    @cached_property
    def _conflict(self) -> Conflict | None:
        law = as_h_law(self.law)
        if not isinstance(law, Powered) or (form := law._form())[1] is not None:
            return None
        shape, _, power, scale = form
        return Conflict.between(Weight(shape, -power * np.log(scale), power), self.weight)

    @cached_property
    def _origin(self) -> Real:
        """The weight is measured from its highest point within reach, so that a prior in conflict costs no digits."""
        lower, upper = self._support()
        origin = np.minimum(np.maximum(self.weight.landmark().centre, lower), upper)
        return choose(self._conflict.is_deep, self._conflict.peak.centre, origin) if self._conflict else origin

    def _log_unit(self) -> Real:
        """log(density of `law` × weight / `_log_kernel`), less the weight's logarithm at its peak."""
        (law, weight), origin = self._values, self._origin
        peak = weight.log_peak()
        log_unit = weight.log_change(peak, weight.power * np.log(origin) - peak) - law._log_mass
        if self._conflict:
            return log_unit + np.where(self._conflict.is_deep, law._log_kernel(Points(origin)), 0.0)
        return log_unit

    def _log_integral(self) -> Real:
        """log J, less the weight's logarithm at its peak."""
        return self._log_mass + self._log_unit()

    def _support(self) -> tuple[Real, Real]:
        return self.law._support()

    def _known_range(self) -> tuple[Real, Real] | None:
        return self._values[0]._known_range()

    def _landmarks(self) -> Landmarks:
        landmarks = self.weight.landmark(), *self.law._landmarks()
        return (*landmarks, self._conflict.peak) if self._conflict else landmarks

    def _log_kernel(self, at: Points) -> Real:
        (law, weight), origin = self._values, self._origin
        (lower, upper), log_origin = law._support(), np.log(origin)
        if anywhere((origin == lower) | (origin == upper)):
            step = log_ratio(at, origin, np.where(origin == upper, -at.below(origin), at.above(origin)))
        else:
            step = at.log - log_origin
        log_prior = law._log_kernel(at)
        if self._conflict:
            prior, is_deep, _ = self._conflict
            log_change = prior.log_change(prior.power * log_origin, prior.power * step)
            log_prior = np.where(is_deep, log_change - step, log_prior)
        return times(log_prior, weight.log_change(weight.power * log_origin, weight.power * step))

    def summary(self, level: float = 0.95) -> Summary:
        law = as_h_law(self.law)
        is_ordinary = isinstance(level, float) and 0 < level <= 1 - 2 * LEAST_TAIL
        if not (is_ordinary and isinstance(law, Powered)) or isinstance(law, PoweredBeta):
            return super().summary(level)
        a, b, power, scale = law._form()
        prior = a, np.inf if b is None else b, power, np.log(scale)
        numbers: Any = evaluate(summarise, *self.weight, *prior, (1 - level) / 2, outputs=5, chunk=2048)
        if numbers.ndim == 1:
            numbers = numbers.tolist()
            if math.isnan(sum(numbers)):
                return super().summary(level)
        elif (missing := np.isnan(numbers).any(axis=0)).any():
            numbers[:, missing] = list(Tabulated.summary(self[missing], level).as_dict().values())
        mean, sd, median, lower, upper = numbers
        return Summary(mean, sd, median, lower, upper, level)


def _weighted_integral(transform: Any, count: Real, log_rate: Real) -> tuple[Real]:
    from exactbayes.special.mellin import gamma_weighted

    return (gamma_weighted(transform, count, log_rate, strict=False).log_abs,)


def _weighted_moments(transform: Any, count: Real, log_rate: Real) -> tuple[Real, ...]:
    from exactbayes.special.mellin import weighted_moments

    return weighted_moments(transform, count, log_rate, strict=False)[1:]


def _lowest_count(transform: Any) -> tuple[float]:
    return (transform.strip[0],)


class MellinWeighted(Weighted):
    """The same for an H law, with J as an H-function (Theorem 3). Quadrature fills in where that loses digits.

    Tails come from the density, as for any law: Theorem 4's series cancels beyond a count of about 10.
    """

    _derived = ("_log_mass", "_log_h")  # type: ignore[assignment]

    def _gammas_of_eta(self) -> Gammas:
        law = as_h_law(self.law)
        assert law is not None
        return law._gammas().mapped(0.0, self.weight.power)

    def _log_h_at(self, count: Real, log_exposure: Real) -> Real:
        """log(J S^count / Γ(max(count, 1))). It is NaN where it fails, as without exposure, and +inf if J is."""
        gammas = self._gammas_of_eta()
        exists, exposed = count > gammas.by_transform(_lowest_count)[0], np.isfinite(log_exposure) & (count < 1e15)
        log_rate = np.where(exposed, log_exposure + gammas.log_scale, 0.0)
        (log_h,) = gammas.by_transform(_weighted_integral, np.where(exists & exposed, count, 1.0), log_rate)
        # In deep conflict with the prior the logarithm is huge, and its ratios would not keep nine digits.
        return np.where(exists, np.where(exposed & (abs(log_h) < 1e3), log_h, np.nan), np.inf)[()]

    @cached_property
    def _log_h(self) -> Real:
        return self._log_h_at(*self.weight[:2])

    def _by_quadrature(self) -> Weighted:
        return Weighted._of(**self._fields)

    @cached_property
    def _log_mass(self) -> Real:
        base = np.maximum(self.weight.count, 1.0)
        # What `_log_h` leaves out, over the weight at its peak.
        log_rest = -log_poisson(base, base) - np.log(base)
        return fill_gaps(self._log_h + log_rest - self._log_unit(), _log_mass_of, self._by_quadrature())

    def _log_further(self, count: Real, log_exposure: Real) -> Real:
        """log E η^count exp(−exposure η), a ratio of two values of J (Theorem 5), or NaN."""
        before, after = self.weight, self.weight.times(Weight(count, log_exposure))
        base, new_base = np.maximum(before.count, 1.0), np.maximum(after.count, 1.0)
        log_powers = before.count * np.logaddexp(0.0, log_exposure - before.log_exposure) + count * after.log_exposure
        return self._log_h_at(*after[:2]) - self._log_h + log_pochhammer(base, new_base - base) - log_powers

    def _moment(self, order: Real) -> Real:
        moment = np.exp(self._log_further(order / self.weight.power, -np.inf))
        return fill_gaps(moment, Weighted._moment, self._by_quadrature(), order)

    def _moments(self) -> tuple[Real, Real]:
        (count, log_exposure, power), gammas = self.weight, self._gammas_of_eta()
        if not everywhere((power == 1) & np.isfinite(log_exposure)):
            return super()._moments()
        mean, variance = gammas.by_transform(_weighted_moments, count, log_exposure + gammas.log_scale)
        if anywhere(np.isnan(mean)):
            return super()._moments()
        scale = np.exp(gammas.log_scale)
        return mean * scale, variance * scale * scale


def _log_mass_of(law: Weighted) -> Real:
    return law._log_mass
