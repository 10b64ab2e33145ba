"""Draws the README's picture: `uv run python docs/forecast.py`."""

from pathlib import Path

from matplotlib.figure import Figure

import exactbayes as eb

figure = Figure(figsize=(10, 3.3), layout="constrained")
eb.replicate("t(23) = 3.55", n=24, new_n=60).plot(ax=figure.subplots(1, 2))
figure.savefig(Path(__file__).with_suffix(".png"), dpi=100)
