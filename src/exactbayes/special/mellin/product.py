"""Products of gamma functions: the Mellin transforms of the H-functions."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

from exactbayes.errors import require
from exactbayes.numerics.caching import cached_property
from exactbayes.special.gamma import log_pochhammer
from exactbayes.special.mellin.poles import LEFT, RIGHT, Factor, Factors, innermost_pole


def _log_gamma_step(u: float, step: float) -> float:
    """log Γ(u + step) − log Γ(u) for positive arguments, without the rounding of either term."""
    if u < 100:
        return math.lgamma(u + step) - math.lgamma(u)
    return float(log_pochhammer(u, step))


def _log_rebase(offset: float, step: float) -> float:
    """The change in log Γ(max(offset, 1)) when `step` is added to the offset."""
    base = max(offset, 1.0)
    return _log_gamma_step(base, max(step + (offset - base), 1.0 - base))


def log_base_terms(factors: Factors) -> list[float]:
    """Terms that sum to log Π Γ(max(offset, 1))^power. Large gammas are paired, so that the terms are small."""
    above, below = (sorted((max(f.offset, 1.0) for f in factors if f.power == p), reverse=True) for p in (1, -1))
    return [_log_gamma_step(b, a - b) for a, b in zip_longest(above, below, fillvalue=1.0)]


def _cancelled(factors: Iterable[Factor]) -> Factors:
    powers: Counter[tuple[float, float]] = Counter()
    for offset, slope, power in factors:
        powers[offset, slope] += power
    return tuple(Factor(*key, 1 if n > 0 else -1) for key, n in sorted(powers.items()) for _ in range(abs(n)))


def _net(terms: list[float]) -> float:
    """A sum in which what is left by rounding alone, as in 0.1 + 0.2 − 0.3, counts as zero."""
    total = math.fsum(terms)
    return total if abs(total) > 4e-16 * sum(map(abs, terms)) else 0.0


@lru_cache(maxsize=256)
def growth(factors: Factors) -> tuple[float, float, float]:
    """Δ, a* and log δ: far out, log φ(s) is Δ s (log s − 1) + s log δ + iπ (a* − Δ) s / 2 to leading order."""
    return (
        _net([f.power * f.slope for f in factors]),
        _net([f.power * abs(f.slope) for f in factors]),
        _net([f.power * f.slope * math.log(abs(f.slope)) for f in factors]),
    )


@dataclass(frozen=True)
class GammaProduct:
    """φ(s) = exp(log_constant + s·log_scale) Π [Γ(offset + slope·s) / Γ(max(offset, 1))]^power.

    Dividing each gamma by its own size keeps `log_constant` small for a normalised transform, however large the
    offsets are. Build one with `of`, which takes plain gammas. If φ(s) = E X^s, then X·Y has the product of the two
    transforms, X^g has `stretched(g)` and c·X has `scaled(log c)`.
    """

    factors: Factors = ()
    log_constant: float = 0.0
    log_scale: float = 0.0

    @classmethod
    def of(
        cls, numerator: Iterable[tuple[float, float]] = (), denominator: Iterable[tuple[float, float]] = ()
    ) -> GammaProduct:
        """Π Γ(u + e·s) over the pairs (u, e) of `numerator`, divided by the same over `denominator`."""
        factors = [Factor(float(u), float(e), p) for p, pairs in ((1, numerator), (-1, denominator)) for u, e in pairs]
        for u, e, _ in factors:
            is_valid = abs(u) < 1e15 and 1e-15 < abs(e) < 1e15
            require(is_valid, "A gamma factor needs |offset| < 1e15 and 1e-15 < |slope| < 1e15", offset=u, slope=e)
        kept = _cancelled(factors)
        return cls(kept, math.fsum(log_base_terms(kept)))

    def __mul__(self, other: GammaProduct) -> GammaProduct:
        factors = _cancelled(self.factors + other.factors)
        return GammaProduct(factors, self.log_constant + other.log_constant, self.log_scale + other.log_scale)

    def scaled(self, log_scale: float) -> GammaProduct:
        """φ(s) exp(s·log_scale)."""
        return replace(self, log_scale=self.log_scale + log_scale)

    def stretched(self, g: float) -> GammaProduct:
        """φ(g·s), for g of either sign."""
        require(g != 0 and math.isfinite(g), "A stretch must be finite and not zero", g=g)
        factors = _cancelled(Factor(u, e * g, p) for u, e, p in self.factors)
        return GammaProduct(factors, self.log_constant, self.log_scale * g)

    def shifted(self, t: float) -> GammaProduct:
        """φ(s + t)."""
        factors = _cancelled(Factor(u + e * t, e, p) for u, e, p in self.factors)
        rebased = math.fsum(p * _log_rebase(u, e * t) for u, e, p in self.factors)
        return GammaProduct(factors, self.log_constant + rebased + t * self.log_scale, self.log_scale)

    def normalized(self) -> GammaProduct:
        """φ(s) / |φ(0)|."""
        log_abs, _ = replace(self, log_constant=0.0).log_at(0.0)
        require(math.isfinite(log_abs), "A transform with a pole or a zero at s = 0 cannot be normalised")
        return replace(self, log_constant=-log_abs)

    @cached_property
    def strip(self) -> tuple[float, float]:
        """The last pole on the left and the first on the right. Poles that a zero cancels do not count."""
        return innermost_pole(self.factors, LEFT), innermost_pole(self.factors, RIGHT)

    @cached_property
    def log_support(self) -> tuple[float, float]:
        """The range of log z outside which the inverse transform is exactly zero: its loop holds no pole there."""
        excess, _, log_radius = growth(self.factors)
        turn = log_radius + self.log_scale if excess == 0 else math.copysign(math.inf, excess)
        lower, upper = self.strip
        return turn if lower == -math.inf else -math.inf, turn if upper == math.inf else math.inf

    def log_at(self, s: float) -> tuple[float, float]:
        """log|φ(s)| and the sign of φ(s), for real s. A zero gives (−inf, 0), and a pole (inf, 0)."""
        log_abs, order, flips = self.log_constant + s * self.log_scale, 0, 0
        for factor in self.factors:
            u, e, p = factor
            w, base = u + e * s, max(u, 1.0)
            if factor.is_singular_at(s, 0.0):
                # The residue, which is what remains if a zero cancels this pole.
                term = -math.lgamma(1 - round(w)) - math.log(abs(e)) - math.lgamma(base)
                order, flips = order + p, flips + round(w) + (e < 0)
            elif w >= 1:
                term = _log_rebase(u, e * s)
            else:
                term, flips = math.lgamma(w) - math.lgamma(base), flips + math.floor(w)
            log_abs += p * term
        return (math.copysign(math.inf, order), 0.0) if order else (log_abs, -1.0 if flips % 2 else 1.0)


UPPER_TAIL = GammaProduct.of([(0, 1)], [(1, 1)])
"""1/s with its pole on the left. The inverse of E X^s times this is P(X > z)."""
LOWER_TAIL = GammaProduct.of([(0, -1)], [(1, -1)])
"""−1/s with its pole on the right. The inverse of E X^s times this is P(X ≤ z)."""
