"""Theorem 4.2: K has a known law g, and the law of X | K depends on the parameter.

The posterior mixes the posteriors π_{k,x} that K = k would give, with weights proportional to g(k) m_{π,k}(x).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Distribution, Factor, Univariate
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.finite import Finite
from exactbayes.distributions.joint_laws.base import values_of
from exactbayes.distributions.mixtures.base import Mixture, probe_points
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError, ImproperPosteriorError, require
from exactbayes.inference.likelihood import Likelihood
from exactbayes.inference.model import Model
from exactbayes.inference.solution import Solution, log_mass_gained
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points


class Update(NamedTuple):
    """Theorem 4.2's ingredients, as if K had been observed."""

    component: Callable[[Real], Any]
    """k to π_{k,x}. It is a `Bound`, since it holds the data."""
    marginal: Factor
    """log m_{π,k}(x) at points k, less the model's `_log_constant`."""
    mixing: Any = None
    """g_{π,x}, where it has a closed form."""


class _GivenK(NamedTuple):
    """The solutions under each component of a prior that is itself a mixture."""

    solve: Callable[[Real], Solution]

    def log_evidence(self, k: Points) -> Real:
        return self.solve(k.x).log_evidence()

    def posterior(self, k: Real) -> Any:
        return self.solve(k).posterior

    def predictive(self, model: Model, k: Real) -> Any:
        solution = self.solve(k)
        return model._predictive(solution.posterior, solution.conjugacy)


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

    def _within_components(self, data: Any, prior: Any) -> Solution:
        """An earlier posterior is conjugate once its own K′ is known, so the theorem applies to each component."""
        given_k = _GivenK(Bound(_solved_given, self, data, prior.component))
        marks = () if prior.mixing.discrete else prior.mixing._landmarks()
        mixing = prior.mixing._tilted(Factor(Bound(_GivenK.log_evidence, given_k), marks))
        posterior = Mixture(Bound(_GivenK.posterior, given_k), mixing)
        return Solution("mixture", posterior, Bound(log_mass_gained, prior.mixing, mixing), given_k)

    def _posterior(self, component: Callable[[Real], Any], mixing: Any, data: Any, prior: Any) -> Any:
        """Override this where the mixture is a named law, or has a quicker route to its marginals."""
        return Mixture(component, mixing)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        if isinstance(conjugacy, _GivenK):
            return Mixture(Bound(_GivenK.predictive, conjugacy, self), belief.mixing)
        if isinstance(conjugacy, Update):
            j, k = (values_of(probe_points(law)[0]) for law in (self._mixing(), belief.mixing))
            if self._averaged_kernel(belief.component(k), j) is not None:
                if isinstance(belief.mixing, Finite):
                    # Each atom may put a narrow peak of its own in j, so each gets an integral of its own.
                    return Mixture(Bound(_given_old_mixing, self, belief.component), belief.mixing)
                # The second form of (4.17). New data draw their own J.
                return Mixture(Bound(_given_new_mixing, self, belief.component, belief.mixing), self._mixing())
        return super()._predictive(belief)


def _kernel_at(model: TypeIIModel, at: tuple[Any, ...], k: Real) -> Any:
    return model._kernel(k, *at)


def _solved_given(model: TypeIIModel, data: Any, component: Callable[[Real], Any], k: Real) -> Solution | None:
    return model._closed_form(data, component(k), None)


def in_turn(singles: list[Likelihood], prior: Any) -> Solution:
    """The solution for pooled observations, each of which has a closed form under the posterior of those before."""
    steps: list[Solution] = []
    for single in singles:
        steps.append(single._values[0]._solve(single, steps[-1].posterior if steps else prior, "mixture"))
    return steps[-1]._replace(log_evidence=Bound(_total, *(step.log_evidence for step in steps)))


def _total(*parts: Callable[[], Real]) -> Real:
    return sum(part() for part in parts)


def _given_both(model: TypeIIModel, component: Callable[[Real], Any], j: Real, k: Real) -> Any:
    return model._averaged_kernel(component(k), j)


def _given_old_mixing(model: TypeIIModel, component: Callable[[Real], Any], k: Real) -> Any:
    return Mixture(Bound(type(model)._averaged_kernel, model, component(k)), model._mixing())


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
