"""No file of the package reaches for another file's `_private` names."""

import ast
from pathlib import Path

import pimviz

OF_LIBRARIES = {"_asdict", "_fields", "_make", "_replace", "_repr_html_", "_repr_mimebundle_", "_value_"}


def reaches(text):
    """The private names that a module uses, but does not define."""
    nodes = list(ast.walk(ast.parse(text)))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    members = [node for node in nodes if isinstance(node, ast.Attribute)]
    own |= {node.attr for node in members if getattr(node.value, "id", None) == "self"}
    imported = [node for node in nodes if isinstance(node, ast.ImportFrom) and "pimviz" in (node.module or "")]
    used = {node.attr for node in members} | {name.name for node in imported for name in node.names}
    return sorted(name for name in used - own - OF_LIBRARIES if name.startswith("_") and not name.startswith("__"))


def test_a_reach_is_found():
    assert reaches("from pimviz.a import _b\nclass C:\n    _own = 1\nprint(C._own, dump._other)") == ["_b", "_other"]


def test_no_file_reaches_for_anothers_private_names():
    root = Path(pimviz.__file__).parent
    found = {str(path.relative_to(root)): reaches(path.read_text(encoding="utf-8")) for path in root.rglob("*.py")}
    assert {path: names for path, names in found.items() if names} == {}
