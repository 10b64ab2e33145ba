"""What a route to the posterior returns, and the route that always works."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from exactbayes.distributions.base import Distribution
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.errors import ImproperPosteriorError, require
from exactbayes.inference.likelihood import Likelihood
from exactbayes.numerics.arrays import Real


class Solution(NamedTuple):
    method: str
    posterior: Any
    log_evidence: Callable[[], Real]
    """Without the likelihood's constant. It is a `Bound`, so that it costs nothing until it is asked for."""
    conjugacy: Any = None
    """The rule that applied, if any. Predictives take their representation from it."""


def log_mass_gained(prior: Distribution, posterior: Distribution) -> Real:
    return posterior._log_mass - prior._log_mass


def by_quadrature(likelihood: Likelihood, prior: Distribution, *more: Likelihood) -> Solution:
    posterior = prior
    for part in (likelihood, *more):
        posterior = posterior._tilted(part.factor())
    if not prior.proper:
        message = f"Under {prior!r} the posterior has infinite mass; use a proper prior"
        require(posterior._log_mass < np.inf, message, ImproperPosteriorError)
    return Solution("quadrature", posterior, Bound(log_mass_gained, prior, posterior))


def beside_spike(slab: Solution, prior: SpikeAndSlab, log_likelihood_at_zero: Real) -> Solution:
    """The solution under `prior`, from that under its slab."""
    posterior = prior._reweighted(slab.posterior, log_likelihood_at_zero, slab.log_evidence())
    return Solution(slab.method, posterior, Bound(log_mass_gained, prior, posterior))
