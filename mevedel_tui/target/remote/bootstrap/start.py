"""What a target's Python runs, from the top of the uploaded worker: `start.py check|serve PART...`.

It is run isolated and without `site`, so the machine's own packages and Python variables have no
say. Nor does it need a variable of its own, so commands see the environment of the user's login.
"""

import os
import runpy
import signal
import site
import sys
import time
from contextlib import suppress
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

ABI = EXTENSION_SUFFIXES[0].split(".")[1]  # such as `cpython-311-x86_64-linux-gnu`
LIBRARIES = f"lib/{ABI}/site-packages"  # as deep as in a venv, as ripgrep's record expects
BINARY = ".bin"  # ends the name of a brought interpreter, which only its wrapper can start
KEPT_DAYS = 30
_WORKER = "mevedel_tui.target.remote.worker"
_HERE = Path(__file__).parent


def main(action: str, *parts: str) -> None:
    sys.executable = sys.executable.removesuffix(BINARY)
    folders = (_HERE.parent / part / LIBRARIES for part in parts)
    libraries = [folder for folder in folders if folder.is_dir()]
    sys.path[:0] = [str(_HERE)]
    sys.path += map(str, libraries)
    if not libraries:
        site.main()
    if action == "check":
        _check(libraries)
        _clear_unused()
        print(sys.executable)  # a shim that led here would alter the environment at each start
    else:
        signal.signal(signal.SIGINT, lambda *_: None)  # no longer ignored, for the children's sake
        os.environ["SHLVL"] = "1"  # or, below an sshd, each `bash -c` would first run ~/.bashrc
        runpy.run_module(_WORKER, run_name="__main__", alter_sys=True)


def _check(libraries: list[Path]) -> None:
    """Exit, with the reason, unless this Python can run the worker."""
    import ctypes
    from importlib.metadata import distribution

    try:
        for name in (_HERE / "requirements.txt").read_text().split():
            distribution(name)
        for library in (file for folder in libraries for file in folder.rglob("*.so")):
            if library.parent.suffix != ".libs":  # those are loaded by their package's own
                ctypes.CDLL(str(library))
        for name in ("sqlite3", "ssl", "zlib", _WORKER):
            import_module(name)
    except (ImportError, OSError) as error:
        sys.exit(f"Python {sys.version.split()[0]} lacks what the worker needs ({error})")


def _clear_unused() -> None:
    """Remove what no client has started for `KEPT_DAYS`. Each start touches what it uses."""
    import shutil

    for entry in _HERE.parent.iterdir():
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > KEPT_DAYS * 24 * 3600:
                (shutil.rmtree if entry.is_dir() else os.remove)(entry)


if __name__ == "__main__":
    main(*sys.argv[1:])
