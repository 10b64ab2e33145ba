"""What published results say about their replications, under stated assumptions."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

import exactbayes as eb
from exactbayes.distributions.batched import take
from exactbayes.distributions.transforms import Affine
from exactbayes.numerics.arrays import Floats, Indices, Real, anywhere
from exactbayes.numerics.axis import Points
from exactbayes.numerics.roots import solve_increasing
from exactbayes.workflows.replication.common_scale import SIGNED, Designs

MOST_PARTICIPANTS = 1e9
_STEP = 1e-4


@dataclass(frozen=True)
class Assumptions:
    alpha: float
    """The level of the replication's test."""
    selection: float
    """The level that an original had to reach, which is 1 without selection."""
    null_probability: float
    heterogeneity: float
    prior_scale: float = 1.0

    def alternatives(self) -> dict[str, tuple[str, Self]]:
        """Each assumption dropped, halved or doubled in turn: a name, a description and the assumptions."""
        varied: dict[str, tuple[str, dict[str, float]]] = {
            "half_prior_scale": ("prior half as wide", {"prior_scale": 0.5}),
            "double_prior_scale": ("prior twice as wide", {"prior_scale": 2.0}),
            "no_selection": ("no selection", {"selection": 1.0}),
            "no_null": ("no point null", {"null_probability": 0.0}),
            "double_null_odds": (
                "twice the odds on no effect",
                {"null_probability": 2 * self.null_probability / (1 + self.null_probability)},
            ),
            "no_heterogeneity": ("no heterogeneity", {"heterogeneity": 0.0}),
            "double_heterogeneity": ("twice the heterogeneity", {"heterogeneity": 2 * self.heterogeneity}),
            "prior_alone": ("the prior alone", {"selection": 1.0, "null_probability": 0.0, "heterogeneity": 0.0}),
        }
        return {name: (words, replace(self, **changes)) for name, (words, changes) in varied.items()}


class Originals(NamedTuple):
    """Results of one family on the common scale. With `pool` they are studies of one effect."""

    x: Real
    designs: Designs
    preregistered: Any
    prior: Any
    pool: bool = False
    unit: Real = 1.0
    """Each study's f over that of the first, which is not 1 where t's of several designs share one d."""

    @property
    def signed(self) -> bool:
        return bool(self.designs.family.flat[0] == SIGNED)

    @property
    def at_face_value(self) -> Real:
        effects = self.designs.at_face_value(self.x) / self.unit
        return np.average(effects, weights=self.designs.n * self.unit**2) if self.pool else effects

    def fit(self, assumed: Assumptions) -> Any:
        model, prior = self.designs.model(assumed.heterogeneity, self.unit), self.prior
        if assumed.selection < 1 and not np.all(self.preregistered):
            alpha = np.where(self.preregistered, 1.0, assumed.selection)
            model = model.selected(alpha if anywhere(self.preregistered) else assumed.selection)
        if assumed.prior_scale != 1:
            prior = prior.transform(Affine(assumed.prior_scale ** (1 if self.signed else 2)))
        if assumed.null_probability:
            prior = eb.SpikeAndSlab(assumed.null_probability, prior)
        return model.fit(self.x, prior, pool=self.pool)


class Outlook(NamedTuple):
    """The posterior of the average effect behind each original, and the side on which a replication succeeds."""

    posterior: Any
    upward: Any
    assumed: Assumptions

    @staticmethod
    def of(originals: Originals, assumed: Assumptions) -> "Outlook":
        return Outlook(originals.fit(assumed).posterior, originals.at_face_value >= 0, assumed)

    @property
    def slab(self) -> Any:
        """The posterior given that there is an effect."""
        return self.posterior.slab if self.assumed.null_probability else self.posterior

    @property
    def p_null(self) -> Real:
        return self.posterior.p_null if self.assumed.null_probability else 0.0

    def model(self, new: Designs) -> Any:
        return new.model(self.assumed.heterogeneity)

    def predictive(self, new: Designs) -> Any:
        return self.model(new)._predictive(self.posterior)

    def threshold(self, new: Designs) -> Real:
        """The statistic beyond which a replication is significant in the direction of its original."""
        return np.where(self.upward, 1.0, -1.0) * new.model(0.0)._critical(self.assumed.alpha)

    def chance_under(self, law: Any, threshold: Real) -> Real:
        return np.exp(np.minimum(law._log_tail_anywhere(Points(threshold), self.upward), 0.0))

    def chance(self, new: Designs) -> Real:
        return self.chance_under(self.predictive(new), self.threshold(new))

    def log_bayes_factor(self, new: Designs, x: Real) -> Real:
        """For the effect that the original suggests against none, from the replication alone."""
        model, at = self.model(new), Points(x)
        if not anywhere(x == 0):
            return model._predictive(self.slab)._log_density(at) - model.given(effect=0.0)._log_density(at)
        # Both densities may vanish at zero, while their ratio does not.
        return self.log_bayes_factor(new, np.where(x == 0, 1e-100, x))

    def ceiling(self, signed: bool) -> Real:
        """The chance of an endlessly large replication, which finds the effect of its own setting, unless that is 0."""
        alpha, tau, p_null = self.assumed.alpha, self.assumed.heterogeneity, self.p_null
        if not signed:
            return 1.0 if tau else 1 - p_null * (1 - alpha)
        if not tau:
            return p_null * alpha / 2 + (1 - p_null) * self.chance_under(self.slab, np.float64(0.0))
        own_effect = eb.models.NoncentralT(np.inf).per_observation(tau**-2)._predictive(self.posterior)
        return self.chance_under(own_effect, np.float64(0.0))

    def participants_for(self, target: float, old: Designs, participants: Floats, ceiling: Real) -> Floats:
        """The fewest with which the chance reaches `target`, or NaN if `MOST_PARTICIPANTS` fall short."""
        fewest = np.ceil((old.spent + 1) / old.n * participants - 1e-9)
        found = np.where(self.chance(old.resized(fewest / participants)) >= target, fewest, np.nan)
        (between,) = np.nonzero(np.isnan(found) & (target < ceiling))
        if not between.size:
            return found
        # Finished rows are evaluated again, since taking fewer rows of the posterior would lose its table.
        outlook = self if between.size == found.size else take(self, between)
        old, participants, fewest = old.at(between), participants[between], fewest[between]
        log_added = np.log(participants)

        def shortfall(rows: Indices, u: Floats) -> tuple[Floats, Floats]:
            # In the logarithm of what is added to the fewest, with a second point for the slope.
            log_added[rows] = np.minimum(u, np.log(MOST_PARTICIPANTS))
            sizes = fewest + np.exp(log_added + np.array([[0.0], [_STEP]]))
            chance, next_chance = outlook.chance(old.resized(sizes / participants))[:, rows]
            return chance - target, (next_chance - chance) / _STEP

        found[between] = fewest + np.ceil(np.exp(solve_increasing(shortfall, log_added.copy())))
        return np.where(found <= MOST_PARTICIPANTS, found, np.nan)
