"""Mellin–Barnes integrals: products of gamma functions and their inverse Mellin transforms."""

from exactbayes.special.mellin.inverse import Inverse, gamma_weighted, inverse_mellin
from exactbayes.special.mellin.poles import Factor
from exactbayes.special.mellin.product import LOWER_TAIL, UPPER_TAIL, GammaProduct

__all__ = ["LOWER_TAIL", "UPPER_TAIL", "Factor", "GammaProduct", "Inverse", "gamma_weighted", "inverse_mellin"]
