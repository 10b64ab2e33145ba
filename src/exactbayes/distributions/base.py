"""What every law offers. Public methods check and convert; a family fills in the private ones.

Private methods take `Points` inside the support, return arrays that merely broadcast to the batch, and run with
NumPy's floating-point warnings off.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from exactbayes.distributions.batched import CHUNK, Batched, Bound, in_chunks
from exactbayes.distributions.domains import COUNT, EXTENDED_REAL, FRACTION, PROBABILITY, REAL
from exactbayes.distributions.summary import Summary
from exactbayes.errors import DomainError, require
from exactbayes.numerics.arrays import Real, Shape, anywhere, as_real, as_result, choose, common_shape, quiet, shape_of
from exactbayes.numerics.axis import Landmark, Points
from exactbayes.numerics.quadrature import Signed
from exactbayes.special.gamma import log_complement

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from exactbayes.distributions.transforms import Bijection

Landmarks: TypeAlias = tuple[Landmark, ...]

MOST_DRAWS = 1e9
"""Numbers in one sample: 8 GB."""

MOST_INTEGRALS = 2
"""Inside one another, in a density. Each multiplies the time by some hundreds."""

_LOG_HALF = math.log(0.5)
_SUMMARY_SIDES = np.array([0.0, 0.0, 1.0])


class Factor(Batched):
    """A positive function of a law's variable, such as a likelihood: its logarithm, and where it has bumps."""

    def __init__(self, log: Callable[[Any], Real], landmarks: Any = ()) -> None:
        self._store({"log": log, "landmarks": landmarks})

    @property
    def landmarks(self) -> Landmarks:
        return self._values[1]

    def __call__(self, at: Any) -> Real:
        return self._values[0](at)


class Distribution(Batched):
    """A probability law, or a batch of them. Immutable and picklable."""

    discrete: ClassVar[bool] = False
    __array_ufunc__ = None  # So that `array * law` reaches `__rmul__`.

    @property
    def event_shape(self) -> Shape:
        return ()

    @property
    def proper(self) -> bool:
        """Whether the law has total probability 1."""
        return True

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        """Draws of shape `shape + event_shape`, where `shape` ends with the batch."""
        raise NotImplementedError

    def _integral(self, function: Callable[[Any], Signed], landmarks: Landmarks = ()) -> Signed:
        """E function(X), on the log scale. `function` may be a `Bound` with a batch of its own."""
        raise NotImplementedError

    def _tilted(self, factor: Factor) -> Distribution:
        """The law proportional to this one times `factor`. Its `_log_mass` exceeds ours by log E factor(X)."""
        raise NotImplementedError

    @property
    def _log_mass(self) -> Real:
        """The log of the constant by which `_log_kernel` exceeds the density."""
        return 0.0

    @property
    def _integrals(self) -> int:
        """How many lie inside one another in a value of the density."""
        return max((part._integrals for part in self._values if isinstance(part, Distribution)), default=0)

    def _log_expectation(self, factor: Factor) -> Real:
        return self._integral(Bound(_unsigned, factor), factor.landmarks)[0]

    def _expectation(self, function: Callable[[Any], Real]) -> Real:
        log_size, sign = self._integral(Bound(signed, function))
        return sign * np.exp(log_size)

    def _result(self, value: Real, *arguments: Real) -> Real:
        """`value` as the user gets it: a float, or an array that covers the batch and the arguments."""
        shape = common_shape(self.batch_shape, *map(shape_of, arguments))
        return as_result(value if shape_of(value) == shape else np.full(shape, value))

    @quiet
    def sample(self, size: int | Sequence[int] | None = (), rng: Any = None) -> Real:
        """Independent draws, of shape `size + batch_shape + event_shape`. `rng` is a seed or a NumPy generator."""
        shape = (*map(int, COUNT.check("sample", "size", () if size is None else size).flat), *self.batch_shape)
        return as_result(self._draws(generator(rng), shape))

    def _draws(self, rng: np.random.Generator, shape: Shape) -> Real:
        if math.prod(length or 1 for length in shape + self.event_shape) > MOST_DRAWS:
            raise DomainError(f"A sample may hold {MOST_DRAWS:,.0f} numbers at most; draw them in parts.")
        return self._sample(rng, shape)

    def plot(self, ax: Axes | None = None) -> Any:
        from exactbayes.report.plots import plot_law

        return plot_law(self, ax)


def _unsigned(factor: Factor, at: Points) -> Signed:
    return factor(at), None


def signed(function: Callable[[Any], Real], at: Any) -> Signed:
    value = function(at)
    return np.log(np.abs(value)), np.sign(value)


def require_shallow(law: Distribution) -> None:
    if (integrals := law._integrals) > MOST_INTEGRALS:
        raise DomainError(
            f"This law's density takes {integrals} nested integrals, and the limit is {MOST_INTEGRALS}. Use fewer "
            "mixtures or factors; any number of factors from the H family count as one."
        )


def generator(rng: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise DomainError(f"rng must be a whole seed ≥ 0 or a NumPy generator, got {rng!r:.60}.") from None


def on_array(function: Callable[[Real], Any], x: Real) -> Real:
    """The function that a user gave to `expect`, at many points."""
    try:
        return as_real(function(x), "The result of expect's function")
    except DomainError:
        raise
    except (TypeError, ValueError) as error:
        raise DomainError(f"expect needs a function of arrays, such as np.log and not math.log ({error}).") from error


def _on_values(function: Callable[[Real], Real], at: Points) -> Real:
    return on_array(function, at.x)


def _log_power(order: Real, at: Points) -> Signed:
    return choose(order == 0, 0.0, order * np.log(np.abs(at.x))), np.where(at.x < 0, (-1.0) ** order, 1.0)


def squared_distance(function: Callable[[Points], Real], centre: Real, at: Points) -> Signed:
    return 2 * np.log(np.abs(function(at) - centre)), None


def value_of(at: Points) -> Real:
    return at.x


def offset(centre: Real, at: Points) -> Real:
    """x − centre, by way of the nearer bound."""
    _, _, from_lower, _, to_upper, _ = at.parts()
    if to_upper is None:
        return at.above(centre)
    return np.where(from_lower is not None and from_lower < to_upper, at.above(centre), -at.below(centre))


class Univariate(Distribution):
    """The law of one real number."""

    _rows_at_once: ClassVar[int] = CHUNK
    """For a summary. A law that needs no mesh can take more, which leaves threads less Python to wait for."""

    # A family declares these.

    def _support(self) -> tuple[Real, Real]:
        raise NotImplementedError

    def _log_density(self, at: Points) -> Real:
        """The log density, or log probability if discrete."""
        raise NotImplementedError

    def _landmarks(self) -> Landmarks:
        raise NotImplementedError

    # It overrides these where it has closed forms.

    def _log_tail(self, at: Points, upper: Any) -> Real:
        """log P(X > x) where `upper`, else log P(X ≤ x)."""
        raise NotImplementedError

    def _quantile(self, log_p: Real, upper: Any) -> Real:
        """The inverse of `_log_tail`, for 0 < p ≤ ½."""
        raise NotImplementedError

    def _moments(self) -> tuple[Real, Real]:
        """The mean and the variance."""
        return self._moments_of(value_of)

    def _moment(self, order: Real) -> Real:
        log_size, sign = self._integral(Bound(_log_power, order))
        return sign * np.exp(log_size)

    def _mode(self) -> Real:
        raise NotImplementedError

    def _shortest_interval(self, level: Real) -> tuple[Real, Real]:
        raise NotImplementedError

    def _sample(self, rng: np.random.Generator, shape: Shape) -> Real:
        # A tail probability and a side, so that both tails are as fine as the generator's output near 0.
        return self._quantiles(np.log1p(-rng.random(shape)) + _LOG_HALF, rng.random(shape) < 0.5)

    # The rest follows.

    def _log_kernel(self, at: Points) -> Real:
        return self._log_density(at)

    def _moments_of(self, function: Callable[[Points], Real]) -> tuple[Real, Real]:
        mean = self._expectation(function)
        centre = choose(np.isfinite(mean), mean, 0.0)
        return mean, np.exp(self._integral(Bound(squared_distance, function, centre))[0])

    def _log_density_anywhere(self, at: Points) -> Real:
        raise NotImplementedError

    def _log_tail_anywhere(self, at: Points, upper: Any) -> Real:
        raise NotImplementedError

    def _log_tails(self, at: Points, upper: bool) -> Real:
        """`_log_tail_anywhere` at the user's points, which may be very many."""
        return self._log_tail_anywhere(at, upper)

    def _quantiles(self, log_p: Real, upper: Any) -> Real:
        return self._quantile(log_p, upper)

    def _checked(self, method: str, x: Any) -> Points:
        value = EXTENDED_REAL.check(method, "x", x)
        common_shape(self.batch_shape, value.shape)
        return Points(value)

    def _precise_log_tail(self, method: str, x: Any, upper: bool) -> Real:
        at = self._checked(method, x)
        log_tail = self._log_tails(at, upper)
        # The logarithm of a probability near 1 has only the digits of the other tail.
        if anywhere(near_one := log_tail > -1e-3):
            log_tail = np.where(near_one, log_complement(self._log_tails(at, not upper)), log_tail)
        return self._result(log_tail, at.x)

    def _point_with_tail(self, p: Real, upper: Any) -> Real:
        small, side = np.minimum(p, 1 - p), (p > 0.5) != upper
        if not anywhere(ends := small == 0):
            return self._quantiles(np.log(small), side)
        lowest, highest = self._support()
        return np.where(
            ends, np.where(side, highest, lowest), self._quantiles(np.log(np.where(ends, 0.5, small)), side)
        )

    @quiet
    def support(self) -> tuple[Real, Real]:
        lower, upper = self._support()
        return self._result(lower), self._result(upper)

    @quiet
    def logcdf(self, x: Real) -> Real:
        return self._precise_log_tail("logcdf", x, upper=False)

    @quiet
    def logsf(self, x: Real) -> Real:
        return self._precise_log_tail("logsf", x, upper=True)

    @quiet
    def cdf(self, x: Real) -> Real:
        """P(X ≤ x)."""
        at = self._checked("cdf", x)
        return self._result(np.exp(np.minimum(self._log_tails(at, False), 0.0)), at.x)

    @quiet
    def sf(self, x: Real) -> Real:
        """P(X > x), computed directly, so that it keeps its digits however small it is."""
        at = self._checked("sf", x)
        return self._result(np.exp(np.minimum(self._log_tails(at, True), 0.0)), at.x)

    @quiet
    def ppf(self, p: Real) -> Real:
        """The least x with P(X ≤ x) ≥ p."""
        p = PROBABILITY.check("ppf", "p", p)
        return self._result(self._point_with_tail(p, upper=False), p)

    @quiet
    def isf(self, p: Real) -> Real:
        """The least x with P(X > x) ≤ p."""
        p = PROBABILITY.check("isf", "p", p)
        return self._result(self._point_with_tail(p, upper=True), p)

    def median(self) -> Real:
        return self.ppf(0.5)

    def interval(self, level: Real = 0.95) -> tuple[Real, Real]:
        """The central interval that holds probability `level`."""
        tail = (1 - PROBABILITY.check("interval", "level", level)) / 2
        return self.ppf(tail), self.isf(tail)

    @quiet
    def hdi(self, level: Real = 0.95) -> tuple[Real, Real]:
        """The shortest interval that holds probability `level`: for one mode, the region of highest density."""
        level = FRACTION.check("hdi", "level", level)
        lower, upper = self._shortest_interval(level)
        return self._result(lower, level), self._result(upper, level)

    @quiet
    def mean(self) -> Real:
        """Like every moment, `inf` if it diverges and `nan` if it is undefined."""
        return self._result(self._moments()[0])

    @quiet
    def var(self) -> Real:
        return self._result(self._moments()[1])

    @quiet
    def std(self) -> Real:
        return self._result(np.sqrt(self._moments()[1]))

    @quiet
    def mode(self) -> Real:
        return self._result(self._mode())

    @quiet
    def moment(self, r: Real) -> Real:
        """E X^r. Any real r will do for a law that is never negative."""
        r = REAL.check("moment", "r", r)
        whole = (r >= 0) & (r % 1 == 0)
        require(whole | (self._support()[0] >= 0), "A law with negative values has moments of whole order only", r=r)
        return self._result(self._moment(r), r)

    @quiet
    def expect(self, f: Callable[[Real], Real]) -> Real:
        """E f(X), for a function f that works elementwise on arrays."""
        return self._result(self._expectation(Bound(_on_values, f)))

    @quiet
    def summary(self, level: float = 0.95) -> Summary:
        """The mean, standard deviation, median and central interval."""
        level = FRACTION.check("summary", "level", level)
        if shape_of(level):
            raise DomainError("summary takes one level; use interval for several.")
        log_tail = math.log((1 - level) / 2)
        log_p, sides = np.array([_LOG_HALF, log_tail, log_tail]), _SUMMARY_SIDES
        if self.batch_shape:
            log_p, sides = log_p[:, None], sides[:, None]

        def describe(_: int, law: Univariate) -> tuple[Real, ...]:
            quantiles = law._quantile(log_p, sides)
            mean, variance = law._moments()
            return mean, np.sqrt(variance), quantiles[0], quantiles[1], quantiles[2]

        mean, sd, median, lower, upper = map(
            as_result, in_chunks(describe, self, chunk=self._rows_at_once) if self.batch_shape else describe(1, self)
        )
        return Summary(mean, sd, median, lower, upper, float(level))

    def truncate(self, lower: Real = -math.inf, upper: Real = math.inf) -> Univariate:
        """The law given that lower ≤ X ≤ upper."""
        raise NotImplementedError

    def transform(self, bijection: Bijection) -> Univariate:
        """The law of a monotone function of X."""
        raise DomainError(f"Only a continuous law can be transformed, not {type(self).__name__}.")

    def to_scipy(self) -> Any:
        """The same law as a frozen `scipy.stats` distribution."""
        from exactbayes.distributions.to_scipy import to_scipy

        return to_scipy(self)

    def _truncation(self, lower: Real, upper: Real) -> tuple[Real, Real]:
        lower, upper = EXTENDED_REAL.check("truncate", "lower", lower), EXTENDED_REAL.check("truncate", "upper", upper)
        lowest, highest = self._support()
        start, stop = np.maximum(lower, lowest), np.minimum(upper, highest)
        holds = np.ceil(start) <= np.floor(stop) if self.discrete else start < stop
        require(holds, f"truncate needs a range that overlaps that of {type(self).__name__}", lower=lower, upper=upper)
        return start, stop


def blend(function: Callable[[Any], Real], at: Points, inside: Any, safe: Real, outside: Real) -> Real:
    """`function(at)` where `inside`, and `outside` elsewhere, where the function is given the value `safe` instead."""
    if not anywhere(inside):
        return np.where(inside, 0.0, outside)
    return np.where(inside, function(at.replaced(~inside, safe)), outside)
