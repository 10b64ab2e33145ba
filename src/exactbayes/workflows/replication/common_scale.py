"""Every test as one of three, so that a replication may use another test than its original.

With one numerator df a statistic becomes a signed t, and its effect a signed f; z and χ² have infinite df. With more
it becomes an F or a χ², and its effect f². In each case the noncentrality grows with N.
"""

from typing import Any, NamedTuple

import numpy as np

import exactbayes as eb
from exactbayes.distributions.signs import Mirrored
from exactbayes.errors import DomainError
from exactbayes.numerics.arrays import Flags, Real, quiet
from exactbayes.workflows.analyses import Analysis
from exactbayes.workflows.studies import Studies, Study, shared

SIGNED, F, CHI2 = range(3)
TYPED_WITH_SIGN = ("t", "r", "z")


class Designs(NamedTuple):
    """The designs of some studies on the common scale. `test` is the statistic that each reports."""

    test: Any
    df1: Real
    df2: Real
    n: Real

    @staticmethod
    def of(studies: Studies) -> "Designs":
        parsed = studies.parsed
        df1 = np.where(np.isin(parsed.test, TYPED_WITH_SIGN), 1.0, parsed.df1)
        return Designs(parsed.test, df1, np.where(np.isin(parsed.test, ("z", "chi2")), np.inf, parsed.df2), parsed.n)

    def at(self, rows: Any) -> "Designs":
        return Designs(*(column[rows] for column in self))

    def where(self, chosen: Flags, other: "Designs") -> "Designs":
        return Designs(*(np.where(chosen, own, others) for own, others in zip(self, other, strict=True)))

    @property
    def family(self) -> Any:
        return np.where(self.df1 == 1, SIGNED, np.where(self.df2 < np.inf, F, CHI2))

    @property
    def spent(self) -> Real:
        """How many of the N observations do not count in df2."""
        return np.where(self.df2 < np.inf, self.n - self.df2, 0.0)

    def resized(self, factor: Real) -> "Designs":
        return self._replace(df2=self.df2 + self.n * (factor - 1), n=self.n * factor)

    def model(self, heterogeneity: float, unit: Real = 1.0) -> Any:
        """For designs of one family. Their f is `unit` times the model's."""
        family, (df1, df2, n) = self.family.flat[0], (shared(np.asarray(column)) for column in self[1:])
        if family == SIGNED:
            model: Any = eb.models.NoncentralT(df2)
        else:
            model = eb.models.NoncentralF(df1, df2) if family == F else eb.models.NoncentralChiSquare(df1)
        model = model.per_observation(n * unit**2)
        return model.heterogeneous(heterogeneity / unit) if heterogeneity else model

    @quiet
    def common(self, value: Real) -> Real:
        """A statistic on the common scale. One that is typed without a sign is positive."""
        value = np.where(self.test == "r", value * np.sqrt(self.df2 / ((1 - value) * (1 + value))), value)
        value = np.where(self.test == "R2", value / (1 - value) * self.df2 / self.df1, value)
        return np.where(self._is_squared, np.sqrt(value), value)

    @quiet
    def reported(self, x: Real) -> Real:
        """The inverse of `common`. An F, χ² or R² gets a minus sign for an effect in the opposite direction."""
        size = np.where(self._is_squared, x * x, np.abs(x))
        size = np.where(self.test == "r", 1 / np.hypot(1.0, np.sqrt(self.df2) / size), size)
        return np.copysign(np.where(self.test == "R2", 1 / (1 + self.df2 / (self.df1 * size)), size), x)

    @property
    def _is_squared(self) -> Flags:
        return (self.df1 == 1) & ~np.isin(self.test, TYPED_WITH_SIGN)

    def at_face_value(self, x: Real) -> Real:
        """The effect whose noncentrality is the one that the statistic shows."""
        family = self.family
        return np.where(family == SIGNED, x / np.sqrt(self.n), np.where(family == F, self.df1, 1.0) * x / self.n)

    def sample_effect(self, x: Real) -> Real:
        """The usual estimate of the effect: per error df for a share of variance, and otherwise per observation."""
        ratio = np.where(np.isin(self.test, ("F", "r", "R2")) & (self.df2 < np.inf), self.n / self.df2, 1.0)
        return self.at_face_value(x) * np.where(self.df1 == 1, np.sqrt(ratio), ratio)


class Shown(NamedTuple):
    """The scale on which the effects of one analysis are reported."""

    name: str
    symbol: str

    @staticmethod
    def of(analysis: Analysis, signed: bool) -> "Shown":
        name, scale = next(iter(analysis.scales.items()))
        return Shown("r", "r") if signed and name in ("partial_eta2", "rho2") else Shown(name, scale.symbol)

    @quiet
    def of_effect(self, effect: Real, signed: bool, f_per_d: Real) -> Real:
        if self.name in ("partial_eta2", "rho2"):
            return 1 / (1 + 1 / effect)
        f = effect if signed else np.sqrt(effect)
        return np.sin(np.arctan(f)) if self.name == "r" else f / f_per_d if self.name == "d" else f


def common_prior(analysis: Analysis, chosen: Any, study: Study, signed: bool) -> Any:
    """The prior of an analysis as a law of f if `signed`, and otherwise of f²."""
    law = analysis.scales["f" if signed else "f2"].of(analysis.prior(chosen, study), study)
    if not signed or analysis.test in TYPED_WITH_SIGN:
        return law
    if chosen is not None and law.pdf(0.0) == np.inf:
        raise DomainError("This prior gives f an infinite density at 0; put that mass in --null-probability instead.")
    return Mirrored(law)
