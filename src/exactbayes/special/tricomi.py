"""Tricomi's U(a, b, z) = ∫ t^(a−1) (1 + t)^(b−a−1) e^(−zt) dt / Γ(a), by the trapezoid rule in log t.

The integrand has one peak, at the root of a quadratic, and is positive, so one method serves every real b.
"""

import math
from typing import NamedTuple

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.jit import borrowing_kernel, compiled
from exactbayes.numerics.parallel import evaluate
from exactbayes.special.gamma import log_gamma_term, log_quotient

_NEGLIGIBLE = 1e-15
_MAX_NODES = 1_000_000
# Below this, U is so near z^−a that its logarithm needs their difference.
_TINY_SHAPE = 0.01


class Integrand(NamedTuple):
    """t^a (1 + t)^(far − a) e^(−zt), as a function of log t. Its power is `a` near 0 and `far` far from it."""

    a: Real
    far: Real
    z: Real

    def peak(self) -> tuple[Real, Real]:
        """Where the integrand is largest, and minus the second derivative of its logarithm there."""
        peak, sharpness = evaluate(_peaks, *self, outputs=2)
        return peak, sharpness

    def integral(self) -> tuple[Real, Real, Real]:
        """The peak, the integral over log t in units of the integrand there, and the mean of t."""
        peak, width, mean = evaluate(_integrals, *self, outputs=3, chunk=2048)
        return peak, width, mean

    def log_ratio(self, origin: Real, t: Real) -> Real:
        """The log of the integrand at t over that at `origin`."""
        return evaluate(_log_ratios, *self, origin, t)[0]


@compiled
def _peak(f: Integrand) -> tuple[float, float]:
    half = 0.5 * (f.far - f.z)
    root = math.hypot(half, math.sqrt(f.a) * math.sqrt(f.z))
    t = (half + root) / f.z if half > 0 else f.a / (root - half)
    return t, 2 * root * (t / (1 + t))


@compiled
def _log_ratio(f: Integrand, origin: float, t: float, distance: float, log_growth: float) -> float:
    """Given also t − origin and log(t / origin). The nearer of the two powers is taken out, so that none cancels."""
    if origin > 1 and t > 1e-3:
        power, bend = f.far, log_quotient(1 + 1 / t, 1 + 1 / origin, -distance / t / origin)
    else:
        power, bend = f.a, log_quotient(1 + t, 1 + origin, distance)
    return power * log_growth + (f.far - f.a) * bend - f.z * distance


@compiled
def _trapezoid(f: Integrand, peak: float, sharpness: float, power: float, tiny: bool) -> tuple[float, float]:
    """The integral over log t in units of the integrand at `peak`, and the mean of t."""
    # A rising power that the exponential just balances leaves half a Gaussian in t, which needs a finer step.
    step = 0.72 / math.sqrt(sharpness + 8 + min(max(power, 0.0), 22.0))
    # Below 1 / (z + |power|) the integrand is a pure power, and the nodes spread out double-exponentially.
    first_spread = 0.1 / max(1.0, peak * (f.z + abs(power)))
    total = moment = 0.0
    for direction in (1.0, -1.0):
        shrink = math.exp(-direction * step)
        spread = first_spread if direction > 0 else first_spread * shrink
        for count in range(direction < 0, _MAX_NODES):
            log_growth = direction * step * count - spread
            t = peak * math.exp(log_growth) if abs(log_growth) < 700 else math.exp(math.log(peak) + log_growth)
            distance = peak * math.expm1(log_growth) if abs(log_growth) < 0.1 else t - peak
            term = (1 + spread) * math.exp(_log_ratio(f, peak, t, distance, log_growth))
            if tiny:
                term *= -math.expm1(-abs(power) * math.log1p(t))
            total += term
            moment += term * t
            if not term > _NEGLIGIBLE * total:
                break
            spread *= shrink
    return total * step, moment / total


@compiled
def _log_hyperu(a: float, b: float, z: float) -> float:
    power = b - 1 - a
    tiny = a < _TINY_SHAPE
    # For a tiny shape, integrate |(1 + t)^power − 1| in place of (1 + t)^power. That vanishes at 0 as t does.
    f = Integrand(a, max(b - 1, a) if tiny else b - 1, z)
    peak, sharpness = _peak(Integrand(a + 1, f.far + 1, z) if tiny else f)
    width, _ = _trapezoid(f, peak, sharpness, power, tiny)
    # This is the integral times z^a / Γ(a).
    log_scaled = log_gamma_term(a, z * peak) + (f.far - a) * math.log1p(peak) + math.log(width)
    if tiny and log_scaled < 40:
        log_scaled = math.log1p(math.copysign(math.exp(log_scaled), power))
    return (log_scaled if power != 0 else 0.0) - a * math.log(z)


@borrowing_kernel
def _peaks(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i], results[1, i] = _peak(Integrand(inputs[0, i], inputs[1, i], inputs[2, i]))


@borrowing_kernel
def _integrals(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        f = Integrand(inputs[0, i], inputs[1, i], inputs[2, i])
        results[0, i], sharpness = _peak(f)
        results[1, i], results[2, i] = _trapezoid(f, results[0, i], sharpness, f.far - f.a, False)


@borrowing_kernel
def _log_ratios(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        f, origin, t = Integrand(inputs[0, i], inputs[1, i], inputs[2, i]), inputs[3, i], inputs[4, i]
        results[0, i] = _log_ratio(f, origin, t, t - origin, log_quotient(t, origin, t - origin))


@borrowing_kernel
def _log_hyperus(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i] = _log_hyperu(inputs[0, i], inputs[1, i], inputs[2, i])


def log_tricomi(a: Real, b: Real, z: Real) -> Real:
    """log U(a, b, z) for a, z > 0. It is not finite where the peak of the integrand leaves the range of floats."""
    return evaluate(_log_hyperus, a, b, z, chunk=2048)[0]
