import csv
import io
import json
import os
import subprocess
import sys

import pytest

import exactbayes as eb

STATISTIC = "F(2, 92) = 4.36"


def test_effect_in_words(run):
    text = " ".join(run("effect", STATISTIC, "--prior", "Gamma(2, 20)").out.split())
    assert f"partial η² has a posterior median of {eb.effect(STATISTIC, prior=eb.Gamma(2, 20)).median:.3g}" in text
    assert "f² ~ Gamma(" in text


def test_csv_and_json_keep_every_digit(run):
    (from_json,) = json.loads(run("effect", STATISTIC, "--format", "json").out)
    (from_csv,) = csv.DictReader(io.StringIO(run("effect", STATISTIC, "--format", "csv").out))
    assert from_json["upper"] == float(from_csv["upper"]) == eb.effect(STATISTIC).upper
    assert list(from_json) == list(from_csv)


def test_a_table_comes_back_whole_and_is_never_replaced(run, tmp_path):
    content = f"id;mean;Statistic\n007;a;{STATISTIC}\n008;b;F < 1\n"
    (tmp_path / "in.csv").write_text(content)
    assert run("effect", "in.csv", "-o", "out.csv").out == ""
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()))
    assert [(row["id"], row["mean_input"], row["status"] == "ok") for row in rows] == [
        ("007", "a", True),
        ("008", "b", False),
    ]
    assert "replace the input" in run("effect", "in.csv", "-o", str(tmp_path / "in.csv"), status=1).err
    assert (tmp_path / "in.csv").read_text() == content


@pytest.mark.parametrize(("name", "mark"), [("a.png", b"\x89PNG"), ("a.svg", b"<svg"), ("a.html", b"-o a.html")])
def test_plots_and_pages(run, tmp_path, name, mark):
    run("effect", STATISTIC, "-o", name)
    assert mark in (tmp_path / name).read_bytes()


@pytest.mark.parametrize("options", [[], ["--pool"]])
def test_fit_equals_the_library(run, tmp_path, options):
    expected = eb.models.NoncentralChiSquare(3).fit([4.0, 12.0], eb.Gamma(2, 0.2), pool=bool(options)).summary().mean
    (tmp_path / "in.csv").write_text("x\n4\n12\n")
    for data in (["4", "12"], ["[4, 12]"], ["in.csv"]):
        printed = run("fit", "NoncentralChiSquare(3)", *data, "--prior", "Gamma(2, 0.2)", "--format", "json", *options)
        assert [row["mean"] for row in json.loads(printed.out)] == pytest.approx([expected] if options else expected)


def test_fit_skips_a_bad_row_only_where_rows_are_separate(run, tmp_path):
    (tmp_path / "in.csv").write_text("id,x\n1,4\n2,n/a\n3,-1\n")
    command = ["fit", "NoncentralChiSquare(3)", "in.csv", "--column", "x", "--prior", "Gamma(2, 0.2)"]
    assert [row["status"] == "ok" for row in json.loads(run(*command, "--format", "json").out)] == [True, False, False]
    assert "In row 2, x is not a number" in run(*command, "--pool", status=1).err


def test_list_names_models_and_laws(run):
    printed = run("list").out
    assert "NoncentralF(df1, df2)" in printed
    assert "Gamma(shape, rate)" in printed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["effect", "F < 1"], "inequality"),
        (["effect", "none.csv"], "no file"),
        (["effect", STATISTIC, "-o", "a.pdf"], ".html"),
        (["effect", STATISTIC, "-o", "none/a.csv"], "no folder"),
        (["fit", "NoncentralF(-2, 92)", "3", "--prior", "Gamma(1, 1)"], "df1"),
        (["fit", "NoncentralF(2, 92)", "-3", "--prior", "Gamma(1, 1)"], "-3"),
        (["fit", "NoncentralF([], 92)", "3", "--prior", "Gamma(1, 1)"], "empty list"),
        (["fit", "NoncentralF(2, 92)", "3", "--prior", "Gamma(1, 1)", "--lvel", "0.9"], "no option --lvel"),
        (["fit", "NoncentralF(2, 92)", "3", "--prior", "Gamma(1, 1) + 1"], "cannot be added"),
        (["fit", "RSquared(27, 2).per_observation(3)", "0.2", "--prior", "Beta(1, 1)"], "does not apply"),
        (["fit", "NoncentralT(inf)", "0", "--prior", "Normal(1e7, 1)"], "nine digits; check"),
        (["effect", "F(2, 30) = 1e200"], "too large"),
        (["effect", "a.csv", "b.csv"], "one file"),
        (["replicate", STATISTIC, "--target", "80"], "write 80% as 0.8"),
        (["tail", "."], "folder"),
        (["tail", "none.csv", "--years", "1e-300"], "years"),
    ],
)
def test_a_user_error_is_one_line(run, arguments, message):
    printed = run(*arguments, status=1)
    assert printed.out == ""
    assert message in printed.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["--help"], {"numpy", "numba", "polars", "rich"}),
        (["effect", STATISTIC, "--format", "csv"], {"polars", "narwhals", "matplotlib", "scipy.stats"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unused):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from exactbayes.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, check=True)
    assert not unused & set(done.stdout.decode().splitlines()[-1].split())


def test_replicate_in_words_and_as_a_pool(run):
    text = " ".join(run("replicate", "t(23) = 3.55", "--n", "24", "--new-n", "60").out.split())
    expected = eb.replicate("t(23) = 3.55", n=24, new_n=60)
    assert f"same direction is {expected.p_significant:.0%}" in text
    assert "Power at the observed effect would say over 99.9%" in text
    texts = ["t(23) = 3.55", "t(78) = 1.1"]
    (row,) = json.loads(run("replicate", *texts, "--n", "24", "--n", "80", "--pool", "--format", "json").out)
    assert row["p_significant"] == eb.replicate(texts, n=[24, 80], pool=True).p_significant


@pytest.mark.parametrize("arguments", [["list"], ["effect", STATISTIC, "--format", "json"]])
def test_a_closed_pipe_ends_the_command_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "exactbayes", *arguments]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert done.returncode == 1
    assert b"Error" not in done.stderr
