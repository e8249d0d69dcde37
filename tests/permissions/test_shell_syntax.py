"""Bash itself is the oracle: what is read without doubt is what bash would run."""

import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from mevedel_tui.host.process import bash
from mevedel_tui.permissions.shell_syntax import Script

# No program can be found, and `p` only prints its arguments.
PRELUDE = "PATH=/nonexistent; p() { printf '%s\\0' p \"$@\" $'\\1' >&3; }; exec 3>&1 >/dev/null\n"
PIECES = [
    *["a", "b", " ", " ", " ", "'", '"', "\\", "$", "#", "=", "{", "}", ",", "~", "!", "é", "-"],
    *["\n", "\\\n", "\\ ", "; p ", " && p ", "\np ", "$(p a)", "`p a`", "'a b'", '"a b"', "${u:-"],
    *["$HOME", " 2>&1", " <<E\n", " <<'E'\n", "\nE\n", "\t", "\u00a0", "(", ")", " <<< "],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_no_command_runs_unseen(pieces):
    command = "p " + "".join(pieces)
    script = Script(command, "/", "/nowhere")
    if script.opaque or script.stateful:
        return
    arguments = [bash(), "-c", PRELUDE + command]
    printed = subprocess.run(arguments, env={"HOME": "/nowhere"}, capture_output=True, input=b"")
    ran = [call.split("\0") for call in printed.stdout.decode().split("\0\1\0")[:-1]]
    known = [part.words for part in script.parts if all(word.known for word in part.words)]
    unexpected = [call for call in ran if call not in [[w.text for w in each] for each in known]]
    assert len(unexpected) <= len(script.parts) - len(known)
