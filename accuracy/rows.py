"""The rows of the sweep: what is drawn, how often, and what is asked of it."""

from collections.abc import Callable
from typing import NamedTuple

from accuracy import checks
from accuracy.templates import any_of


class Row(NamedTuple):
    name: str
    cases: int
    check: Callable
    template: str


# Each stands for its template wherever it appears in braces.
RANGES = {
    "shape": "<0.02..1e6>",
    "modest": "<0.2..50>",
    "scale": "<1e-6..1e6>",
    "power": "«- | »<0.1..10>",
    "unit": "«<1e-12..0.5> | <0.001~0.999> | 1 - <1e-9..0.5>»",
    "location": "«- | »<1e-3..1e3>",
    "df": "«<#1..1e3> | <0.5..1e6>»",
    "nc": "«<1e-6..1> | <1..1e3> | <1..1e6>»",
    "size": "<0.03..300>",
    "gamma": "Gamma(<0.05..300>, <0.003..30>)",
    "h_family": any_of(
        "GeneralizedGamma(<0.2..20>, «- | »<0.3..4>, {size})",
        "HalfCauchy({size})",
        "HalfNormal({size})",
        "BetaPrime({modest}, {modest}, {size})",
        "InverseGamma({modest}, {size})",
        "Burr(<0.3..5>, {modest}, {size})",
    ),
    "lognormal": "LogNormal(<-3~5>, <0.02..3>)",
    "bounded": any_of("Uniform(a := {size}, a + {size})", "HalfCauchy({size}).truncate(0, {size})"),
    "improper": "Improper(<-0.9~1>)",
    "atoms": any_of("SpikeAndSlab(<0.01~0.99>, {gamma})", "Finite([{size}, {size}, {size}], [1, 2, <1e-3..1e3>])"),
    "finite": "Finite([{size}, {size}, {size}], [1, 2, <1e-3..1e3>])",
    "scipy": any_of(
        "stats.gamma({modest}, scale={size})",
        "stats.lognorm(<0.05..2>, scale={size})",
        "stats.weibull_min(<0.5..3>, scale={size})",
        "stats.nakagami({modest}, scale={size})",
    ),
    "signed": any_of(
        "Normal(<-5~5>, <0.01..30>)",
        "Cauchy(<-5~5>, <0.01..30>)",
        "Uniform(a := <-8~3>, a + <0.1..20>)",
        "SpikeAndSlab(<0.01~0.99>, Cauchy(0, <0.1..10>))",
        "stats.laplace(<-2~2>, <0.01..10>)",
        "Improper()",
    ),
}

_SPECIAL = [
    Row("log_gammainc", 900, checks.series, "special.log_gammainc(a := <1e-3..1e7>, {around_a})"),
    Row("log_gammaincc", 900, checks.series, "special.log_gammaincc(a := <1e-3..1e7>, {around_a})"),
    Row("log_betainc", 900, checks.series, "special.log_betainc({beta_arguments})"),
    Row("log_betaincc", 900, checks.series, "special.log_betaincc({beta_arguments})"),
    Row("log_hyp1f1, z > 0", 1500, checks.series, "special.log_hyp1f1({shape}, {shape}, <1e-6..1e8>)"),
    Row("log_hyp1f1, z < 0", 800, checks.signed_function, "special.log_hyp1f1(<0.02..1e3>, <0.02..1e3>, -<1e-3..1e4>)"),
    Row("log_hyp2f1, z > 0", 1500, checks.series, "special.log_hyp2f1({shape}, {shape}, {shape}, {unit})"),
    Row(
        "log_hyp2f1, z < 0",
        800,
        checks.signed_function,
        "special.log_hyp2f1(<0.02..300>, <0.02..300>, <0.02..300>, -<1e-3..1e6>)",
    ),
    Row(
        "log_hyper, z > 0",
        900,
        checks.series,
        "special.log_hyper(«[], [{shape}], <1e-3..1e12> | [{shape}], [{shape}, {shape}], <1e-3..1e12> | "
        "[{shape}, {shape}], [{shape}, {shape}], <1e-3..1e7> | [{shape}, {shape}, {shape}], [{shape}, {shape}], "
        "{unit}»)",
    ),
    Row(
        "log_hyper, z < 0",
        300,
        checks.signed_function,
        "special.log_hyper(«[], [{modest}], -<0.01..1e5> | [{modest}, {modest}], [{modest}, {modest}], -<0.01..1e3> | "
        "[{modest}, {modest}, {modest}], [{modest}, {modest}], -<0.01..100>»)",
    ),
    Row("log_hyperu", 900, checks.function, "special.log_hyperu({shape}, «- | »{shape}, <1e-8..1e8>)"),
    Row("log_appellf2", 120, checks.series, "special.log_appellf2({f2_arguments})"),
    Row("log_appellf4", 120, checks.series, "special.log_appellf4({f4_arguments})"),
    Row("log_foxh", 600, checks.signed_function, "special.log_foxh({h_orders}, <1e-3..100>)"),
    Row("foxh", 100, checks.plain_function, "special.foxh(1, 1, [(0, 1)], [(0, 1), (<-2~0>, <0.7~1>)], <1e-3..30>)"),
]
RANGES |= {
    "around_a": "«<1e-300..1e8> | a * <0.1..10> | abs(a + <-40~40> * a ** 0.5)»",
    "beta_arguments": "a := {shape}, b := {shape}, «<1e-300..1> | {unit} | a / (a + b * <0.9..1.1>)»",
    "f2_arguments": "<0.2..300>, {modest}, {modest}, {modest}, {modest}, x := <0.01~0.9>, (1 - x) * <0.01~0.98>",
    "f4_arguments": "<0.2..300>, <0.2..300>, {modest}, {modest}, x := <0.01~0.8>, (1 - x ** 0.5) ** 2 * <0.01~0.95>",
    "low": "(<-2~3>, <0.3~0.7>)",
    "high": "(<-2~3>, <1~2>)",
    "h_orders": any_of(
        "1, 0, [], [{high}]",
        "1, «0 | 1», [{low}], [{low}, {high}, {low}]",
        "«1 | 2», «0 | 1 | 2», [{high}, {low}], [{high}, {high}, {high}, {low}]",
        "«1 | 2», 0, [], [{high}, {low}]",
        "«1 | 2», «0 | 1», [{low}], [{high}, {low}]",
        "«0 | 1», «1 | 2», [{high}, {low}], [{low}]",
        "«2 | 3», «0 | 1 | 2», [{low}, {low}], [{high}, {high}, {low}]",
    ),
}


def _laws(cases, check, **templates):
    return [Row(name, cases, check, f"{name}({arguments})") for name, arguments in templates.items()]


_LAWS = [
    *_laws(
        400,
        checks.law,
        Gamma="{shape}, {scale}",
        Beta="{shape}, {shape}",
        BetaPrime="{shape}, {shape}, {scale}",
        InverseGamma="{shape}, {scale}",
        GeneralizedGamma="{shape}, {power}, {scale}",
        Weibull="<0.05..100>, {scale}",
        HalfNormal="{scale}",
        Pareto="<0.02..1e3>, {scale}",
        Normal="{location}, {scale}",
        Poisson="<1e-6..1e8>",
    ),
    *_laws(
        150,
        checks.law,
        GeneralizedBeta="{shape}, {shape}, {power}, {scale}",
        GeneralizedBetaPrime="{shape}, {shape}, {power}, {scale}",
        HalfCauchy="{scale}",
        HalfStudentT="{shape}, {scale}",
        Burr="<0.1..30>, {shape}, {scale}",
        LogLogistic="<0.05..100>, {scale}",
        LogNormal="<-20~20>, <1e-3..10>",
        Cauchy="{location}, {scale}",
        Uniform="a := {location}, a + <1e-3..1e6>",
        BilateralPareto="<0.1..1e3>, {size}, {size}, {location}",
        KummerII="<0.05..1e4>, «- | »<0.05..1e4>, <1e-4..1e4>, {scale}",
        GaussHypergeometric="<0.05..1e4>, <0.05..1e4>, <0.05..1e4>, «-<0.01~0.999> | <1e-3..1e4>»",
        NegativeBinomial="{shape}, {unit}",
        Finite="[{location}, {location}, {location}], [1, {scale}, {scale}]",
        SpikeAndSlab="<0.01~0.99>, «{gamma} | Normal(<-3~3>, {size})»",
    ),
    *_laws(
        48,
        checks.law,
        GeneralizedHypergeometric="«[{shape}], [{shape}], <1e-3..1e6> | [{shape}, {shape}], [{shape}], {unit}»",
        PositiveStable="<0.05~0.98>, {scale}",
        MittagLeffler="<0.05~0.98>, {scale}",
        FoxH="2, 0, [], [({modest}, 1), ({modest}, 1)], <-0.9~3>, {size}, <0.3..4>",
        Mixture="«lambda k: Gamma({modest} + k, {size}), Poisson({size}) | lambda k: Poisson(k), {gamma} | "
        "lambda k: Normal(k, {size}), {finite} | lambda k: Gamma({modest}, k), {lognormal}»",
    ),
    Row("Products, ratios and powers", 60, checks.tails, "({h_family} «* | /» «{gamma} | {lognormal}» ** <0.3..3>)"),
    Row("Truncation", 100, checks.law, "«{gamma} | {h_family}».truncate(a := {size}, a + «{size} | inf»)"),
    *_laws(
        40,
        checks.joint,
        Independent="{gamma}, {h_family}",
        SphericalNormal="[{location}, {location}, {location}], {size}",
        McKay="<0.2..1e4>, <0.2..1e4>, {scale}",
        GeneralizedMcKay="<0.5..300>, <0.5..300>, {size}, <0.5..300>, {size}",
        Kibble="<0.2..1e4>, <0.001~0.999>, {scale}, {scale}",
        KibbleType="{modest}, {modest}, {size}, {size}, «Poisson({size}) | NegativeBinomial({modest}, <0.02~0.98>)»",
        MultivariateLomax="<#2..30>, <0.2..1e3>, {location}, {size}",
    ),
    *_laws(24, checks.joint, AppellF2="{f2_arguments}", AppellF4="{f4_arguments}"),
]


def _sampling(name, cases, design, parameters, check=checks.law):
    return Row(name, cases, check, f"models.{name}({design}).given({parameters})")


_SAMPLING = [
    _sampling("NoncentralChiSquare", 300, "{df}", "nc={nc}"),
    _sampling("NoncentralF", 300, "{df}, {df}", "nc={nc}"),
    _sampling("NoncentralBeta", 100, "{df}, {df}", "nc={nc}"),
    _sampling("RSquared", 60, "(p := <#1..300>) + <#2..1e6>, p", "rho2={unit}"),
    _sampling("NoncentralT", 200, "«{df} | {df} | inf»", "nc=«- | »<1e-3..300>"),
    _sampling("Correlation", 100, "<#3..1e6>", "rho=«- | »({unit})"),
    _sampling("DoublyNoncentralF", 24, "<1..300>, <1..300>", "nc1={size}, nc2={size}", checks.predictive),
    _sampling("GammaGamma", 100, "{shape}, {shape}", "rate={scale}"),
    _sampling("Pareto", 100, "{scale}", "index=<0.02..1e3>"),
    _sampling("Exponential", 100, "", "rate={scale}"),
    _sampling("Weibull", 100, "<0.05..100>", "rate={scale}"),
    _sampling("Poisson", 100, "", "rate={scale}"),
    _sampling("Scale", 100, "{h_family}", "scale={scale}"),
    _sampling("NormalMixture", 60, "«{gamma} | {lognormal} | {finite}»", "mean=<-5~5>", checks.predictive),
    Row("NormalMixture, named", 150, checks.law, "{named_noise}.given(mean={location})"),
    _sampling("TypeI", 40, "{type_one}", "theta={size}", checks.predictive),
    _sampling("TypeII", 40, "{type_two}", "theta={size}", checks.predictive),
    _sampling("BivariateGamma", 40, "{modest}, {modest}, Poisson({size})", "rate1={size}, rate2={size}", checks.joint),
    _sampling("ExponentialMixture", 40, "<#2..300>, {frailty}", "rate={size}, location=<-3~3>", checks.joint),
]
RANGES |= {
    "named_noise": "models.NormalMixture.«student(<0.5..300>,  | laplace( | logistic(»<0.1..10>)",
    "type_one": "lambda k: Gamma(1.5 + k, 2), lambda theta: Poisson(theta)",
    "type_two": "lambda k, theta: Gamma({modest}, k * theta), {finite}",
    "frailty": "Gamma(<2.5..100>, {size})",
    "events": "n := <#3..1e5>",
}

# A design with its data and a gap for the prior.
_ON_NONCENTRALITY = {
    "NoncentralChiSquare": "models.NoncentralChiSquare(d := <#1..1e3>).fit(d * <0.05..20> + <1e-3..300>, ?)",
    "NoncentralF": "models.NoncentralF(<#1..100>, <#2..1e5>).fit(<1e-3..100>, ?)",
    "NoncentralBeta": "models.NoncentralBeta(<0.5..100>, <0.5..300>).fit(<0.001~0.9>, ?)",
}
_ON_A_RATE = {
    "Pareto": "models.Pareto({scale}).fit_statistics(n=({events}), sum_log=n / <0.2..10>, prior=?)",
    "Exponential": "models.Exponential().fit_statistics(n=({events}), total=n / {size}, prior=?)",
    "Weibull": "models.Weibull(<0.3..5>).fit_statistics(n=({events}), sum_power=n / {size}, sum_log=0, prior=?)",
    "Poisson": "models.Poisson().fit_statistics(total=({events}), n=n / {size}, sum_log_factorial=0, prior=?)",
    "GammaGamma": "models.GammaGamma(<2.5..1e3>, <0.3..1e3>).fit({size}, ?)",
    "Scale": "models.Scale(«Gamma(<3..300>, 1) | Weibull(<2.5..8>, 1) | LogNormal(0, <0.05..2>)»).fit({size}, ?)",
}
_PRIORS = {"gamma": "{gamma}", "H family": "{h_family}", "SciPy": "{scipy}"}


def _under_each_prior(designs, atoms):
    priors = _PRIORS | {"other": any_of("{lognormal}", "{bounded}", "{improper}", atoms)}
    return {
        f"{name}, {kind}": design.replace("?", prior)
        for name, design in designs.items()
        for kind, prior in priors.items()
    }


_FITS = {
    **_under_each_prior(_ON_NONCENTRALITY, "{atoms}"),
    **_under_each_prior(_ON_A_RATE, "{finite}"),
    "RSquared, beta": "models.RSquared((p := <#1..30>) + 1 + 2 * <#2..2e3>, p).fit(<0.001~0.99>, Beta({modest}, "
    "{modest}))",
    "RSquared, other": "models.RSquared((p := <#1..30>) + 1 + 2 * <#2..2e3>, p).fit(<0.001~0.99>, "
    "«Uniform(a := <0~0.5>, a + <0.01~0.5>) | Improper(<-0.9~1>) | stats.beta({modest}, {modest})»)",
    "NoncentralT": "models.NoncentralT(«<#2..1e3> | <#2..1e3> | inf»).fit(«- | »<0.01..12>, {signed})",
    "Correlation": "models.Correlation(<#4..1e4>).fit(<-0.99~0.99>, «Uniform(-1, 1) | Beta({modest}, {modest}) | "
    "Normal(<-1~1>, <0.03..1>).truncate(-1, 1)»)",
    "NormalMixture": "{named_noise}.fit(«- | »<0.01..300>, {signed})",
    "TypeII": "models.TypeII({type_two}).fit({size}, «{gamma} | {h_family}»)",
    "Per observation": "models.NoncentralF(<#1..30>, <#5..1e3>).per_observation(<#10..1e3>).fit(<0.01..30>, "
    "{h_family})",
}
_PAIR_FITS = {
    "BivariateGamma": "models.BivariateGamma({modest}, {modest}, «None | Poisson(<0.1..20>)»).fit([<0.1..10>, "
    "<0.1..10>], "
    "dict(rate1=«Gamma({modest}, <0.3..10>) | HalfNormal(<0.3..10>)», rate2=Gamma({modest}, <0.3..10>)))",
    "ExponentialMixture": "models.ExponentialMixture(<#3..300>, {frailty}).fit([{size}, <-3~3>], "
    "dict(rate=«{gamma} | {improper}», location=Improper()))",
}
_POSTERIORS_ALONE = {
    "DoublyNoncentralF": "models.DoublyNoncentralF(<#1..30>, <#2..100>).fit(<0.05..20>, "
    "dict(nc1=Gamma({modest}, <0.2..5>), nc2=Gamma({modest}, <0.2..5>)))",
    "BivariateGamma, dependent": "models.BivariateGamma({modest}, {modest}).fit([<0.1..10>, <0.1..10>], "
    "«McKay(<0.5..20>, <0.5..20>, <0.3..5>) | Kibble(<0.5..20>, <0.05~0.9>, <0.3..5>, <0.3..5>)»)",
    "TypeI": "models.TypeI({type_one}).fit(<0.1..30>, «Gamma({modest}, <0.3..5>) | HalfNormal(<0.3..30>)»)",
    "Pooled": "models.«NoncentralChiSquare(<#1..30>) | NoncentralF(<#1..30>, <#5..300>)»"
    ".fit([<0.1..50>, <0.1..50>, <0.1..50>], «{gamma} | {h_family}», pool=True)",
    "Selected": "models.NoncentralF(<#1..10>, <#5..300>).«heterogeneous(<0.1..3>). | »selected(<1e-4..0.1>)"
    ".fit(<0.5..50>, «{gamma} | {h_family}»)",
    "Heterogeneous t": "models.NoncentralT(<#5..300>).heterogeneous(<0.1..3>).fit(«- | »<0.1..8>, {signed})",
    "Mellin route": "models.Pareto(1).fit_statistics(n=({events}), sum_log=n / <0.2..10>, prior={h_family}, "
    "method='mellin')",
}

_SEAM_LAWS = any_of(
    "models.NoncentralF(<#1..100>, <#2..1e4>).given(nc={nc})",
    "models.NoncentralT(<#2..1e3>).given(nc=<-20~20>)",
    "{gamma}",
    *(
        f"{_FITS[name]}.posterior"
        for name in ("NoncentralChiSquare, gamma", "NoncentralF, H family", "Pareto, H family")
    ),
)
_SEAMS = [
    Row(
        "Walk, stride and asymptotic series",
        1000,
        checks.series,
        "special.«log_hyp1f1(<0.5..300>, <0.5..300>, <20..2e4>) | log_hyp2f1(<0.5..300>, <0.5..300>, <0.5..300>, "
        "1 - <1e-4..0.3>)»",
    ),
    Row(
        "Bulk polynomial and ladder",
        150,
        checks.law,
        "models.«NoncentralChiSquare(<#1..300>) | NoncentralF(<#1..300>, <#5..1e5>)».given(nc=<20..2e4>)",
    ),
    Row(
        "Prior in deep conflict with a sample",
        300,
        checks.fit,
        "models.Weibull(<0.2..10>).fit_statistics(n=(n := <#3..1e8>), sum_power=n / {scale}, sum_log=0, "
        "prior=GeneralizedGamma(<0.1..1e3>, {power}, <1e-3..1e3>))",
    ),
    Row(
        "Prior in deep conflict with a statistic",
        100,
        checks.fit,
        "models.«NoncentralChiSquare(<#1..100>) | NoncentralT(inf)».fit(<1e3..1e8>, «{h_family} | {lognormal} | "
        "{gamma}»)",
    ),
    Row("Many points", 48, checks.many_points, _SEAM_LAWS),
    Row(
        "Large batches",
        48,
        checks.large_batch,
        "«(models.«NoncentralChiSquare(<#1..30>) | NoncentralF(<#1..30>, <#5..1e3>)», <1e-4..1>, <5..500>, "
        "«{gamma} | {h_family}») | (models.RSquared(<#10..1e3>, <#1..8>), <1e-4..0.1>, <0.3~0.99>, "
        "Beta({modest}, {modest}))»",
    ),
]


def _check_of_predictive(name):
    """The moments of a correlation's would be a triple integral in the oracle."""
    return checks.tails if name == "Correlation" else checks.predictive


SECTIONS = {
    "Special functions": _SPECIAL,
    "Laws": _LAWS,
    "Sampling laws": _SAMPLING,
    "Posteriors": [Row(name, 24, checks.fit, fit) for name, fit in (_FITS | _PAIR_FITS | _POSTERIORS_ALONE).items()],
    "Predictives": [
        *(Row(name, 24, _check_of_predictive(name), f"{fit}.predictive()") for name, fit in _FITS.items()),
        *(Row(name, 24, checks.predictive, f"{fit}.predictive().marginal(0)") for name, fit in _PAIR_FITS.items()),
    ],
    "Seams between methods": _SEAMS,
}


def expanded(template):
    while "{" in template:
        template = template.format(**RANGES)
    return template
