"""Ladders: Σ w_k Rung(k), where the weights w_k are the terms of a hypergeometric series.

This one mixture is the noncentral χ², F and beta laws, the law of R², and their conjugate posteriors.
"""

from exactbayes.special.ladder.moments import beta_moments
from exactbayes.special.ladder.solving import quantiles
from exactbayes.special.ladder.tails import log_tails

__all__ = ["beta_moments", "log_tails", "quantiles"]
