"""An unknown scale on a known positive law: the general case of the second paper's Theorem 3."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions.algebra import as_h_law, product
from exactbayes.distributions.base import Distribution, Landmarks
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.domains import POSITIVE
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.products import log_scaled_density, restricted, scale_landmarks, scale_range
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.distributions.transforms import Affine, Transformed
from exactbayes.errors import DomainError, require
from exactbayes.inference.likelihood import Likelihood, Pooled
from exactbayes.inference.model import Model
from exactbayes.inference.solution import Solution, by_quadrature, log_mass_gained
from exactbayes.numerics.arrays import Real
from exactbayes.numerics.axis import Points


class Scale(Model):
    """One draw of scale × `law`. With `pool=True`, `fit` takes a sample of them."""

    parameter_domains = {"scale": POSITIVE}
    data_domain = POSITIVE
    example = (Gamma(3.0, 1.0),)

    def __init__(self, law: Any) -> None:
        law = as_law(law, "law of Scale")
        if not (isinstance(law, Continuous) and law.proper):
            raise DomainError(f"Scale needs a proper continuous law, got {law!r}.")
        require(law._support()[0] >= 0, "Scale needs a law that is never negative", lower=law._support()[0])
        super().__init__(law=law)

    def _given(self, *at: Points) -> Continuous:
        law, scale = self._values[0], at[0].x
        if member := as_h_law(law):
            return member._scaled(scale)
        return Transformed._of(law=law, bijection=Affine._of(scale=scale, shift=0.0))

    def _landmarks(self, data: Real) -> Landmarks:
        return scale_landmarks(self._values[0], data)

    def _log_likelihood(self, data: Real, *at: Points) -> Real:
        return log_scaled_density(self._values[0], data, *at)

    def _possible(self, likelihood: Likelihood, prior: Continuous) -> Continuous:
        """The prior on just the scales that can give the data."""
        if isinstance(likelihood, Pooled):
            observations, problem = likelihood._values
            model, x = observations.all._values
            least, most = map(observations.by_problem, scale_range(model._values[0], x))
            least, most = least.max(axis=0)[problem], most.min(axis=0)[problem]
        else:
            least, most = scale_range(self._values[0], likelihood._values[1])
        possible = restricted(prior, least, most)
        lower, upper = possible._support()
        require(lower < upper, "The prior must allow a scale that can give the data", least=least, most=most)
        return possible

    def _by_quadrature(self, likelihood: Likelihood, prior: Any) -> Solution:
        if not isinstance(prior, Continuous):
            return by_quadrature(likelihood, prior)
        solution = by_quadrature(likelihood, self._possible(likelihood, prior))
        return solution._replace(log_evidence=Bound(log_mass_gained, prior, solution.posterior))

    def _closed_form(self, data: Real, prior: Any, method: str | None) -> Solution | None:
        h_prior, law = as_h_law(prior), as_h_law(self._values[0])
        if method != "mellin" or h_prior is None or law is None:
            return None
        from exactbayes.inference.mellin import MellinScale

        posterior = MellinScale(self._by_quadrature(Likelihood(self, data), prior).posterior, h_prior, law, data)
        return Solution("mellin", posterior, Bound(log_mass_gained, prior, posterior))

    def _predictive(self, belief: Any, conjugacy: Any = None) -> Distribution:
        return product(belief, self._values[0]) if isinstance(belief, Continuous) else super()._predictive(belief)
