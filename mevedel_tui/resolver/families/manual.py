"""`mevedel://`: the Markdown pages of the installed manual, and nothing else of the package."""

from functools import cache
from pathlib import Path

from ..addresses import Address
from ..capabilities import Purpose
from ..disk import Location, Root
from ..errors import UnavailableBackendError
from ..nodes import Source
from .backends import Backends


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    root = Root(Address("mevedel"), installed_manual, private=True, suffix=".md")
    return Location.of_address(address, root, backends.permissions).source(purpose)


def find_manual(module: Path) -> Path:
    """The manual's folder.

    A wheel holds it and a checkout has it alongside. Installers' symlinks lead to either.
    """
    package = module.resolve().parents[2]
    for folder in (package / "manual", package.parent / "docs"):
        if folder.is_dir():
            return folder
    raise UnavailableBackendError("mevedel:// is unavailable: the manual is missing. Reinstall.")


@cache
def installed_manual() -> Path:
    return find_manual(Path(__file__))
