"""Integrals and sums of positive functions in ball arithmetic, whose exponents never overflow."""

import heapq
import itertools
from functools import cache

import numpy as np
from flint import arb, ctx
from numpy.polynomial import legendre

ZERO, ONE, INF = arb(0), arb(1), arb.pos_inf()

# Lobatto's rule sees the ends of a panel. Its error is about the square of the last coefficients, which judge it.
_ORDER = 20
_NODES = np.r_[-1, legendre.Legendre.basis(_ORDER).deriv().roots().real, 1]
_TO_SERIES = np.linalg.inv(legendre.legvander(_NODES, _ORDER))
_INNER = [arb(float(node)) for node in _NODES[1:-1]]
_ROUGHNESS, _NEGLIGIBLE = 1e-9, 1e-16
_ERROR = arb(1, 1e-14)
_DIVERGENT_REACH, _MOST_PANELS = 1e7, 2000


class Unsettled(Exception):
    """The oracle cannot vouch for a value."""


class Divergent(Exception):
    """An integral is infinite."""


def certain(value):
    if value.rel_accuracy_bits() < 38:
        raise Unsettled(f"only {value}")
    return value


class Axis:
    """Maps the line onto a range, so that a power of the distance to an end becomes an exponential."""

    def __init__(self, lower, upper, centre=ZERO, width=ONE):
        self.lower, self.upper, self.centre, self.width = lower, upper, centre, width
        self.has_lower, self.has_upper = lower.is_finite(), upper.is_finite()

    def point(self, u):
        """x and dx/du."""
        if not self.has_lower:
            return (self.centre + self.width * u.sinh()).mid(), self.width * u.cosh()
        odds = u.exp().mid()
        if not self.has_upper:
            return _beside(self.lower, odds, u), odds
        slope = (self.upper - self.lower) * odds / (1 + odds) ** 2
        if u < 0:
            return _beside(self.lower, slope * (1 + odds), u), slope
        return _beside(self.upper, -slope * (1 + 1 / odds), u), slope

    def coordinate(self, x):
        if not self.has_lower:
            return ((x - self.centre) / self.width).asinh().mid()
        return ((x - self.lower) / (self.upper - x if self.has_upper else 1)).log().mid()

    def integral(self, f, marks, start=None, stop=None):
        """∫ f(x) dx from `start` to `stop`. Its bumps and kinks lie near `marks`."""

        def integrand(u):
            x, slope = self.point(u)
            return f(x) * slope

        inside = [self.coordinate(x) for x in marks if self.lower < x < self.upper]
        ends = (None if end is None else self.coordinate(end) for end in (start, stop))
        return _integral(integrand, inside or [ZERO], *ends)


def _beside(bound, distance, u):
    """bound + distance, with enough bits to give the distance back."""
    if bound.is_zero():
        return distance.mid()
    with ctx.workprec(ctx.prec + 64 + int(1.5 * min(abs(float(u)), 1e5))):
        return (bound + distance.mid()).mid()


def _integral(f, marks, start, stop):
    f = cache(f)
    # An integrand may vanish at the very centre of a bump, as that of a variance does.
    marks = [(u + offset).mid() for u in marks for offset in (-0.125, 0, 0.125)]
    edges = {u for u in marks if (start is None or u > start) and (stop is None or u < stop)}
    edges = sorted(edges | {end for end in (start, stop) if end is not None})
    open_sides = [side for end, side in ((stop, 1), (start, -1)) if end is None]
    for side in open_sides:
        _extend(f, edges, side, max(f(u).mid() for u in edges))
    _close_in_on_peaks(f, edges)
    # The height of a spike overstates the integral, so the ends are judged again by a lower bound on it.
    least = max(((b - a) * min(f(a).mid(), f(b).mid())).mid() for a, b in itertools.pairwise(edges))
    for side in open_sides:
        if f(edges[-1 if side > 0 else 0]) > 1e-18 * least:
            _extend(f, edges, side, least)

    # A panel is known by its ends alone until it matters.
    panels, total, tie = [], ZERO, itertools.count()
    for low, high in itertools.pairwise(edges):
        heapq.heappush(panels, (-((high - low) * max(f(low).mid(), f(high).mid())).mid(), next(tie), low, high))
    for _ in range(_MOST_PANELS):
        if not panels or -panels[0][0] <= _NEGLIGIBLE * total.mid():
            return total * _ERROR
        _, _, low, high = heapq.heappop(panels)
        value, roughness, bound = _panel(f, low, high)
        # Beside the whole, a small panel may be rougher, but not so rough that its coefficients say nothing.
        if roughness < _ROUGHNESS or (roughness < 1e-3 and roughness**1.5 * bound < 1e-14 * total):
            total += value
            continue
        middle = ((low + high) / 2).mid()
        for a, b in ((low, middle), (middle, high)):
            size = max(f(a).mid(), f(b).mid()) * (b - a)
            is_monotone = bound <= 1.01 * (high - low) * max(f(low).mid(), f(high).mid())
            heapq.heappush(panels, (-(size if is_monotone else bound).mid(), next(tie), a, b))
    raise Unsettled("an integral is too rough")


def _extend(f, edges, side, peak):
    """Add edges outward until the integrand has died."""
    position, step = -1 if side > 0 else 0, 0.125
    while abs(float(edges[position])) < _DIVERGENT_REACH:
        last, u = edges[position], (edges[position] + side * step).mid()
        edges.insert(len(edges) if side > 0 else 0, u)
        peak, step = max(peak, f(u).mid()), step * 2
        if f(u).mid() <= f(last).mid() and f(u).mid() * step <= 1e-22 * peak:
            return
    raise Divergent


def _close_in_on_peaks(f, edges):
    """Bisect beside each local maximum until its neighbours are of its own size."""
    for _ in range(1200):
        values = [ZERO, *(f(u).mid() for u in edges), ZERO]
        middles = [
            ((edges[i] + edges[j]) / 2).mid()
            for i in range(len(edges))
            if values[i] < values[i + 1] >= values[i + 2]
            for j in (i - 1, i + 1)
            if 0 <= j < len(edges) and values[j + 1] < 1e-3 * values[i + 1]
        ]
        if not middles:
            return
        edges[:] = sorted({*edges, *middles})
    raise Unsettled("a peak is too narrow")


def _panel(f, low, high):
    """The integral, the relative size of the last coefficients, and a bound."""
    middle, half = (low + high) / 2, (high - low) / 2
    values = [f(low), *(f((middle + half * node).mid()) for node in _INNER), f(high)]
    largest = max(value.mid() for value in values)
    if not all(value.rad() <= 1e-12 * largest for value in values):
        raise Unsettled("an integrand is uncertain")
    series = _TO_SERIES @ [float(value.mid() / largest) for value in values]
    bound = 2 * half * largest
    return bound * float(series[0]), float(np.abs(series[-3:]).max()), bound


@cache
def _share_summed(distance):
    return ((distance - 26) / arb(4)).erfc() / 2


def total(term, marks, first=ZERO, last=INF):
    """Σ term(k) from `first` to `last`, for terms that are analytic in k.

    A smooth window hands the terms near each end to a plain sum. By Poisson's formula the rest equal their integral.
    """
    if last - first < 200:
        return sum((term(first + k) for k in range(round(float(last - first)) + 1)), ZERO)
    ends = [(first, 1)] + [(last, -1)] * last.is_finite()
    summed = sum(term(_beside(end, arb(side * k), 500)) * _share_summed(k) for end, side in ends for k in range(53))

    def windowed(k):
        distance = min(abs(k - end).mid() for end, _ in ends)
        return term(k) * (1 if distance > 60 else ((26 - distance) / 4).erfc() / 2)

    return summed + Axis(first, last).integral(windowed, [*marks, first + 60], start=first + 0.5)
