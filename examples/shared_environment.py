"""Lifetimes of units that share an environment in groups, such as the air conditioners of each aircraft.

python examples/shared_environment.py lifetimes.csv COLUMN [GROUP_COLUMN [lifetimes.png]]

A lifetime is a guaranteed part, the location, plus an exponential of rate K × rate. Each group has its own K.
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import exactbayes as eb
from exactbayes.inputs.tables import open_table

# Its mean is 1, and its 90th percentile is nearly four times its 10th.
FRAILTY = eb.Gamma(4, 4)
NEW_UNITS = 10


def read_groups(path, column, group_column):
    table = open_table(path, column)
    lifetimes, _ = table.numbers(column)
    table.check_no_total(lifetimes)
    if not (usable := lifetimes > 0).all():
        sys.exit(f"Every row of {column} must hold a positive lifetime, and row {usable.argmin() + 1} does not.")
    labels = np.array(table.texts(group_column) if group_column else [""] * len(table))
    return [lifetimes[labels == label] for label in np.unique(labels)]


def describe(name, law):
    lower, upper = law.interval(0.95)
    print(f"{name}: median {law.median():.4g}, 95% interval {lower:.4g} to {upper:.4g}")


def main(path, column, group_column=None, image="lifetimes.png"):
    groups = read_groups(path, column, group_column)
    statistics = np.array([eb.models.ExponentialMixture.statistic(group) for group in groups])
    model = eb.models.ExponentialMixture([len(group) for group in groups], FRAILTY)
    # The location is flat over the values that are possible: not negative, and not above any lifetime.
    prior = {"rate": eb.Improper(power=-1), "location": eb.Uniform(0, statistics[:, 1].min())}
    fit = model.fit(statistics, prior, pool=True)
    future = fit.predictive(eb.models.ExponentialMixture(NEW_UNITS, FRAILTY))

    laws = {
        "Failure rate in an average environment": fit.posterior.marginal("rate"),
        "Guaranteed lifetime": fit.posterior.marginal("location"),
        f"First failure of {NEW_UNITS} units in a new environment": future.marginal("r"),
    }
    figure = Figure(figsize=(12, 3.4), layout="constrained")
    for axes, (name, law) in zip(figure.subplots(1, 3), laws.items(), strict=True):
        describe(name, law)
        grid = np.linspace(*law.interval(0.99), 80)
        axes.plot(grid, law.pdf(grid))
        axes.set(ylim=(0, None), ylabel="density", xlabel="per unit of time" if "rate" in name else "time")
        axes.set_title(name, fontsize=10)
    figure.savefig(image, dpi=130)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:]) if 3 <= len(sys.argv) <= 5 else sys.exit(__doc__)
    except eb.DomainError as error:
        sys.exit(str(error))
