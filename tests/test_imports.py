"""Which package may import which."""

import ast

import pytest

from sandbox.project import STOCK

OURS = {"components", "processor", "sandbox", "memctl", "benchmarks", "tests"}


def imported(path):
    files = [STOCK / path] if path.endswith(".py") else (STOCK / path).rglob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_bytes()))]
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    return names | {node.module for node in nodes if isinstance(node, ast.ImportFrom)}


def packages(path):
    return {name.partition(".")[0] for name in imported(path)}


@pytest.mark.parametrize(
    ("path", "allowed"),
    [
        ("__main__.py", {"components"}),
        ("processor", {"processor"}),
        ("components", {"components", "processor"}),
        ("sandbox", {"sandbox"}),
        ("memctl", {"memctl", "processor", "sandbox"}),
    ],
)
def test_our_packages(path, allowed):
    assert packages(path) & OURS == allowed


def test_the_processor_needs_neither_pulumi_nor_the_sandboxs_libraries():
    assert not {name for name in packages("processor") if name.startswith(("pulumi", "moto", "rich", "yaml"))}


def test_components_take_only_settings_and_schemas_from_the_processor():
    taken = {name.removeprefix("processor.") for name in imported("components") if name.startswith("processor.")}
    assert taken == {"settings", "records", "namespaces", "extractors", "extractors.vocabulary"}
