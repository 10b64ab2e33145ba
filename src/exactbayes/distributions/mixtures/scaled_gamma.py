"""A gamma variable times, or over, an independent positive one.

The squared length of a normal variance mixture is such a variable, and so is a sum of lifetimes under one frailty.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from exactbayes.distributions.base import Factor
from exactbayes.distributions.batched import Bound, batch_shape_of
from exactbayes.distributions.gamma_beta import Gamma
from exactbayes.distributions.h_laws.powered import InverseGamma, Powered
from exactbayes.numerics.arrays import Floats, Real
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.interpolation import Interpolant
from exactbayes.special.gamma_product import log_gamma_product_term

_WORTH_INTERPOLATING = 3000
_WIDEST_INTERPOLANT = 60.0


def log_ratio_term(a: Real, b: Real, log_z: Real) -> Real:
    """The log density of log(G / H), for gamma variables of shapes a and b. Without H if b is None."""
    return Powered._of(a=a, b=b, power=1.0, scale=1.0)._log_density(Points(np.exp(log_z), log=log_z)) + log_z


def log_scaled_gamma_term(shape: Real, law: Any, sign: float, log_z: Real) -> Real:
    """The log density of log(G K^sign) at `log_z`, where G is Gamma(shape, 1), K has `law`, and sign is ±1."""
    if isinstance(law, Gamma | InverseGamma):
        other, unit = law._values
        power = sign if isinstance(law, Gamma) else -sign
        return (log_gamma_product_term if power > 0 else log_ratio_term)(shape, other, log_z + power * np.log(unit))
    if np.size(log_z) < _WORTH_INTERPOLATING or law.discrete or batch_shape_of((shape, law)):
        return _integrated(shape, law, sign, log_z)
    centre = np.log(shape) + sign * np.log(law._interior_point())
    lower, upper = np.clip([log_z.min(), log_z.max()], centre - _WIDEST_INTERPOLANT, centre + _WIDEST_INTERPOLANT)
    interpolant = Interpolant.fit(partial(_one_output, shape, law, sign), lower, upper)
    return interpolant(log_z.ravel()).reshape(log_z.shape)


def _given_scale(shape: Real, sign: float, log_z: Real, k: Points) -> Real:
    return log_ratio_term(shape, None, log_z - sign * k.log)


def _integrated(shape: Real, law: Any, sign: float, log_z: Real) -> Real:
    likeliest = np.exp(sign * (log_z - np.log(shape)))
    landmark = Landmark(likeliest, likeliest / np.sqrt(shape + 0.5))
    return law._log_expectation(Factor(Bound(_given_scale, shape, sign, log_z), (landmark,)))


def _one_output(shape: Real, law: Any, sign: float, log_z: Floats) -> Floats:
    return _integrated(shape, law, sign, log_z)[None]
