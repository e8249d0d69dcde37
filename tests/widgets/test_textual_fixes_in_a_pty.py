import os
import subprocess
import sys
import time
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.support.terminals import Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the terminal reads /proc")


def environment():
    return {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), "TERM": "xterm-256color"}


@pytest.fixture
def launch(root, write):
    write("src/quartz.py")

    def start(**variables):
        env = environment() | variables
        terminal = Recording([sys.executable, "-m", "tests.support.composers"], root, env, 200, 24)
        terminal.wait_for("╰─", 60)
        return terminal

    return start


def test_what_terminals_send_arrives_as_it_was_meant(launch, tmp_path):
    (dropped := tmp_path / "a b.txt").touch()
    with launch() as terminal:
        for sent, shown in [
            ("a\nb\x1b\rc\x1b[27;2;13~d\x1b[13;2ue", r"sent 'a\nb\nc\nd\ne', 0"),
            ("\x1b[200~\x1b[31mred\r\x1b[0m\f\x1b[201~", r"sent '\x1b[31mred\n\x1b[0m\x0c', 0"),
            ("\x1b[0;;26085:26412:35486:12391:12377u", r"sent '\u65e5\u672c\u8a9e\u3067\u3059'"),
            (f"\x1b[O\x1b[200~'{dropped}'\x1b[201~", f"sent '@file:{{{dropped}}} ', 1 granted"),
            (f"'{dropped}' ", f"sent '@file:{{{dropped}}} ', 1 granted"),
            ("@qrtz\t", "sent '@file:src/quartz.py ', 0"),
            ("gone\x03one\rtwo", "sent 'one', 0 granted\nsent 'two'"),
        ]:
            terminal.send(f"next\x1b[13u{sent}\r")  # a plain Enter would make one paste of it
            terminal.wait_for(lambda screen, shown=shown: shown in screen.rpartition("'next'")[2])


def test_bad_pastes_leave_the_draft_intact(launch):
    with launch() as terminal:
        terminal.send("mine ")
        terminal.paste("x" * 10_000_000)
        terminal.wait_for("Save it to a file", 60)
        os.write(terminal._fd, b"\x1b[200~caf\xe9\x1b[201~\r")
        terminal.wait_for(r"sent 'mine caf\ufffd'")


def test_the_real_cursor_is_in_the_right_cell(launch):
    with launch() as terminal:
        terminal.send("first\n日本x\x1b[D")
        terminal.wait_for(lambda _: terminal.before_cursor == "│ 日本")
        terminal.send("\x1b")
        terminal.wait_for("key escape")
        terminal.wait_for(lambda _: terminal.before_cursor == "│ 日本")


def test_the_editor_gets_the_terminal_and_gives_it_back(launch):
    with launch(VISUAL="""sh -c 'echo editing; read word; echo $word >> "$0"'""") as terminal:
        terminal.send("before\x07")
        terminal.wait_for("editing")
        terminal.send("after\n")
        terminal.wait_for("│ after")
        terminal.send("\r")
        terminal.wait_for(r"sent 'before\nafter'")


def test_a_closed_terminal_ends_the_app_and_keeps_the_draft(launch, root):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "tests.support.composers"]
    with subprocess.Popen(command, cwd=root, env=environment(), stdin=theirs, stdout=PIPE) as app:
        os.close(theirs)
        for shown, keys in ((b"anything", b"precious"), (b"precious", b"")):
            screen = b""
            while shown not in screen:
                screen += app.stdout.read1()
            os.write(ours, keys)
        os.close(ours)
        app.communicate(timeout=30)
    with launch() as terminal:
        terminal.wait_for("│ precious")


def test_a_draft_survives_a_kill(launch, places):
    with launch() as terminal:
        terminal.send("precious")
        while not list(places.state.glob("drafts/*/drafts.json")):
            time.sleep(0.01)
    with launch() as terminal:
        terminal.wait_for("│ precious")
        terminal.send("\x15\x04")
        assert terminal.process.wait(30) == 0
