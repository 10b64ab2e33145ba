"""A second exactbayes in ball arithmetic, written from the definitions. It imports nothing from the first."""

from types import SimpleNamespace

from accuracy.oracle import joint, law, laws, models, special

BITS = 128

_PAIRS = {name: getattr(joint, name) for name in ("BivariateGamma", "DoublyNoncentralF", "ExponentialMixture")}

NAMES = {
    **vars(joint),
    **vars(laws),
    "Mixture": law.Mixture,
    "models": SimpleNamespace(**vars(models), **_PAIRS),
    "special": SimpleNamespace(**special.FUNCTIONS),
}
"""What an expression may use."""
