"""The fit of a large batch of single numbers, whose summaries need not be computed row by row."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.batched import Bound
from exactbayes.distributions.domains import Domain
from exactbayes.distributions.summary import Summary
from exactbayes.errors import DomainError
from exactbayes.inference.fit import Fit
from exactbayes.inference.likelihood import Likelihood
from exactbayes.inference.shared import by_shared_design, is_large
from exactbayes.inference.solution import Solution
from exactbayes.numerics.arrays import Floats, Real, as_real, quiet
from exactbayes.numerics.caching import cached_property

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def fit_of(model: Model, likelihood: Likelihood, prior: Any, method: str | None) -> Fit:
    if type(likelihood) is Likelihood and is_large(likelihood._values[1]) and not prior.event_shape:
        return LargeFit(model, likelihood, prior, method)
    return _row_by_row(model, likelihood, prior, method)


def _row_by_row(model: Model, likelihood: Likelihood, prior: Any, method: str | None) -> Fit:
    return Fit(model, prior, (likelihood,), (model._solve(likelihood, prior, method),))


def _on_fit(x: Floats, result: Callable[[Fit], Sequence[Real]], model: Model, prior: Any, method: str | None) -> Any:
    return result(_row_by_row(model, Likelihood(model, x), prior, method))


def _log_bayes_factor(names: tuple[str, ...], values: tuple[Real, ...], fit: Fit) -> Sequence[Real]:
    return (fit.log_bayes_factor(**dict(zip(names, values, strict=True))),)


class LargeFit(Fit):
    """Under one design and prior, even the posterior is built only when it is asked for."""

    def __init__(self, model: Model, likelihood: Likelihood, prior: Any, method: str | None) -> None:
        self._store({"_model": model, "prior": prior, "_likelihoods": (likelihood,), "_method": method})
        if model.batch_shape or prior.batch_shape or not self._holds_at_extremes():
            _ = self._steps  # If a row has no posterior, this says which.

    def _holds_at_extremes(self) -> bool:
        model, prior, (likelihood,), method = self._values
        x = likelihood._values[1]
        try:
            model._solve(Likelihood(model, np.array([x.min(), x.max()])), prior, method)
        except DomainError:
            return False
        return True

    @cached_property
    @quiet
    def _steps(self) -> tuple[Solution, ...]:
        model, prior, (likelihood,), method = self._values
        return (model._solve(likelihood, prior, method),)

    def _shared(self, result: Callable[[Fit], Sequence[Real]]) -> Floats | None:
        model, prior, (likelihood,), method = self._values
        x, domain = likelihood._values[1], model.data_domain
        assert isinstance(domain, Domain)
        return by_shared_design(_on_fit, x, domain, result, model, prior, method) if is_large(x) else None

    @quiet
    def summary(self, level: float = 0.95) -> Summary:
        columns = self._shared(lambda fit: tuple(fit.summary(level).as_dict().values()))
        if columns is None:
            return super().summary(level)
        mean, sd, median, lower, upper = columns
        return Summary(mean, sd, median, lower, upper, float(level))

    @property
    @quiet
    def log_evidence(self) -> Real:
        columns = self._shared(lambda fit: (fit.log_evidence,))
        return super().log_evidence if columns is None else columns[0]

    @quiet
    def log_bayes_factor(self, **null: Real) -> Real:
        values = tuple(as_real(value, name) for name, value in null.items())
        columns = self._shared(Bound(_log_bayes_factor, tuple(null), values))
        return super().log_bayes_factor(**null) if columns is None else columns[0]
