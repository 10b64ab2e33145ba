"""A model, a prior and data: the posterior, and what follows from it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.batched import Batched, batch_shape_of
from exactbayes.distributions.domains import POSITIVE_COUNT
from exactbayes.distributions.summary import Summary
from exactbayes.errors import DomainError
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.solution import Solution, by_quadrature
from exactbayes.numerics.arrays import Real, as_number, as_result, common_shape, quiet
from exactbayes.numerics.caching import cached_property

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactbayes.inference.model import Model


class _PooledDesign:
    """Keeps a design that varies over pooled observations out of the batch, which has lost that axis."""

    def __init__(self, model: Model) -> None:
        self.model = model


class Fit(Batched):
    """The result of `model.fit`. Like its posterior, it is immutable, and `fit[i]` indexes a batch."""

    def __init__(
        self, model: Model, prior: Any, likelihoods: tuple[Likelihood, ...], solutions: tuple[Solution, ...]
    ) -> None:
        design = _PooledDesign(model) if model.batch_shape and isinstance(likelihoods[-1], Pooled) else model
        self._store({"_model": design, "prior": prior, "_likelihoods": likelihoods, "_steps": solutions})

    @property
    def model(self) -> Model:
        design = self._values[0]
        return design.model if isinstance(design, _PooledDesign) else design

    @property
    def prior(self) -> Any:
        return self._values[1]

    @cached_property
    def _steps(self) -> tuple[Solution, ...]:
        return self._values[3]

    @property
    def posterior(self) -> Any:
        return self._steps[-1].posterior

    @property
    def method(self) -> str:
        """The route that gave the posterior: "mixture", "mellin" or "quadrature"."""
        return self._steps[-1].method

    def __repr__(self) -> str:
        return f"Fit of {self.model!r} under {self.prior!r}, by {self.method}"

    def _result(self, value: Real) -> Real:
        return as_result(np.full(common_shape(self.batch_shape, np.shape(value)), value))

    @cached_property
    def _log_relative_evidence(self) -> Real:
        return sum(step.log_evidence() for step in self._steps)

    @property
    @quiet
    def log_evidence(self) -> Real:
        """log ∫ prior × density of the data."""
        return self._result(self._log_relative_evidence + sum(part.log_constant() for part in self._values[2]))

    @quiet
    def log_bayes_factor(self, **null: Real) -> Real:
        """The evidence for the prior against a point null, as in `log_bayes_factor(nc=0)`."""
        if not self.prior.proper:
            raise DomainError(f"A Bayes factor needs a proper prior: {self.prior!r} has an arbitrary constant.")
        batch_shape_of((self, at := self.model._points(null)))
        return self._result(self._log_relative_evidence - sum(part(*at) for part in self._values[2]))

    def _compatible(self, model: Model | None) -> Model:
        if model is None:
            if isinstance(self._values[0], _PooledDesign):
                raise DomainError("The pooled data have several designs; pass the model of the new data.")
            return self.model
        if getattr(model, "coordinate_names", None) != self.model.coordinate_names:
            names = ", ".join(self.model.coordinate_names)
            raise DomainError(f"The new data need a model with the same parameters ({names}), got {model!r}.")
        return model

    @quiet
    def predictive(self, model: Model | None = None) -> Any:
        """The law of new data, under the same design or that of `model`."""
        batch_shape_of((self, model := self._compatible(model)))
        return model._of_data(model._predictive(self.posterior, self._steps[-1].conjugacy))

    @quiet
    def update(self, x: Any, model: Model | None = None, *, pool: bool = False, **options: Any) -> Fit:
        """The fit with more data, from the same design or that of `model`."""
        model = self._compatible(model)
        likelihood = model._likelihood(model._observe(x, **options), pool)
        prior, likelihoods, steps = self.prior, self._values[2], self._steps
        steps = *steps, model._solve(likelihood, self.posterior, None)
        if likelihood.joint and steps[-1].method == "quadrature" != steps[-2].method:
            # A joint mixture as the prior would nest one more integral than the first prior does.
            steps = (model._labelled(by_quadrature(likelihood, prior, *likelihoods)),)
        return Fit(model, prior, (*likelihoods, likelihood), steps)

    def summary(self, level: float = 0.95) -> Summary:
        """The posterior mean, standard deviation, median and central interval."""
        return self.posterior.summary(level)

    @quiet
    def to_arviz(self, draws: int = 1000, chains: int = 4, *, model: Model | None = None, rng: Any = None) -> Any:
        """Independent draws of the posterior, a proper prior and their predictives, as ArviZ's `xarray.DataTree`.

        The chains are only there for ArviZ's diagnostics. New data have the same design, or that of `model`.
        """
        from exactbayes.inference.draws import data_tree, draw_groups

        counts = {"chains": chains, "draws": draws}.items()
        size = tuple(int(POSITIVE_COUNT.check("to_arviz", name, as_number(count, name))) for name, count in counts)
        return data_tree(draw_groups(self.prior, self.posterior, self._compatible(model), size, rng))

    def _repr_html_(self) -> str:
        from exactbayes.report.notebook import fit_fragment

        return fit_fragment(self)

    def plot(self, ax: Axes | None = None) -> Any:
        """The prior, the posterior and the predictive."""
        from exactbayes.report.plots import plot_fit

        return plot_fit(self, ax)
