"""Imports run one way, by the table in docs/contributing.md. Lazy and type-only imports count too."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "explicitscan"
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path.parent != PACKAGE or not path.name.startswith("__")
}


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                full = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                if full.startswith("explicitscan."):
                    name = full.removeprefix("explicitscan.")
                    yield name if name in MODULES else name.rpartition(".")[0]


GRAPH = {name: set(imports_of(path)) for name, path in MODULES.items()}


def test_no_circle():
    assert set(TopologicalSorter(GRAPH).static_order()) == set(MODULES)


def test_no_upward_import():
    table = (ROOT / "docs" / "contributing.md").read_text().split("## Layers")[1].split("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)
    layers = [name for cell in cells for name in re.findall(r"`(\w+)/?`", cell)]
    assert sorted(layers) == sorted({name.split(".")[0] for name in MODULES})
    height = {name: layers.index(name.split(".")[0]) for name in MODULES}
    assert [(name, other) for name in GRAPH for other in GRAPH[name] if height[other] > height[name]] == []


def test_only_the_table_of_records_names_the_spoken_categories():
    naming = {
        name
        for name, path in MODULES.items()
        if re.search(r"""[=(\[,] *["'](threat|profanity)["'][,)\]]""", path.read_text())
    }
    # The others name the pipeline's `profanity` argument, which is the word list.
    assert naming <= {"categories", "pipeline.pipeline", "pipeline.storage"}
