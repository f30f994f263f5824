import ast
import re

from tests.shapes import ROOT

PACKAGE = ROOT / "floorplan_eval"
CONVENIENCE = {("schema", "vectorise"), ("schema", "report")}


def imports():
    """Each top-level module or package, and another that it imports."""
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "floorplan_eval":
                for other in node.module.split(".")[1:2] or [each.name for each in node.names]:
                    yield own, other


def test_imports_run_one_way_as_the_manual_says():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`[^|]*`) \|", page, re.M)
    layer = {name: k for k, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    edges = {(own, other) for own, other in imports() if own != other}
    assert {(own, other) for own, other in edges if layer[other] > layer[own]} == CONVENIENCE
    assert not [edge for edge in edges - CONVENIENCE if edge[::-1] in edges - CONVENIENCE]
