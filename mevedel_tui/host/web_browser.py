"""Opening an address in the user's browser, which gets none of the terminal."""

import subprocess
import sys
import threading
from functools import partial


def open_in_browser(address: str) -> None:
    """In a child, since `webbrowser` may start a text browser, or one that prints."""
    quiet = subprocess.DEVNULL
    run = partial(subprocess.run, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
    command = [sys.executable, "-I", "-m", "webbrowser", "-t", address]
    threading.Thread(target=run, args=(command,), kwargs={"cwd": "/"}, daemon=True).start()
