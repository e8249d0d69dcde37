"""Finds this system's sandbox, and tries it once before anything relies on it."""

import shutil
import subprocess
import sys

from ...host.places import Places
from ...values.text import one_line
from .bubblewrap import Bubblewrap
from .seatbelt import Seatbelt

PROBE_SECONDS = 5

Sandbox = Bubblewrap | Seatbelt


def find_sandbox(places: Places) -> Sandbox | str:
    """A working sandbox, or the reason that there is none. Blocking."""
    name = "sandbox-exec" if sys.platform == "darwin" else "bwrap"
    if not (program := shutil.which(name)):
        hint = "; install the package `bubblewrap`" if name == "bwrap" else ""
        return f"{name} is not on PATH{hint}"
    sandbox = Bubblewrap(program, places) if name == "bwrap" else Seatbelt(program)
    try:
        trial = subprocess.run(
            sandbox.probe(), input=b"", capture_output=True, cwd="/", timeout=PROBE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"{name} does not work here ({type(error).__name__})"
    said = one_line(trial.stderr.decode(errors="replace")) or f"exit code {trial.returncode}"
    return f"{name} does not work here ({said})" if trial.returncode else sandbox
