"""Independent draws from a fit, in the layout that ArviZ reads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions.base import generator
from exactbayes.distributions.joint_laws.base import points_of
from exactbayes.numerics.arrays import Floats, Shape, common_shape

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


def draw_groups(prior: Any, posterior: Any, model: Model, size: Shape, rng: Any) -> dict[str, dict[str, Floats]]:
    """Arrays by group and name, of shape `size` and then the batch. Each new datum follows its own parameter draw."""
    rng, batch = generator(rng), common_shape(posterior.batch_shape, model.batch_shape)
    groups = {}
    for name, law in {"posterior": posterior, **({"prior": prior} if prior.proper else {})}.items():
        # Each member of the batch gets draws of its own, even from a law that they share.
        theta = law._draws(rng, (*size, *batch))
        at = points_of(theta, law.event_shape)
        x = model._given(*(at if law.event_shape else (at,)))._draws(rng, (*size, *batch))
        groups[name] = _by_name(theta, model.parameter_names)
        groups[f"{name}_predictive"] = _by_name(x, model.data_names or ("x",))
    return groups


def _by_name(draws: Floats, names: tuple[str, ...]) -> dict[str, Floats]:
    return dict(zip(names, np.moveaxis(draws, -1, 0) if names[1:] else [draws], strict=True))


def data_tree(groups: dict[str, dict[str, Floats]]) -> Any:
    try:
        from arviz_base import from_dict
    except ImportError as error:
        raise ImportError("to_arviz needs Python 3.12 or later, and the extra exactbayes[arviz].") from error
    attributes = {"inference_library": "exactbayes"}
    return from_dict(
        groups, sample_dims=("chain", "draw"), attrs=dict.fromkeys(groups, attributes), check_conventions=False
    )
