"""Integrates along the path, and shares each path among the values of z that lie near its own.

One path gives the moments of s about its crossing σ. Since z^(−s) = z₀^(−s) (z/z₀)^(−σ) exp(−(s − σ) log(z/z₀)),
they are the Taylor coefficients of the integral in log z, so a neighbouring value costs one short polynomial.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import compiled, kernel
from exactbayes.special.mellin.integrand import (
    ROUNDING,
    Integrand,
    centred,
    derivatives,
    log_size,
    modulus,
    size,
    value_parts,
)
from exactbayes.special.mellin.path import NEGLIGIBLE, Points, find_crossing, loop_around, trace

ROWS = 7
LOG_ABS, SIGN, ERROR, CANCELLATION, MEAN, VARIANCE, MOMENT_ERROR = range(ROWS)
"""The rows of the results. ERROR is relative, and CANCELLATION is the integrand's peak over the integral. MEAN and
VARIANCE are those of s under the integrand, and MOMENT_ERROR bounds the absolute error of both."""

_TERMS = 30
_MAX_CORNERS = 4000
_MAX_PANELS = 200
_SHARED_ERROR = 5e-13
_INVERSES = np.append(0.0, 1.0 / np.arange(1, _TERMS + 1))

_NODES, _WEIGHTS = legendre.leggauss(20)
# The last two Legendre coefficients that the nodes resolve. The rule's error is about the square of their size.
_PROBES = np.ascontiguousarray(19.0 * legendre.legvander(_NODES, 19)[:, 18:])


class Expansion(NamedTuple):
    """exp(log_scale − crossing·d) times a polynomial in −width·d, for |d| = |log z − log_z| within `reach`."""

    log_z: float
    crossing: float
    width: float
    log_scale: float
    scale_error: float
    reach: float
    terms: int


class Workspace(NamedTuple):
    points: Points
    masses: Floats
    values: Points  # The weighted integrand at the nodes of one panel.
    loops: Floats  # The radius of the loop around each misplaced pole.
    moments: Floats  # Of (s − crossing) / width.
    errors: Floats  # A bound for each moment.


@compiled
def _sample(
    f: Integrand, anchor: float, middle: complex, half: complex, peak: float, values: Points
) -> tuple[float, float]:
    """Fill `values` for one panel, and return the error of the rule and the error from rounding."""
    even = odd = 0j
    mass = noise = 0.0
    for j in range(len(_NODES)):
        log, multiplier, rounding = value_parts(f, anchor, middle + half * _NODES[j])
        phase = complex(math.cos(log.imag), math.sin(log.imag))
        value = half * phase * (multiplier * (_WEIGHTS[j] * math.exp(log.real - peak)))
        values[j] = value
        even += _PROBES[j, 0] * value
        odd += _PROBES[j, 1] * value
        mass += size(value)
        noise += size(value) * rounding
    unresolved = size(even) + size(odd)
    # Rounding errors at different nodes are partly independent, hence the half.
    return (mass * (unresolved / mass) ** 1.6 if unresolved > 20.0 * noise else 0.0), 0.5 * noise


@compiled
def _add_segment(
    f: Integrand, at: Expansion, anchor: float, start: complex, end: complex, peak: float, work: Workspace
) -> None:
    """Add one straight segment to the moments, in as many panels as it needs."""
    done, share = 0.0, 1.0
    for _ in range(_MAX_PANELS):
        half = 0.5 * share * (end - start)
        middle = start + done * (end - start) + half
        error, noise = _sample(f, anchor, middle, half, peak, work.values)
        if error > 1e-14:
            share *= 0.5
            continue
        error = 0.1 * error + noise
        for j in range(len(_NODES)):
            lever = ((anchor - at.crossing) + middle + half * _NODES[j]) * (1.0 / at.width)
            term, bound, distance = work.values[j], 0.5 * error * _WEIGHTS[j], modulus(lever)
            for k in range(at.terms):
                work.moments[k] += term.imag
                work.errors[k] += bound
                term *= lever
                bound *= distance
            work.errors[at.terms] += size(term)  # Bounds the remainder of the Taylor series.
        done += share
        if done == 1.0:
            return
    work.errors[0] = math.inf


@compiled
def _is_gaussian(f: Integrand, crossing: float) -> bool:
    """Whether the saddle is real and so far out that Laplace's approximation gives every digit of the logarithm."""
    for table in (f.factors, f.ratios):
        for i in range(len(table)):
            slope = table[i, 1]
            if slope * crossing < 0.0 or not abs(f.excess * crossing) > 1e8 * f.horizon * max(1.0, abs(slope)):
                return False
    return True


@compiled
def _laplace(f: Integrand, crossing: float, scale_error: float, work: Workspace) -> Expansion:
    work.moments[0], work.moments[2], work.errors[2] = 1.0, -1.0, 0.01
    if math.isinf(crossing):
        log_scale = -math.exp((f.log_z - f.log_radius) / f.excess + math.log(abs(f.excess)))
        return Expansion(f.log_z, crossing, math.inf, log_scale, 0.0, 0.0, 3)
    slope, curvature = derivatives(f, complex(crossing, 1.0))
    width = 1.0 / math.sqrt(curvature.real)
    miss = slope.real * width  # From the saddle to the crossing, in widths. Very far out it is only rounding.
    log_peak = f.level + log_size(f, crossing, 1j) - 0.5 * miss * miss
    log_scale = log_peak + math.log(width / math.sqrt(2.0 * math.pi))
    return Expansion(f.log_z, crossing - miss * width, width, log_scale, scale_error, 0.0, 3)


@compiled
def _expand(f: Integrand, poles: Floats, spacing: float, work: Workspace) -> Expansion:
    """Integrate at `f.log_z`. `spacing` is the distance to the next log z, which decides how many moments pay."""
    for k in range(_TERMS + 1):
        work.moments[k] = work.errors[k] = 0.0
    crossing, width = find_crossing(f)
    f, scale_error = centred(f, crossing)
    if _is_gaussian(f, crossing):
        return _laplace(f, crossing, scale_error, work)

    corners = trace(f, crossing, width, work.points, work.masses)
    if corners == 0:
        return Expansion(f.log_z, crossing, width, math.nan, math.inf, 0.0, 3)
    peak = -math.inf
    for i in range(corners):
        peak = max(peak, work.masses[i])
    for i in range(len(poles)):
        work.loops[i], mass = loop_around(f, poles[i, 0], poles[i, 1])
        peak = max(peak, mass)

    # What is left out must stay negligible when z moves.
    reach = 4.0 / width
    for i in range(corners):
        if work.masses[i] < peak - NEGLIGIBLE:
            reach = min(reach, (peak - work.masses[i] - 31.0) / abs(work.points[i].real))
    terms = _TERMS if spacing < reach else 3
    log_scale = f.level + peak - math.log(math.pi)
    at = Expansion(f.log_z, crossing, width, log_scale, scale_error, reach if terms == _TERMS else 0.0, terms)
    for i in range(corners - 1):
        if max(work.masses[i], work.masses[i + 1]) >= peak - NEGLIGIBLE:
            _add_segment(f, at, crossing, work.points[i], work.points[i + 1], peak, work)
    for i in range(len(poles)):
        # A pole that belongs on the left but lies on the right is circled anticlockwise, and conversely.
        pole, top = poles[i, 0], complex(0.0, work.loops[i])
        side = complex(math.copysign(work.loops[i], pole - crossing), 0.0)
        _add_segment(f, at, pole, side, top, peak, work)
        _add_segment(f, at, pole, top, -side, peak, work)
    return at


@compiled
def _moment(at: Expansion, work: Workspace, order: np.intp, distance: float) -> tuple[float, float]:
    """One moment at `distance` from the centre in log z, by its Taylor series, and a bound on its error."""
    value, error = work.moments[order], work.errors[order]
    if distance == 0.0:
        return value, error
    weight, ratio = 1.0, -distance * at.width
    for k in range(order + 1, at.terms):
        weight *= ratio * _INVERSES[k - order]
        value += weight * work.moments[k]
        error += abs(weight) * work.errors[k]
    return value, error + 2.0 * abs(weight * ratio) * _INVERSES[at.terms - order] * work.errors[at.terms]


@compiled
def _read(at: Expansion, work: Workspace, log_z: float, results: Floats, column: int) -> bool:
    """Write the value at `log_z`, and say whether it is about as good as one from a path of its own."""
    distance = log_z - at.log_z
    if abs(distance) > at.reach:
        return False
    value, error = _moment(at, work, np.intp(0), distance)
    first, _ = _moment(at, work, np.intp(1), distance)
    second, second_error = _moment(at, work, np.intp(2), distance)
    mean, square, drift = first / value, second / value, at.crossing * distance if distance else 0.0
    # Once the sum has lost its leading digits, even the size of the logarithm is unknown.
    is_sound = error < 0.01 * abs(value)
    results[LOG_ABS, column] = at.log_scale - drift + math.log(abs(value))
    results[SIGN, column] = math.copysign(1.0, value)
    results[ERROR, column] = error / abs(value) + at.scale_error + ROUNDING * abs(drift) if is_sound else math.inf
    results[CANCELLATION, column] = 1.0 / abs(value) if is_sound else math.inf
    results[MEAN, column] = at.crossing + at.width * mean
    results[VARIANCE, column] = at.width**2 * (square - mean * mean)
    moment_error = (second_error + error * (1.0 + abs(square))) / abs(value)
    results[MOMENT_ERROR, column] = moment_error * max(at.width, at.width**2) + ROUNDING * abs(at.crossing)
    allowed = _SHARED_ERROR * (abs(value) + abs(second))
    is_precise = error < max(_SHARED_ERROR * abs(value), 3.0 * work.errors[0])
    return is_sound and is_precise and second_error < max(allowed, 3.0 * work.errors[2])


@compiled
def _asymptotic_from(offset: float, slope: float) -> float:
    return (4.0 * abs(offset) + 10.0) / abs(slope)


@compiled
def _integrand(factors: Floats, ratios: Floats, constants: Floats, log_z: float, last_offset: float) -> Integrand:
    lower, upper, excess, decay, log_radius = constants[0], constants[1], constants[2], constants[3], constants[4]
    if not math.isnan(last_offset):
        factors[-1, 0] = last_offset
        upper = min(upper, last_offset)
    far = 0.0
    for i in range(len(factors)):
        far = max(far, _asymptotic_from(factors[i, 0], factors[i, 1]))
    horizon = far
    for i in range(len(ratios)):
        horizon = max(horizon, _asymptotic_from(abs(ratios[i, 0]) + abs(ratios[i, 2]), ratios[i, 1]))
    return Integrand(factors, ratios, log_z, lower, upper, excess, decay, log_radius, far, horizon, 0.0, 0.0)


@kernel
def integrate(
    factors: Floats, ratios: Floats, constants: Floats, poles: Floats, log_z: Floats, offsets: Floats, results: Floats
) -> None:
    """Fill a column of `results` for each of the ascending `log_z`.

    `constants` holds the two ends of the gap to cross in, then Δ, a* and log δ. `poles` has a row for each pole on
    the wrong side of that gap: its position and its distance from the next. Where `offsets` is not NaN, the last
    factor is Γ(offset − s), and `log_z` ascends within each run of equal offsets. `factors` is overwritten then.
    """
    count, corners = len(log_z), _MAX_CORNERS
    work = Workspace(
        np.empty(corners, np.complex128),
        np.empty(corners),
        np.empty(len(_NODES), np.complex128),
        np.empty(len(poles)),
        np.empty(_TERMS + 1),
        np.empty(_TERMS + 1),
    )
    i = end = 0
    lead = 0.0  # How far ahead of the next value to centre its path, so that both sides of the centre are used.
    while i < count:
        if i == end:
            end, lead = i + 1, 0.0
            while end < count and not abs(offsets[end] - offsets[i]) > 0.0:
                end += 1
        centre = min(log_z[i] + lead, log_z[end - 1])
        spacing = log_z[i + 1] - log_z[i] if i + 1 < end else math.inf
        at = _expand(_integrand(factors, ratios, constants, centre, offsets[i]), poles, spacing, work)
        first = i
        while i < end and (_read(at, work, log_z[i], results, i) or log_z[i] == centre):
            i += 1
        lead = 0.7 * max(0.0, log_z[i - 1] - centre) if i > first else 0.0
