import re
import runpy
from pathlib import Path

import numpy as np
import pytest

main = runpy.run_path(Path(__file__).parents[2] / "examples" / "shared_environment.py")["main"]


def test_simulated_fleets_give_back_their_parameters(tmp_path, capsys):
    rng, path = np.random.default_rng(0), tmp_path / "fleet.csv"
    hours = 20 + rng.standard_exponential((12, 15)) / (0.01 * rng.gamma(4, 1 / 4, (12, 1)))
    path.write_text("site,hours\n" + "".join(f"{site},{value}\n" for (site, _), value in np.ndenumerate(hours)))
    main(str(path), "hours", "site", tmp_path / "plot.png")
    rate, location, first = np.array(re.findall(r"interval (\S+) to (\S+)", capsys.readouterr().out), dtype=float)
    assert rate[0] < 0.01 < rate[1] < 2.2 * rate[0]
    assert 17 < location[0] < 20 < location[1]
    new = 20 + rng.standard_exponential(20_000) / (10 * 0.01 * rng.gamma(4, 1 / 4, 20_000))
    assert np.mean((first[0] < new) & (new < first[1])) == pytest.approx(0.95, abs=0.04)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_missing_lifetime_is_named(tmp_path):
    (tmp_path / "fleet.csv").write_text("site,hours\na,3\na,\na,8\n")
    with pytest.raises(SystemExit, match="row 2"):
        main(str(tmp_path / "fleet.csv"), "hours")
