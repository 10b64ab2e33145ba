"""A stand-in for a number, which proves that a function is linear in it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from exactbayes.numerics.arrays import Real


def is_constant(value: Real, constant: float) -> bool:
    """An array does not count: its entries may depend on values that were not tried."""
    return np.ndim(value) == 0 and value == constant


class Linear(NDArrayOperatorsMixin):
    """slope × t + intercept, for an unknown t. Any operation that would not be linear in t is a TypeError."""

    def __init__(self, slope: Real = 1.0, intercept: Real = 0.0) -> None:
        self.slope, self.intercept = slope, intercept

    def __bool__(self) -> bool:
        raise TypeError("An unknown has no truth value.")

    def __array_function__(self, *call: Any) -> Any:
        return NotImplemented

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc in (np.add, np.subtract, np.negative, np.positive):
            terms = [term if isinstance(term, Linear) else Linear(0.0, term) for term in inputs]
            return Linear(ufunc(*(term.slope for term in terms)), ufunc(*(term.intercept for term in terms)))
        factor = inputs[0] if ufunc is np.multiply and inputs[-1] is self else inputs[-1]
        if ufunc in (np.multiply, np.divide) and not isinstance(factor, Linear):
            intercept = 0.0 if is_constant(self.intercept, 0.0) else ufunc(self.intercept, factor)
            return Linear(ufunc(self.slope, factor), intercept)
        return NotImplemented
