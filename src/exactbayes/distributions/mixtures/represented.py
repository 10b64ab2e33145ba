"""A law that a theorem represents as a mixture, though it is quicker to compute another way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from exactbayes.distributions.continuous import Continuous
from exactbayes.distributions.mixtures.base import Mixture
from exactbayes.numerics.arrays import Real


def _forwarded(name: str) -> Any:
    return lambda self, *arguments: getattr(self._values[2], name)(*arguments)


class Represented(Mixture, Continuous):
    """It shows a component and a mixing law, and computes with an equal law."""

    def __repr__(self) -> str:
        return f"Mixture(component={self.component!r}, mixing={self.mixing!r})"

    def _prepare(self) -> None:
        self._values[2]._prepare()

    @property
    def _log_mass(self) -> Real:
        return self._values[2]._log_mass

    _support, _landmarks, _log_kernel, _log_density, _log_tail, _quantile = map(
        _forwarded, ("_support", "_landmarks", "_log_kernel", "_log_density", "_log_tail", "_quantile")
    )
    _moments, _moments_of, _mode, _sample, _integral, _tilted = map(
        _forwarded, ("_moments", "_moments_of", "_mode", "_sample", "_integral", "_tilted")
    )


def represented(law: Continuous, component: Callable[[Real], Any], mixing: Any) -> Represented:
    return Represented._of(component=component, mixing=mixing, _law=law)
