"""Time every model × prior × operation: `uv run python benchmarks/operations.py [TEXT]`.

A cell is the time of a fit and then the operation, per problem, on the slower of an ordinary and a large input. In
brackets is the lower of its two ratios to a 2,001-point grid on SciPy's density, which is handed the posterior's range
and gives three to six digits. Bold marks a ratio under 2 or, without a peer, 20 times the median of the column.
"""

import sys
from functools import partial

import numpy as np
from harness import Case, Result, duration, measure, times
from problems import problems

BATCH, DRAWS, SECONDS = 32, 1000, 0.04
LEVELS = (0.5, 0.025, 0.975)


def first(law):
    return law.marginal(0) if law.event_shape else law


OURS = {
    "fit": lambda fit, at: 0.0,
    "summary": lambda fit, at: first_of(fit.summary().mean, fit),
    "density": lambda fit, at: first(fit.posterior).logpdf(at["parameter"]),
    "CDF": lambda fit, at: first(fit.posterior).cdf(at["parameter"]),
    "quantile": lambda fit, at: first(fit.posterior).ppf(0.9),
    "HDI": lambda fit, at: first(fit.posterior).hdi(0.9)[1],
    "1,000 draws": lambda fit, at: fit.posterior.sample(DRAWS, rng=0),
    "predictive tail": lambda fit, at: first(fit.predictive()).sf(at["new"]),
    "evidence": lambda fit, at: fit.log_evidence,
    "update": lambda fit, at: first_of(fit.update(at["more"]).summary().mean, fit),
}
CHECKED = {"summary", "CDF", "quantile", "HDI", "predictive tail", "evidence", "update"}


def first_of(values, fit):
    return values[..., 0] if fit.posterior.event_shape else values


class Grid:
    def __init__(self, problem, prior, x, lower, upper):
        self.problem, self.prior, self.x = problem, prior, x
        self.points = np.linspace(lower, upper, 2001, axis=-1).reshape(-1, 2001)
        self.weigh(prior.logpdf(self.points) + self.log_likelihood(x, self.points))

    def log_likelihood(self, x, points):
        if self.problem.observations:
            return self.problem.sample_log_likelihood(x)(points)
        family, *arguments = self.problem.scipy_law(points)
        return family.logpdf(np.reshape(x, (-1, 1)), *arguments)

    def predictive_tail(self, new):
        family, *arguments = self.problem.scipy_law(self.points)
        return (self.weights * family.sf(new, *arguments)).sum(axis=1)

    def weigh(self, logs):
        self.logs, peak = logs, logs.max(axis=1, keepdims=True)
        heights = np.exp(logs - peak)
        self.weights = heights / heights.sum(axis=1, keepdims=True)
        self.log_evidence = peak[:, 0] + np.log(heights.sum(axis=1) * (self.points[:, 1] - self.points[:, 0]))

    def rows(self):
        return zip(self.points, np.cumsum(self.weights, axis=1) - self.weights / 2, strict=True)

    def quantiles(self, p):
        return np.array([np.interp(p, cdf, points) for points, cdf in self.rows()]).T

    def summary(self):
        mean = (self.weights * self.points).sum(axis=1)
        return mean, np.sqrt((self.weights * self.points**2).sum(axis=1) - mean**2), *self.quantiles(LEVELS)

    def shortest_upper_end(self):
        below = np.linspace(0, 0.1, 201)
        lower, upper = np.split(self.quantiles(np.r_[below, below + 0.9]), 2)
        return np.take_along_axis(upper, np.argmin(upper - lower, axis=0)[None], 0)[0]

    def updated(self, more):
        self.weigh(self.logs + self.log_likelihood(more, self.points))
        return self


THEIRS = {
    "fit": lambda grid, at: 0.0,
    "summary": lambda grid, at: grid.summary()[0],
    "density": lambda grid, at: grid.prior.logpdf(at["parameter"]) + grid.log_likelihood(grid.x, at["parameter"]),
    "CDF": lambda grid, at: [np.interp(at["parameter"], points, cdf) for points, cdf in grid.rows()],
    "quantile": lambda grid, at: grid.quantiles(0.9),
    "HDI": lambda grid, at: grid.shortest_upper_end(),
    "1,000 draws": lambda grid, at: grid.quantiles(np.random.default_rng(0).random(DRAWS)),
    "predictive tail": lambda grid, at: grid.predictive_tail(at["new"]),
    "evidence": lambda grid, at: grid.log_evidence,
    "update": lambda grid, at: grid.updated(at["more"]).summary()[0],
}


def cases(problem, kind, size):
    prior = problem.priors[kind]
    prior, scipy_prior = prior if isinstance(prior, tuple) else (prior, None)
    law, shape = problem.model.given(**problem.truth), (size,) * (size > 1)
    x, more = (law.sample(shape + (problem.observations,) * bool(problem.observations), rng=seed) for seed in (0, 1))
    at = {"parameter": np.ravel(next(iter(problem.truth.values())))[0] * 1.0, "new": first(law).ppf(0.7), "more": more}
    if problem.scipy_law:
        posterior = problem.model.fit(x, prior).posterior
        grid = partial(Grid, problem, scipy_prior, x, posterior.ppf(1e-7), posterior.isf(1e-5))
    for name, operation in OURS.items():
        ours = partial(lambda operation: operation(problem.model.fit(x, prior), at), operation)
        theirs = partial(lambda operation: operation(grid(), at), THEIRS[name]) if problem.scipy_law else None
        yield Case(name, ours, theirs=theirs, rtol=0.1 if name in CHECKED else None, size=size)


def table(size, wanted, slow):
    """`slow` collects the operations that take too long on one problem to be timed on a batch."""
    rows = {}
    for large in (False, True):
        for name, problem in problems(large):
            for label, kind in ((f"{name}, {kind}", kind) for kind in problem.priors):
                if wanted in label:
                    results = [timed(case, label, slow) for case in cases(problem, kind, size)]
                    print(label, size, *(cell([each], np.inf) for each in results), sep=" | ", file=sys.stderr)
                    rows.setdefault(label, []).append(results)
    columns = {label: list(zip(*results, strict=True)) for label, results in rows.items()}
    medians = np.nanmedian([[max(each.ours for each in both) for both in row] for row in columns.values()], axis=0)
    print(f"| Model, prior | {' | '.join(OURS)} |\n|---|{'--:|' * len(OURS)}")
    for label in sorted(
        columns, key=lambda label: min(each.ratio or np.inf for both in columns[label] for each in both)
    ):
        print(f"| {label} | {' | '.join(map(cell, columns[label], medians))} |")


def timed(case, label, slow):
    if case.size > 1 and (label, case.work) in slow:
        return Result(case, np.nan, None, None)
    result = measure(case, SECONDS)
    if case.size == 1 and result.ours > SECONDS / 5:
        slow.add((label, case.work))
    return result


def cell(results, median):
    if np.isnan(results[0].ours):
        return "–"
    slowest, ratios = max(each.ours for each in results), [each.ratio for each in results if each.ratio]
    text = f"{duration(slowest)} ({times(min(ratios))})" if ratios else duration(slowest)
    text += " disagrees" * (not all(each.agrees for each in results))
    return f"**{text}**" if (min(ratios) < 2 if ratios else slowest > 20 * median) else text


if __name__ == "__main__":
    slow = set()
    for title, size in (("One problem", 1), (f"A batch of {BATCH}", BATCH)):
        print(f"\n### {title}\n")
        table(size, "".join(sys.argv[1:]), slow)
