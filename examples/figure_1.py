"""Figure 1 of the mixtures paper: how far may a second study's R² differ from the first?

python examples/figure_1.py [figure_1.png]
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import exactbayes as eb

FIRST, SECOND = eb.models.RSquared(n=27, predictors=2), eb.models.RSquared(n=31, predictors=2)
PRIOR = eb.Beta(3, 5)


def main(image="figure_1.png"):
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    grid = np.linspace(0, 1, 401)
    left.plot(grid, PRIOR.pdf(grid), "--", color="grey", label="prior, Beta(3, 5)")
    predictives = {}
    for observed in (0.25, 0.5):
        fit = FIRST.fit(observed, PRIOR)
        future = predictives[observed] = fit.predictive(SECOND)
        left.plot(grid, fit.posterior.pdf(grid), label=f"first R² = {observed}")
        right.plot(grid, future.pdf(grid))
        print(f"E(R₂² | R₁² = {observed}) = {future.mean():.5f}")
        print(f"sd(R₂² | R₁² = {observed}) = {future.std():.5f}")
    print(f"P(R₂² > 0.40 | R₁² = 0.25) = {predictives[0.25].sf(0.4):.5f}")
    print(f"P(R₂² < 0.10 | R₁² = 0.25) = {predictives[0.25].cdf(0.1):.5f}")

    left.set(title="Posterior, after 27 observations", xlabel="ρ²", ylabel="density", xlim=(0, 1), ylim=(0, None))
    right.set(title="Predictive, for 31 new observations", xlabel="second R²", xlim=(0, 1))
    left.legend(frameon=False)
    figure.savefig(image, dpi=130)


if __name__ == "__main__":
    main(*sys.argv[1:])
