"""A table that is read in parts gives what it gives whole. The tables are simulated."""

import json
import signal
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import exactbayes as eb
from exactbayes.inputs import delimited, files
from exactbayes.inputs.tables import read_parts

SHRINK = ("--column", "chisq", "--df", "1", "--inflation", "1")


@pytest.fixture
def small_parts(monkeypatch):
    def shrink_parts():
        monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 1000)
        monkeypatch.setattr(files, "PART_ROWS", 70)

    return shrink_parts


def scan(size=400):
    """Its first parts have no usable row, and some cells have several lines."""
    rng = np.random.default_rng(0)
    chisq = rng.noncentral_chisquare(1, rng.gamma(2, 5, size) * (rng.random(size) < 0.2))
    ids = [f"{row:04}" + '\n"a",\nb' * (row % 3 == 0) for row in range(size)]
    return pl.DataFrame({"id": ids, "chisq": np.where(np.arange(size) < 150, np.nan, chisq)}).fill_nan(None)


@pytest.mark.parametrize(("source", "output"), [("csv", "csv"), ("parquet", "parquet"), ("csv", "json")])
def test_shrink(run, small_parts, source, output):
    getattr(scan(), f"write_{source}")(f"in.{source}")
    whole = run("shrink", f"in.{source}", *SHRINK, "--format", "table").out
    small_parts()
    assert len(list(read_parts(f"in.{source}", "chisq"))) > 4
    printed = run("shrink", f"in.{source}", *SHRINK, "--format", "table", "-o", f"out.{output}")
    assert printed.out == whole
    assert "100%" in printed.err
    expected = eb.shrink(scan(), column="chisq", df=1, inflation=1)
    options = {} if output == "parquet" else {"infer_schema_length": None}
    written = getattr(pl, f"read_{output}")(f"out.{output}", **options)
    assert_frame_equal(written.cast(expected.schema), expected, rel_tol=1e-12, abs_tol=0)


@pytest.mark.parametrize(
    "command",
    [
        ("effect", "in.parquet", "--scale", "w2"),
        ("fit", "NoncentralChiSquare(1)", "in.parquet", "--column", "chisq", "--prior", "Gamma(2, 1)"),
    ],
)
def test_other_commands(run, small_parts, command):
    typed = pl.when(pl.int_range(pl.len()) < 300).then(pl.lit("F(2, 92) = ")).otherwise(pl.lit("χ²(1, N = 90) = "))
    scan().with_columns(statistic=typed + pl.col("chisq").round(2).cast(str)).write_parquet("in.parquet")
    whole = pl.DataFrame(json.loads(run(*command, "--format", "json").out), infer_schema_length=None)
    small_parts()
    assert "250 of 400 rows have a result" in run(*command, "-o", "out.parquet").err
    assert_frame_equal(pl.read_parquet("out.parquet"), whole, check_dtypes=False, rel_tol=1e-10, abs_tol=0)
    assert "first 70 rows" in " ".join(run(*command).out.split())
    run(*command, "-o", "out.html")


def test_the_words_describe_the_whole_table(run, small_parts):
    t = np.random.default_rng(0).uniform([2, -1], 4, (150, 2))
    rows = [(f"t(30) = {old:.2f}", f"t(50) = {new:.2f}" * (row > 80)) for row, (old, new) in enumerate(t)]
    pl.DataFrame(rows, schema=["statistic", "new"], orient="row").write_parquet("in.parquet")
    commands = ("effect", "in.parquet"), ("replicate", "in.parquet", "--observed-column", "new")
    wholes = [run(*command, "-o", "whole.parquet").err.splitlines() for command in commands]
    small_parts()
    for command, whole in zip(commands, wholes, strict=True):
        said = {line for line in whole if not line.startswith(("Wrote", "Compiling"))}
        assert said <= set(run(*command, "-o", "out.parquet").err.splitlines())
    assert any("known for 69." in line for line in said)
    assert pl.read_parquet("out.parquet")["observed_significant"].to_list() == [None] * 81 + list(t[81:, 1] > 2.0086)


@pytest.mark.parametrize(("last", "message"), [("1,2,3", "Line 1002 has 3 cells"), ("1,x", "No row has a result")])
def test_a_late_error_leaves_the_old_file(run, small_parts, tmp_path, last, message):
    small_parts()
    (tmp_path / "in.csv").write_text("id,statistic\n" + "1,x\n" * 1000 + last)
    (tmp_path / "out.parquet").write_text("old")
    assert message in run("effect", "in.csv", "-o", "out.parquet", status=1).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.parquet"]
    assert (tmp_path / "out.parquet").read_text() == "old"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.json"])
def test_no_room_leaves_no_file(run, small_parts, tmp_path, name):
    resource = pytest.importorskip("resource")
    scan().write_csv("in.csv")
    run("shrink", "in.csv", *SHRINK)  # Anything to compile is cached while there is room.
    small_parts()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        assert "too large" in run("shrink", "in.csv", *SHRINK, "-o", name, status=1).err
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_leaves_no_file(tmp_path):
    scan(5000).write_csv(tmp_path / "in.csv")
    command = [sys.executable, "-m", "exactbayes", "shrink", "in.csv", *SHRINK, "-o", "out.parquet", "--format", "json"]
    # The unread pipe holds the command in the middle of its writing.
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        assert len(list(tmp_path.iterdir())) == 2
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
