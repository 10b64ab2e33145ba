import runpy
from pathlib import Path


def test_the_six_numbers_and_the_picture(tmp_path, capsys):
    runpy.run_path(Path(__file__).parents[2] / "examples" / "figure_1.py")["main"](tmp_path / "figure.png")
    printed = [line.split()[-1] for line in capsys.readouterr().out.splitlines()]
    assert printed == ["0.31766", "0.15963", "0.44074", "0.16563", "0.30851", "0.08869"]
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
