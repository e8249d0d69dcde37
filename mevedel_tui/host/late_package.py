"""Importing one module of a package without running the package's `__init__`.

`importlib.util.LazyLoader` cannot do that, since the import of a submodule sets it off.
"""

import sys
import threading
from importlib.util import find_spec, module_from_spec


def defer_package(name: str) -> None:
    """Have a package's `__init__` run only when one of its own names is first asked for.

    A name such as `__wrapped__` does not count, since tools ask every loaded module for those.
    """
    if name in sys.modules or not ((spec := find_spec(name)) and (loader := spec.loader)):
        return
    package, turn, unrun = module_from_spec(spec), threading.RLock(), [loader]

    def find(attribute: str) -> object:
        with turn:  # a second thread waits until the package is whole
            if unrun and not attribute.startswith("__"):
                unrun.pop().exec_module(package)
        if attribute not in vars(package):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return vars(package)[attribute]

    vars(package)["__getattr__"] = find
    sys.modules.setdefault(name, package)
