"""Special functions and noncentral laws on arrays, against SciPy, python-flint and mpmath.

Every element has parameters of its own. The peers return plain values, so their logarithms are taken outside the clock.
"""

from functools import partial

import mpmath
import numpy as np
from flint import arb, ctx
from harness import Case
from scipy import special, stats

import exactbayes as eb

SIZE = 100_000


def spread(rng, size, *ranges):
    """An array for each (low, high), uniform on the log scale. Both ends may be negative."""
    return [np.sign(low) * np.exp(rng.uniform(*sorted(np.log(np.abs([low, high]))), size)) for low, high in ranges]


def value(function, *arguments):
    return np.exp(function(*arguments))


def against_scipy(work, ours, theirs, arguments, target=1, size=SIZE):
    """On the elements where SciPy has nine digits."""
    with np.errstate(all="ignore"):
        right = np.abs(theirs(*arguments) / ours(*arguments) - 1) < 1e-9
    arguments = [part[right][:size] for part in arguments]
    return Case(work, partial(ours, *arguments), "SciPy", partial(theirs, *arguments), target, size=len(arguments[0]))


def hypergeometric_cases(rng):
    one, two = partial(value, eb.special.log_hyp1f1), partial(value, eb.special.log_hyp2f1)
    for low, high in ((0.1, 30), (30, 500), (-0.1, -30), (-30, -500)):
        a, b, z = spread(rng, SIZE, (0.5, 30), (0.5, 30), (low, high))
        yield against_scipy(f"1F1, z from {low} to {high}", one, special.hyp1f1, (a, b + a * (low < 0), z))
    for low, high in ((0.05, 0.9), (0.9, 0.999), (-0.05, -1), (-1, -100)):
        a, b, c, z = spread(rng, SIZE, (0.5, 30), (0.5, 30), (0.5, 30), (low, high))
        yield against_scipy(f"2F1, z from {low} to {high}", two, special.hyp2f1, (a, b, c + a * (low < 0), z))
    a, b, z = spread(rng, 5000, (0.5, 30), (0.5, 30), (0.1, 50))
    yield against_scipy("U", partial(value, eb.special.log_hyperu), special.hyperu, (a, b - 5, z), target=5)


def our_law(model, method, x, *parameters):
    return getattr(model(*parameters[:-1]).given(nc=parameters[-1]), method)(x)


def noncentral_cases(rng):
    size = SIZE // 5
    df1, df2, nc = spread(rng, size, (1, 20), (10, 500), (0.5, 200))
    for name, model, peer, parameters in (
        ("χ²", eb.models.NoncentralChiSquare, stats.ncx2, (df1, nc)),
        ("F", eb.models.NoncentralF, stats.ncf, (df1, df2, nc)),
    ):
        x, p = peer.rvs(*parameters, random_state=rng), rng.uniform(0.001, 0.999, size // 5)
        for method, at in (("pdf", x), ("cdf", x), ("ppf", p)):
            arguments = at, *(part[: len(at)] for part in parameters)
            ours = partial(our_law, model, method)
            yield against_scipy(f"noncentral {name} {method}", ours, getattr(peer, method), arguments)


def by_flint(function, *arguments):
    """Doubles the precision until the ball holds nine digits."""
    logs = []
    for row in zip(*(part.tolist() for part in arguments), strict=True):
        ctx.prec = 53
        while (result := function(*map(arb, row))).rel_accuracy_bits() < 30:
            ctx.prec *= 2
        logs.append(float(result.log()))
    return np.array(logs)


def flint_chi_square(x, df, nc):
    series = (nc * x / 4).hypgeom_0f1(df / 2, regularized=True)
    return (-(x + nc) / 2).exp() * (x / 2) ** (df / 2 - 1) * series / 2


def flint_f(x, df1, df2, nc):
    a, b, y = df1 / 2, df2 / 2, df1 * x / (df1 * x + df2)
    log_central = (a + b).lgamma() - a.lgamma() - b.lgamma() + a * y.log() + b * (1 - y).log()
    return (log_central - nc / 2).exp() / x * (nc * y / 2).hypgeom_1f1(a + b, a)


def large_cases(rng):
    size, peer_size = SIZE // 5, 100
    draw = partial(spread, rng, size)
    df1, df2, nc = draw((1, 100), (100, 5000), (1e3, 1e5))
    chi_square, f = (
        partial(our_law, model, "logpdf") for model in (eb.models.NoncentralChiSquare, eb.models.NoncentralF)
    )
    for work, ours, theirs, arguments in (
        ("1F1", eb.special.log_hyp1f1, lambda a, b, z: z.hypgeom_1f1(a, b), draw((1, 5e3), (1, 5e3), (1e3, 1e5))),
        (
            "2F1",
            eb.special.log_hyp2f1,
            lambda a, b, c, z: z.hypgeom_2f1(a, b, c),
            draw((100, 5e3), (100, 5e3), (1, 100), (0.3, 0.99)),
        ),
        ("noncentral χ² logpdf", chi_square, flint_chi_square, (rng.noncentral_chisquare(df1, nc), df1, nc)),
        ("noncentral F logpdf", f, flint_f, (rng.noncentral_f(df1, df2, nc), df1, df2, nc)),
    ):
        peer = partial(by_flint, theirs, *(part[:peer_size] for part in arguments))
        work = f"{work} at large arguments"
        yield Case(work, partial(ours, *arguments), "python-flint", peer, 20, size=size, peer_size=peer_size)


def by_mpmath(function, *arguments):
    rows = zip(*(part.tolist() for part in arguments), strict=True)
    return np.array([float(mpmath.log(function(*row))) for row in rows])


def appell_cases(rng):
    size, peer_size = 2000, 10
    for reach, most in ((0.5, 10), (0.85, 30)):
        parameters, share = spread(rng, size, *[(0.5, most)] * 5), rng.uniform(0.1, 0.9, size)
        x, y = reach * share, reach * (1 - share)
        for name, arguments in (("appellf2", (*parameters, x, y)), ("appellf4", (*parameters[:4], x * x, y * y))):
            ours = partial(getattr(eb.special, f"log_{name}"), *arguments)
            theirs = partial(by_mpmath, getattr(mpmath, name), *(part[:peer_size] for part in arguments))
            work = f"Appell F{name[-1]}, {reach:.0%} of the way to the edge, parameters to {most}"
            yield Case(work, ours, "mpmath", theirs, 100, size=size, peer_size=peer_size)


def cases():
    for group in (hypergeometric_cases, noncentral_cases, large_cases, appell_cases):
        yield from group(np.random.default_rng(0))
