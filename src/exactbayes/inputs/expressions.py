"""Models and priors from text, such as "Gamma(2, 1) * HalfCauchy(1) ** 0.5".

The text is parsed with `ast` and interpreted here. It can reach the catalogue, arithmetic and the methods named below,
and nothing else. A `lambda` can be handed to a model or a mixture, but the text itself cannot call one.
"""

import ast
import difflib
import inspect
import math
import operator
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from exactbayes.errors import DomainError
from exactbayes.inputs import catalogue
from exactbayes.inputs.catalogue import Kind
from exactbayes.inputs.numerals import MINUS_SIGNS
from exactbayes.numerics.arrays import Real, as_real, quiet

MAX_LENGTH = 10_000
MAX_DEPTH = 40

_METHODS = ("truncate", "per_observation", "selected", "heterogeneous")
_CONSTANTS = {"inf": math.inf, "pi": math.pi}
_FUNCTIONS = ("sqrt", "log", "exp")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_SPELLINGS = str.maketrans({"^": "**", "×": "*", "\n": " "} | dict.fromkeys(MINUS_SIGNS, "-"))


def parse_model(text: str) -> Any:
    """The model that `text` describes."""
    model = _parse(text, "model")
    if not isinstance(model, catalogue.base_class("model")):
        raise DomainError(f"{text!r:.80} is not a model. Write one as in 'NoncentralF(2, 92)'; see `exactbayes list`.")
    return model


def parse_prior(text: str) -> Any:
    """The law, or the dict of laws by parameter name, that `text` describes."""
    prior = _parse(text, "law")
    laws = list(prior.values()) if isinstance(prior, dict) else [prior]
    if not laws or not all(isinstance(law, catalogue.base_class("law")) for law in laws):
        raise DomainError(f"{text!r:.80} is not a prior. Write one as in 'Gamma(2, 0.1)'; see `exactbayes list`.")
    return prior


def parse_data(words: Sequence[str]) -> Real:
    """Numbers typed one after another, or as a list in brackets."""
    data = []
    for word in words:
        if word.startswith("--"):
            raise DomainError(f"There is no option {word:.80}. See `exactbayes fit --help`.")
        if "," in word and not word.lstrip().startswith(("[", "(")):
            raise DomainError(f"{word!r:.80} can be read in two ways. Use a decimal point, and spaces between numbers.")
        try:
            data.append(as_real(_parse(word, "law"), "data"))
        except DomainError:
            raise DomainError(f"{word!r:.80} is not a number, a list of numbers or the name of a file.") from None
    return as_real(data[0] if len(data) == 1 else data, "The data")


@quiet
def _parse(text: str, kind: Kind) -> Any:
    if len(text) > MAX_LENGTH:
        raise DomainError(f"An expression may have {MAX_LENGTH} characters, and this one has {len(text)}.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text.translate(_SPELLINGS).strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise DomainError(f"Cannot read {text!r:.80}: {getattr(error, 'msg', 'it is nested too deeply')}.") from None
    return _value(text, tree.body, kind, depth=0, variables={})


def _value(text: str, node: ast.expr, kind: Kind, depth: int, variables: Mapping[str, Any]) -> Any:
    try:
        return _evaluate(node, kind, depth, variables)
    except DomainError:
        raise
    except (TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise DomainError(f"Cannot evaluate {text!r:.80}: {str(error).rstrip('.')}.") from None


def _evaluate(node: ast.expr | None, kind: Kind, depth: int, variables: Mapping[str, Any]) -> Any:
    """`kind` says whether a name here is a model or a law: `Pareto` and `Poisson` are both."""
    if depth > MAX_DEPTH:
        raise DomainError(f"An expression may be nested {MAX_DEPTH} deep, and this one goes deeper.")

    def inner(child: ast.expr | None, kind: Kind = "law") -> Any:
        return _evaluate(child, kind, depth + 1, variables)

    match node:
        case ast.Constant(value=bool() | None as constant):
            return constant
        case ast.Constant(value=int() | float() as number):
            return number
        case ast.Name(id=name) if name in variables:
            return variables[name]
        case ast.Lambda() if not variables:
            return _Function(node, depth + 1)
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
        case ast.Name(id=name):
            raise DomainError(f"{name} needs its arguments, as in {catalogue.call_form(name, _family(name, kind))}.")
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [inner(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {_label(key) or inner(key): inner(value) for key, value in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _apply(op, inner(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _apply(op, inner(left), inner(right))
        case ast.Call(func=function, args=arguments, keywords=keywords) if all(each.arg for each in keywords):
            name, target = _callee(function, kind, inner)
            return _call(name, target, map(inner, arguments), {str(each.arg): inner(each.value) for each in keywords})
    raise DomainError(f"{ast.unparse(node) if node else '**'!r:.80} is not allowed in a model or prior.")


class _Function:
    """A `lambda` with plain arguments, such as the kernel of `TypeII`."""

    def __init__(self, node: ast.Lambda, depth: int) -> None:
        self._body, self._depth, self._names = node.body, depth, [each.arg for each in node.args.args]
        self.__name__ = ast.unparse(node)
        if not self._names or ast.unparse(node.args) != ", ".join(self._names):
            raise DomainError(f"{self.__name__!r:.80} must have plain arguments, as in 'lambda k: Gamma(2 + k, 1)'.")
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in self._names])

    def __call__(self, *values: Any) -> Any:
        if len(values) != len(self._names):
            raise DomainError(f"{self.__name__!r:.80} must have {len(values)} argument(s) here.")
        return _value(self.__name__, self._body, "law", self._depth, dict(zip(self._names, values, strict=True)))


def _elementary(name: str, x: Any) -> Any:
    """`math` refuses a number outside its domain, and NumPy takes the arrays that a `lambda` is given."""
    return getattr(math if type(x) in (int, float) else np, name)(x)


def _label(key: ast.expr | None) -> str | None:
    """A parameter's name as the key of a dict, with or without quotes."""
    match key:
        case ast.Constant(value=str() as name) | ast.Name(id=name):
            return name
    return None


def _apply(op: ast.AST, *operands: Any) -> Any:
    if any(isinstance(operand, list | dict) for operand in operands):
        raise DomainError("Arithmetic works on numbers and laws, not on lists.")
    if isinstance(op, ast.Add | ast.Sub) and any(isinstance(each, catalogue.base_class("law")) for each in operands):
        raise DomainError("Laws cannot be added or subtracted. They combine as in 2 * A, A * B, A / B and A ** 0.5.")
    # Floats overflow at once, where a tower of integer powers would run for ever.
    result = _OPERATORS[type(op)](*(float(each) if isinstance(each, int) else each for each in operands))
    if isinstance(result, complex):
        raise DomainError("A negative number has no fractional power.")
    return result


def _callee(node: ast.expr, kind: Kind, inner: Callable[[ast.expr, Kind], Any]) -> tuple[str, Any]:
    match node:
        case ast.Name(id=name):
            return name, partial(_elementary, name) if name in _FUNCTIONS else _family(name, kind)
        case ast.Attribute(value=ast.Name(id=name), attr=method):
            family = _family(name, kind)
            if method.startswith("_") or not isinstance(inspect.getattr_static(family, method, None), classmethod):
                raise DomainError(f"{name} has no constructor called {method}.")
            return f"{name}.{method}", getattr(family, method)
        case ast.Attribute(value=owner, attr=method) if method in _METHODS:
            if not hasattr(target := inner(owner, kind), method):
                raise DomainError(f"{method} does not apply to {target!r:.80}.")
            return method, getattr(target, method)
    raise DomainError(f"{ast.unparse(node)!r:.80} cannot be called here. The methods are {', '.join(_METHODS)}.")


def _family(name: str, kind: Kind) -> type:
    if family := catalogue.lookup(kind, name):
        return family
    known = {each.lower(): each for each in catalogue.entries(kind)}
    close = difflib.get_close_matches(name.lower(), known, n=1)
    advice = f"Did you mean {known[close[0]]}?" if close else "See `exactbayes list`."
    raise DomainError(f"There is no {kind} called {name:.60}. {advice}")


def _call(name: str, target: Any, arguments: Any, keywords: dict[str, Any]) -> Any:
    arguments = list(arguments)
    if name not in _FUNCTIONS:
        try:
            inspect.signature(target).bind(*arguments, **keywords)
        except TypeError as error:
            raise DomainError(f"{catalogue.call_form(name, target)} was called wrongly: {error}.") from None
    return target(*arguments, **keywords)
