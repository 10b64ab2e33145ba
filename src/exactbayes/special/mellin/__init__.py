"""Mellin–Barnes integrals: products of gamma functions and their inverse Mellin transforms."""

from exactbayes.special.mellin.inverse import Inverse, inverse_mellin
from exactbayes.special.mellin.poles import Factor
from exactbayes.special.mellin.product import LOWER_TAIL, UPPER_TAIL, GammaProduct
from exactbayes.special.mellin.weighted import gamma_weighted, weighted_moments

__all__ = [
    "LOWER_TAIL",
    "UPPER_TAIL",
    "Factor",
    "GammaProduct",
    "Inverse",
    "gamma_weighted",
    "inverse_mellin",
    "weighted_moments",
]
