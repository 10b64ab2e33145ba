"""What a layer is expected to cost, a claim and a year, and how sure that is."""

import math
from typing import Any

import numpy as np

from exactbayes.distributions.annual_loss import AnnualLoss
from exactbayes.distributions.batched import Bound
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.layer import Layer
from exactbayes.distributions.mixtures.base import Mixture
from exactbayes.models.pareto import Pareto
from exactbayes.numerics.arrays import Real, quiet
from exactbayes.numerics.axis import Points
from exactbayes.numerics.quadrature import Signed

SOLVENCY_TAIL = 0.005
PER_CLAIM = ("layer_per_claim", "layer_per_claim_lower", "layer_per_claim_upper")
PER_YEAR = ("layer_per_year", "layer_per_year_lower", "layer_per_year_upper", "p_no_loss", "annual_loss_995")

_LOG_LARGEST = 600.0
_UNDERFLOW = 1e-240


def _log_cost(layer: Layer, threshold: float, index: Points) -> Signed:
    if layer.limit < math.inf:
        return layer.log_cost(threshold, index.x), None
    # Against a prior that ends at 1, only the distance from it has digits.
    return math.log(layer.attachment) + layer.log_reach(threshold, index.x) - np.log(index.above(1.0)), None


def _yearly_cost_given(layer: Layer, threshold: float, rate: Gamma, index: Real) -> Any:
    return rate._scaled(np.exp(np.clip(layer.log_cost(threshold, index), -_LOG_LARGEST, _LOG_LARGEST)))


@quiet
def per_claim(layer: Layer, threshold: float, index: Any, level: float) -> dict[str, float]:
    """Without a limit the mean is that of the next claim, which is infinite if the index can be 1 or less."""
    is_infinite = layer.limit == math.inf and Pareto(threshold).prior_predictive(index).mean() == math.inf
    mean = math.inf if is_infinite else np.exp(index._integral(Bound(_log_cost, layer, threshold))[0])
    upper, lower = np.exp(layer.log_cost(threshold, np.array(index.interval(level))))
    return dict(zip(PER_CLAIM, (mean, lower, upper), strict=True))


@quiet
def per_year(loss: AnnualLoss, cost_per_claim: float, level: float) -> dict[str, float]:
    """The interval is for the expected cost, rate × cost per claim, and not for one year's loss."""
    layer, threshold, index, rate = loss.layer, loss.threshold, loss.index, loss.rate
    expected: Any = Mixture(Bound(_yearly_cost_given, layer, threshold, rate), index)
    tail = (1 - level) / 2
    p_infinite = index.cdf(1.0) if layer.limit == math.inf else 0.0
    ends = (math.inf if p_infinite >= p else expected.isf(p) for p in (1 - tail, tail))
    ends = (end if end > _UNDERFLOW else 0.0 for end in ends)
    return dict(zip(PER_YEAR, (rate.mean() * cost_per_claim, *ends, loss.p_zero), strict=False))
