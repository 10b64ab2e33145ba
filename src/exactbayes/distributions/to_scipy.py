"""Laws as SciPy's classic distributions, through the hooks that its subclasses override."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy import stats

from exactbayes.distributions.base import Univariate
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.finite import Finite
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Real


def _forward(name: str) -> Any:
    return lambda self, x: getattr(self.law, name)(x)


class _Exported:
    _pdf, _logpdf, _pmf, _logpmf = map(_forward, ("pdf", "logpdf", "pmf", "logpmf"))
    _cdf, _logcdf, _sf, _logsf = map(_forward, ("cdf", "logcdf", "sf", "logsf"))
    _ppf, _isf, _munp = map(_forward, ("ppf", "isf", "moment"))

    def __new__(cls, law: Univariate | None = None) -> Any:
        return object.__new__(cls)  # That of rv_discrete takes only its own arguments.

    def __init__(self, law: Univariate) -> None:
        self.law, (lower, upper) = law, law.support()
        super().__init__(a=lower, b=upper, name=type(law).__name__)  # type: ignore[call-arg]

    def _updated_ctor_param(self) -> dict[str, Any]:
        """Freezing builds a copy from these."""
        return {"law": self.law}

    def _shape_info(self) -> list[Any]:
        """`make_distribution` asks for this."""
        return []

    def _stats(self) -> tuple[Real, ...]:
        return self.law.mean(), self.law.var(), None, None

    def _rvs(self, size: Any, random_state: Any) -> Real:
        # SciPy may pass a RandomState, which only older NumPy refuses as a generator.
        return np.asarray(self.law.sample(size, list(random_state.bytes(16))))


class _ExportedContinuous(_Exported, stats.rv_continuous):  # type: ignore[misc]
    pass


class _ExportedCounts(_Exported, stats.rv_discrete):  # type: ignore[misc]
    pass


def to_scipy(law: Univariate) -> Any:
    if law.batch_shape:
        raise DomainError("to_scipy takes one law; index the batch first.")
    if isinstance(law, Finite):
        values = np.unique(law.parameters["values"])
        return stats.rv_discrete(values=(values, law.pmf(values)))()
    if isinstance(law, Continuous) and law.proper:
        return _ExportedContinuous(law)()
    if law.discrete:
        return _ExportedCounts(law)()
    raise DomainError(f"SciPy has no form for {law!r:.80}: it needs a proper density, counts or a finite list.")
