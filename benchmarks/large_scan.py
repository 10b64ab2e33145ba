"""Time and peak memory of `exactbayes shrink` as a scan grows: `uv run python benchmarks/large_scan.py [ROWS ...]`.

1e8 rows need 6 GB in the temporary folder. Memory is read as Linux reports it.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from suites.shrink import arguments, write_scan


def measure(rows):
    with tempfile.TemporaryDirectory() as folder:
        scan = Path(folder, "scan.parquet")
        write_scan(scan, rows)
        command = [sys.executable, "-m", "exactbayes", *arguments(scan, Path(folder, "out.parquet"))]
        start = time.perf_counter()
        with subprocess.Popen(command) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit("shrink failed")
        return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


if __name__ == "__main__":
    results = {rows: measure(rows) for rows in [int(float(word)) for word in sys.argv[1:] or ("1e7", "1e8")]}
    print("| Rows | Time | Processor time | Peak memory |\n|--:|--:|--:|--:|")
    for rows, (seconds, processor, memory) in results.items():
        print(f"| {rows:,} | {seconds:.1f} s | {processor:.1f} s | {memory:.2f} GB |")
