"""Draws a Python expression from a template, which is also the statement of a row's range.

`<1e-3..10>` is log-uniform, `<-3~3>` is uniform, `<#1..50>` is whole, and `«A | B»` is one of its parts.
"""

import math
import re

_CHOICE = re.compile("«([^«»]*)»")
_RANGE = re.compile(r"<(#?)([-\d.e]+?)(\.\.|~)([-\d.e]+)>")


def draw(template, rng):
    def number(match):
        whole, low, kind, high = match.groups()
        low, high = float(low), float(high)
        value = rng.uniform(low, high) if kind == "~" else math.exp(rng.uniform(math.log(low), math.log(high)))
        # Five digits keep an expression short enough to read, and still leave every bit of its float in play.
        return str(round(value)) if whole else repr(float(f"{value:.5g}"))

    while _CHOICE.search(template):
        template = _CHOICE.sub(lambda match: str(rng.choice(match[1].split(" | "))), template)
    return _RANGE.sub(number, template)


def any_of(*templates):
    return f"«{' | '.join(templates)}»"
