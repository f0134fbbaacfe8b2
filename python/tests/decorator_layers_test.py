"""The translator's modules form layers, but for the few that follow the recursion of Python's grammar."""

import ast
import inspect
from pathlib import Path

import hotkern as hk
from hotkern import _kernel, _language

TREE_WALKERS = {"statements", "loops", "expressions", "comprehensions", "calls"}


def imports_of(file):
    """The relative imports that run, at any depth. A module of the parent package starts with a dot."""
    tree = ast.parse(file.read_text())
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level:
            for name in [node.module] if node.module else [alias.name for alias in node.names]:
                yield "." * (node.level - 1) + name


def reachable(graph, start):
    found, waiting = set(), [start]
    while waiting:
        new = graph.get(waiting.pop(), set()) - found
        found |= new
        waiting += new
    return found


def test_only_the_tree_walkers_import_each_other():
    graph = {file.stem: set(imports_of(file)) for file in Path(hk.__file__).parent.glob("_translate/*.py")}
    assert {name for name in graph if name in reachable(graph, name)} == TREE_WALKERS
    assert "._kernel" not in reachable(graph, "__init__")


def test_public_names_have_docstrings():
    for owner in _kernel, _language, hk.TracedKernel, hk.constant:
        for name, member in vars(owner).items():
            is_own = inspect.isclass(owner) or getattr(member, "__module__", "") == owner.__name__
            assert name.startswith("_") or not is_own or inspect.getdoc(member), name
