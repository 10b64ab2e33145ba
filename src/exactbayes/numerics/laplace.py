"""Inverts a Laplace transform by a Fourier series along a vertical line.

A smooth window cuts the series off. That averages the function over a short range with a kernel whose moments all
vanish, so the error falls faster than any power wherever the function is smooth nearby, whatever it does elsewhere.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

from exactbayes.errors import ConvergenceError
from exactbayes.numerics.arrays import Floats, Real

Complexes: TypeAlias = NDArray[np.complex128]

# The series adds the function's value one period on, times exp(−_DAMPING), and magnifies rounding by about 200.
_DAMPING = 33.0
_PERIOD = 6.0
_LINES_PER_OCTAVE = 3
_TERMS_PER_GAP = 18
_MOST_TERMS = 2**19
_BLOCK = 1024


def line(period: float, k: Real) -> Complexes:
    return (_DAMPING + 2j * math.pi * k) / period


def period_for(x: float, spare: int = 0) -> float:
    """Nearby points share a period, and with it the values of the transform."""
    return 2.0 ** ((math.ceil(_LINES_PER_OCTAVE * math.log2(_PERIOD * x)) + spare) / _LINES_PER_OCTAVE)


class Inverse:
    """The functions whose transforms are the columns of `transform(s)`. It remembers what it has evaluated."""

    def __init__(self, transform: Callable[[Complexes], Complexes], tolerance: float) -> None:
        self._transform, self._tolerance = transform, tolerance
        self._known: dict[float, Complexes] = {}

    def _values(self, period: float, terms: int) -> Complexes:
        blocks = [self._known[period]] if period in self._known else []
        for start in range(sum(map(len, blocks)), terms, _BLOCK):
            blocks.append(self._transform(line(period, np.arange(start, min(start + _BLOCK, terms), 1.0))))
        self._known[period] = np.vstack(blocks)
        return self._known[period][:terms]

    def __call__(self, x: float, smooth_within: float) -> Floats:
        """The series grows, and changes its period, until two sums agree to the absolute tolerance."""
        last, density = np.array(math.nan), _TERMS_PER_GAP / min(x, smooth_within)
        for attempt in range(64):
            period = period_for(x, attempt % 2)
            if (terms := math.ceil(density * period)) > _MOST_TERMS:
                break
            k = np.arange(terms, dtype=np.float64)
            weights = erfc(11.0 * (k / terms - 0.5)) * np.exp(line(period, k) * x) / period
            weights[0] /= 2
            value = (weights @ self._values(period, terms)).real
            if abs(value - last).max() < self._tolerance:
                return value
            last, density = value, density * (1.5 if attempt else 1.2)
        raise ConvergenceError(f"A Laplace transform could not be inverted with {_MOST_TERMS:,} terms.")
