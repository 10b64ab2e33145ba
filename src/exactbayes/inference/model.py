"""What every model offers. A model declares its parameters and the law of its data; the rest follows.

With several parameters, list them all in `parameter_domains`; for one vector parameter, give `_parameter_length`.
Private methods then take one `Points` for each of `coordinate_names`, `_landmarks` returns one `Landmarks` for each,
and the prior reaches `_closed_form` as a `Joint` (a dict or `Improper` as `Independent`). Whichever route solves it, a
joint posterior gets those names and the derived `quantities`. `_box` bounds the parameters that the data allow.

With vector data, declare `data_names`, and `data_domain` for all coordinates or as a tuple with one for each.
`data` is then a tuple of arrays, one for each coordinate, and `_given` returns a `Joint`.
"""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.base import Distribution, Factor, Univariate, require_shallow
from exactbayes.distributions.batched import Batched, Bound, batch_shape_of
from exactbayes.distributions.domains import REAL, Domain
from exactbayes.distributions.improper import Improper
from exactbayes.distributions.joint_laws.base import Joint, Labels, Quantity, numbered, split
from exactbayes.distributions.joint_laws.independent import Independent, from_scipy
from exactbayes.distributions.joint_laws.quadrature import Box, BoxedFactor
from exactbayes.distributions.scipy_laws import ForeignContinuous, as_law
from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.errors import DomainError, require
from exactbayes.inference.fit import Fit
from exactbayes.inference.large_fit import fit_of
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.predictive import averaged
from exactbayes.inference.solution import Solution, beside_spike, by_quadrature
from exactbayes.numerics.arrays import Real, everywhere, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.caching import cached_property

METHODS = ("mixture", "mellin", "quadrature")


class Model(Batched):
    """The law of some data given unknown parameters, under one design or a batch of them."""

    # A model declares these. `domains` holds the ranges of its design.

    parameter_domains: Mapping[str, Domain]
    data_domain: ClassVar[Domain | tuple[Domain, ...]] = REAL
    quantities: ClassVar[Mapping[str, Quantity]] = MappingProxyType({})

    @property
    def data_names(self) -> tuple[str, ...]:
        """The coordinates of one observation, or () if it is a number."""
        return ()

    @property
    def _parameter_length(self) -> int:
        return 1

    def _given(self, *at: Any) -> Any:
        """The law of the data, at `Points` of each parameter."""
        raise NotImplementedError

    def _landmarks(self, data: Any) -> Any:
        """Roughly where the likelihood peaks."""
        raise NotImplementedError

    # It overrides these where it knows better.

    def _observe(self, x: Any, **options: Any) -> Any:
        """Check `x`, and reduce it to what the likelihood needs."""
        if options:
            raise DomainError(f"{type(self).__name__}.fit takes no {', '.join(options)}.")
        owner, names, domain = type(self).__name__, self.data_names, self.data_domain
        if not names:
            assert isinstance(domain, Domain)
            return domain.check(owner, "x", x)
        domains = [domain] * len(names) if isinstance(domain, Domain) else domain
        coordinates = zip(domains, names, split(x, len(names), owner, "x"), strict=True)
        return tuple(domain.check(owner, name, value) for domain, name, value in coordinates)

    def _log_likelihood(self, data: Any, *at: Any) -> Real:
        """The log density of the data, less `_log_constant`."""
        return self._given(*at)._log_density_anywhere(
            tuple(map(Points, data)) if isinstance(data, tuple) else Points(data)
        )

    def _box(self, data: Any) -> Box:
        """Bounds on each of several parameters, outside which the likelihood is zero."""
        return ()

    def _log_constant(self, data: Any) -> Real:
        return 0.0

    def _landmarks_of_one(self, x: Any) -> Any:
        """`_landmarks` for one draw of `_given`."""
        return self._landmarks(x)

    def _closed_form(self, data: Any, prior: Any, method: str | None) -> Solution | None:
        """The posterior by a theorem, if one applies and `method` allows it."""
        return None

    def _joint_factor(self, likelihood: Likelihood) -> Factor:
        """A likelihood of several parameters, in the form that quadrature takes."""
        return BoxedFactor(Bound(Likelihood.at_coordinates, likelihood), likelihood.landmarks(), likelihood.box())

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        return by_quadrature(likelihood, prior)

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        return averaged(self, belief)

    def _prior(self, prior: Any) -> Any:
        """`prior` as a law of the parameters, within their range."""
        names = self.coordinate_names
        domains = [domain for domain in self.parameter_domains.values() for _ in range(self._parameter_length)]
        if isinstance(prior, Mapping):
            prior = self._in_order(prior) if self.parameter_names[1:] else self._in_order(prior)[0]
        if len(names) == 1:
            return prior_within(prior, names[0], domains[0])
        if type(prior).__name__ in ("multivariate_normal_frozen", "multivariate_t_frozen"):
            prior = from_scipy(prior)
        if isinstance(prior, Improper):
            prior = [prior] * len(names)
        elif isinstance(prior, Independent):
            prior = list(prior._marginals)
        laws = prior._marginals if isinstance(prior, Joint) else prior if isinstance(prior, list) else ()
        if len(laws) != len(names):
            cure = f"a joint law of {', '.join(names)}, a dict of laws by name, or Improper()"
            raise DomainError(f"The prior of {type(self).__name__} must be {cure}, got {prior!r:.80}.")
        within = tuple(map(prior_within, laws, names, domains))
        return (prior if isinstance(prior, Joint) else Independent._of(laws=within))._named(self._labels)

    # The rest follows.

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(self.parameter_domains)

    @cached_property
    def coordinate_names(self) -> tuple[str, ...]:
        """The numbers that a prior is a law of: the parameters, or the coordinates of a vector parameter."""
        names, length = self.parameter_names, self._parameter_length
        return names if length == 1 else numbered(names[0], length)

    @property
    def _labels(self) -> Labels:
        return Labels(self.coordinate_names, tuple(self.quantities.items()))

    def _labelled(self, solution: Solution) -> Solution:
        law = solution.posterior
        return solution._replace(posterior=law._named(self._labels)) if isinstance(law, Joint) else solution

    def _of_data(self, law: Any) -> Any:
        return law._named(Labels(self.data_names)) if self.data_names else law

    def _in_order(self, by_name: Mapping[str, Any]) -> list[Any]:
        if by_name.keys() != self.parameter_domains.keys():
            wanted, given = ", ".join(self.parameter_names), ", ".join(map(str, by_name)) or "none"
            raise DomainError(f"{type(self).__name__} has the parameters {wanted}, got {given}.")
        return [by_name[name] for name in self.parameter_domains]

    def _points(self, by_name: Mapping[str, Any]) -> tuple[Any, ...]:
        values = zip(self.parameter_domains.items(), self._in_order(by_name), strict=True)
        checked = [domain.check(type(self).__name__, name, value) for (name, domain), value in values]
        if self._parameter_length > 1:
            checked = list(split(checked[0], self._parameter_length, type(self).__name__, self.parameter_names[0]))
        return tuple(map(Points, checked))

    def _likelihood(self, data: Any, pool: bool) -> Likelihood:
        single = Likelihood(self, data)
        return Pooled(single) if pool else single

    def _solve(self, likelihood: Likelihood, prior: Any, method: str | None) -> Solution:
        if method is not None and method not in METHODS:
            raise DomainError(f"method must be one of {', '.join(METHODS)}, got {method!r}.")
        batch_shape_of((likelihood, prior))
        if isinstance(prior, SpikeAndSlab):
            # The slab is solved on its own, so that it keeps its theorem.
            log_at_zero = likelihood(*self._points(dict.fromkeys(self.parameter_names, 0.0)))
            return beside_spike(self._solve(likelihood, prior.slab, method), prior, log_at_zero)
        if method != "quadrature" and not isinstance(likelihood, Pooled):
            solution = self._closed_form(likelihood._values[1], prior, method)
            if solution is not None:
                return self._labelled(solution)
        if method in (None, "quadrature"):
            return self._labelled(self._by_quadrature(likelihood, prior))
        raise DomainError(f"The {method} method does not apply to {type(self).__name__} with {prior!r}; leave it out.")

    def _fit(self, likelihood: Likelihood, prior: Any, method: str | None) -> Fit:
        return fit_of(self, likelihood, self._prior(prior), method)

    @quiet
    def given(self, **parameters: Real) -> Any:
        """The law of the data at these values of the parameters."""
        batch_shape_of((self, at := self._points(parameters)))
        return self._of_data(self._given(*at))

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
        batch_shape_of((self, prior))
        return self._of_data(self._predictive(prior))


def prior_within(prior: Any, name: str, domain: Domain) -> Univariate:
    """`prior` as the law of the one parameter `name`."""
    law = as_law(prior, "prior")
    if isinstance(law, Improper):
        return law._within(domain.lower, domain.upper)
    if not isinstance(law, Univariate):
        raise DomainError(f"The prior of {name} must be the law of one number, got {law!r}.")
    require_shallow(law)
    lower, upper = law._support()
    inside = domain.contains(lower) | (not law.discrete and lower == domain.lower)
    inside = inside & (domain.contains(upper) | ((not law.discrete or np.isinf(upper)) & (upper == domain.upper)))
    if not everywhere(inside):
        cure = f"The prior must keep to {domain.condition(name)}; truncate it or choose another"
        require(inside, cure, lower=lower, upper=upper)
    if isinstance(law, ForeignContinuous):
        law.require_whole_mass()
    return law
