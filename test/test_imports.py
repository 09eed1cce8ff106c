"""The architecture of docs/design.md: imports point one way, and only the nodes know ROS."""

import ast
import re
from collections import Counter
from pathlib import Path

import networkx as nx

PACKAGE = Path(__file__).parents[1] / "attention_nodes"
_STAGES = {"following", "salience", "biasing", "recognition", "working_memory", "grounding", "shape", "words"}
MAY_IMPORT = {
    "core": set(),
    "questions": {"core"},
    "object_map": {"core", "questions"},
    "relevance": {"core", "object_map"},
    "long_term": {"core", "object_map"},
    "models": {"core"},
    "following": {"core"},
    "salience": {"core"},
    "recognition": {"core"},
    "grounding": {"core", "questions"},
    "shape": {"core"},
    "biasing": {"core", "long_term"},
    "working_memory": {"core", "questions", "object_map", "relevance", "long_term"},
    "words": {"core", "long_term"},
    "still_search": {"core", *_STAGES},
    "attention": {"core", "long_term", "models", "still_search", *_STAGES},
    "io": {"core", "long_term"},
    "review": {"core", "long_term", "attention", "io"},
    "console": {"core", "io"},
    "nodes": {"core", "long_term", "models", "io", "console", *_STAGES},
    "cli": {"core", "long_term", "models", "following", "attention", "io", "review", "nodes"},
    "__init__": {"core", "attention", "nodes"},
    "trees": {"core", "nodes"},
    "__main__": {"cli"},
}
MODULES = {".".join(path.relative_to(PACKAGE).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}


def imported(path):
    """Also inside functions, and for type checking."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (name for alias in node.names for name in (node.module, f"{node.module}.{alias.name}"))


def graph(depth):
    """Between modules, or between the folders that hold them at a depth."""
    edges = {
        tuple(".".join(name.split(".")[:depth]) for name in (module, target))
        for module, path in MODULES.items()
        for name in imported(path)
        if name.startswith("attention_nodes.") and (target := name.partition(".")[2]) in MODULES
    }
    assert len(edges) > 20
    return nx.DiGraph([(source, target) for source, target in edges if source != target])


def test_each_package_imports_only_those_below_it():
    assert {name.partition(".")[0] for name in MODULES} == set(MAY_IMPORT)
    assert [(source, target) for source, target in graph(1).edges if target not in MAY_IMPORT[source]] == []


def test_no_packages_folders_or_modules_import_each_other():
    assert [next(nx.simple_cycles(graph(depth)), None) for depth in (1, 2, 3)] == [None] * 3


def test_only_the_nodes_import_ros():
    ros = re.compile(r"(rclpy|launch|launch_ros|tf2_ros|task_attention|\w+_msgs|\w+_interfaces)\b")
    users = {module.partition(".")[0] for module, path in MODULES.items() if any(map(ros.match, imported(path)))}
    assert users == {"nodes"}


def test_each_class_has_a_name_of_its_own():
    trees = (ast.parse(path.read_text()) for path in MODULES.values())
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
