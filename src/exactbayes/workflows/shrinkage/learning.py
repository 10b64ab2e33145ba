"""The null share, the law of the real effects and the inflation of the null, by penalised marginal likelihood.

Tiny effects, exact nulls and a little inflation all look alike. Each such doubt is settled in favour of the null.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize_scalar

from exactbayes.distributions.finite import signed_sum
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.spike import SpikeAndSlab
from exactbayes.numerics.arrays import quiet
from exactbayes.numerics.proportions import best_proportions
from exactbayes.workflows.shrinkage.digest import Histogram
from exactbayes.workflows.shrinkage.population import Population

MOST_INFLATION = 3.0

# Shape, means per doubling, and doublings. Past the reach of the narrow ones, the noise is narrower than any prior.
_LADDERS = ((2.0, 2, math.inf), (8.0, 2, 7), (32.0, 3, 7), (256.0, 8, 5))
# Narrow gammas fit noise and cut the tail short, so they must raise the log likelihood by this much.
_CLEAR_GAIN = 5.0
_LOG_INFLATIONS = (0.0, 0.03, 0.1, 0.2, 0.35, 0.55, 0.8, math.log(MOST_INFLATION))


class _Trial(NamedTuple):
    score: float
    population: Population


@quiet
def learn(histogram: Histogram, inflation: float | None, prior: Any) -> Population:
    """`inflation` and `prior` are learned where they are None. A prior that is no `SpikeAndSlab` gets its spike."""
    families = [_gammas(histogram, _LADDERS[: count + 1]) for count in range(len(_LADDERS))]
    # The richest family judges the inflation, since any misfit of the real effects would be taken out on the null.
    inflation = inflation or _cautious_inflation(lambda trial: _trial(histogram, families[-1] * trial, trial).score)
    if prior is not None:
        return _trial(histogram, prior, inflation).population
    trials = [_trial(histogram, family * inflation, inflation) for family in families]
    return next(each.population for each in trials if each.score >= trials[-1].score - _CLEAR_GAIN)


def genomic_control(histogram: Histogram) -> float:
    """λ_GC: the median, over the rows, of the statistic relative to its median under the null."""
    design, roots, counts = histogram
    ratios = design.statistic(roots) / design.model()._kernel().law.median()
    order = np.argsort(ratios)
    return float(np.interp(counts.sum() / 2, np.cumsum(counts[order]) - counts[order] / 2, ratios[order]))


def _gammas(histogram: Histogram, ladders: Sequence[tuple[float, int, float]]) -> Gamma:
    """The candidates, widest first. None piles mass at zero, or has a mean under 2 √df1, near the null."""
    least = 2 * np.average(np.sqrt(histogram.design.df1), weights=histogram.counts)
    doublings = math.log2(max(2 * histogram.roots.max() ** 2 / least, 1.0))
    pairs = [
        (shape, shape / least / 2 ** (step / steps))
        for shape, steps, reach in ladders
        for step in range(math.ceil(min(doublings, reach) * steps), -1, -1)
    ]
    return Gamma(*np.array(pairs).T)


def _trial(histogram: Histogram, prior: Any, inflation: float) -> _Trial:
    design, roots, counts = histogram
    design = design.take((slice(None), None))
    model, x = design.model(), design.statistic(roots[:, None]) / inflation
    laws = prior.slab if isinstance(prior, SpikeAndSlab) else prior
    log_densities = np.hstack([model._kernel().law.logpdf(x), model.fit(x, laws / inflation).log_evidence])
    log_densities -= math.log(inflation)
    # √n imagined null rows raise the null share by about its own standard error, so most where it is least certain.
    # A tenth of a row imagined for the widest law gives the prior a tail that reaches past every statistic.
    null_rows = max(math.sqrt(counts.sum()), 9.0)
    if isinstance(prior, SpikeAndSlab):
        weights = np.array([prior.p_null, 1 - prior.p_null])
    else:
        imagined = np.log(np.eye(log_densities.shape[1])[[0, 1]])
        weights = best_proportions(np.vstack([log_densities, imagined]), np.append(counts, [null_rows, 0.1]))
    score = counts @ signed_sum(log_densities + np.log(weights))[0]
    # Where most effects are real, they cannot be told from inflation, which would swallow them.
    score -= 5 * null_rows * math.log(inflation) * max(0.5 - weights[0], 0.0)
    (used,) = weights[1:].nonzero()
    shares = weights[1:][used] / weights[1:].sum()
    population = Population(float(weights[0]), laws[used] if laws.batch_shape else laws, shares, inflation)
    return _Trial(score - 2 * math.log(inflation) ** 2, population)  # A half-normal prior, with sd ½.


def _cautious_inflation(score_at: Callable[[float], float]) -> float:
    """The inflation one standard error above the best: where the score has fallen by ½."""
    score, grid = functools.cache(lambda u: score_at(math.exp(u))), _LOG_INFLATIONS
    best = int(np.argmax([score(u) for u in grid]))
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = minimize_scalar(lambda u: -score(u), bounds=bounds, method="bounded", options={"xatol": 1e-4}).x
    peak = max(found, grid[best], key=score)
    enough = score(peak) - 0.5
    beyond = next((u for u in grid if u > peak and score(u) < enough), None)
    return math.exp(grid[-1] if beyond is None else brentq(lambda u: score(u) - enough, peak, beyond, xtol=1e-5))
