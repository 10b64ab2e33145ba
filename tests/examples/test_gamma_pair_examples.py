"""Both examples, on simulated data."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import exactbayes as eb


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(script, columns, *arguments):
        np.savetxt("data.csv", columns, delimiter=",", header="a,b", comments="")
        runpy.run_path(Path(__file__).parents[2] / "examples" / script)["main"](*arguments, "plot.png")
        assert Path("plot.png").read_bytes().startswith(b"\x89PNG")
        return capsys.readouterr().out

    return run


def number_after(label, text):
    return float(re.search(re.escape(label) + r" ([\d.]+)", text)[1])


def queue(run, mean_gap):
    times = np.random.default_rng(0).exponential((mean_gap, 1.0), (20_000, 2))
    return run("mm1_queue.py", times, "data.csv", "a", "data.csv", "b")


def test_a_stable_queue_has_the_textbook_length_and_wait(run):
    printed = queue(run, mean_gap=2.0)
    assert number_after("P(5 or more customers present) =", printed) == pytest.approx(0.5**5, rel=0.15)
    assert float(re.findall(r"P\(wait > .*\) = (.*)", printed)[0]) == pytest.approx(0.5 * np.exp(-0.5), rel=0.05)


def test_an_unstable_queue_gets_no_forecast(run):
    printed = queue(run, mean_gap=0.9)
    assert "contradict a stable queue" in printed
    assert "P(wait" not in printed


def test_a_correlated_pair_recovers_its_means(run):
    printed = run("correlated_pair.py", eb.Kibble(5, 0.7, 1, 3).sample(300, rng=0), "data.csv", "a", "b")
    assert number_after("mean of b: median", printed) == pytest.approx(15, rel=0.08)
    assert number_after("ratio of the means: median", printed) == pytest.approx(3, rel=0.06)
