"""Two positively correlated positive measurements, such as floods at two gauges, as Kibble's bivariate gamma.

python examples/correlated_pair.py pairs.csv FIRST_COLUMN SECOND_COLUMN [pair.png]
"""

import sys

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import exactbayes as eb


def main(path, first, second, image="pair.png"):
    table = pl.read_csv(path, columns=[first, second], infer_schema=False)
    pairs = table.select(pl.col(first, second).cast(pl.Float64, strict=False)).to_numpy()
    if len(pairs) < 3 or not (np.all((pairs > 0) & (pairs < np.inf)) and np.ptp(pairs, axis=0).all()):
        sys.exit(f"{first} and {second} must vary, and hold positive numbers in each of three or more rows.")

    # The model takes the shape and the correlation as known, so the intervals leave out their uncertainty.
    shape = 1 / np.mean(pairs.var(axis=0, ddof=1) / pairs.mean(axis=0) ** 2)
    observed = np.corrcoef(pairs.T)[0, 1]
    rho = np.clip(observed, 0, 0.99)
    print(f"Taken as known, from the sample's moments: shape {shape:.3g}, correlation {rho:.3g}")
    if rho != observed:
        print(f"The sample's correlation, {observed:.3g}, lies outside the range 0 to 0.99 that is used here.")

    model = eb.models.BivariateGamma(shape, shape, eb.NegativeBinomial(shape, 1 - rho))
    fit = model.fit(pairs, eb.Improper(power=-1), pool=True)
    # Each mean is shape / ((1 − ρ) rate), so rate1 / rate2 is the second mean over the first.
    ratio, future = fit.posterior.marginal("ratio"), fit.predictive()
    high = future.marginal(0).isf(0.1)
    laws = {
        f"mean of {first}": shape / (1 - rho) / fit.posterior.marginal("rate1"),
        f"mean of {second}": shape / (1 - rho) / fit.posterior.marginal("rate2"),
        "ratio of the means": ratio,
        f"next {second}": future.marginal(1),
        f"next {second}, if {first} is {high:.3g}": future.conditional(0, high),
    }
    for name, law in laws.items():
        lower, upper = law.interval(0.95)
        print(f"{name}: median {law.median():.4g}, 95% interval {lower:.4g} to {upper:.4g}")

    figure = Figure(figsize=(10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(*future.sample(3000, rng=0).T, ".", color="silver", markersize=3, label="predictive draws")
    left.plot(*pairs.T, "o", markersize=4, label="observed")
    left.set_xlabel(first, parse_math=False)
    left.set_ylabel(second, parse_math=False)
    left.legend(frameon=False)
    ratio.plot(right).set_xlabel(f"mean of {second} / mean of {first}", parse_math=False)
    figure.savefig(image, dpi=130)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
