"""A law known by its density, and the laws that are made from others. All else follows by quadrature."""

from functools import cache, cached_property

from flint import arb

from accuracy.oracle.calculus import INF, ONE, ZERO, Axis, total


class Law:
    """`marks` lie near the bumps and on the kinks of `density`. `atoms` are pairs of a value and its probability.

    `tail(x, upper)`, `mean()` and `var()` are closed forms where a nested integral needs the speed.
    """

    def __init__(self, density, marks, lower=ZERO, upper=INF, *, tail=None, mean=None, var=None, width=ONE, atoms=()):
        self._density, self._tail, self._mean, self._var, self.atoms = density, tail, mean, var, atoms
        self.discrete = density is None
        self.marks, self.lower, self.upper, self.width = marks, lower, upper, width

    def density(self, x):
        if self._density is None:
            return sum((p for value, p in self.atoms if value == x), ZERO)
        return self._density(x) if self.lower < x < self.upper else ZERO

    def integral(self, f, marks=(), start=None, stop=None):
        """E f(X) over start < X ≤ stop, for f ≥ 0."""
        within = [(x, p) for x, p in self.atoms if (start is None or x > start) and (stop is None or x <= stop)]
        return sum((p * f(x) for x, p in within), self._spread(f, marks, start, stop) if self._density else ZERO)

    def _spread(self, f, marks, start, stop):
        if (start is not None and start >= self.upper) or (stop is not None and stop <= self.lower):
            return ZERO
        start, stop = (end if end is not None and self.lower < end < self.upper else None for end in (start, stop))
        axis = Axis(self.lower, self.upper, self.marks[0], self.width)
        return axis.integral(lambda x: self._density(x) * f(x), [*self.marks, *marks], start, stop)

    def tail(self, x, upper):
        """P(X > x) if `upper`, else P(X ≤ x)."""
        if self._tail and self.lower < x < self.upper:
            return self._tail(x, upper)
        return self.integral(lambda _: ONE, (), *((x, None) if upper else (None, x)))

    def mean_of(self, f, signed):
        """E f(X), for an f that changes sign at 0 if anywhere."""
        if not signed:
            return self.integral(f)
        positive, negative = (self.integral(lambda x, s=s: max((s * f(x)).mid(), ZERO), [ZERO]) for s in (1, -1))
        return positive - negative

    def mean(self):
        return self._mean() if self._mean else self.mean_of(lambda x: x, self.lower < 0)

    def var(self):
        if self._var and (variance := self._var()).rel_accuracy_bits() > 42:
            return variance
        mean = self.mean().mid()
        # Each side has a bump of its own. A floor under the square lets the search for it start at the mean.
        middle, floor = (mean.floor(), 0) if self.discrete else (mean, 1e-50 * mean * mean)
        sides = (None, middle), (middle, None)
        return sum(self.integral(lambda x: (x - mean) * (x - mean) + floor, (), *side) for side in sides)

    def tilted(self, factor, marks=(), lower=-INF, upper=INF):
        return Tilted(self, factor, marks, max(self.lower, lower), min(self.upper, upper))

    def truncate(self, lower, upper):
        return self.tilted(lambda _: ONE, (), arb(lower), arb(upper))

    def __pow__(self, power):
        return self.powered(arb(power), ONE)

    def __mul__(self, other):
        if not isinstance(other, Law):
            return self.powered(ONE, arb(other))
        return Mixture(other.__mul__, self, lambda x: [x / other.marks[0]])

    def __truediv__(self, other):
        return self * other**-1

    def powered(self, power, scale):
        """The law of scale × X^power."""

        def root(x):
            return (x / scale) ** (1 / power)

        def image(end):
            return scale * end**power if 0 < end < INF else INF if (end > 0) == (power > 0) else ZERO

        return Law(
            lambda x: self._density(y := root(x)) * y / (x * abs(power)),
            [scale * mark**power for mark in self.marks],
            *sorted(image(end).mid() for end in (self.lower, self.upper)),
            tail=lambda x, upper: self.tail(root(x), upper == (power > 0)),
        )


class Counts(Law):
    """A law on the whole numbers, whose `density` is analytic between them."""

    def __init__(self, *arguments, **closed_forms):
        super().__init__(*arguments, **closed_forms)
        self.discrete = True

    def density(self, x):
        return self._density(x) if self.lower <= x <= self.upper else ZERO

    def _spread(self, f, marks, start, stop):
        first, last = self.lower if start is None else start + 1, self.upper if stop is None else stop
        return total(lambda k: self._density(k) * f(k), [*self.marks, *marks], first, last)


class Tilted(Law):
    """`law` times `factor`, over its integral `mass`."""

    def __init__(self, law, factor, marks, lower, upper):
        whole = Law(
            law._density and cache(lambda x: law._density(x) * factor(x)),
            [*marks, *law.marks],
            lower,
            upper,
            width=law.width,
            atoms=[(x, p * factor(x)) for x, p in law.atoms],
        )
        kernel = whole._density
        self.mass = whole.integral(lambda _: ONE)
        super().__init__(
            kernel and (lambda x: kernel(x.mid()) / self.mass),
            whole.marks,
            lower,
            upper,
            width=law.width,
            atoms=[(x, p / self.mass) for x, p in whole.atoms],
        )


class Mixture(Law):
    """`likely(x)` gives the values of k that best explain x."""

    def __init__(self, component, mixing, likely=lambda x: ()):
        self._component, self._mixing, self._likely = cache(component), mixing, likely
        example = component(next((x for x in mixing.marks if mixing.lower < x < mixing.upper), mixing.marks[0]))
        super().__init__(self._average, example.marks, example.lower, example.upper, width=example.width)
        self.discrete = example.discrete

    def density(self, x):
        return self._average(x)

    def _average(self, x):
        return self._mixing.integral(lambda k: self._component(k).density(x), self._likely(x))

    def tail(self, x, upper):
        return self._mixing.integral(lambda k: self._component(k).tail(x, upper), self._likely(x))

    def _least_components(self):
        """A moment diverges if that of these does, however unlikely they are."""
        mixing = self._mixing
        return [self._component(k) for k, _ in mixing.atoms] + (
            [self._component((mixing.lower + 1e-9).mid())] if mixing.lower.is_finite() and not mixing.discrete else []
        )

    @cached_property
    def _overall_mean(self):
        for law in self._least_components():
            law.mean()
        return self._mixing.mean_of(lambda k: self._component(k).mean(), self.lower < 0)

    def mean(self):
        return self._overall_mean

    def var(self):
        for law in self._least_components():
            law.var()
        mean = self.mean().mid()
        return self._mixing.integral(lambda k: (law := self._component(k)).var() + (law.mean() - mean).mid() ** 2)
