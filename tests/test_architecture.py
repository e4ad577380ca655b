"""Imports run one way, and importing the package loads little."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import possibly

LAYERS = "numerics measure shapes transforms extension credal inference models present api cli"
ROOT = Path(possibly.__file__).parent


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("possibly"):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("possibly."))


def test_each_layer_imports_only_from_those_before_it():
    layers = LAYERS.split()
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(layers)
    for rank, layer in enumerate(layers):
        for path in (ROOT / layer).rglob("*.py"):
            upward = [name for name in imported(path) if name.split(".")[1] in layers[rank + 1 :]]
            assert not upward, path


def test_no_modules_import_each_other():
    paths = {
        ".".join(p.relative_to(ROOT.parent).with_suffix("").parts): p for p in ROOT.rglob("*.py")
    }
    graph = {
        module: {part for name in imported(path) for part in (name, name.rpartition(".")[0])}
        & set(paths)
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(graph).static_order()) == set(paths)


def test_the_public_names_load_no_heavy_library():
    code = "import sys; from possibly import *; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"scipy.stats", "pandas", "matplotlib", "joblib"} & set(loaded.stdout.split())
