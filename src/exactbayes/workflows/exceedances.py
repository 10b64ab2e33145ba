"""What the values above a threshold say before any prior: their statistics, and whether a Pareto tail fits them."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov

from exactbayes.distributions.h_laws.powered import log_ratio
from exactbayes.inputs.claims import Sample
from exactbayes.numerics.arrays import Flags, Floats
from exactbayes.numerics.axis import Points

_LEAST_TO_CHECK = 5
_SWEEP_STEPS, _SWEEP_LEAST = 15, 10


class Exceedances(NamedTuple):
    n: int
    events: int
    below: int
    ties: int
    """Values equal to the threshold."""
    sum_log: float
    censored_sum_log: float
    fit_p: float
    lightness: float
    """Positive if the data fall off faster than a power, and negative if more slowly."""


def exceedances(sample: Sample, threshold: float) -> Exceedances:
    _, values, censored = sample.above(threshold)
    logs, count = log_ratio(Points(values), threshold, values - threshold), len(values)
    counts = count, count - int(censored.sum()), len(sample.values) - count, int((values == threshold).sum())
    return Exceedances(*counts, logs.sum(), logs[censored].sum(), *_check_fit(logs, censored))


def _check_fit(logs: Floats, censored: Flags) -> tuple[float, float]:
    """Kolmogorov's test on the total time on test.

    If the logarithms are exponential, events come at a constant rate in their accumulated total, so as shares of the
    whole they are uniform whatever the index. The p value uses Stephens's correction for small samples.
    """
    totals = np.cumsum(logs) + logs * np.arange(len(logs))[::-1]
    inner = totals[:-1][~censored[:-1]]
    if len(inner) < _LEAST_TO_CHECK - 1 or not totals[-1]:
        return math.nan, math.nan
    shares, count = inner / totals[-1], len(inner)
    distance = abs(shares - (np.arange(count) + 0.5) / count).max() + 0.5 / count
    return kolmogorov(distance * (math.sqrt(count) + 0.12 + 0.11 / math.sqrt(count))), shares.mean() - 0.5


def sweep_thresholds(sample: Sample) -> list[float]:
    """Short numbers that leave ever fewer values above them. After the first, each lies between two, to make no tie."""
    values = sample.values[sample.values > 0]
    if not len(values):
        return [1.0]
    fewest = min(_SWEEP_LEAST, math.ceil(len(values) / 2))
    kept = np.unique(values[len(values) - np.geomspace(len(values), fewest, _SWEEP_STEPS).round().astype(int)])
    starts = np.searchsorted(values, kept)
    return [_short_between(values[i - 1], values[i]) if i else float(values[0]) for i in starts]


def _short_between(low: float, high: float) -> float:
    candidates = (float(f"{low / 2 + high / 2:.{digits}e}") for digits in range(16))
    return next((each for each in candidates if abs(each - low / 2 - high / 2) < 0.4 * (high - low)), float(high))
