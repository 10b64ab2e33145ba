"""Theorem 3.1: X | K has a known law f_K, and only the law of K depends on the parameter.

The posterior mixes the posteriors π_k that K = k would give, with weights proportional to f_k(x) m_π(k).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.counts import GeneralizedHypergeometric
from exactbayes.distributions.gamma_beta import RungLaw
from exactbayes.distributions.mixtures.base import Ladder, Mixture, ladder_log_density
from exactbayes.inference.conjugate import RULES, PoissonMixing
from exactbayes.inference.model import Model
from exactbayes.inference.predictive import averaged
from exactbayes.inference.solution import Solution
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property
from exactbayes.special import rungs


class TypeIModel(Model):
    """A model declares its kernel and its mixing family."""

    def _kernel(self) -> Ladder:
        raise NotImplementedError

    def _mixing(self) -> Callable[[Points], Any]:
        raise NotImplementedError

    @cached_property
    def _first_rung(self) -> RungLaw:
        return self._kernel().law

    def _given(self, *at: Points) -> Any:
        return Mixture(self._kernel(), self._mixing()(*at))

    def _log_likelihood(self, data: Real, *at: Points) -> Real:
        law = self._first_rung
        return ladder_log_density(law, self._mixing()(*at), law._rungs(Points(data)), rungs.relative_log_densities)

    def _log_constant(self, data: Real) -> Real:
        law, at = self._first_rung, Points(data)
        return np.where(rungs.is_past_first(law._rungs(at)), law._log_jacobian(at), law._log_density_anywhere(at))

    def _closed_form(self, data: Real, prior: Any, method: str | None) -> Solution | None:
        mixing = self._mixing()
        if method == "mellin" and isinstance(mixing, PoissonMixing):
            from exactbayes.inference.mellin import poisson_mixture

            observed = self._first_rung._rungs(Points(data))
            return poisson_mixture(prior, mixing._values[0], observed, self._likelihood(data, False).factor())
        rule = RULES.get((type(mixing), type(prior)))
        if rule is None or method == "mellin":
            return None
        conjugacy, law = rule(mixing, prior), self._first_rung
        observed = law._rungs(Points(data))
        # Equations (3.7), (3.10) and (3.14).
        series = conjugacy.marginal.times(rungs.density_series(observed, law._is_gamma))
        posterior = Mixture(conjugacy.component, GeneralizedHypergeometric._of_series(series))
        return Solution("mixture", posterior, Bound(_log_evidence, prior, mixing, observed, posterior), conjugacy)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        mixing = self._mixing()
        if conjugacy is None or not isinstance(mixing, conjugacy.family):
            return averaged(self, belief)
        # Equations (3.5) and (3.6).
        return averaged(self, belief, Bound(_represent, self._kernel(), Bound(conjugacy.next_count, mixing), belief))


def _represent(kernel: Ladder, next_count: Callable[[Real], Any], posterior: Mixture) -> tuple[Any, Any]:
    return kernel, Mixture(next_count, posterior.mixing)


def log_marginal_count(prior: Any, mixing: Callable[[Points], Any], component: Any, k: Real) -> Real:
    """log m_π(k). Bayes's rule gives it at any θ, so take one in the bulk of the `component` π_k."""
    at = Points(component._moments()[0])
    return prior._log_density(at) + mixing(at)._log_density(Points(k)) - component._log_density(at)


def _log_evidence(prior: Any, mixing: Callable[[Points], Any], observed: rungs.Rungs, posterior: Mixture) -> Real:
    """log Σ m_π(k) f_k(x), from its anchor term."""
    k, log_sum, _, _ = posterior.mixing._sums
    log_marginal = log_marginal_count(prior, mixing, posterior.component(k), k)
    return log_marginal + rungs.relative_log_densities(observed, k) + log_sum
