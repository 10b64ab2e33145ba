"""The models and laws that an expression may name: whatever the package exports."""

import importlib
import inspect
from typing import Literal

Kind = Literal["model", "law"]

_HOMES: dict[Kind, tuple[str, str, str]] = {
    "model": ("exactbayes.models", "exactbayes.inference.model", "Model"),
    "law": ("exactbayes", "exactbayes.distributions.base", "Distribution"),
}


def base_class(kind: Kind) -> type:
    _, module, name = _HOMES[kind]
    return getattr(importlib.import_module(module), name)


def lookup(kind: Kind, name: str) -> type | None:
    """The class of this kind called `name`. Nothing else is imported."""
    package = importlib.import_module(_HOMES[kind][0])
    found = getattr(package, name) if name in package.__all__ and name[0].isupper() else None
    base = base_class(kind)
    usable = isinstance(found, type) and issubclass(found, base) and found is not base and not inspect.isabstract(found)
    return found if usable else None


def entries(kind: Kind) -> dict[str, type]:
    """Every class of this kind, by name."""
    names = importlib.import_module(_HOMES[kind][0]).__all__
    return {name: found for name in sorted(names) if (found := lookup(kind, name))}


def call_form(name: str, function: object) -> str:
    """How to call `function`, as in "BetaPrime(a, b, scale=1.0)"."""
    assert callable(function)
    parameters = inspect.signature(function).parameters.values()
    return f"{name}({', '.join(str(each.replace(annotation=each.empty)) for each in parameters)})"


def constructors(family: type) -> dict[str, object]:
    """The class methods that `family` itself declares, such as "NormalMixture.student"."""
    names = [name for name, member in vars(family).items() if isinstance(member, classmethod) and name[0] != "_"]
    return {f"{family.__name__}.{name}": getattr(family, name) for name in names}
