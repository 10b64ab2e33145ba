"""Theorems 3.1 and 4.2 for a kernel and a mixing law that the user writes as plain functions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.counts import Poisson
from exactbayes.distributions.domains import Domain
from exactbayes.distributions.finite import Finite
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.joint_laws.base import Joint, values_of
from exactbayes.distributions.joint_laws.quadrature import MOST_NESTED
from exactbayes.distributions.mixtures.base import Ladder, Mixture, probe_points
from exactbayes.distributions.peaks import factor_on, find_peaks
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.errors import DomainError, require
from exactbayes.inference.likelihood import Likelihood
from exactbayes.inference.model import Model
from exactbayes.inference.recognised import as_count_mixing, as_ladder, conjugate_pair
from exactbayes.inference.solution import Solution, log_mass_gained
from exactbayes.inference.type_one import TypeIModel
from exactbayes.inference.type_two import TypeIIModel, Update
from exactbayes.inference.user_function import UserFunction, argument_names, explore
from exactbayes.numerics.arrays import Real, quiet
from exactbayes.numerics.axis import Axis, Landmark, Points
from exactbayes.numerics.linear import Linear


class _OwnModel(Model):
    """Its fields are the kernel, the mixing, the parameters' ranges and the names of the data's coordinates."""

    def _mixing_at(self, *at: Points) -> Any:
        raise NotImplementedError

    def _log_kernel(self, data: Any, at: tuple[Points, ...], k: Any) -> Real:
        """log f(x | k, θ), at points of the mixing law."""
        raise NotImplementedError

    def _sections(self, data: Any) -> list[Callable[..., Real]]:
        """Functions of the parameters whose peaks include the likelihood's."""
        return [Likelihood(self, data)]

    @property
    def parameter_domains(self) -> Mapping[str, Domain]:  # type: ignore[override]
        return self._values[2]

    @property
    def data_names(self) -> tuple[str, ...]:
        return self._values[3]

    def _log_likelihood(self, data: Any, *at: Points) -> Real:
        mixing = self._mixing_at(*at)
        return mixing._log_expectation(factor_on(mixing, Bound(type(self)._log_kernel, self, data, at)))

    def _peaks(self, function: Callable[..., Real], hint: Real = np.nan) -> list[Any]:
        """Those in each parameter, with the others held at ordinary values."""
        domains = self.parameter_domains.values()
        held, peaks = tuple(Points(np.float64(domain.typical[0])) for domain in domains), []
        for index, domain in enumerate(domains):
            axis = Axis.over(domain.lower, domain.upper, Landmark(0.0, 1.0))
            peaks.append(find_peaks(Bound(_along, function, held, index), axis, held[index].x, hint))
        return peaks

    def _landmarks(self, data: Any) -> Any:
        found = [self._peaks(section, np.nan if self.data_names else data) for section in self._sections(data)]
        marks = tuple(sum(each, ()) for each in zip(*found, strict=True))
        return marks if len(marks) > 1 else marks[0]

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        return _possible(super()._by_quadrature(likelihood, prior))


def _along(function: Callable[..., Real], held: tuple[Points, ...], index: int, at: Points) -> Real:
    return function(*held[:index], at, *held[index + 1 :])


def _log_density(law: Any, value: Any) -> Real:
    return law._log_density_anywhere(tuple(map(Points, value)) if isinstance(value, tuple) else Points(value))


def _possible(solution: Solution) -> Solution:
    require(solution.log_evidence() > -np.inf, "The data are impossible under this model and prior; check x")
    return solution


def _parameter_names(names: tuple[str, ...], where: str) -> tuple[str, ...]:
    if not 0 < len(names) <= MOST_NESTED:
        raise DomainError(f"A model needs 1 to {MOST_NESTED} parameters, as {where}, got {len(names)}.")
    return names


def _usual_k(mixing: Any) -> Real:
    if 0 in mixing.batch_shape:
        raise DomainError(f"The mixing law is an empty batch, {mixing!r:.80}; give its parameters values.")
    return np.reshape(values_of(probe_points(mixing)[0]), (-1, *mixing.event_shape))[0]


def _fields(kernel: UserFunction, mixing: Any, domains: dict[str, Domain], example: Any) -> dict[str, Any]:
    names = example.names if isinstance(example, Joint) else ()
    return {"kernel": kernel, "mixing": mixing, "_domains": domains, "_data_names": names}


def _gamma_of_shape(k: Real) -> Gamma:
    return Gamma(2 + k / 2, 1)


def _gamma_of_rate(k: Real, rate: Real) -> Gamma:
    return Gamma(2 + k, rate)


class TypeI(_OwnModel):
    """Theorem 3.1: X has the law `kernel(k)`, and K the law `mixing(theta)`, whose arguments are the parameters."""

    example = (_gamma_of_shape, Poisson)

    @quiet
    def __new__(cls, kernel: Callable[[Real], Any], mixing: Callable[..., Any]) -> Any:
        names = _parameter_names(argument_names(mixing, "mixing of TypeI"), "the arguments of TypeI's mixing")
        if len(argument_names(kernel, "kernel")) != 1:
            raise DomainError("The kernel of TypeI takes k alone; if it depends on a parameter, use TypeII.")
        theta, domains = explore(mixing, "mixing", len(names))
        mixing = UserFunction(mixing, "mixing", theta)
        k = _usual_k(mixing(*theta))
        kernel = UserFunction(kernel, "kernel", [k], k.size if k.ndim else 0)
        fields = _fields(kernel, mixing, dict(zip(names, domains, strict=True)), kernel(k))
        ladder, counts = as_ladder(kernel.traced(Linear())), as_count_mixing(mixing.traced(Linear()))
        return LadderTypeI._of(**fields, _ladder=ladder, _counts=counts) if ladder and counts else cls._of(**fields)

    def __init__(self, kernel: Callable[[Real], Any], mixing: Callable[..., Any]) -> None:
        pass  # `__new__` picks the engine, and builds the model.

    def _mixing_at(self, *at: Points) -> Any:
        return self._values[1](*(point.x for point in at))

    def _log_kernel(self, data: Any, at: tuple[Points, ...], k: Any) -> Real:
        return _log_density(self._values[0](values_of(k)), data)

    def _given(self, *at: Points) -> Any:
        return Mixture(self._values[0], self._mixing_at(*at))

    def _landmarks_of_one(self, x: Any) -> Any:
        return ()

    def _closed_form(self, data: Any, prior: Any, method: str | None) -> Solution | None:
        pair = None if method == "mellin" else conjugate_pair(self._values[1].traced(Linear()), prior)
        if pair is None:
            return None
        mixing = pair.marginal._tilted(factor_on(pair.marginal, Bound(TypeI._log_kernel, self, data, ())))
        log_evidence = Bound(log_mass_gained, pair.marginal, mixing)
        return _possible(Solution("mixture", Mixture(pair.posterior, mixing), log_evidence))


class LadderTypeI(TypeIModel, TypeI):
    """A user's model that is proved to be a gamma or beta ladder under a count, and so runs on compiled sums."""

    def _kernel(self) -> Ladder:
        return self._values[4]

    def _mixing(self) -> Callable[[Points], Any]:
        return self._values[5]

    def _observe(self, x: Any, **options: Any) -> Any:
        return Domain(*self._kernel().law._support()).check("TypeI", "x", super()._observe(x, **options))


class TypeII(_OwnModel, TypeIIModel):
    """Theorem 4.2: X has the law `kernel(k, theta)`, and K the law `mixing`. The arguments after k are unknown."""

    example = (_gamma_of_rate, Poisson(3))

    @quiet
    def __init__(self, kernel: Callable[..., Any], mixing: Any) -> None:
        names = _parameter_names(argument_names(kernel, "kernel")[1:], "the arguments of TypeII's kernel after k")
        mixing = as_law(mixing, "mixing of TypeII")
        if not mixing.proper:
            raise DomainError(f"TypeII needs a proper mixing law, got {mixing!r}.")
        k = _usual_k(mixing)
        theta, domains = explore(Bound(kernel, k), "kernel", len(names))
        kernel = UserFunction(kernel, "kernel", [k, *theta], k.size if k.ndim else 0)
        self._store(_fields(kernel, mixing, dict(zip(names, domains, strict=True)), kernel(k, *theta)))

    def _mixing(self) -> Any:
        return self._values[1]

    def _mixing_at(self, *at: Points) -> Any:
        return self._mixing()

    def _kernel(self, k: Real, *at: Points) -> Any:
        return self._values[0](k, *(point.x for point in at))

    def _log_kernel(self, data: Any, at: tuple[Points, ...], k: Any) -> Real:
        return _log_density(self._kernel(values_of(k), *at), data)

    def _log_kernel_at(self, data: Any, k: Any, *at: Points) -> Real:
        return self._log_kernel(data, at, k)

    def _sections(self, data: Any) -> list[Callable[..., Real]]:
        each = probe_points(self._mixing())
        return [
            Bound(TypeII._log_kernel_at, self, data, k)
            for k in (each if isinstance(self._mixing(), Finite) else each[:1])
        ]

    def _pair(self, prior: Any, k: Real) -> Any:
        return conjugate_pair(self._values[0].traced(k, Linear()), prior)

    def _is_conjugate(self, prior: Any) -> bool:
        # With an array of k, nothing that depends on k can pass for a constant.
        k = _usual_k(self._mixing())
        return self._pair(prior, np.broadcast_to(k, (1, *k.shape))) is not None

    def _update(self, data: Any, prior: Any) -> Update | None:
        if not self._is_conjugate(prior):
            return None
        marginal = factor_on(self._mixing(), Bound(TypeII._log_marginal, self, data, prior))
        return Update(Bound(TypeII._conjugate_posterior, self, data, prior), marginal)

    def _log_marginal(self, data: Any, prior: Any, k: Any) -> Real:
        return _log_density(self._pair(prior, values_of(k)).marginal, data)

    def _conjugate_posterior(self, data: Any, prior: Any, k: Real) -> Any:
        return self._pair(prior, k).posterior(data)

    def _closed_form(self, data: Any, prior: Any, method: str | None) -> Solution | None:
        solution = super()._closed_form(data, prior, method)
        return solution and _possible(solution)

    def _averaged_kernel(self, belief: Any, j: Real) -> Distribution | None:
        # Two joint mixing laws would nest four integrals.
        is_quicker = self._is_conjugate(belief) and not self._mixing().event_shape
        return self._pair(belief, j).marginal if is_quicker else None
