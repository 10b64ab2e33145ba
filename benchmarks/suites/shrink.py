"""Empirical Bayes on a simulated scan.

Polars only reads the scan and writes it with the finished columns, so it does none of the statistics.
Both sides use every core. For time and peak memory on 1e8 rows, run `benchmarks/large_scan.py`.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from harness import Case

import exactbayes as eb
from exactbayes.cli import app

ROWS = 10**7
PEER = "Polars: read, and write the same columns"
PEER_SCRIPT = """
import sys, polars as pl
pl.read_parquet(sys.argv[1]).hstack(pl.read_ipc(sys.argv[2])).write_parquet(sys.argv[3])
"""


def noncentralities(rng, size):
    return np.where(rng.random(size) < 0.95, 0.0, rng.gamma(2, 5, size))


def write_scan(path, rows, part=10**6):
    rng = np.random.default_rng(0)
    with contextlib.ExitStack() as stack:
        for start in range(0, rows, part):
            chisq = 1.1 * rng.noncentral_chisquare(1, noncentralities(rng, part))
            table = pl.DataFrame({"id": start + np.arange(part), "chisq": chisq}).to_arrow()
            if not start:
                writer = stack.enter_context(pq.ParquetWriter(path, table.schema))
            writer.write_table(table)


def arguments(scan, output):
    return ["shrink", str(scan), "--column", "chisq", "--df", "1", "-o", str(output)]


def in_this_process(scan, output):
    with contextlib.redirect_stderr(io.StringIO()):
        app(arguments(scan, output), standalone_mode=False)


def python(*words):
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True)


def cases():
    with tempfile.TemporaryDirectory() as folder:
        scan, output, finished = (Path(folder, name) for name in ("scan.parquet", "out.parquet", "finished.arrow"))
        write_scan(scan, ROWS)
        in_this_process(scan, output)
        columns = pl.read_parquet(output).drop("id", "chisq")
        columns.write_ipc(finished)
        options = {"target": 1 / 3, "rtol": None, "size": ROWS, "threads": os.cpu_count()}
        yield Case(
            "shrink 1e7 χ² rows of Parquet, per row",
            partial(in_this_process, scan, output),
            PEER,
            lambda: pl.read_parquet(scan).hstack(columns).write_parquet(output),
            **options,
        )
        yield Case(
            "shrink 1e7 χ² rows of Parquet in a new process, per row",
            partial(python, "-m", "exactbayes", *arguments(scan, output)),
            PEER,
            partial(python, "-c", PEER_SCRIPT, scan, finished, output),
            **options,
        )
    rng = np.random.default_rng(1)
    z = rng.normal(np.sqrt(noncentralities(rng, 10**6)) * rng.choice([-1, 1], 10**6))
    yield Case("shrink 1e6 z, per row", partial(eb.shrink, z, test="z"), size=10**6)
    for size, df in ((10**6, rng.integers(9000, 10_000, 10**6)), (2000, rng.uniform(5, 50, 2000))):
        t = z[:size] / np.sqrt(rng.chisquare(df) / df)
        work = f"shrink {size:,} t with df from {df.min():.0f} to {df.max():.0f}, per row"
        yield Case(work, partial(eb.shrink, t, test="t", df=df), size=size)
