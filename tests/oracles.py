"""Independent high-precision values, and random arguments to try them on."""

import numpy as np
from flint import arb, ctx


def log_and_sign(function, *arguments):
    """log |function| and its sign, in ball arithmetic with as many bits as make the logarithm certain."""
    saved = ctx.prec
    try:
        for ctx.prec in (128, 512, 2048, 8192, 32768):
            value = function(*(arb(float(argument)) for argument in arguments))
            if (log_abs := abs(value).log()).rel_accuracy_bits() > 55:
                return float(log_abs), 1.0 if value > 0 else -1.0
    finally:
        ctx.prec = saved
    raise AssertionError(f"The oracle has no value at {arguments}.")


def logs_and_signs(function, *columns):
    return np.array([log_and_sign(function, *row) for row in zip(*columns, strict=True)]).T


def decades(seed, size, *ranges):
    """An array of powers of ten for each range of exponents."""
    rng = np.random.default_rng(seed)
    return [10 ** rng.uniform(low, high, size) for low, high in ranges]
