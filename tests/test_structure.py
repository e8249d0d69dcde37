"""The shape of the source: what the layers in `pyproject.toml` cannot say."""

import ast
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import grimp
import pytest

import mevedel_tui

SOURCE = Path(mevedel_tui.__file__).parent


@pytest.fixture(scope="module")
def graph():
    """What each module imports, late imports included. One for annotations alone never runs."""
    return grimp.build_graph(
        "mevedel_tui",
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )


def type_names(source):
    """The classes, and the aliases written in CamelCase, that a module defines."""
    for node in ast.parse(source).body:
        match node:
            case ast.ClassDef(name=name):
                yield name
            case ast.Assign(targets=[ast.Name(id=name)]) if re.match("[A-Z].*[a-z]", name):
                yield name


def test_no_modules_import_each_other(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    graphlib.TopologicalSorter(imports).prepare()  # Its CycleError names the modules.


def test_a_public_type_name_has_one_meaning():
    homes = defaultdict(list)
    for file in SOURCE.rglob("*.py"):
        for name in type_names(file.read_bytes()):
            if not name.startswith("_"):
                homes[name].append(str(file.relative_to(SOURCE)))
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_widgets_holds_only_what_imports_textual(graph):
    modules = graph.find_descendants("mevedel_tui.widgets")
    without = [
        each for each in modules if not graph.chain_exists(each, "textual", as_packages=True)
    ]
    assert without == []


def test_a_subcommand_loads_no_conversation():
    code = "import sys, mevedel_tui.subcommands.resource; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    layers = {name.split(".")[1] for name in loaded if name.startswith("mevedel_tui.")}
    assert "target" in layers and not layers & {"conversation", "session", "providers", "ui"}
