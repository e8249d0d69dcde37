"""`--resume` with no ID, in the real program."""

import os
import sys

import pytest

from testkit.scripted_server import Reply
from tests.support.command_line import MEVEDEL, mevedel
from tests.support.terminals import Recording


@pytest.mark.skipif(sys.platform != "linux", reason="the pty driver reads /proc")
@pytest.mark.parametrize("front", [[], ["--inline"]], ids=["full screen", "inline"])
def test_it_opens_a_list_that_searches_what_was_said(root, model, front):
    model.enqueue(Reply("Keep the underscore."), Reply("Something else."), Reply("Resumed."))
    for prompt in ("older", "newer"):
        mevedel("-p", prompt, cwd=root)
    environment = {**os.environ, "TERM": "xterm-256color"}
    with Recording([*MEVEDEL, *front, "-r"], root, environment, 80, 24) as terminal:
        terminal.wait_for("Type to search", 60)
        terminal.send("underscore")
        terminal.wait_for("Keep the underscore. · just now", 30)
        terminal.send("\r")
        terminal.until_idle("❯ older")
        terminal.send("go on\r")
        terminal.wait_for("Resumed.", 30)
    assert b"older" in model.requests[-1].body and b"newer" not in model.requests[-1].body


def test_with_no_screen_it_says_how_to_find_an_id(root, model):
    status, _, err = mevedel("-r", "-p", "hello", cwd=root)
    assert status == 1 and "history://saved" in err and not model.requests
