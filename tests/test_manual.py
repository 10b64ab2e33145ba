"""The manual's examples run, its links lead somewhere, and its catalogue is current."""

import re
import runpy
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from exactbayes.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {str(path.relative_to(ROOT)): path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
pages = pytest.mark.parametrize("name", sorted(PAGES))


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[name].read_text("utf-8"), re.DOTALL | re.MULTILINE)


def commands(name):
    lines = "".join(blocks(name, "(?:text|sh)")).replace("\\\n", " ").splitlines()
    lines += re.findall(r"\| `(exactbayes [^`]*)` \|", PAGES[name].read_text("utf-8"))
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("exactbayes ")]


def write_tables():
    """Simulated stand-ins for the files that the commands name."""
    rng = np.random.default_rng(0)
    statistics = ["t(23) = 3.55", "F(2, 92) = 4.36"]
    z = rng.normal(rng.normal(0, 3, 300) * (rng.random(300) < 0.2))
    tests = pl.DataFrame({"chisq": z**2, "t": z, "df": 30, "lift": z / 50, "se": 0.02})
    tests.write_parquet("scan.parquet")
    tables = dict.fromkeys(["scan", "genes", "experiments"], tests) | {
        "results": pl.DataFrame({"statistic": statistics, "n": [24, 95]}),
        "pairs": pl.DataFrame({"original": statistics, "replication": statistics, "a": [2.5, 4.1], "b": [3.0, 5.2]}),
        "claims": pl.DataFrame({"total": 1 + rng.pareto(1.6, 2000)}),
        "lifetimes": pl.DataFrame({"hours": 5 + rng.exponential(50, 24)}),
    }
    for name, table in tables.items():
        table.write_csv(f"{name}.csv")


@pages
def test_python_examples(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(name, "python"):
        exec(compile(block, name, "exec"), namespace)
    plt.close("all")


@pages
def test_commands(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables()
    for arguments in commands(name):
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, (arguments, result.exception, result.output)


@pages
def test_links(name):
    for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[name].read_text("utf-8")):
        path = PAGES[name].parent / target if target else PAGES[name]
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_catalogue_is_current():
    generator = runpy.run_path(str(ROOT / "docs" / "catalogue.py"))
    assert generator["PAGE"].read_text("utf-8") == generator["text"](), "Run docs/catalogue.py."
