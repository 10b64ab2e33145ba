"""Runs the cases of the rows. A case depends on its seed, row and number alone, so any one can be run again."""

import math
import signal
import time
import zlib
from typing import NamedTuple

import numpy as np
from flint import ctx

import exactbayes as eb
from accuracy import oracle
from accuracy.judge import Verdict
from accuracy.oracle.calculus import Unsettled
from accuracy.rows import SECTIONS, expanded
from accuracy.templates import draw

ROWS = {f"{section}: {row.name}": row for section, rows in SECTIONS.items() for row in rows}
_MOST_SECONDS = 20
_HAS_TIMER = hasattr(signal, "setitimer")


class Case(NamedTuple):
    row: str
    verdicts: list[Verdict]
    seconds: float


def _out_of_time(_, frame):
    """Stops the oracle, but not the package, which may be compiling."""
    while frame and not frame.f_globals.get("__name__", "").startswith("exactbayes"):
        frame = frame.f_back
    if frame is None:
        raise Unsettled("out of time")


def run_case(name, number, seed=0, limited=False):
    row, rng = ROWS[name], np.random.default_rng([seed, zlib.crc32(name.encode()), number])
    expression, start = draw(expanded(row.template), rng), time.process_time()
    if limited and _HAS_TIMER:
        signal.signal(signal.SIGVTALRM, _out_of_time)
        signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_SECONDS, _MOST_SECONDS)
    try:
        with ctx.workprec(oracle.BITS):
            verdicts = list(row.check(expression, rng))
    except Unsettled as failure:
        verdicts = [Verdict(expression, "unsettled", note=repr(failure))]
    except (eb.ConvergenceError, eb.DomainError) as refusal:
        verdicts = [Verdict(expression, "refused", note=repr(refusal))]
    except Exception as error:
        verdicts = [Verdict(expression, "miss", math.inf, f"crashes with {error!r}")]
    finally:
        if limited and _HAS_TIMER:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return Case(name, verdicts, time.process_time() - start)
