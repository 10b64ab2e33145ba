"""The inverse Mellin transform of a product of gamma functions, to nine digits or not at all."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from exactbayes.errors import ConvergenceError, require
from exactbayes.numerics.arrays import Floats, Indices, Real, as_real, choose
from exactbayes.numerics.parallel import map_chunks
from exactbayes.special.mellin.poles import LEFT, RIGHT, Factor, Factors, Gap, gap_beyond
from exactbayes.special.mellin.product import GammaProduct, growth, log_base_terms
from exactbayes.special.mellin.quadrature import CANCELLATION, ERROR, LOG_ABS, MEAN, ROWS, SIGN, VARIANCE, integrate

TOLERANCE = 1e-9
_GOAL = 5e-12  # Worth a few more paths, but not all of them.
_CHUNK = 32768
_SKIPS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)


class Inverse(NamedTuple):
    """An integral along the path, with the mean and variance of s under its integrand, which may be negative.

    These two are also −d/d(log z) and d²/d(log z)² of `log_abs`.
    """

    log_abs: Real
    sign: Real
    mean: Real
    variance: Real


@lru_cache(maxsize=256)
def _tables(factors: Factors) -> tuple[Floats, Floats, float]:
    """The kernel's lone factors and its ratios, and the log of the constant that the ratios leave out."""
    alone, paired = list(factors), []
    for top in factors:
        partners = [f for f in alone if top.power > 0 > f.power and f.slope == top.slope]
        if partners:
            bottom = min(partners, key=lambda f: abs(f.offset - top.offset))
            # A ratio's rounding grows with the gap; that of its parts grows as the offset over the gap's root.
            if abs(bottom.offset - top.offset) <= max(200.0, abs(top.offset) ** (2 / 3)):
                alone.remove(top)
                alone.remove(bottom)
                paired.append((top, bottom))
    ratios = [(top.offset, top.slope, bottom.offset) for top, bottom in paired]
    log_constant = -sum(sum(log_base_terms(pair)) for pair in paired)
    return np.array(alone, dtype=np.float64).reshape(-1, 3), np.array(ratios).reshape(-1, 3), log_constant


@lru_cache(maxsize=256)
def _crossing_tables(factors: Factors, gap: Gap) -> tuple[Floats, Floats]:
    return np.array((gap.lower, gap.upper, *growth(factors))), np.array(gap.misplaced, dtype=np.float64).reshape(-1, 2)


def along_path(factors: Factors, gap: Gap, log_z: Floats, nu: Floats | None = None) -> Floats:
    """The kernel's results for one place of crossing. With `nu`, the integrand gains the factor Γ(ν − s)."""
    alone, ratios, log_constant = _tables(factors)
    if nu is not None:
        factors = (*factors, Factor(0.0, -1.0))
        alone = np.vstack((alone, factors[-1]))
    constants, misplaced = _crossing_tables(factors, gap)
    offsets = log_z * math.nan if nu is None else nu

    def run(points: Floats, last_offsets: Floats) -> Floats:
        block = np.empty((ROWS, points.size))
        integrate(alone.copy(), ratios, constants, misplaced, points, last_offsets, block)
        if log_constant:
            block[LOG_ABS] += log_constant
        return block

    if log_z.size == 1:
        return run(log_z.copy(), offsets.copy())
    order = log_z.argsort() if nu is None else np.lexsort((log_z, nu))
    results = np.empty((ROWS, log_z.size))
    results[:, order] = np.hstack(map_chunks(lambda i: run(log_z[order[i]], offsets[order[i]]), log_z.size, _CHUNK))
    return results


def is_accurate(results: Floats) -> Real:
    """Nine digits of the value or, where that is far outside the range of floats, of its logarithm."""
    return results[ERROR] < TOLERANCE * np.maximum(1.0, abs(results[LOG_ABS]) - 1000.0)


def _is_improvable(results: Floats, goal: float) -> Real:
    """Another path can cure cancellation, but not the rounding of the integrand."""
    return (results[CANCELLATION] > 30.0) & (results[ERROR] > goal)


def _gaps(product: GammaProduct) -> Iterator[Gap]:
    """Places to cross the axis: between the two families of poles if possible, then ever further to each side."""
    lower, upper = product.strip
    if lower < upper:
        yield Gap(lower, upper)
    excess = growth(product.factors)[0]
    for skipped in _SKIPS[lower < upper :]:
        for side in (LEFT, RIGHT):
            # A long run of residues is of use only on a side where their series can converge.
            if (skipped <= 32 or excess * side >= 0) and (gap := gap_beyond(product.factors, side, skipped)):
                yield gap


def _retry(product: GammaProduct, log_z: Floats, results: Floats, pending: Indices) -> None:
    for attempt, gap in enumerate(islice(_gaps(product), 1, None)):
        retried = along_path(product.factors, gap, log_z[pending])
        is_better = retried[ERROR] < results[ERROR, pending]
        results[:, pending[is_better]] = retried[:, is_better]
        pending = pending[_is_improvable(results[:, pending], _GOAL if attempt < 3 else TOLERANCE)]
        if not pending.size:
            return


def best_of_paths(product: GammaProduct, log_z: Floats) -> Floats:
    """Results for the bare factors of `product`, each from the first path that suits it, or else the best."""
    results = along_path(product.factors, next(_gaps(product)), log_z)
    if log_z.size == 1 and not _is_improvable(results[:, 0], _GOAL):
        return results
    pending, block = _is_improvable(results, _GOAL).nonzero()[0], 8
    # One failure fails the call, so growing blocks find it before much work is spent.
    while pending.size:
        _retry(product, log_z, results, pending[:block])
        if not is_accurate(results[:, pending[:block]]).all():
            break
        pending, block = pending[block:], 4 * block
    return results


def _vanishes(product: GammaProduct, log_z: Floats) -> Real:
    """Where the inverse is exactly zero: outside its support, and at an end of it where it is continuous."""
    lower, upper = product.log_support
    if sum(f.power * (f.offset - 0.5) for f in product.factors) < -1:
        return (log_z <= lower) | (log_z >= upper)
    return (log_z < lower) | (log_z > upper) | (lower >= upper)


def checked(results: Floats, strict: bool, **arguments: Real) -> Inverse:
    """`results`, whose rows have the shape of `arguments`. An inaccurate one raises if `strict`, and is else NaN."""
    message = (
        "The Mellin–Barnes integral cannot be computed to nine digits: its argument may be too near a zero or a "
        "singular point of the function, or too far out in its oscillations"
    )
    accurate = is_accurate(results)
    require(not strict or accurate, message, ConvergenceError, **arguments)
    return Inverse(choose(accurate, results[LOG_ABS], math.nan), results[SIGN], results[MEAN], results[VARIANCE])


def inverse_mellin(product: GammaProduct, log_z: Real, constant_error: float = 0.0, *, strict: bool = True) -> Inverse:
    """(1/2πi) ∫ φ(s) z^(−s) ds, along a path that separates the left poles of φ from the right ones.

    If φ(s) = E X^s, this is the density of log X at `log_z`. An exact zero has `log_abs` −inf and `sign` 0.
    `constant_error` is the uncertainty of `product.log_constant`, which counts against the nine digits. Where they
    cannot be had, `log_abs` is NaN if `strict` is false.
    """
    log_z = as_real(log_z, "log_z")
    require(abs(log_z) < math.inf, "The inverse Mellin transform needs a finite log z", log_z=log_z)
    points = log_z.reshape(-1)
    if product.log_support == (-math.inf, math.inf):
        results = best_of_paths(product, points - product.log_scale)
    else:
        results = np.zeros((ROWS, points.size))
        results[LOG_ABS], results[MEAN], results[VARIANCE] = -math.inf, math.nan, math.nan
        inside = ~_vanishes(product, points)
        if inside.any():
            results[:, inside] = best_of_paths(product, points[inside] - product.log_scale)
    results = results.reshape(ROWS, *log_z.shape)
    results[LOG_ABS] += product.log_constant
    results[ERROR] += constant_error
    return checked(results, strict, log_z=log_z)
