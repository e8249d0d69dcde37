"""Tells in a few milliseconds, with no file read, whether this installation has changed."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[3]


def files_below(folder: Path, left_out: re.Pattern[str] | None = None) -> Iterator[str]:
    """Their paths from `folder`, less compiled code and what matches `left_out`."""
    waiting = [""]
    for above in waiting:
        for entry in list(os.scandir(folder / above)):
            name = above + entry.name
            if entry.name == "__pycache__" or (left_out and left_out.match(name)):
                continue
            if entry.is_dir():
                waiting.append(f"{name}/")
            elif entry.is_file():
                yield name


def package_files() -> dict[str, Path]:
    """Our package as a wheel has it, with the manual inside."""
    from ....resolver.families.manual import installed_manual  # late, so that ssh starts sooner

    folders = {PACKAGE.name: PACKAGE, f"{PACKAGE.name}/manual": installed_manual()}
    return {
        f"{prefix}/{name}": folder / name
        for prefix, folder in folders.items()
        for name in files_below(folder)
    }


@cache  # so that a reconnection after an upgrade starts the worker that fits this process
def of_worker() -> str:
    return _digest(of_libraries(), *map(of_file, sorted(package_files().values(), key=str)))


@cache
def of_libraries() -> str:
    """A fingerprint of this Python, of its packages, and of the code that chooses from them."""
    installed: set[str] = set()
    for folder in sys.path:
        with suppress(OSError):
            installed.update(name for name in os.listdir(folder) if name.endswith(".dist-info"))
    choosers = Path(__file__).with_name("contents.py"), PACKAGE.with_name("pyproject.toml")
    return _digest(sys.version, sys.prefix, *sorted(installed), *map(of_file, choosers))


def of_file(path: Path) -> str:
    with suppress(OSError):
        status = path.stat()
        return _digest(str(path), str(status.st_size), str(status.st_mtime_ns))
    return ""


def key(*more: str) -> str:
    """What a target remembers this installation by."""
    return _digest(of_worker(), *more)


def _digest(*facts: str) -> str:
    return sha256(os.fsencode("\0".join(facts))).hexdigest()[:16]
