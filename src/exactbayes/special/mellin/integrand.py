"""The logarithm of φ(s) z^(−s) above the real axis, and its first two derivatives.

φ is a product of factors [Γ(u + e s) / Γ(max(u, 1))]^p. Values are taken relative to a `level` at the path's real
`centre`, by differences of Stirling's formula, so rounding grows with the distance travelled and not with u.
Two gammas whose arguments differ by a modest constant are taken as one ratio, whose rounding does not grow at all.
"""

import math
from typing import NamedTuple

import numpy as np

from exactbayes.numerics.arrays import Floats
from exactbayes.numerics.jit import compiled
from exactbayes.special.gamma import stirling_error

ROUNDING = 2.0**-53
_STIRLING_FROM = 7.0
# B(2k) / (2k (2k − 1)), from k = 10 down to 1. The first term left out is below 3e-17.
_STIRLING = (
    -174611 / 125400, 43867 / 244188, -3617 / 122400, 1 / 156, -691 / 360360,
    1 / 1188, -1 / 1680, 1 / 1260, -1 / 360, 1 / 12,
)  # fmt: skip


class Integrand(NamedTuple):
    factors: Floats  # A row (u, e, p) for each gamma function on its own.
    ratios: Floats  # A row (u, e, v) for each Γ(u + e s) / Γ(v + e s), with no constant.
    log_z: float
    lower: float  # The path crosses the real axis between the neighbouring poles `lower` and `upper`.
    upper: float
    excess: float  # Δ = Σ p e
    decay: float  # a* = Σ p |e|
    log_radius: float  # log δ = Σ p e log|e|
    far: float  # Beyond this |s| each of `factors` follows its asymptotic form.
    horizon: float  # The same, with `ratios` included.
    centre: float
    level: float


@compiled
def size(w: complex) -> float:
    """A cheap stand-in for |w|, at most √2 times too large."""
    return abs(w.real) + abs(w.imag)


@compiled
def reciprocal(w: complex) -> complex:
    """1 / w, which neither overflows on the way nor raises at zero."""
    square = w.real * w.real + w.imag * w.imag
    if 1e-300 < square < 1e300:
        return w.conjugate() * (1.0 / square)
    shrink = 1.0 / size(w)
    x, y = w.real * shrink, w.imag * shrink
    shrink /= x * x + y * y
    return complex(x * shrink, -y * shrink)


@compiled
def modulus(w: complex) -> float:
    """|w|, without the cost of `hypot` where the square is in range."""
    square = w.real * w.real + w.imag * w.imag
    return math.sqrt(square) if 1e-300 < square < 1e300 else abs(w)


@compiled
def _log(w: complex) -> complex:
    return complex(math.log(modulus(w)), math.atan2(w.imag, w.real))


@compiled
def _log_abs_1p(q: complex) -> float:
    return 0.5 * math.log1p(q.real * (2.0 + q.real) + q.imag * q.imag)


@compiled
def _log1p(q: complex) -> complex:
    return complex(_log_abs_1p(q), math.atan2(q.imag, 1.0 + q.real))


@compiled
def _stirling_series(w: complex) -> complex:
    inverse = reciprocal(w)
    square = inverse * inverse
    # Real coefficients let the polynomial be reduced by a real quadratic, at half the cost of Horner's rule.
    trace, norm, first, second = 2.0 * square.real, square.real**2 + square.imag**2, 0.0, 0.0
    for coefficient in _STIRLING:
        first, second = second + trace * first, coefficient - norm * first
    return (first * square + second) * inverse


@compiled
def _reflection(w: complex) -> complex:
    """1 − exp(±2πiw). Stirling's series divided by this is Γ(w) in the left half-plane, poles included."""
    if w.real >= 0.0 or abs(w.imag) > _STIRLING_FROM:
        return 1 + 0j
    angle = math.copysign(math.pi, w.imag) * (w.real - np.rint(w.real))
    sine, cosine = math.sin(angle), math.cos(angle)
    loss = math.expm1(-2.0 * math.pi * abs(w.imag))
    return complex(2.0 * (1.0 + loss) * sine * sine - loss, -2.0 * (1.0 + loss) * sine * cosine)


@compiled
def _pole_sensitivity(w: complex, reflection: complex) -> float:
    """How much the poles on the negative axis magnify a relative error in w."""
    return -3.0 * w.real * size(1.0 - reflection) / size(reflection) if w.real < 0.0 else 0.0


@compiled
def _is_balanced_and_far(f: Integrand, s: complex) -> bool:
    """With Δ = 0 the terms in s log s cancel, and far out they must be cancelled by hand."""
    return f.excess == 0.0 and size(s) > 1.5 * f.far


@compiled
def centred(f: Integrand, centre: float) -> tuple[Integrand, float]:
    """`f` measured from `centre`, and the rounding error of its level."""
    if _is_balanced_and_far(f, complex(centre, 0.0)):
        centre = 0.0
    level = -centre * f.log_z
    spread = abs(level)
    for i in range(len(f.factors)):
        u, e, p = f.factors[i, 0], f.factors[i, 1], f.factors[i, 2]
        base, w = max(u, 1.0), u + e * centre
        step = e * centre + (u - base)
        ratio = math.log1p(step / base) if w > max(1.0, 0.5 * base) else math.log(max(abs(w), 1.0) / base)
        curved, straight = (w - 0.5) * ratio, step * (math.log(base) - 1.0)
        level += p * (curved + straight - stirling_error(base))
        spread += abs(curved) + abs(straight)
    shape = f.excess, f.decay, f.log_radius, f.far, f.horizon
    return Integrand(f.factors, f.ratios, f.log_z, f.lower, f.upper, *shape, centre, level), ROUNDING * spread


@compiled
def _gamma(w: complex, start: float, step: complex) -> tuple[complex, complex, float]:
    """Γ(w) for w = start + step as (log, multiplier, size of the terms), relative to Stirling's formula at `start`."""
    divisor, gained, shift = _reflection(w), 1 + 0j, 0.0
    spread = 2.0 + _pole_sensitivity(w, divisor)
    # Recur away from the origin until Stirling's series is accurate.
    while (w.real + shift) ** 2 + w.imag**2 < _STIRLING_FROM**2:
        if w.real < 0.0:
            shift -= 1.0
            gained *= w + shift
        else:
            divisor *= w + shift
            shift += 1.0
    w, step, radius = w + shift, step + shift, max(abs(start), 1.0)
    is_near = 2.0 * size(step) < radius and radius > 1.0
    stretch = _log_abs_1p(step * (1.0 / start)) if is_near else math.log(modulus(w) / radius)
    curved = (w - 0.5) * complex(stretch, math.atan2(w.imag, w.real))
    straight = step * (math.log(radius) - 1.0)
    return curved + straight + _stirling_series(w), gained * reciprocal(divisor), spread + size(curved) + size(straight)


@compiled
def _is_distant(w: complex, gap: float) -> bool:
    """Whether w and w + gap are both in reach of Stirling's series, and on the same side of the origin."""
    return size(w) > 11.0 + 3.0 * abs(gap)


@compiled
def _gamma_ratio(w: complex, v: complex, gap: float) -> tuple[complex, complex, float]:
    """Γ(w) / Γ(v) for v = w + gap, in the form that `_gamma` returns."""
    if not _is_distant(w, gap):
        above, below = _gamma(w, 0.0, w), _gamma(v, 0.0, v)
        return above[0] - below[0], above[1] * reciprocal(below[1]), above[2] + below[2]
    log = gap * (1.0 - _log(w)) - (v - 0.5) * _log1p(gap * reciprocal(w)) + _stirling_series(w) - _stirling_series(v)
    poles, zeros = _reflection(w), _reflection(v)
    spread = 2.0 * size(log) + _pole_sensitivity(w, poles) + _pole_sensitivity(v, zeros)
    return log, zeros * reciprocal(poles), spread


@compiled
def _absorb(log: complex, product: complex) -> tuple[complex, complex]:
    """Multipliers are gathered to save a logarithm each, until their product nears the end of the range."""
    return (log, product) if 1e-100 < size(product) < 1e100 else (log + _log(product), 1 + 0j)


@compiled
def _log_far(f: Integrand, s: complex) -> tuple[complex, float]:
    total = s * complex(f.log_radius - f.log_z, 0.5 * math.pi * f.decay) - f.level
    spread = size(s) * (abs(f.log_radius) + abs(f.log_z) + abs(f.decay))
    for i in range(len(f.factors)):
        u, e, p = f.factors[i, 0], f.factors[i, 1], f.factors[i, 2]
        base, w = max(u, 1.0), u + e * s
        term = (u - 0.5) * _log(e * s) + (w - 0.5) * _log1p(u * reciprocal(e * s)) - u
        constant = (base - 0.5) * math.log(base) - base + stirling_error(base)
        total += p * (term - constant + _stirling_series(w) - _log(_reflection(w)))
        spread += size(term) + abs(constant) + abs(u) + 2.0
    return total, spread


@compiled
def value_parts(f: Integrand, anchor: float, offset: complex) -> tuple[complex, complex, float]:
    """The integrand at s = anchor + offset as a logarithm less `f.level` and a multiplier, and its relative error.

    The two parts of s stay apart so that a point very near a pole keeps its distance from it exactly.
    """
    product = 1 + 0j
    if _is_balanced_and_far(f, anchor + offset):
        total, spread = _log_far(f, anchor + offset)
    else:
        travelled = (anchor - f.centre) + offset
        total = -travelled * f.log_z
        spread = size(total)
        for i in range(len(f.factors)):
            u, e, p = f.factors[i, 0], f.factors[i, 1], f.factors[i, 2]
            log, multiplier, terms = _gamma((u + e * anchor) + e * offset, u + e * f.centre, e * travelled)
            total, product = _absorb(total + p * log, product * (multiplier if p > 0.0 else reciprocal(multiplier)))
            spread += terms
    for i in range(len(f.ratios)):
        u, e, v = f.ratios[i, 0], f.ratios[i, 1], f.ratios[i, 2]
        log, multiplier, terms = _gamma_ratio((u + e * anchor) + e * offset, (v + e * anchor) + e * offset, v - u)
        total, product = _absorb(total + log, product * multiplier)
        spread += terms
    return total, product, ROUNDING * spread


@compiled
def log_size(f: Integrand, anchor: float, offset: complex) -> float:
    log, multiplier, _ = value_parts(f, anchor, offset)
    return log.real + math.log(modulus(multiplier))


@compiled
def _polygammas(w: complex, origin: complex, gap: float) -> tuple[complex, complex]:
    """ψ(w) − log(origin) and ψ′(w) − 1/origin, for w = origin + gap. With origin = 0, plain ψ(w) and ψ′(w).

    The subtraction is exact, so what is left can be far smaller than the rounding of ψ.
    """
    turn = complex(0.0, math.copysign(2.0 * math.pi, w.imag))
    poles = reciprocal(_reflection(w))
    digamma, trigamma = turn * (poles - 1.0), turn * turn * poles * (poles - 1.0)
    outward = -1.0 if w.real < 0.0 else 1.0
    while size(w) < 5.0:
        inverse = reciprocal(w + min(outward, 0.0))
        digamma -= outward * inverse
        trigamma += outward * inverse * inverse
        w += outward
    inverse = reciprocal(w)
    square = inverse * inverse
    digamma -= 0.5 * inverse + square * (1 / 12 - square * (1 / 120))
    trigamma += square * (0.5 + inverse * (1 / 6 - square * (1 / 30)))
    if origin == 0:
        return digamma + _log(w), trigamma + inverse
    ratio = gap * reciprocal(origin)
    return digamma + _log1p(ratio), trigamma - ratio * inverse


@compiled
def derivatives(f: Integrand, s: complex) -> tuple[complex, complex]:
    """The first and second derivatives of the log integrand, to the few digits that steering a path needs."""
    is_far = _is_balanced_and_far(f, s)
    slope = complex(f.log_radius - f.log_z, 0.5 * math.pi * f.decay) if is_far else complex(-f.log_z, 0.0)
    curvature = 0j
    for i in range(len(f.factors)):
        u, e, p = f.factors[i, 0], f.factors[i, 1], f.factors[i, 2]
        digamma, trigamma = _polygammas(u + e * s, e * s if is_far else 0j, u)
        slope += p * e * digamma
        curvature += p * e * e * trigamma
    for i in range(len(f.ratios)):
        u, e, v = f.ratios[i, 0], f.ratios[i, 1], f.ratios[i, 2]
        w = u + e * s
        origin = w if _is_distant(w, v - u) else 0j
        above, below = _polygammas(w, origin, 0.0), _polygammas(v + e * s, origin, v - u)
        slope += e * (above[0] - below[0])
        curvature += e * e * (above[1] - below[1])
    return slope, curvature
