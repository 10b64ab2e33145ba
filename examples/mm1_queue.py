"""A single-server (M/M/1) queue, from observed gaps between arrivals and observed service times in the same unit.

python examples/mm1_queue.py arrivals.csv GAP_COLUMN services.csv SERVICE_COLUMN [queue.png]
"""

import sys

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import exactbayes as eb

CONTRADICTED_BELOW = 0.05


def durations(path, column):
    values = pl.read_csv(path, columns=[column], infer_schema=False)[column].cast(pl.Float64, strict=False).to_numpy()
    if not (np.all(values >= 0) and 0 < values.sum() < np.inf):
        sys.exit(f"Every row of {column} in {path} must hold a duration of 0 or more, and some must be positive.")
    return values


def waits_longer(posterior, time):
    """Given the rates, the wait before service exceeds `time` with probability ρ exp(−(μ − λ) time)."""
    return posterior.expect(lambda rates: rates[..., 0] / rates[..., 1] * np.exp(-np.diff(rates)[..., 0] * time))


def main(arrivals, gap_column, services, service_column, image="queue.png"):
    gaps, service_times = durations(arrivals, gap_column), durations(services, service_column)
    # A sum of n exponentials is a gamma of shape n. rate1 is the arrival rate λ, and rate2 the service rate μ.
    model, totals = eb.models.BivariateGamma(len(gaps), len(service_times)), (gaps.sum(), service_times.sum())

    # A prior that orders the rates would make any queue look stable, so ask first without one.
    intensity = model.fit(totals, eb.Improper(power=-1)).posterior.marginal("ratio")
    lower, upper = intensity.interval(0.95)
    print(f"Traffic intensity λ/μ: median {intensity.median():.3f}, 95% interval {lower:.3f} to {upper:.3f}")
    print(f"P(stable) = {intensity.cdf(1):.3g}")
    contradicted = intensity.cdf(1) < CONTRADICTED_BELOW

    figure = Figure(figsize=(6 if contradicted else 13, 3.8), layout="constrained")
    axes = np.atleast_1d(figure.subplots(1, 1 if contradicted else 3))
    intensity.plot(axes[0]).set(title="Traffic intensity, stability not assumed", xlabel="λ / μ")
    axes[0].axvline(1, color="grey", linestyle="--")
    if contradicted:
        print("The data contradict a stable queue: customers arrive faster than one server can serve them.")
        print("The queue would grow without limit, so it has no long-run length or waiting time.")
    else:
        # The intensity is uniform on (0, 1), and the prior of μ has the weight of one average service time.
        prior = eb.GeneralizedMcKay(1, 1, service_times.mean(), 0, 0)
        predict(model.fit(totals, prior).posterior, service_times.mean(), *axes[1:])
    figure.savefig(image, dpi=130)


def predict(posterior, service_time, left, right):
    intensity = posterior.marginal("ratio")
    typical = 1 / (1 - intensity.median())
    counts = np.unique(np.round(np.linspace(1, 6 * typical, 40)))
    left.plot(counts, intensity.moment(counts), "o", markersize=3)  # Given ρ, P(N ≥ n) = ρⁿ.
    left.set(title="Customers present, if stable", xlabel="n", ylabel="P(n or more)", ylim=(0, 1))
    times = np.linspace(0, 6 * typical * service_time, 40)
    right.plot(times, [waits_longer(posterior, time) for time in times])
    right.set(title="Wait before service, if stable", xlabel="time", ylabel="P(longer)", ylim=(0, 1))

    print("If the queue is stable, then in the long run:")
    for count in (1, 5, 20):
        print(f"P({count} or more customers present) = {intensity.moment(count):.4f}")
    for time in service_time * np.array([1, 5, 20]):
        print(f"P(wait > {time:.3g}) = {waits_longer(posterior, time):.4f}")


if __name__ == "__main__":
    if len(sys.argv) not in (5, 6):
        sys.exit(__doc__)
    main(*sys.argv[1:])
