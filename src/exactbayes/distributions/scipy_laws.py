"""SciPy's distributions as laws, and laws as SciPy's distributions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.distributions.base import Distribution, Landmarks, Univariate
from exactbayes.distributions.batched import Batched, row_numbers, spread
from exactbayes.distributions.continuous import Tabulated
from exactbayes.distributions.discrete import Discrete
from exactbayes.distributions.finite import Finite
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, anywhere, as_real, quiet
from exactbayes.numerics.axis import Landmark, Points

_QUANTILES = (0.001, 0.05, 0.25, 0.5, 0.75, 0.95, 0.999)


class _Foreign(Batched):
    """Only the log density is trusted. Tails, quantiles and moments are derived from it, to our own accuracy."""

    def __repr__(self) -> str:
        source = self._values[0]
        return f"scipy.stats.{source.dist.name}{source.args}" if hasattr(source, "dist") else str(source)

    def _support(self) -> tuple[Real, Real]:
        return self._fields["_lower"], self._fields["_upper"]

    def _landmarks(self) -> Landmarks:
        return self._fields["_marks"]

    def _call(self, method: str, x: Real) -> Real:
        source, shape, index = self._values[:3]
        if not shape:
            return getattr(source, method)(x)
        dense, position = spread(index, x, shape)
        return getattr(source, method)(dense).reshape(-1)[position]


class ForeignContinuous(_Foreign, Tabulated):
    @property
    def _log_mass(self) -> Real:
        return 0.0

    def _log_kernel(self, at: Points) -> Real:
        lower, upper = self._support()
        x = at.x
        correction: Real = 0.0
        # Near a bound x has lost the digits of its distance. Restore them through the density's power law there.
        for bound, distance, inward in ((lower, at.above(lower), 1.0), (upper, at.below(upper), -1.0)):
            close = distance < 1e-4 * np.abs(bound)
            if anywhere(close):
                ulp = np.spacing(np.abs(bound))
                near, nearer = (self._call("logpdf", bound + inward * steps * ulp) for steps in (4096.0, 256.0))
                x = np.where(close & (distance < 256 * ulp), bound + inward * 256 * ulp, x)
                power = np.nan_to_num((near - nearer) / math.log(16), posinf=0.0, neginf=0.0)
                correction = correction + np.where(close, power * np.log(distance / np.abs(x - bound)), 0.0)
        return self._call("logpdf", x) + correction


class ForeignDiscrete(_Foreign, Discrete):
    def _log_density(self, at: Points) -> Real:
        return self._call("logpmf", at.x)


def as_law(source: Any, role: str) -> Distribution:
    """`source` itself, or the law of a SciPy distribution, classic or new."""
    return source if isinstance(source, Distribution) else _from_scipy(source, role)


@quiet
def _from_scipy(source: Any, role: str) -> Distribution:
    if not hasattr(source, "support") or isinstance(source, type):
        raise DomainError(f"The {role} must be a law such as Gamma(2, 1), or one from SciPy, got {source!r:.60}.")
    if getattr(source, "numargs", 0):
        raise DomainError(f"The {role} scipy.stats.{source.name} needs its parameters: {source.shapes}.")
    if hasattr(source, "xk"):
        return Finite(source.xk, source.pk)
    quantile = source.icdf if hasattr(source, "icdf") else source.ppf
    points = [as_real(quantile(p), role) for p in _QUANTILES]
    require(np.isfinite(points[3]), f"The {role} has parameters that SciPy does not accept")
    lower, upper = (as_real(end, role) for end in source.support())
    # The new classes have both methods, and give a continuous law no point masses.
    discrete = hasattr(source, "logpmf") and anywhere(source.logpmf(points[3]) > -np.inf)
    require(not discrete or lower > -np.inf, f"A discrete {role} needs a least value")
    width = (points[4] - points[2]) / 1.35
    marks = Landmark(points[3], width), *(Landmark(point, width) for point in points[:2] + points[-2:])
    shape = np.shape(points[3])
    kind = ForeignDiscrete if discrete else ForeignContinuous
    return kind._of(source=source, _shape=shape, _index=row_numbers(shape), _lower=lower, _upper=upper, _marks=marks)


def to_scipy(law: Univariate) -> Any:
    from scipy import stats

    if law.batch_shape:
        raise DomainError("to_scipy takes one law; index the batch first.")
    if isinstance(law, Finite):
        values = np.unique(law.parameters["values"])
        return stats.rv_discrete(values=(values, law.pmf(values)))()

    def forward(name: str) -> Any:
        return lambda _, x: getattr(law, name)(x)

    density = ("pmf", "logpmf") if law.discrete else ("pdf", "logpdf")
    methods = {f"_{name}": forward(name) for name in (*density, "cdf", "logcdf", "sf", "logsf", "ppf", "isf")}
    methods["_munp"] = forward("moment")
    methods["_stats"] = lambda _: (law.mean(), law.var(), None, None)
    # SciPy may pass a RandomState, which only older NumPy refuses as a generator.
    methods["_rvs"] = lambda _, size, random_state: np.asarray(law.sample(size, list(random_state.bytes(16))))
    lower, upper = law.support()
    parent = stats.rv_discrete if law.discrete else stats.rv_continuous
    return type(type(law).__name__, (parent,), methods)(a=lower, b=upper, name=type(law).__name__)()
