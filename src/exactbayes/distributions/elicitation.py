"""The member of a family that has given quantiles."""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import optimize

from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import FRACTION, REAL, Domain
from exactbayes.distributions.elementary import Cauchy, Normal, Uniform
from exactbayes.errors import ConvergenceError, DomainError, require
from exactbayes.numerics.arrays import Floats, quiet

_MAX_STARTS = 12
_MISS = 1e4


def _unbounded(domain: Domain, value: float) -> float:
    from_lower = value if domain.lower == -math.inf else math.log(value - domain.lower)
    return from_lower if domain.upper == math.inf else from_lower - math.log(domain.upper - value)


def _bounded(domain: Domain, u: float) -> float:
    if domain.upper < math.inf:
        return domain.lower + (domain.upper - domain.lower) / (1 + np.exp(-u))
    return u if domain.lower == -math.inf else domain.lower + np.exp(u)


def _beliefs(owner: str, quantiles: Any) -> tuple[Floats, Floats]:
    if not isinstance(quantiles, Mapping) or not quantiles:
        raise DomainError(f"{owner} needs a dict from probability to value, as in {{0.05: 1.2, 0.95: 3}}.")
    p, x = FRACTION.check(owner, "probability", list(quantiles)), REAL.check(owner, "value", list(quantiles.values()))
    require(x.ndim == 1, f"{owner} needs one number for each probability")
    p, x = np.sort(p), x[np.argsort(p)]
    require(np.diff(x) > 0, f"{owner} needs values that rise with the probability", value=x[:-1], next=x[1:])
    return p, x


def _free_parameters(family: type[Continuous], count: int, fixed: Mapping[str, Any]) -> list[str]:
    name, parameters = family.__name__, inspect.signature(family).parameters
    if parameters.keys() != family.domains.keys() or any(domain.whole for domain in family.domains.values()):
        raise DomainError(f"{name} cannot be built from quantiles, since its parameters are not all real numbers.")
    if unknown := fixed.keys() - parameters.keys():
        raise DomainError(f"{name} has the parameters {', '.join(parameters)}, not {', '.join(sorted(unknown))}.")
    for key, value in fixed.items():
        require(np.ndim(family.domains[key].check(name, key, value)) == 0, f"from_quantiles needs one number for {key}")
    free = [key for key in parameters if key not in fixed]
    if len(free) > count:
        free = [key for key in free if parameters[key].default is inspect.Parameter.empty]
    if len(free) != count:
        raise DomainError(
            f"{name}.from_quantiles needs one quantile for each free parameter ({', '.join(free) or 'none'}), got "
            f"{count}. A parameter that you give by name is held fixed."
        )
    return free


def _solve_linear(family: type[Continuous], p: Floats, x: Floats, fixed: Mapping[str, Any]) -> Continuous:
    """For the families whose quantiles are linear in their parameters."""
    columns = (1 - p, p) if family is Uniform else (np.ones_like(p), family(0.0, 1.0).ppf(p))  # type: ignore[call-arg]
    free = dict(zip(family.domains, columns, strict=True))
    rest = x - sum(free.pop(name) * value for name, value in fixed.items())
    values = np.linalg.lstsq(np.column_stack(list(free.values())), rest)[0]
    return family(**fixed, **dict(zip(free, values, strict=True)))


@quiet
def match_quantiles(family: type[Continuous], quantiles: Any, fixed: Mapping[str, Any]) -> Any:
    p, x = _beliefs(f"{family.__name__}.from_quantiles", quantiles)
    free = _free_parameters(family, len(p), fixed)
    if family in (Normal, Cauchy, Uniform):
        return _solve_linear(family, p, x, fixed)
    require(x > 0, f"{family.__name__}.from_quantiles needs positive values", value=x)
    domains = [family.domains[name] for name in free]

    def member(u: Floats) -> Continuous:
        return family(**fixed, **dict(zip(free, map(_bounded, domains, u), strict=True)))

    def misses(u: Floats) -> Floats:
        try:
            return np.nan_to_num(np.log(member(u).ppf(p) / x), nan=_MISS, posinf=_MISS, neginf=-_MISS)
        except (DomainError, ConvergenceError):
            return np.full(len(p), _MISS)

    guesses = itertools.product(*((sum(domain.typical) / 2, *domain.typical) for domain in domains))
    for guess in itertools.islice(guesses, _MAX_STARTS):
        first = list(map(_unbounded, domains, guess))
        found = optimize.least_squares(misses, first, method="lm", ftol=1e-15, xtol=1e-15, gtol=1e-15, max_nfev=300)
        if (abs(found.fun) < 1e-12).all():
            return member(found.x)
    raise DomainError(f"No {family.__name__} law was found with these quantiles. Try a family that is more flexible.")
