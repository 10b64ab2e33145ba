import csv
import json
import os
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy import stats

import exactbayes as eb
from exactbayes.report.files import replacing, save
from exactbayes.report.text import exponential, number
from exactbayes.workflows.effect import estimate_effects

MARKUP = "<script>document.title = 'ran'</script> [red]\x1b[2J"


@pytest.fixture(scope="module")
def result():
    table = pl.DataFrame({"statistic": ["F(2, 92) = 4.36", MARKUP, "F < 1"], "=id": ["007", "=1+1", "-2.5"]})
    return estimate_effects(table)


def test_numbers_for_reading():
    values = [0, 0.05, 0.12345, 0.99987, 1, 1234.5, 2e-9, np.inf]
    assert list(map(number, values)) == ["0", "0.0500", "0.123", "0.99987", "1.00", "1234", "2.00e-09", "inf"]
    assert exponential(1000 * np.log(10) + np.log(2.5)) == "2.50e+1000"


def test_data_files_keep_every_digit(result, tmp_path):
    for suffix, read in {"csv": pl.read_csv, "json": pl.read_json, "parquet": pl.read_parquet}.items():
        save(result, tmp_path / f"out.{suffix}", "")
        assert read(tmp_path / f"out.{suffix}")["mean"].to_list() == [result.mean[0], None, None]
    assert json.loads((tmp_path / "out.json").read_bytes())[1]["=id"] == "=1+1"


def test_csv_holds_no_formula(result, tmp_path):
    save(result, tmp_path / "out.csv", "")
    rows = csv.reader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines())
    assert [row[1] for row in rows] == ["'=id", "007", "'=1+1", "-2.5"]


def test_users_text_stays_text(result):
    assert "[red] [2J" in str(result)
    assert "&lt;script&gt;" in result._repr_html_()


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "out.csv") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_a_law_is_drawn_on_the_given_axes():
    ax = Figure().subplots()
    assert eb.Gamma(3, 2).plot(ax=ax) is ax
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, stats.gamma.pdf(x, 3, scale=0.5), rtol=1e-9)
    assert np.trapezoid(y, x) > 0.99


def test_a_discrete_law_is_drawn_at_its_values():
    x, y = eb.Poisson(4).plot(ax=Figure().subplots()).lines[0].get_data()
    np.testing.assert_allclose(y, stats.poisson.pmf(x, 4), rtol=1e-9)
    assert y.sum() > 0.99


@pytest.mark.parametrize(("prior", "shown"), [("Gamma", ["posterior", "prior"]), ("Improper", ["posterior"])])
def test_a_fit_shows_prior_posterior_and_predictive(prior, shown):
    fit = eb.models.NoncentralChiSquare(3).fit(12, eb.Gamma(2, 0.2) if prior == "Gamma" else eb.Improper())
    axes = fit.plot(ax=Figure().subplots(2))
    assert [[line.get_label() for line in ax.lines] for ax in axes] == [shown, ["predictive"]]


def page_in_a_browser(result, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if browser is None:
        pytest.skip("needs Chromium on PATH")
    page = tmp_path / "report.html"
    save(result, page, "exactbayes effect '<b>.csv'")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [browser, *flags, "--dump-dom", page.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()


def test_a_page_of_forecasts_in_a_browser(tmp_path):
    forecasts = eb.replicate(["t(23) = 3.55", f"F(2, 92) = 4.36 {MARKUP}"], observed=["t(31) = 2.4", "F(2, 99) = 1"])
    dom = page_in_a_browser(forecasts, tmp_path)
    for expected in ("<title>Replication forecasts</title>", "Brier score", "Selection:", "&lt;script&gt;"):
        assert expected in dom
    assert dom.count('src="data:image') == 3
    assert "<script" not in dom


def test_a_page_of_effects_in_a_browser(result, tmp_path):
    dom = page_in_a_browser(result, tmp_path)
    for expected in (
        "<title>Effect sizes</title>",
        "1 of 3 rows",
        "&lt;script&gt;",
        "&lt;b&gt;.csv",
        'src="data:image',
    ):
        assert expected in dom
    assert "<script" not in dom
    assert "http" not in dom.replace("http-equiv", "").split('src="data:')[0]
