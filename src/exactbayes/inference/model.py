"""What every model offers. A model declares its parameters and the law of its data; the rest follows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.base import Distribution, Landmarks, Univariate
from exactbayes.distributions.batched import Batched, batch_shape_of
from exactbayes.distributions.domains import REAL, Domain
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError, require
from exactbayes.inference.fit import Fit
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.predictive import averaged
from exactbayes.inference.solution import Solution, by_quadrature
from exactbayes.numerics.arrays import Real, quiet
from exactbayes.numerics.axis import Points

METHODS = ("mixture", "mellin", "quadrature")


class Model(Batched):
    """The law of some data given unknown parameters, under one design or a batch of them."""

    # A model declares these. `domains` holds the ranges of its design.

    parameter_domains: Mapping[str, Domain]
    data_domain: ClassVar[Domain] = REAL

    def _given(self, *at: Any) -> Any:
        """The law of the data, at `Points` of each parameter."""
        raise NotImplementedError

    def _landmarks(self, data: Any) -> Landmarks:
        """Roughly where the likelihood peaks."""
        raise NotImplementedError

    # It overrides these where it knows better.

    def _observe(self, x: Any, **options: Any) -> Any:
        """Check `x`, and reduce it to what the likelihood needs."""
        if options:
            raise DomainError(f"{type(self).__name__}.fit takes no {', '.join(options)}.")
        return self.data_domain.check(type(self).__name__, "x", x)

    def _log_likelihood(self, data: Any, *at: Any) -> Real:
        """The log density of the data, less `_log_constant`."""
        return self._given(*at)._log_density_anywhere(Points(data))

    def _log_constant(self, data: Any) -> Real:
        return 0.0

    def _landmarks_of_one(self, x: Real) -> Landmarks:
        """`_landmarks` for one draw of `_given`."""
        return self._landmarks(x)

    def _closed_form(self, data: Any, prior: Any, method: str | None) -> Solution | None:
        """The posterior by a theorem, if one applies and `method` allows it."""
        return None

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        return by_quadrature(likelihood, prior)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        return averaged(self, belief)

    def _prior(self, prior: Any) -> Any:
        """`prior` as a law of the parameters, within their range."""
        ((name, domain),) = self.parameter_domains.items()
        if isinstance(prior, Mapping):
            (prior,) = self._in_order(prior)
        return prior_within(prior, name, domain)

    # The rest follows.

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(self.parameter_domains)

    def _in_order(self, by_name: Mapping[str, Any]) -> list[Any]:
        if by_name.keys() != self.parameter_domains.keys():
            wanted, given = ", ".join(self.parameter_names), ", ".join(map(str, by_name)) or "none"
            raise DomainError(f"{type(self).__name__} has the parameters {wanted}, got {given}.")
        return [by_name[name] for name in self.parameter_domains]

    def _points(self, by_name: Mapping[str, Any]) -> tuple[Any, ...]:
        values = zip(self.parameter_domains.items(), self._in_order(by_name), strict=True)
        return tuple(Points(domain.check(type(self).__name__, name, value)) for (name, domain), value in values)

    def _likelihood(self, data: Any, pool: bool) -> Likelihood:
        single = Likelihood(self, data)
        return Pooled(single) if pool else single

    def _solve(self, likelihood: Likelihood, prior: Any, method: str | None) -> Solution:
        if method is not None and method not in METHODS:
            raise DomainError(f"method must be one of {', '.join(METHODS)}, got {method!r}.")
        batch_shape_of((likelihood, prior))
        if method != "quadrature" and not isinstance(likelihood, Pooled):
            solution = self._closed_form(likelihood._values[1], prior, method)
            if solution is not None:
                return solution
        if method in (None, "quadrature"):
            return self._by_quadrature(likelihood, prior)
        raise DomainError(f"The {method} method does not apply to {type(self).__name__} with {prior!r}; leave it out.")

    def _fit(self, likelihood: Likelihood, prior: Any, method: str | None) -> Fit:
        prior = self._prior(prior)
        return Fit(self, prior, (likelihood,), (self._solve(likelihood, prior, method),))

    @quiet
    def given(self, **parameters: Real) -> Any:
        """The law of the data at these values of the parameters."""
        return self._given(*self._points(parameters))

    @quiet
    def fit(self, x: Any, prior: Any, *, method: str | None = None, pool: bool = False, **options: Any) -> Fit:
        """The posterior after observing `x`.

        An array of `x` is a batch of separate problems. With `pool=True` its rows are independent observations of
        one parameter instead. `method` forces a route; by default the fastest that applies is taken.
        """
        return self._fit(self._likelihood(self._observe(x, **options), pool), prior, method)

    @quiet
    def prior_predictive(self, prior: Any) -> Any:
        """The law of the data before any are seen."""
        prior = self._prior(prior)
        if not prior.proper:
            raise DomainError(f"The improper prior {prior!r} gives the data no law; use a proper prior.")
        return self._predictive(prior)


def prior_within(prior: Any, name: str, domain: Domain) -> Univariate:
    """`prior` as the law of the one parameter `name`."""
    law = as_law(prior, "prior")
    if isinstance(law, Improper):
        return law._within(domain.lower, domain.upper)
    if not isinstance(law, Univariate):
        raise DomainError(f"The prior of {name} must be the law of one number, got {law!r}.")
    lower, upper = law._support()
    inside = domain.contains(lower) | (not law.discrete and lower == domain.lower)
    inside = inside & (domain.contains(upper) | ((not law.discrete or np.isinf(upper)) & (upper == domain.upper)))
    if not np.all(inside):
        cure = f"The prior must keep to {domain.condition(name)}; truncate it or choose another"
        require(inside, cure, lower=lower, upper=upper)
    return law
