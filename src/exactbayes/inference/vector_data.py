"""The law of a Type II model's data, where one observation is a pair or a vector."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from exactbayes.distributions.base import Univariate
from exactbayes.distributions.domains import Domain
from exactbayes.distributions.joint_laws.base import Coordinates
from exactbayes.distributions.joint_laws.mixture import JointMixture
from exactbayes.inference.type_two import TypeIIModel
from exactbayes.numerics.arrays import Real


class VectorData(JointMixture):
    """It calls the model's own `_log_likelihood`, `_closed_marginal` and `_data_covariance`.

    These save an integral over K, which counts where a predictive must also integrate over the parameters.
    """

    def __new__(cls, model: TypeIIModel, at: Coordinates) -> Any:
        return cls._of(component=model._component(*at), mixing=model._mixing(), _model=model, _at=at)

    def _log_density_anywhere(self, at: Coordinates) -> Real:
        _, _, model, parameters = self._values
        domains = [model.data_domain] * len(at) if isinstance(model.data_domain, Domain) else model.data_domain
        inside = reduce(np.logical_and, (domain.contains(point.x) for domain, point in zip(domains, at, strict=True)))
        data = tuple(np.where(inside, point.x, 1.0) for point in at)
        return np.where(inside, model._log_likelihood(data, *parameters), -np.inf)

    def _marginal(self, index: int) -> Univariate:
        _, _, model, parameters = self._values
        return model._closed_marginal(index, *parameters) or super()._marginal(index)

    def _covariance(self, first: int, second: int) -> Real:
        _, _, model, parameters = self._values
        return model._data_covariance(*parameters)
