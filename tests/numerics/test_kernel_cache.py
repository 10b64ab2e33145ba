"""Each run is a new process on a copy of the package, as after an install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import exactbayes

PROGRAM = "from exactbayes.special.rungs import *; print(log_densities(Rungs(20.0, math.inf, 20.0, 1.0)))"


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(exactbayes.__file__).parent, tmp_path / "exactbayes", ignore=ignored)


def run(package, home):
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=package.parent, env=variables, capture_output=True)
    assert done.returncode == 0, done.stderr
    return float(done.stdout), done.stderr.count(b"Compiling")


def test_a_read_only_install_compiles_once_and_notices_a_changed_callee(package, tmp_path):
    # A file in the folder's place stops even root from writing there.
    (package / "special" / "__pycache__").touch()
    value, notices = run(package, tmp_path)
    assert notices == 1
    assert run(package, tmp_path) == (value, 0)
    callee = package / "special" / "gamma.py"
    callee.write_text(callee.read_text("utf-8").replace("LOG_SQRT_2PI = ", "LOG_SQRT_2PI = 1 + "), "utf-8")
    assert run(package, tmp_path) == (pytest.approx(value - 1), 1)


def test_without_any_writable_folder(package, tmp_path):
    (package / "special" / "__pycache__").touch()
    (tmp_path / "home").touch()
    assert run(package, tmp_path / "home")[0] == pytest.approx(0.5747613, rel=1e-6)
