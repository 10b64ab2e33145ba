"""How each kind of statistic is analysed: its model, its default prior, and the scales of its effect size."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import exactbayes as eb
from exactbayes.distributions.transforms import FromOdds, Odds, Power
from exactbayes.workflows.studies import Study


class Scale(NamedTuple):
    """An effect size, as the bijections that lead to it from the model's parameter."""

    symbol: str
    steps: tuple[Any, ...] = ()

    def of(self, law: Any) -> Any:
        return reduce(lambda law, step: law.transform(step), self.steps, law)


@dataclass(frozen=True, kw_only=True)
class Analysis:
    test: str
    design: str
    parameter: str
    """The symbol of the model's parameter, which a prior describes."""
    model: Callable[[Study], Any]
    default_prior: Callable[[Study], Any]
    scales: dict[str, Scale]
    """The first is shown by default."""
    model_in_words: str
    prior_in_words: str


def _jzs(study: Study) -> Any:
    return eb.BetaPrime(study.df1 / 2, 0.5, 0.25 / (study.df1 + 1))


def _zellner_siow(study: Study) -> Any:
    return eb.BetaPrime(study.df1 / 2, 0.5, 0.125)


def _noncentral_f(study: Study) -> Any:
    return eb.models.NoncentralF(study.df1, study.df2).per_observation(study.n)


_F_SCALES = {"partial_eta2": Scale("partial η²", (FromOdds(),)), "f": Scale("f", (Power(0.5),)), "f2": Scale("f²")}

ANALYSES = (
    Analysis(
        test="F",
        design="anova",
        parameter="f²",
        model=_noncentral_f,
        default_prior=_jzs,
        scales=_F_SCALES,
        model_in_words="F comes from an ANOVA, with noncentrality N f² and N = df1 + df2 + 1. "
        "For the F of a regression, use --design regression.",
        prior_in_words="f² ~ BetaPrime(df1/2, 1/2, scale=0.25/(df1 + 1)), the JZS prior of a balanced one-way design",
    ),
    Analysis(
        test="F",
        design="regression",
        parameter="f²",
        model=_noncentral_f,
        default_prior=_zellner_siow,
        scales=_F_SCALES,
        model_in_words="F comes from a regression on fixed predictors, with noncentrality N f² and N = df1 + df2 + 1.",
        prior_in_words="f² ~ BetaPrime(df1/2, 1/2, scale=0.125), the Zellner–Siow prior",
    ),
    Analysis(
        test="chi2",
        design="counts",
        parameter="w²",
        model=lambda study: eb.models.NoncentralChiSquare(study.df1).per_observation(study.n),
        default_prior=_jzs,
        scales={"w": Scale("w", (Power(0.5),)), "w2": Scale("w²")},
        model_in_words="χ² follows its large-sample law, with noncentrality N w² for N observations.",
        prior_in_words="w² ~ BetaPrime(df/2, 1/2, scale=0.25/(df + 1))",
    ),
    Analysis(
        test="R2",
        design="regression",
        parameter="ρ²",
        model=lambda study: eb.models.RSquared(study.n, study.df1),
        default_prior=lambda study: _zellner_siow(study).transform(FromOdds()),
        scales={"rho2": Scale("ρ²"), "f": Scale("f", (Odds(), Power(0.5))), "f2": Scale("f²", (Odds(),))},
        model_in_words="R² is unadjusted, from a regression with an intercept on random, jointly normal predictors.",
        prior_in_words="ρ²/(1 − ρ²) ~ BetaPrime(predictors/2, 1/2, scale=0.125), the Zellner–Siow scale",
    ),
)
"""The first analysis of a test is its default."""


def analysis_for(test: str, design: str | None) -> Analysis | None:
    candidates = [analysis for analysis in ANALYSES if analysis.test == test]
    return next((each for each in candidates if each.design == design), candidates[0] if candidates else None)
