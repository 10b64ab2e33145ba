"""A slice of the accuracy sweep, and checks that the sweep is complete and can fail."""

import inspect
import re

import numpy as np
import pytest
from flint import ctx

import exactbayes as eb
from accuracy import checks, gaps, oracle
from accuracy.rows import SECTIONS, expanded
from accuracy.sweep import ROWS, run_case
from exactbayes.distributions.base import Distribution

# Their oracles are nested integrals, which take a second or more.
SLOW = re.compile(
    "dependent|TypeI$|Doubly|Appell|Predictives: (RSq|Corr|Normal|NoncentralBeta|.*, H family|Noncentral.*, [^g])"
)


@pytest.mark.parametrize("name", [name for name in ROWS if not SLOW.search(name)])
def test_the_first_cases_of_a_row(name):
    for number in range(1 + ROWS[name].cases // 200):
        verdicts = run_case(name, number).verdicts
        assert verdicts
        assert [verdict for verdict in verdicts if verdict.kind in ("miss", "unsettled")] == []
        assert "deep conflict" in name or all(verdict.kind != "refused" for verdict in verdicts)


def named_in(*sections):
    return {
        word for section in sections for row in SECTIONS[section] for word in re.findall(r"\w+", expanded(row.template))
    }


def test_every_public_name_has_a_row():
    laws = {
        name for name in eb.__all__ if inspect.isclass(kind := getattr(eb, name)) and issubclass(kind, Distribution)
    }
    assert set(eb.special.__all__) <= named_in("Special functions")
    assert laws - {"Improper"} <= named_in("Laws")
    assert set(eb.models.__all__) <= named_in("Sampling laws") & named_in("Posteriors")
    assert set(eb.models.__all__) - named_in("Predictives") == {"DoublyNoncentralF", "TypeI"}
    assert sum(row.cases for row in ROWS.values()) >= 20_000


@pytest.mark.parametrize("method", ["mean", "var", "logpdf", "logcdf", "logsf", "ppf", "isf"])
def test_an_error_in_the_eighth_digit_is_caught(method, monkeypatch):
    right = getattr(eb.Gamma, method)
    monkeypatch.setattr(eb.Gamma, method, lambda *arguments: right(*arguments) * (1 + 2e-8))
    with ctx.workprec(oracle.BITS):
        verdicts = [verdict for seed in range(3) for verdict in checks.law("Gamma(3, 2)", np.random.default_rng(seed))]
    assert {verdict.call.split(".")[1].split("(")[0] for verdict in verdicts if verdict.kind == "miss"} == {method}


@pytest.mark.parametrize("call", gaps.REFUSALS.values())
def test_a_known_gap_is_refused(call):
    with pytest.raises(eb.ConvergenceError):
        checks.both(call)[0]()
