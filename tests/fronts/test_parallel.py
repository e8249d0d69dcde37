"""Several sessions in one screen: the real program, on a real pty."""

import os
import signal
import sys
import time

import pytest

from mevedel_tui.ui.dialogs.base import TYPING_SECONDS
from testkit.scripted_server import MODEL, Reply
from testkit.scripting import call
from tests.support.command_line import MEVEDEL
from tests.support.terminals import Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the pty driver reads /proc")

F3, QUIT, ESCAPE = "\x1bOR", "\x11", "\x1b"
SLOW = Reply("Begun. " + "and on " * 2000, rate=2)


@pytest.fixture(params=[[], ["--inline"]], ids=["full screen", "inline"])
def terminal(request, root, model):
    environment = {**os.environ, "TERM": "xterm-256color"}
    with Recording([*MEVEDEL, *request.param], root, environment, 110, 30) as terminal:
        terminal.wait_for(MODEL, 60)
        yield terminal


def press(terminal, keys, wanted):
    terminal.send(keys)
    terminal.wait_for(wanted, 60)
    return terminal.text()


def switch(terminal, wanted):
    press(terminal, F3, "Open sessions")
    return press(terminal, "\r", lambda screen: "Open sessions" not in screen and wanted in screen)


def test_an_approval_waits_in_the_background_and_each_session_keeps_its_draft(
    terminal, server, root
):
    server.enqueue(call("Bash", command="touch made"))
    press(terminal, "first task\r", "allow once")
    press(terminal, F3, "waiting for an answer")
    press(terminal, "Start a new\r", "F3: 1 waiting")
    press(terminal, "half a thought", "half a thought")
    switch(terminal, "deny")
    time.sleep(TYPING_SECONDS)  # a key that comes sooner is held as typing
    server.enqueue(Reply("All made."))
    screen = press(terminal, "y", "All made.")
    assert (root / "made").exists() and "half a thought" not in screen
    switch(terminal, "half a thought")


def test_quitting_asks_while_a_turn_runs_in_the_background(terminal, server):
    server.enqueue(SLOW)
    press(terminal, "long task\r", "Begun.")
    press(terminal, "/new\r", "1 working")
    assert "long task: a turn" in press(terminal, QUIT, "Quit while work is running?")
    press(terminal, ESCAPE, lambda screen: "Quit while" not in screen)
    press(terminal, QUIT, "Quit while work is running?")
    press(terminal, QUIT, "To continue: mevedel --resume")
    assert terminal.process.wait(30) == 0


def test_on_leaving_several_sessions_each_is_named(terminal, server):
    server.enqueue(SLOW, Reply("Answer two."))
    press(terminal, "first task\r", "Begun.")
    press(terminal, "/new\r", "1 working")
    press(terminal, "second task\r", "Answer two.")
    press(terminal, QUIT, "Quit while work is running?")
    assert "“first task”" in press(terminal, QUIT, "To continue “second task”")


def test_a_signal_ends_it_at_once_and_the_title_is_given_back(terminal, server):
    server.enqueue(SLOW)
    press(terminal, "long task\r", "Begun.")
    terminal.process.send_signal(signal.SIGTERM)
    terminal.wait_for("To continue", 60)
    before, _, after = terminal.written.partition(b"\x1b]2;[working] long task")
    assert b"\x1b[22;2t" in before and b"\x1b[23;2t" in after
