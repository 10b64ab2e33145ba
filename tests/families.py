"""Finds every public family and model, and draws ordinary members of each from its own declaration."""

import inspect

import numpy as np

import exactbayes as eb


def public_classes(module, base):
    found = (getattr(module, name) for name in module.__all__)
    return [kind for kind in found if inspect.isclass(kind) and issubclass(kind, base)]


def draw(domain, rng, size=None):
    value = rng.uniform(*domain.typical, size)
    return np.round(value) if domain.whole else value


def member(kind, seed=0, size=None):
    """An ordinary instance, or a batch of `size` where the class takes plain numbers."""
    if kind.example:
        return kind(*kind.example)
    rng = np.random.default_rng(seed)
    return kind(**{name: draw(domain, rng, size) for name, domain in kind.domains.items()})


def families(base):
    """Mixture is left out, since its members come from other laws, and SpikeAndSlab, whose atom has no density."""
    return [kind for kind in public_classes(eb, base) if kind not in (eb.Improper, eb.Mixture, eb.SpikeAndSlab)]
