"""Print the benchmark as Markdown: `uv run --group bench python benchmarks/run.py [SUITE ...] [-k TEXT]`."""

import argparse
import importlib
import os
import sys
from pathlib import Path

# Peers get one thread, as we do. These are read when the libraries load.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[variable] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

from harness import duration, measure, times, with_group_means  # noqa: E402

SUITES = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("[a-z]*.py"))


def row(result):
    case = result.case
    missed = case.target is not None and result.ratio < case.target
    difference = "" if result.disagreement is None else f"{result.disagreement:.0e}"
    cells = [case.work, duration(result.ours), case.peer, duration(result.theirs), times(result.ratio)]
    cells += [times(case.target) + " **missed**" * missed, difference + " **disagree**" * (not result.agrees)]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("-k", default="", metavar="TEXT", help="only the rows that mention TEXT")
    options = parser.parse_args()
    agreed = True
    for name in options.suites or SUITES:
        suite, results = importlib.import_module(f"suites.{name}"), []
        for case in suite.cases():
            if options.k in case.work:
                results.append(measure(case))
                print(row(results[-1]), file=sys.stderr, flush=True)
        results = with_group_means(results)
        results.sort(key=lambda result: (result.ratio is None, result.ratio or -result.ours))
        print(f"### {suite.__doc__.splitlines()[0].rstrip('.')}\n")
        print("| Work | Ours | Peer | Its time | Ratio | Target | Difference |\n|---|--:|---|--:|--:|--:|--:|")
        print(*map(row, results), sep="\n", end="\n\n", flush=True)
        agreed &= all(result.agrees for result in results)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
