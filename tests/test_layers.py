"""Imports point down the layers of docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import exactbayes

PACKAGE = Path(exactbayes.__file__).parent
LAYERS = [
    "cli",
    "report",
    "workflows",
    "inputs",
    "models",
    "inference",
    "distributions",
    "special",
    "numerics",
    "errors",
]
DISPLAYS = {"plot", "__str__", "__repr__", "_repr_html_"}


def layers_imported(node):
    """Leaves out what a display method imports when it is called."""
    if isinstance(node, ast.FunctionDef) and node.name in DISPLAYS:
        yield from (layer for child in node.body for layer in layers_imported(child) if layer != "report")
    elif isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for package, layer, *_ in (f"{prefix}{alias.name}.".split(".") for alias in node.names):
            if package == "exactbayes":
                # The package itself exports the models and everything below them.
                yield layer if layer in LAYERS else "models"
    else:
        for child in ast.iter_child_nodes(node):
            yield from layers_imported(child)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_down(layer):
    allowed = LAYERS[LAYERS.index(layer) :]
    upward = [
        (path.name, other)
        for path in (PACKAGE / layer).rglob("*.py")
        for other in layers_imported(ast.parse(path.read_text("utf-8")))
        if other not in allowed
    ]
    assert not upward


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS[:-1])


def test_the_package_and_its_help_import_nothing_heavy():
    program = "import sys, exactbayes.cli; print(*{'numpy', 'numba', 'scipy', 'polars', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""
