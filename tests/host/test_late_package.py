import sys
from importlib import import_module

import pytest

from mevedel_tui.host.late_package import defer_package


@pytest.fixture
def deferred(write, root, monkeypatch):
    write("slow/__init__.py", "from . import heavy\nfrom .light import SMALL\nWHOLE = SMALL + 1\n")
    write("slow/light.py", "SMALL = 1\n")
    write("slow/heavy.py")
    monkeypatch.syspath_prepend(root)
    defer_package("slow")
    yield
    for name in ("slow", "slow.light", "slow.heavy"):
        sys.modules.pop(name, None)


def test_a_module_is_imported_without_the_rest_of_its_package(deferred):
    assert import_module("slow.light").SMALL == 1 and "slow.heavy" not in sys.modules


def test_the_package_is_whole_for_whoever_asks_for_one_of_its_names(deferred):
    light = import_module("slow.light")
    from slow import WHOLE

    assert WHOLE == 2 and sys.modules["slow"].light is light and "slow.heavy" in sys.modules
    assert not hasattr(sys.modules["slow"], "missing")
