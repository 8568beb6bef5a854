"""Rules for the package's structure. The layout is read from docs/development.md."""

import ast
import re
import subprocess
import sys
from collections import Counter

from tests.helpers import ROOT

PACKAGE = ROOT / "paddle_ner"
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))}
LAYOUT_SECTION = (ROOT / "docs/development.md").read_text(encoding="utf-8").partition("## Layout")[2]
LAYERS = re.findall(r"(?m)^\| `(\w+)(?:/|\.py)` \|", LAYOUT_SECTION)


def find_nodes(node_type):
    return [
        (path, node) for path, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, node_type)
    ]


def get_layer(path):
    return path.parts[0].removesuffix(".py")


def list_imports():
    """Return (path, dotted name) for every import, including those inside functions."""
    imports = [(path, alias.name) for path, node in find_nodes(ast.Import) for alias in node.names]
    for path, node in find_nodes(ast.ImportFrom):
        assert node.level == 0, f"{path} has a relative import"
        imports += [(path, f"{node.module}.{alias.name}") for alias in node.names]
    return imports


def test_layout_lists_every_module():
    assert sorted(LAYERS) == sorted(set(map(get_layer, TREES)))


def test_imports_run_down_the_layout():
    violations = []
    for path, name in list_imports():
        package, _, rest = name.partition(".")
        layer = rest.partition(".")[0] if rest.partition(".")[0] in LAYERS else "__init__"
        if package == "paddle_ner" and LAYERS.index(layer) < LAYERS.index(get_layer(path)):
            violations.append((str(path), name))
    assert violations == []


def test_class_names_are_unique():
    counts = Counter(node.name.lstrip("_") for _, node in find_nodes(ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []


def test_only_the_cli_names_its_flags():
    cli_strings = [node.value for path, node in find_nodes(ast.Constant) if get_layer(path) == "cli"]
    flags = {value for value in cli_strings if isinstance(value, str) and re.fullmatch(r"--[\w-]+", value)}
    assert "--overwrite" in flags
    pattern = re.compile(rf"(?:{'|'.join(flags)})\b|(?<!\w)-o ")
    violations = [
        (str(path), node.value)
        for path, node in find_nodes(ast.Constant)
        if get_layer(path) != "cli" and isinstance(node.value, str) and pattern.search(node.value)
    ]
    # That page documents the command that generates it.
    assert [path for path, _ in violations] == ["reproduction/page.py"]


def test_entry_points_import_without_side_effects():
    script = """
import csv, gc, os, sys, warnings
get_state = lambda: (dict(os.environ), gc.get_threshold(), csv.field_size_limit())
expected = get_state()
import paddle_ner.cli, paddle_ner.model, paddle_ner.training.run, paddle_ner.export.run
import paddle_ner.bulk.run, paddle_ner.risk.run, paddle_ner.serving.app
assert get_state() == expected
assert "paddle" not in sys.modules
"""
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (0, "")
