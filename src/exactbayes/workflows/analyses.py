"""How each kind of statistic is analysed: its model, its default prior, and the scales of its effect size."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

import exactbayes as eb
from exactbayes.distributions.scipy_laws import as_law
from exactbayes.distributions.signs import Folded, FromCorrelation, ToCorrelation
from exactbayes.distributions.transforms import Affine, Bijection, FromOdds, Odds, Power
from exactbayes.errors import DomainError
from exactbayes.inference.model import prior_within
from exactbayes.inputs.status import Status
from exactbayes.numerics.arrays import Indices, Real
from exactbayes.workflows.rows import as_prior, empty_columns, solve_rows
from exactbayes.workflows.studies import Studies, Study


class Scale(NamedTuple):
    """An effect size, as the steps that lead to it from the model's parameter.

    A step is a bijection, or a function from a law and its study to another law.
    """

    symbol: str
    steps: tuple[Any, ...] = ()
    needs_one_df: bool = False

    def of(self, law: Any, study: Study) -> Any:
        for step in self.steps:
            law = law.transform(step) if isinstance(step, Bijection) else step(law, study)
        return law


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

    def __reduce__(self) -> tuple[Any, ...]:
        return _numbered_analysis, (ANALYSES.index(self),)

    def prior(self, chosen: Any, study: Study) -> Any:
        """The `chosen` prior within the parameter's range, or the default for None."""
        if chosen is None:
            return self.default_prior(study)
        (domain,) = self.model(study).parameter_domains.values()
        return prior_within(chosen, self.parameter, domain)

    def in_words(self, chosen: Any) -> list[str]:
        if chosen is None:
            return [self.model_in_words, f"Default prior: {self.prior_in_words}."]
        return [self.model_in_words, f"Your prior: {self.parameter} ~ {chosen}."]


def _jzs(study: Study) -> Any:
    return eb.BetaPrime(study.df1 / 2, 0.5, 0.25 / (study.df1 + 1))


def _zellner_siow(study: Study) -> Any:
    return eb.BetaPrime(study.df1 / 2, 0.5, 0.125)


def _size(law: Any, _: Study) -> Any:
    return Folded(law)


def _d_to_f(law: Any, study: Study) -> Any:
    return law.transform(Affine(study.f_per_d))


def _scales_through_f(*to_f: Any) -> dict[str, Scale]:
    """For a signed parameter. Unless a design says otherwise, d is that of two equal groups."""
    to_f2 = (*to_f, _size, Power(2))
    return {
        "f": Scale("f", to_f),
        "d": Scale("d", (*to_f, Affine(2))),
        "r": Scale("r", (*to_f, ToCorrelation())),
        "f2": Scale("f²", to_f2),
        "partial_eta2": Scale("partial η²", (*to_f2, FromOdds())),
    }


def _first(name: str, scales: dict[str, Scale], **more: Scale) -> dict[str, Scale]:
    scales = scales | more
    return {name: scales[name]} | scales


_ROOT = Power(0.5)

_ANOVA = Analysis(
    test="F",
    design="anova",
    parameter="f²",
    model=lambda study: eb.models.NoncentralF(study.df1, study.df2).per_observation(study.n),
    default_prior=_jzs,
    scales={
        "partial_eta2": Scale("partial η²", (FromOdds(),)),
        "f": Scale("f", (_ROOT,)),
        "f2": Scale("f²"),
        "d": Scale("|d|", (_ROOT, Affine(2)), needs_one_df=True),
        "r": Scale("|r|", (FromOdds(), _ROOT), needs_one_df=True),
    },
    model_in_words="F comes from an ANOVA, with noncentrality N f² and N = df1 + df2 + 1. "
    "For the F of a regression, use --design regression.",
    prior_in_words="f² ~ BetaPrime(df1/2, 1/2, scale=0.25/(df1 + 1)), the JZS prior of a balanced one-way design",
)

_TWO_GROUPS = Analysis(
    test="t",
    design="two-groups",
    parameter="d",
    model=lambda study: eb.models.NoncentralT(study.df2).per_observation(study.n * study.f_per_d**2),
    default_prior=lambda _: eb.Cauchy(0, math.sqrt(2) / 2),
    scales=_first("d", _scales_through_f(_d_to_f), d=Scale("d")),
    model_in_words="t compares two equal groups, with N = df + 2 in all and noncentrality d √N / 2. "
    "For one sample or pairs give --n or --design, and for unequal groups --n1.",
    prior_in_words="d ~ Cauchy(0, √2/2), the JZS prior",
)

_Z = Analysis(
    test="z",
    design="large-sample",
    parameter="f",
    model=lambda study: eb.models.NoncentralT(math.inf).per_observation(study.n),
    default_prior=lambda _: eb.Cauchy(0, math.sqrt(2) / 4),
    scales=_scales_through_f() | {"w": Scale("w", (_size,))},
    model_in_words="z is normal, with mean f √N for N observations.",
    prior_in_words="f ~ Cauchy(0, √2/4)",
)

ANALYSES = (
    _ANOVA,
    replace(
        _ANOVA,
        design="regression",
        default_prior=_zellner_siow,
        model_in_words="F comes from a regression on fixed predictors, with noncentrality N f² and N = df1 + df2 + 1.",
        prior_in_words="f² ~ BetaPrime(df1/2, 1/2, scale=0.125), the Zellner–Siow prior",
    ),
    Analysis(
        test="chi2",
        design="counts",
        parameter="w²",
        model=lambda study: eb.models.NoncentralChiSquare(study.df1).per_observation(study.n),
        default_prior=_jzs,
        scales={"w": Scale("w", (_ROOT,)), "w2": Scale("w²"), "f": Scale("f", (_ROOT,)), "f2": Scale("f²")},
        model_in_words="χ² follows its large-sample law, with noncentrality N w² for N observations.",
        prior_in_words="w² ~ BetaPrime(df/2, 1/2, scale=0.25/(df + 1))",
    ),
    Analysis(
        test="R2",
        design="regression",
        parameter="ρ²",
        model=lambda study: eb.models.RSquared(study.n, study.df1),
        default_prior=lambda study: _zellner_siow(study).transform(FromOdds()),
        scales={
            "rho2": Scale("ρ²"),
            "f": Scale("f", (Odds(), _ROOT)),
            "f2": Scale("f²", (Odds(),)),
            "r": Scale("|ρ|", (_ROOT,)),
        },
        model_in_words="R² is unadjusted, from a regression with an intercept on random, jointly normal predictors.",
        prior_in_words="ρ²/(1 − ρ²) ~ BetaPrime(predictors/2, 1/2, scale=0.125), the Zellner–Siow scale",
    ),
    _TWO_GROUPS,
    replace(
        _TWO_GROUPS,
        design="unequal-groups",
        model_in_words="t compares two groups of n₁ and n₂ = N − n₁, with noncentrality d √(n₁ n₂ / N).",
    ),
    replace(
        _TWO_GROUPS,
        design="one-sample",
        model_in_words="t comes from one sample or from pairs, with N = df + 1 and noncentrality d √N.",
    ),
    replace(
        _TWO_GROUPS,
        design="paired",
        model_in_words="t comes from N = df + 1 pairs, with noncentrality d √N; d is in units of their differences.",
    ),
    replace(
        _Z,
        test="t",
        design="regression",
        model=lambda study: eb.models.NoncentralT(study.df2).per_observation(study.n),
        scales=_first("r", _scales_through_f(), r=Scale("partial r", (ToCorrelation(),))),
        model_in_words="t tests one coefficient of a regression, with N = df + 2 and noncentrality f √N.",
    ),
    _Z,
    Analysis(
        test="r",
        design="correlation",
        parameter="ρ",
        model=lambda study: eb.models.Correlation(study.n),
        default_prior=lambda _: eb.Uniform(-1, 1),
        scales=_first("r", _scales_through_f(FromCorrelation()), r=Scale("ρ"), rho2=Scale("ρ²", (_size, Power(2)))),
        model_in_words="r is Pearson's correlation of N = df + 2 normal pairs.",
        prior_in_words="ρ ~ Uniform(−1, 1)",
    ),
)


def _numbered_analysis(index: int) -> Analysis:
    return ANALYSES[index]


def single_prior(prior: Any) -> Any:
    """The user's prior, from an expression or an object, or None."""
    if prior is None:
        return None
    if isinstance(prior := as_prior(prior), dict) or (prior := as_law(prior, "prior")).batch_shape:
        raise DomainError("The prior must be a single law of one variable, such as Gamma(2, 20).")
    return prior


def analyses_of(studies: Studies, prior: Any = None) -> Iterator[tuple[Analysis, Indices]]:
    """Each analysis with its usable rows. Those whose parameter `prior` does not suit are refused."""
    status, tests = studies.parsed.status, studies.parsed.test
    for analysis in ANALYSES:
        rows = np.flatnonzero((tests == analysis.test) & status.ok)
        rows = rows[studies.designs[rows] == analysis.design]
        if not rows.size:
            continue
        try:
            if prior is not None:
                analysis.prior(prior, studies[rows[:0]])
        except DomainError as error:
            status.refuse(rows, str(error).rstrip("."))
        else:
            yield analysis, rows


def check_reported_p(analysis: Analysis, studies: Studies, rows: Indices) -> None:
    """Note each reported p value that no rounding of it and of the statistic can explain."""
    parsed = studies.parsed

    def p_values(rows: Any) -> dict[str, Real]:
        study, rounding = studies[rows], parsed.rounding[rows]
        model = analysis.model(study)
        law, sides = model._nominal(), 1 + model.signed
        least, p, most = (law.sf(np.abs(study.value) + step * rounding) for step in (1, 0, -1))
        return {"least": sides * least, "p": sides * p, "most": sides * most, "one_sided": least}

    rows = rows[~np.isnan(parsed.p_lower[rows])]
    if not rows.size:
        return
    p = empty_columns(len(studies.texts), "least", "p", "most", "one_sided")
    solve_rows(p_values, rows, Status(len(studies.texts)), p)
    wrong = (p["least"] > parsed.p_upper) | (p["most"] < parsed.p_lower)
    halved = (p["one_sided"] < p["least"]) & (p["one_sided"] <= parsed.p_upper) & (p["most"] / 2 >= parsed.p_lower)
    notes = [
        f"the reported p value {'fits only a one-sided test of' if fits else 'contradicts'} the statistic, "
        f"which gives p = {each:.2g}"
        for each, fits in zip(p["p"][wrong], halved[wrong], strict=True)
    ]
    studies.note(wrong, np.array(notes, dtype=object))
