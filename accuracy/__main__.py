"""Runs the sweep on every core and writes docs/accuracy.md. The exit status is 1 if the sweep misses its target."""

import argparse
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from accuracy.page import failures, page, tally
from accuracy.sweep import ROWS, run_case

_PAGE = Path(__file__).parents[1] / "docs" / "accuracy.md"
_MOST_REFUSED = 1e-3


def main():
    parser = argparse.ArgumentParser(prog="python -m accuracy", description=__doc__)
    parser.add_argument("rows", nargs="?", help="run only the rows whose name holds this text, and write no page")
    parser.add_argument("--seed", type=int, default=0, help="draw other cases, and write no page")
    options, start = parser.parse_args(), time.perf_counter()
    jobs = [(name, i) for name, row in ROWS.items() if (options.rows or "") in name for i in range(row.cases)]
    if not jobs:
        parser.error(f"no row's name holds {options.rows!r}")
    os.environ["NUMBA_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    run, cases = partial(run_case, seed=options.seed, limited=True), []
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for case in pool.map(run, *zip(*jobs, strict=True), chunksize=8):
            cases.append(case)
            for verdict in failures([case]):
                print(f"{verdict.kind}: {verdict.call}\n    {verdict.note}", flush=True)
    counts = tally(cases)
    print(f"{len(cases):,} cases in {time.perf_counter() - start:.0f} s: {dict(counts)}")
    if not (options.rows or options.seed):
        _PAGE.write_text(page(cases), encoding="utf-8")
    return bool(counts["miss"] or counts["refused"] > _MOST_REFUSED * counts.total())


if __name__ == "__main__":
    sys.exit(main())
