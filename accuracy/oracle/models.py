"""The public models. A posterior is the prior times the likelihood, and a predictive is an average over it."""

from flint import arb

from accuracy.oracle import laws, statistics
from accuracy.oracle.calculus import INF, ONE, ZERO
from accuracy.oracle.law import Law, Mixture
from accuracy.oracle.laws import family
from accuracy.oracle.special import balls


class Model:
    """`law(θ)` is the law of the data, and `likely(x)` lists values of θ near the peak of the likelihood."""

    def __init__(self, law, likely, lower=ZERO, upper=INF, inflation=None, nominal=None):
        self._law, self._likely, self._range, self._inflation = law, likely, (lower, upper), inflation
        self._nominal = nominal or law

    def given(self, **parameter):
        return self._law(*balls(*parameter.values()))

    def _fit(self, likelihood, marks, prior, events=1):
        return Fit(self, prior.tilted(likelihood, marks, *self._range), events)

    def fit(self, x, prior, pool=False, method=None):
        data = balls(*x) if pool else balls(x)

        def likelihood(parameter):
            law, product = self._law(parameter), ONE
            for value in data:
                product *= law.density(value)
            return product

        return self._fit(likelihood, [mark for value in data for mark in self._likely(value)], prior)

    def prior_predictive(self, prior):
        return Mixture(self._law, prior, self._likely)

    def per_observation(self, n):
        factor = arb(n).sqrt() if self._range[0] < 0 else arb(n)
        return Model(
            lambda effect: self._law(factor * effect), lambda x: [v / factor for v in self._likely(x)], *self._range
        )

    def heterogeneous(self, sd):
        stretch = self._inflation(arb(sd))
        return Model(
            lambda nc: statistics.scaled(self._law(nc / stretch), stretch),
            self._likely,
            *self._range,
            nominal=self._law,
        )

    def selected(self, alpha):
        null, signed = self._nominal(ZERO), self._range[0] < 0
        low, high = ZERO, min(null.upper, arb(1e9))
        for _ in range(110):
            middle = ((low + high) / 2).mid()
            low, high = (middle, high) if null.tail(middle, True) > arb(alpha) / (1 + signed) else (low, middle)
        return Model(lambda nc: statistics.significant(self._law(nc), low), self._likely, *self._range)


class Fit:
    """`events` is the slope of the log evidence in the logarithm of a sample's total, or about."""

    def __init__(self, model, posterior, events):
        self._model, self.posterior, self.events = model, posterior, float(events)

    def predictive(self, model=None):
        return (model or self._model).prior_predictive(self.posterior)


@family
def NoncentralChiSquare(df):
    return Model(lambda nc: statistics.chi_square(df, nc), lambda x: [x], inflation=lambda sd: 1 + sd * sd / df)


@family
def NoncentralBeta(a, b):
    return Model(lambda nc: statistics.beta(a, b, nc), lambda x: [2 * b * x / (1 - x)])


@family
def NoncentralF(df1, df2):
    return Model(lambda nc: statistics.f(df1, df2, nc), lambda x: [df1 * x], inflation=lambda sd: 1 + sd * sd / df1)


@family
def RSquared(n, predictors):
    return Model(lambda rho2: statistics.r_squared(n, predictors, rho2), lambda x: [x], upper=ONE)


@family
def NoncentralT(df):
    return Model(lambda nc: statistics.t(df, nc), lambda x: [x], -INF, inflation=lambda sd: (1 + sd * sd).sqrt())


@family
def Correlation(n):
    return Model(lambda rho: statistics.correlation(n, rho), lambda x: [x], -ONE, ONE)


@family
def GammaGamma(shape, mixing_shape):
    return Model(lambda rate: laws.BetaPrime(shape, mixing_shape, rate), lambda x: [x * mixing_shape / shape])


def Scale(law):
    return Model(lambda scale: statistics.scaled(law, scale), lambda x: [x / law.marks[0]])


def TypeI(kernel, mixing):
    return Model(lambda theta: Mixture(kernel, mixing(theta)), lambda x: [])


def TypeII(kernel, mixing):
    return Model(lambda theta: Mixture(lambda k: kernel(k, theta), mixing), lambda x: [x, 1 / x])


def _located(size):
    return Model(lambda mean: laws.symmetric(size, mean), lambda x: [x], -INF)


class NormalMixture(Model):
    def __init__(self, variance):
        def law(mean):
            return Mixture(lambda k: laws.Normal(mean, k.sqrt()), variance, lambda x: [(x - mean) * (x - mean)])

        super().__init__(law, lambda x: [x], -INF)

    @staticmethod
    @family
    def student(df, scale):
        size = laws.HalfStudentT(df, scale)

        def mean():
            log_ratio = ((df - 1) / 2).lgamma() - (df / 2).lgamma()
            return laws.finite_if(df > 1, scale * (df / laws.PI()).sqrt() * log_ratio.exp())

        def var():
            return laws.finite_if(df > 2, scale**2 * df / (df - 2)) - mean() ** 2

        return _located(Law(size.density, size.marks, tail=size.tail, mean=mean, var=var))

    @staticmethod
    @family
    def laplace(scale):
        return _located(laws.Gamma(1, 1 / scale))

    @staticmethod
    @family
    def logistic(scale):
        mean = 2 * scale * arb(2).log()
        return _located(
            Law(
                lambda x: 2 * (odds := (-x / scale).exp()) / (scale * (1 + odds) ** 2),
                [scale],
                tail=lambda x, upper: 2 / (1 + (x / scale).exp()) if upper else (x / (2 * scale)).tanh(),
                mean=lambda: mean,
                var=lambda: (laws.PI() * scale) ** 2 / 3 - mean**2,
            )
        )


class Sample(Model):
    """The likelihood is C η^count exp(−exposure η), where η = θ^power. `reduce` gives count, exposure and log C."""

    def __init__(self, law, likely, reduce, power=ONE):
        super().__init__(law, likely)
        self._reduce, self._power = family(reduce), power

    def fit_statistics(self, prior, method=None, **sums):
        count, exposure, log_constant = self._reduce(**sums)

        def likelihood(parameter):
            log_eta = self._power * parameter.log()
            return (log_constant + count * log_eta - exposure * log_eta.exp()).exp()

        return self._fit(likelihood, [((count + 1) / exposure) ** (1 / self._power)], prior, count)


@family
def Pareto(x_min):
    return Sample(
        lambda index: laws.Pareto(index, x_min),
        lambda x: [1 / ((x - x_min) / x_min).log1p()],
        lambda n, sum_log: (n, sum_log, -sum_log - n * x_min.log()),
    )


def Exponential():
    return Sample(lambda rate: laws.Gamma(1, rate), lambda x: [1 / x], lambda n, total: (n, total, 0))


@family
def Weibull(shape):
    return Sample(
        lambda rate: laws.Weibull(shape, 1 / rate),
        lambda x: [1 / x],
        lambda n, sum_power, sum_log: (n, sum_power, n * shape.log() + (shape - 1) * sum_log),
        shape,
    )


def Poisson():
    return Sample(laws.Poisson, lambda x: [x + 1], lambda n, total, sum_log_factorial: (total, n, -sum_log_factorial))
