"""The real program, in a process of its own."""

import subprocess
import sys

MEVEDEL = [sys.executable, "-m", "mevedel_tui"]


def mevedel(*words, cwd, stdin=b""):
    done = subprocess.run([*MEVEDEL, *words], cwd=cwd, input=stdin, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()
