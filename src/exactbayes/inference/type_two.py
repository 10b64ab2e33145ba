"""Theorem 4.2: K has a known law g, and the law of X | K depends on the parameter.

The posterior mixes the posteriors π_{k,x} that K = k would give, with weights proportional to g(k) m_{π,k}(x).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Distribution, Factor, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.joint import values_of
from exactbayes.distributions.mixture import Mixture, probe_points
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError, ImproperPosteriorError, require
from exactbayes.inference.model import Model
from exactbayes.inference.solution import Solution, log_mass_gained
from exactbayes.numerics.arrays import Real


class Update(NamedTuple):
    """Theorem 4.2's ingredients, as if K had been observed."""

    component: Callable[[Real], Any]
    """k to π_{k,x}. It is a `Bound`, since it holds the data."""
    marginal: Factor
    """log m_{π,k}(x) at points k, less the model's `_log_constant`."""
    mixing: Any = None
    """g_{π,x}, where it has a closed form."""


class TypeIIModel(Model):
    """A model declares its kernel, its mixing law, and what is conjugate once K is known."""

    def _kernel(self, k: Real, *at: Any) -> Any:
        raise NotImplementedError

    def _mixing(self) -> Any:
        raise NotImplementedError

    def _update(self, data: Any, prior: Any) -> Update | None:
        """None unless `prior` is conjugate to the kernel."""
        return None

    def _averaged_kernel(self, belief: Any, j: Real) -> Any:
        """Equation (4.18): the kernel at j, averaged over a conjugate `belief`. None if that has no closed form."""
        return None

    def _component(self, *at: Any) -> Bound:
        """k to the kernel, at these parameters."""
        return Bound(_kernel_at, self, at)

    def _given(self, *at: Any) -> Any:
        return Mixture(self._component(*at), self._mixing())

    def _closed_form(self, data: Any, prior: Any, method: str | None) -> Solution | None:
        update = None if method == "mellin" else self._update(data, prior)
        if update is None:
            return None
        before = self._mixing()
        if update.mixing is None:
            after = before._tilted(update.marginal)
            log_evidence = Bound(log_mass_gained, before, after)
            if not prior.proper:
                message = f"Under {prior!r} the posterior has infinite mass: g(k) m(x | k) must have a finite integral"
                require(log_evidence() < np.inf, message, ImproperPosteriorError)
        else:
            after = update.mixing
            log_evidence = Bound(log_evidence_by_bayes_rule, before, update.marginal, after)
        # Equation (4.16).
        return Solution("mixture", self._posterior(update.component, after, data, prior), log_evidence, update)

    def _posterior(self, component: Callable[[Real], Any], mixing: Any, data: Any, prior: Any) -> Any:
        """Override this where the mixture is a named law, or has a quicker route to its marginals."""
        return Mixture(component, mixing)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        if isinstance(conjugacy, Update):
            j, k = (values_of(probe_points(law)[0]) for law in (self._mixing(), belief.mixing))
            if self._averaged_kernel(belief.component(k), j) is not None:
                # The second form of (4.17). New data draw their own J.
                return Mixture(Bound(_given_new_mixing, self, belief.component, belief.mixing), self._mixing())
        return super()._predictive(belief)


def _kernel_at(model: TypeIIModel, at: tuple[Any, ...], k: Real) -> Any:
    return model._kernel(k, *at)


def _given_both(model: TypeIIModel, component: Callable[[Real], Any], j: Real, k: Real) -> Any:
    return model._averaged_kernel(component(k), j)


def _given_new_mixing(model: TypeIIModel, component: Callable[[Real], Any], mixing: Any, j: Real) -> Any:
    return Mixture(Bound(_given_both, model, component, j), mixing)


def log_evidence_by_bayes_rule(before: Any, marginal: Callable[[Any], Real], after: Any) -> Real:
    """It holds at any k, so take one in the bulk of g_{π,x}."""
    at = probe_points(after)[0]
    return before._log_density(at) + marginal(at) - after._log_density(at)


def positive_mixing(law: Any, role: str) -> Univariate:
    """`law` as that of a variance or a frailty."""
    law = as_law(law, role)
    if not (isinstance(law, Univariate) and law.proper):
        raise DomainError(f"The {role} must be a proper law of one number, such as Gamma(2, 1), got {law!r}.")
    lower = law._support()[0]
    require(lower > 0 if law.discrete else lower >= 0, f"The {role} must be positive; truncate its law", lower=lower)
    return law
