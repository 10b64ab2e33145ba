"""What is learned about a table as a whole, and the exact posterior of a row under it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from exactbayes.distributions.batched import Batched
from exactbayes.distributions.counts import NegativeBinomial
from exactbayes.distributions.finite import Finite, signed_sum
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.mixtures.base import Mixture
from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.inference.model import Model
from exactbayes.models.signed import NoncentralT
from exactbayes.numerics.arrays import Floats, Real, quiet
from exactbayes.numerics.caching import cached_property
from exactbayes.workflows.shrinkage.designs import Design

COLUMNS = ("mean", "sd", "lower", "upper", "p_null", "q_value")
SIGNED_COLUMNS = (*COLUMNS, "lfsr")

_LOG_NOTHING = -750.0


class Gammas(Batched):
    """From k to the k-th of some gamma laws."""

    def __init__(self, shapes: Floats, rates: Floats) -> None:
        self._store({"shapes": tuple(shapes.tolist()), "rates": tuple(rates.tolist())})

    def __call__(self, k: Real) -> Gamma:
        shapes, rates = (np.take(values, np.asarray(k, np.intp)) for values in self._values)
        return Gamma._of(shape=shapes, rate=rates)


@dataclass(frozen=True)
class Population:
    """A statistic is `inflation` times one with noncentrality nc / `inflation`: inflation adds noise, not signal."""

    p_null: float
    components: Any
    """Laws of nc: a batch of gammas, or one law of any kind."""
    weights: Floats
    inflation: float

    @property
    def prior(self) -> SpikeAndSlab:
        return SpikeAndSlab(self.p_null, self._slab(1.0))

    def _slab(self, unit: float) -> Any:
        """The law of nc / `unit`, given that it is not zero."""
        laws = self.components if unit == 1 else self.components / unit
        if not laws.batch_shape:
            return laws
        return Mixture(Gammas(*laws.parameters.values()), Finite(np.arange(len(self.weights)), self.weights))

    @cached_property
    def _deflated_slab(self) -> Any:
        return self._slab(self.inflation)

    @quiet
    def log_tails(self, design: Design, roots: Floats) -> tuple[Floats, Floats]:
        """The log probabilities that a row exceeds `roots` and is null, and that it does and is not."""
        design = design.take((slice(None), None))
        model, x = design.model(), design.statistic(roots[:, None]) / self.inflation
        laws = self.components / self.inflation
        if isinstance(laws, Gamma):
            # Equation (3.11), with no data: a gamma mixture of Poisson counts.
            shape, rate = laws.parameters.values()
            counts = NegativeBinomial._of(r=shape, p=rate / (rate + 0.5), _q=0.5 / (rate + 0.5))
            marginals: Any = Mixture(model._kernel(), counts)
        else:
            marginals = model.prior_predictive(laws)
        real = signed_sum(marginals.logsf(x) + np.log(self.weights))[0]
        return np.log(self.p_null) + model._kernel().law.logsf(x)[:, 0], np.log1p(-self.p_null) + real

    @quiet
    def describe(self, design: Design, roots: Floats, level: float, is_signed: bool) -> Floats:
        """The columns for positive statistics, with logarithms in place of the probabilities.

        A signed effect has a posterior on each side of zero. Keeping them apart keeps the digits of a tiny chance of
        the wrong sign.
        """
        deflated, tail = roots / math.sqrt(self.inflation), (1 - level) / 2
        log_prior_odds = np.log1p(-self.p_null) - np.log(self.p_null)
        model: Model
        if is_signed:
            model, x, slab = NoncentralT(design.df2), deflated, self._deflated_slab**0.5
        else:
            model, x, slab = design.model(), design.statistic(deflated), self._deflated_slab
        fits, signs = [model.fit(x, slab)], np.array([[1.0], [-1.0]])[: 1 + is_signed]
        log_factors = [fits[0].log_bayes_factor(nc=0)]
        # Where every chance of error is too small for a float, nothing is spent on far tails.
        in_doubt = log_factors[0] + log_prior_odds < -_LOG_NOTHING
        if is_signed:
            fits.append(model.fit(-x * in_doubt, slab))
            log_factors.append(fits[1].log_bayes_factor(nc=0))
        log_factor = np.logaddexp.reduce(log_factors)
        log_odds = log_factor + log_prior_odds - math.log(len(fits))
        log_null, log_sides = -np.logaddexp(0, log_odds), log_factors - log_factor - np.logaddexp(0, -log_odds)
        log_not_positive = np.logaddexp.reduce([log_null, *log_sides[1:]])
        shares, laws = np.exp(log_sides), [fit.posterior for fit in fits]

        means, variances = np.array([law._moments() for law in laws]).swapaxes(0, 1)
        mean = (shares * signs * means).sum(axis=0)
        variance = np.exp(log_null) * mean**2 + (shares * (variances + (signs * means - mean) ** 2)).sum(axis=0)

        upper, *below = (_point(law.isf, tail / share) for law, share in zip(laws, shares, strict=True))
        lower = _point(laws[0].ppf, (tail - np.exp(log_not_positive)) / shares[0]) - sum(below)

        null_tail, real_tail = self.log_tails(design, roots * in_doubt)
        unit = math.sqrt(self.inflation) if is_signed else self.inflation
        sizes = [unit * size for size in (mean, np.sqrt(variance), lower, upper)]
        logs = [log_null, -np.logaddexp(0, real_tail - null_tail), *[log_not_positive] * is_signed]
        return np.vstack([sizes, np.where(in_doubt, logs, _LOG_NOTHING)])


def _point(quantile: Any, p: Floats) -> Floats:
    """One side's quantile, or zero where `p` is no probability because the point lies off that side."""
    inside = (p > 0) & (p < 1)
    return np.where(inside, quantile(np.where(inside, p, 0.5)), 0.0) if inside.any() else np.zeros_like(p)
