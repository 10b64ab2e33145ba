"""What the package refuses, with a call that shows each gap, and what the sweep leaves out. A test makes the calls."""

REFUSALS = {
    "An H-function very near a zero. [Its page](fox-h.md) lists the other regions.": (
        "special.foxh(1, 0, [], [(0, 1), (0, 1)], 1.4457964907366961)"
    ),
    "A series with so many oscillations that rounding loses the phase": "special.log_hyper([], [1], -1e40)",
    "A prior predictive's density, a million or more widths of the likelihood out in a heavy tail": (
        "models.NoncentralT(inf).prior_predictive(Cauchy(0, 1)).pdf(1e15)"
    ),
    "A SciPy prior, where its `logpdf` underflows and the result depends on it": (
        "models.NoncentralT(inf).fit(100, stats.laplace(0, 0.02)).posterior.mean()"
    ),
    "The density, tails and variance of a posterior narrower than about a millionth of its distance from a bound": (
        "models.NoncentralT(inf).fit(2e7, HalfCauchy(1)).posterior.sf(2e7)"
    ),
    "The same, where prior and data conflict by a log evidence of millions, unless the data are a sample and the prior "
    "is a power of a gamma": "models.NoncentralChiSquare(3).fit(1e8, HalfNormal(100)).posterior.pdf(1.3e5)",
}

UNTESTED = """\
The sweep leaves out modes, shortest intervals, draws, conditional laws and covariances; the predictives of
`DoublyNoncentralF` and `TypeI`; and `NormalMixture` in several dimensions. The test suite covers those at ordinary
values. The errors in a SciPy prior's own `logpdf` pass into its posterior.
"""
