"""The real program on a real terminal."""

import os
import re
import signal
import subprocess
import sys
import termios
import time

import pytest

from testkit.scripted_server import Reply
from testkit.scripting import call
from tests.support.command_line import MEVEDEL, mevedel
from tests.support.terminals import Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the terminal reads /proc")

SLOW = Reply("tick " * 5000, rate=200)
UNFOCUS, FOCUS = "\x1b[O", "\x1b[I"


@pytest.fixture
def launch(root, model):
    def start(*words, **variables):
        env = {**os.environ, "TERM": "xterm-256color", "COLORTERM": "truecolor", **variables}
        return Recording([*MEVEDEL, *words], root, env, 80, 24)

    return start


def test_a_file_is_mentioned_sent_and_answered(launch, model, write):
    write("src/quartz.py", "file_marker\n")
    model.enqueue(Reply("It is \x1b[2J fine."))
    with launch() as terminal:
        terminal.wait_for("scripted · ask", 60)
        terminal.send("explain @qrtz")
        terminal.wait_for("src/quartz.py")
        terminal.send("\t\r")
        terminal.wait_for("It is ␛[2J fine.", 30)
        terminal.send("\x04")
        terminal.wait_for("mevedel --resume", 30)
        assert terminal.process.wait(30) == 0 and not terminal.raw
    assert b"file_marker" in model.requests[0].body


def test_what_is_typed_before_the_app_starts_is_sent(launch, model):
    model.enqueue(Reply("Heard you."))
    with launch() as terminal:
        terminal.send("early bird\rnext")
        terminal.wait_for(lambda screen: "Heard you." in screen and "│ next" in screen, 60)
    assert model.requests[0].json["messages"][-1]["content"] == "early bird"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_ends_it_in_order(launch, model, root, number):
    model.enqueue(SLOW)
    with launch("first_words") as terminal:
        terminal.wait_for("tick", 60)
        terminal.process.send_signal(number)
        terminal.wait_for("mevedel --resume", 30)
        assert terminal.process.wait(30) == 0 and not terminal.raw
        assert b"\x1b[?1049l" in terminal.written
    assert mevedel("-p", "more", "--continue", cwd=root)[0] == 0
    assert b"first_words" in model.requests[-1].body and b"tick" in model.requests[-1].body


def test_a_closed_terminal_ends_it_in_order(root, model):
    model.enqueue(SLOW)
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    command = ["setsid", "--ctty", *MEVEDEL, "go"]
    with subprocess.Popen(command, cwd=root, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        try:
            os.close(theirs)
            seen, deadline = b"", time.monotonic() + 60
            while b"tick" not in seen and time.monotonic() < deadline:
                seen += os.read(ours, 1 << 16)
            os.close(ours)
            assert process.wait(30) == 0
        finally:
            process.kill()
    assert mevedel("-p", "more", "--continue", cwd=root)[0] == 0
    assert b"tick" in model.requests[-1].body


@pytest.mark.parametrize(
    ("notify", "focus", "bells", "notices"),
    [
        ("bell", UNFOCUS, 2, 0),
        ("desktop", UNFOCUS, 2, 2),
        ("off", UNFOCUS, 0, 0),
        ("bell", FOCUS, 0, 0),
    ],
)
def test_only_an_absent_user_is_called(launch, model, configure, notify, focus, bells, notices):
    configure(f'notify = "{notify}"')
    model.enqueue(call("Bash", command="touch a"), Reply("Finished."))
    with launch(VTE_VERSION="1") as terminal:
        terminal.wait_for("scripted", 60)
        terminal.send(f"go\r{focus}")
        terminal.wait_for("Run this command?", 30)
        while "Run this command?" in terminal.text():
            time.sleep(1.2)  # a key that comes sooner is held as typing
            terminal.send(f"n{focus}")
            time.sleep(0.2)
        terminal.wait_for(lambda screen: "Finished." in screen and "F1 help" in screen, 30)
        terminal.send("\x11")
        terminal.wait_for("mevedel --resume", 30)
    rung = re.sub(rb"\x1b\][^\a\x1b]*\a", b"", terminal.written).count(b"\a")
    assert (rung, terminal.written.count(b"]777;")) == (bells, notices)


def test_no_color_means_none(launch, model):
    model.enqueue(Reply("# Title\n```python\nx = 'done'\n```"))
    with launch("go", NO_COLOR="1") as terminal:
        terminal.wait_for("'done'", 60)
        terminal.send("\x10")
        terminal.wait_for("/model")
    assert b"38;2;" not in terminal.written and b"48;2;" not in terminal.written
