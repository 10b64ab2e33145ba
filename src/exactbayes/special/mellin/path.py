"""Lays the upper half of the contour as a chain of straight segments; the lower half is its mirror image.

All poles are real, so any chain that leaves the axis in the right gap and ends in the valley at infinity gives the
same integral. This one starts at the lowest point of the gap and runs downhill, which keeps cancellation small.
Where every way forward climbs, as for oscillating functions, it makes for the complex saddle.
"""

import math

import numpy as np
from numpy.typing import NDArray

from exactbayes.numerics.jit import compiled
from exactbayes.special.mellin.integrand import Integrand, derivatives, log_size, modulus, reciprocal, size

Points = NDArray[np.complex128]

NEGLIGIBLE = 42.0
"""A part of the path this far below its peak, in log units, is not integrated."""
_LARGEST_LOG = 680.0
_PANEL_CHANGE = 14.0  # How much the log integrand may change along a segment that one Gauss rule should resolve.
_HEADINGS = np.exp(1j * np.radians([0, 20, 40, 60, 75, 90, 105, 120, 140, 160, 180]))


@compiled
def _clearance(f: Integrand, s: complex) -> float:
    """A lower bound on the distance from s to a pole."""
    return math.hypot(max(0.0, min(s.real - f.lower, f.upper - s.real)), s.imag)


@compiled
def _point_in_gap(f: Integrand, y: float) -> tuple[float, float]:
    """A map of the real line onto the gap that is exponential towards both ends, and its derivative."""
    if f.upper == math.inf:
        return f.lower + math.exp(y), math.exp(y)
    if f.lower == -math.inf:
        return f.upper - math.exp(-y), math.exp(-y)
    share = 1.0 / (1.0 + math.exp(abs(y)))
    inset = (f.upper - f.lower) * share
    return (f.lower + inset if y < 0.0 else f.upper - inset), inset * (1.0 - share)


@compiled
def find_crossing(f: Integrand) -> tuple[float, float]:
    """Where the integrand is least in the gap, and the width of its peak along the path from there.

    The search runs a little above the axis, where zeros and cancelled poles are smoothed away. A crossing too far
    out to represent is returned as an infinity.
    """
    smoothing = 0.0
    for table in (f.factors, f.ratios):
        for i in range(len(table)):
            smoothing += 1.0 / (abs(table[i, 1]) * (len(f.factors) + len(f.ratios)))
    low, high, y, stride = -_LARGEST_LOG, _LARGEST_LOG, 0.0, 2.0
    crossing = width = math.nan
    previous = math.inf
    for _ in range(100):
        crossing, stretch = _point_in_gap(f, y)
        room = _clearance(f, complex(crossing, 0.0))
        slope, curvature = derivatives(f, complex(crossing, min(0.4 * room, smoothing)))
        width = min(room, 1.0 / math.sqrt(modulus(curvature)))
        step = -slope.real / (curvature.real * stretch)
        if slope.real**2 < 0.01 * modulus(curvature) or abs(step) < 1e-11 or high - low < 1e-11:
            break
        if slope.real > 0.0:
            high = y
        else:
            low = y
        # Along a power law Newton's steps keep one length, and growing strides are quicker.
        is_converging, previous = abs(step) < min(stride, 0.9 * previous), abs(step)
        if not (is_converging and curvature.real > 0.0):
            step, stride = math.copysign(stride, -slope.real), 3.0 * stride
        y = y + step if low < y + step < high else 0.5 * (low + high)
    if abs(y) > _LARGEST_LOG - 1e-6 and abs(crossing) > 1e290:
        return crossing * math.inf, math.inf
    return crossing, width


@compiled
def _way_out(f: Integrand) -> complex:
    """A direction in which the integrand, once it is falling far from the origin, falls for ever."""
    if f.decay > 0.0:
        return 1j
    pull = f.log_z - f.log_radius if f.excess == 0.0 else -f.excess
    rise = 1.0
    if f.excess == 0.0 and f.decay < 0.0:
        rise = min(1.0, abs(pull) / (-math.pi * f.decay))
    return complex(math.copysign(1.0, pull), rise) * (1.0 / math.hypot(1.0, rise))


@compiled
def _downhill(slope: complex, curvature: complex, length: float) -> tuple[complex, float]:
    """The heading in which a step of `length` falls most by the quadratic model, and that fall."""
    best, best_fall = 1j, -math.inf
    for heading in _HEADINGS:
        step = length * heading
        fall = -(step * (slope + 0.5 * curvature * step)).real
        if heading.imag < 0.1:
            fall *= 0.4  # A level step gains no distance from the poles, so the next can be no longer.
        if fall > best_fall:
            best, best_fall = heading, fall
    return best, best_fall


@compiled
def _saddle_above(f: Integrand, start: complex) -> complex:
    """The saddle that damped Newton steps reach from `start` if it lies higher, and otherwise `start`."""
    s = start
    for _ in range(40):
        slope, curvature = derivatives(f, s)
        if size(slope) ** 2 < 0.01 * size(curvature):
            return s if s.imag > start.imag else start
        step = -slope * reciprocal(curvature)
        s += step * min(1.0, 0.7 * _clearance(f, s) / abs(step))
        if not s.imag > 0.5 * start.imag:
            break
    return start


@compiled
def trace(f: Integrand, crossing: float, width: float, points: Points, masses: NDArray[np.float64]) -> int:
    """Fill `points` with the corners of the path, as offsets from `crossing`, and return their number.

    `masses` gets the log of the integrand times the scale of the path at each. The chain goes on, in growing
    steps, until nothing beyond it can matter. If it does not get that far the count is zero.
    """
    way_out = _way_out(f)
    # With a* < 0 the integrand grows with height, so a climb stays level.
    uphill = way_out if f.decay >= 0.0 else complex(math.copysign(1.0, way_out.real), 0.0)
    offset = target = complex(0.0, 1.5 * width)
    peak = -math.inf
    points[0] = 0j
    for count in range(1, len(points)):
        s = crossing + offset
        mass = log_size(f, crossing, offset) + math.log(modulus(offset))
        if not math.isfinite(mass):
            break
        points[count], masses[count] = offset, mass
        if count == 1:
            masses[0] = log_size(f, crossing, 0.1 * offset) + math.log(width)
            peak = masses[0]
        peak = max(peak, mass)
        slack = max(0.0, peak - NEGLIGIBLE - mass)
        slope, curvature = derivatives(f, s)
        length = min(1.5 * _clearance(f, s), math.sqrt((12.0 + slack) / modulus(curvature)))

        if offset == target and slack > 0.0 and (way_out * slope).real < 0.0:
            if abs(s) > f.horizon and s.imag > 1.0:
                return count + 1
            offset = target = offset + length * way_out
            continue
        if offset == target:
            if slack == 0.0:
                length = min(length, _PANEL_CHANGE / modulus(slope))
            heading, fall = _downhill(slope, curvature, length)
            if fall > 0.1:
                offset = target = offset + length * heading
                continue
            saddle = _saddle_above(f, s)
            target = offset + length * uphill if saddle == s else saddle - crossing
        remaining = modulus(target - offset)
        length = min(length, (_PANEL_CHANGE + 0.5 * slack) / modulus(slope))
        offset = target if remaining < 1.2 * length else offset + (target - offset) * (length / remaining)
    return 0


@compiled
def loop_around(f: Integrand, pole: float, room: float) -> tuple[float, float]:
    """The radius of a loop that takes the residue at `pole` with little cancellation, and the log mass on it."""
    radius, mass = 0.8 * room, math.inf
    for _ in range(60):
        right = log_size(f, pole, radius * complex(0.45, 0.2))
        left = log_size(f, pole, radius * complex(-0.45, 0.2))
        smaller = max(left, right) + math.log(0.5 * radius)
        if not smaller < mass - 0.3:
            break
        radius, mass = 0.5 * radius, smaller
    return radius, mass
