"""The density and both tails of T = (Z + nc) / S, where S² is a χ² over its df, as logarithms.

The usual series alternate when T and nc differ in sign. These integrals over S or Z have positive integrands with one
peak, whatever the signs, and the trapezoid rule about that peak needs some thirty nodes at any size of argument.
"""

import math

import numpy as np

from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.chebyshev import relative_exp
from exactbayes.numerics.jit import borrowing, borrowing_kernel, compiled, inlined
from exactbayes.numerics.parallel import evaluate
from exactbayes.special.gamma import LOG_SQRT_2PI, log1mexp, stirling_error
from exactbayes.special.incomplete import erfcx, log_gamma_tail

_NORMAL_FROM = 1e20
_NEGLIGIBLE = 1e-14
# Below this the logarithm of the peak is that of the integral, to thirteen digits.
_LOG_PEAK_SUFFICES = -1e15
_ERFC_UNDERFLOWS = -25.0
_SQRT_HALF = math.sqrt(0.5)
_LANES = 32
_STRIDE, _RATE, _RADIUS, _POWER, _V, _GROWTH, _TOTAL, _END = range(0, 8 * _LANES, _LANES)


@compiled
def _log_normal_cdf(z: float) -> float:
    if z < _ERFC_UNDERFLOWS:
        return math.log(0.5 * erfcx(-z * _SQRT_HALF)) - 0.5 * z * z
    return math.log(0.5 * math.erfc(-z * _SQRT_HALF))


@inlined
def _excess(v: float, growth: float) -> float:
    """e^v − 1 − v, given growth = e^v − 1."""
    series = v * v * (1 / 2 + v * (1 / 6 + v * (1 / 24 + v * (1 / 120 + v * (1 / 720 + v * (1 / 5040))))))
    return growth - v if abs(v) > 0.01 else series


@compiled
def _log_chi_density(df: float, s: float, log_s: float) -> float:
    """The density of log S."""
    half = 0.5 * df
    return 0.5 * math.log(2 * df) - LOG_SQRT_2PI - stirling_error(half) - half * _excess(2 * log_s, (s - 1) * (s + 1))


@compiled
def _peak(t: float, df: float, nc: float) -> tuple[float, float, float, float, float]:
    """The likeliest S given T = t, its logarithm, Z there, the root of S² (df + t²), and a step in log S."""
    norm = math.hypot(t, math.sqrt(df))
    pull = 0.5 * nc * (t / norm)
    root = math.hypot(pull, math.sqrt(df + 1))
    radius = pull + root if pull > 0 else (df + 1) / (root - pull)
    s = radius / norm
    log_s = math.log(s) if s > 1e-300 else math.log(radius) - math.log(norm)
    y = radius * (t / norm)
    # Where t S − nc would cancel, the condition for a peak gives the same difference.
    z = (1 - df * (s - 1) * (s + 1)) / y if abs(y) > math.sqrt(df + 1) and pull > 0 else y - nc
    # The 31 allows for the narrow strip in which the integrand is analytic when it is wide.
    return s, log_s, z, radius, 0.78 / math.sqrt(radius * radius + df + 31)


@compiled
def _density_at_peak(t: float, df: float, nc: float) -> tuple[float, float, float]:
    """The log of the integrand's peak, and the radius and step of `_peak`. With a step of 0 it is the log density."""
    if df > _NORMAL_FROM:
        return -0.5 * (t - nc) ** 2 - LOG_SQRT_2PI, 0.0, 0.0
    s, log_s, z, radius, step = _peak(t, df, nc)
    log_peak = _log_chi_density(df, s, log_s) + log_s - 0.5 * z * z - LOG_SQRT_2PI
    if not log_peak > _LOG_PEAK_SUFFICES:
        return log_peak if log_peak < 0 else -math.inf, 0.0, 0.0
    if radius > 1e9 * math.sqrt(df + 31):
        return log_peak + LOG_SQRT_2PI - math.log(radius), 0.0, 0.0
    return log_peak, radius, step


@borrowing
def _advance(s: Floats, lanes: int) -> int:
    """Add a few more nodes in every lane, and count the lanes that need more still."""
    running = 0
    for i in range(lanes):
        v, growth, total, term = s[_V + i], s[_GROWTH + i], s[_TOTAL + i], 0.0
        for _ in range(4):
            v += s[_STRIDE + i]
            growth += s[_RATE + i] * (1 + growth)
            term = relative_exp(-s[_POWER + i] * _excess(v, growth) - 0.5 * (s[_RADIUS + i] * growth) ** 2)
            total += term
        goes_on = (term > _NEGLIGIBLE) & (s[_STRIDE + i] != 0)
        running += goes_on
        # A lane that is done rests where its terms are zero.
        s[_V + i], s[_GROWTH + i], s[_TOTAL + i] = v if goes_on else -1e3, growth if goes_on else -1.0, total
    return running


@compiled
def _tail_over_scale(t: float, df: float, nc: float, sign: float) -> float:
    """E Φ(sign (t S − nc))."""
    s, log_s, z, _, step = _peak(t, df, nc)
    y, z = sign * (z + nc if s < 1e-300 else t * s), sign * z
    depth = 0.5 * min(z, 0.0) ** 2
    log_peak = _log_chi_density(df, s, log_s) - depth
    if not log_peak > _LOG_PEAK_SUFFICES:
        return log_peak if log_peak < 0 else -math.inf
    tilt, total = df * (s - 1) * (s + 1), 0.0
    for stride in (step, -step):
        rate = math.expm1(stride)
        v, growth, ratio = (0.0, 0.0, 1.0) if stride > 0 else (stride, rate, 1 + rate)
        while True:
            log_weight = -df * (_excess(v, growth) + 0.5 * (s * growth) ** 2) - tilt * growth
            if growth > 1:
                log_weight = df * (v - 0.5 * ((s * ratio) ** 2 - s * s))
            shift = y * growth
            if z + shift > _ERFC_UNDERFLOWS:
                term = math.exp(log_weight + depth) * math.erfc(-(z + shift) * _SQRT_HALF)
            else:
                fall = shift * (z + 0.5 * shift) + 0.5 * max(z, 0.0) ** 2
                term = math.exp(log_weight - fall) * erfcx(-(z + shift) * _SQRT_HALF)
            total += term
            if not term > _NEGLIGIBLE * total:
                break
            if ratio < 1e-6 and ratio * (abs(y) * (abs(nc) + 1) + df * s * s) < _NEGLIGIBLE:
                # All that still varies is S^df, which a small df would take very long to exhaust.
                total += term / math.expm1(df * step)
                break
            v += stride
            growth += rate * (1 + growth)
            ratio *= 1 + rate
    return log_peak + math.log(0.5 * total * step)


@compiled
def _tail_over_numerator(t: float, df: float, nc: float, upper: bool) -> float:
    """E P(t S < Z + nc) or its complement, for t > 0 and an nc so large that Z + nc is positive."""
    centre, half, step = _peak(t, df, nc)[2], 0.5 * df, 0.55
    log_peak = total = 0.0
    for stride in (step, -step):
        z = centre if stride > 0 else centre + stride
        while z + nc > 0:
            x = half * ((z + nc) / t) ** 2
            if x < 1e-280:
                log_tail = half * math.log(half) + df * (math.log(z + nc) - math.log(t)) - math.lgamma(half + 1)
                log_tail = log_tail if upper else log1mexp(log_tail)
            else:
                log_tail = log_gamma_tail(half, x, not upper)
            if total == 0:
                log_peak = log_tail - 0.5 * z * z
                if not log_peak > _LOG_PEAK_SUFFICES:
                    return log_peak if log_peak < 0 else -math.inf
            term = math.exp(log_tail - 0.5 * z * z - log_peak)
            total += term
            if not term > _NEGLIGIBLE * total:
                break
            z += stride
    return log_peak + math.log(total * step) - LOG_SQRT_2PI


@compiled
def _log_tail(t: float, df: float, nc: float, upper: bool) -> float:
    if t < 0:
        t, nc, upper = -t, -nc, not upper
    if df > _NORMAL_FROM or t == 0:
        return _log_normal_cdf(nc - t if upper else t - nc)
    # The smaller tail is the one beyond t times the median of S, which this is near enough to.
    side = nc < t * math.exp(-1 / (3 * df) if df > 0.5 else 0.7 - 0.7 / df) or nc <= 0
    # Against a wide t S the normal CDF is a sharp step, and the roles are better exchanged.
    if nc > 9 and t * t > 30 * df:
        log_tail = _tail_over_numerator(t, df, nc, side)
    else:
        log_tail = _tail_over_scale(t, df, nc, -1.0 if side else 1.0)
    return log_tail if side == upper else log1mexp(log_tail)


@borrowing_kernel
def _sum_densities(inputs: Floats, results: Floats, s: Floats) -> None:
    """Each side of each peak has a lane of the vector registers."""
    for base in range(0, inputs.shape[1], _LANES // 2):
        count = min(_LANES // 2, inputs.shape[1] - base)
        for i in range(base, base + count):
            results[0, i], radius, step = _density_at_peak(inputs[0, i], inputs[1, i], inputs[2, i])
            rate = math.expm1(step)
            for lane, stride, growth in ((i - base, step, rate), (i - base + count, -step, -rate / (1 + rate))):
                s[_STRIDE + lane], s[_RATE + lane], s[_RADIUS + lane] = stride, growth, radius
                s[_POWER + lane] = inputs[1, i] + 1
                s[_V + lane] = s[_GROWTH + lane] = s[_TOTAL + lane] = 0.0
        while _advance(s, 2 * count):
            pass
        for lane in range(count):
            if s[_STRIDE + lane]:
                results[0, base + lane] += math.log(
                    (1 + s[_TOTAL + lane] + s[_TOTAL + lane + count]) * s[_STRIDE + lane]
                )


def _log_densities(inputs: Floats, results: Floats) -> None:
    _sum_densities(inputs, results, np.empty(_END))


@borrowing_kernel
def _log_tails(inputs: Floats, results: Floats) -> None:
    for i in range(inputs.shape[1]):
        results[0, i] = _log_tail(inputs[0, i], inputs[1, i], inputs[2, i], inputs[3, i] != 0)


def log_densities(t: Real, df: Real, nc: Real) -> Real:
    return evaluate(_log_densities, t, df, nc)[0]


def log_tails(t: Real, df: Real, nc: Real, upper: Real) -> Real:
    return evaluate(_log_tails, t, df, nc, upper)[0]
