"""Typing while the program loads, on a real terminal."""

import os
import random
import re
import signal
import sys
import time

import pyte
import pytest

from mevedel_tui.settings.preferences import Preferences, preferences
from testkit.scripted_server import Reply
from testkit.scripting import call, model_environment
from tests.support.terminals import IDLE, Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the terminal reads /proc")

# The real program, in which Textual takes until a file is there to load.
HELD = """
import os, sys, time
class Gate:
    def find_spec(self, name, *_):
        while name == "textual" and not os.path.exists(os.environ["GATE"]):
            time.sleep(0.005)
sys.meta_path.insert(0, Gate())
from mevedel_tui.cli import main
sys.exit(main())
"""
LEFT, HOME, SHIFT_LEFT, SHIFT_ENTER = "\x1b[D", "\x1b[H", "\x1b[1;2D", "\x1b[13;2u"


class Starting(Recording):
    def load(self):
        self.gate.touch()

    def _answer(self, query):
        return b""  # no terminal would answer in the middle of a key

    def cells(self):
        """The composer's rows with their colours, and the cursor."""
        screen = pyte.Screen(self._screen.columns, self._screen.lines)
        pyte.ByteStream(screen).feed(re.sub(rb"\x1b\[([<>?][\d;]*u|\?\d+\$p)", b"", self.written))
        top = max(y for y, row in enumerate(screen.display) if row.startswith("╭"))
        rows = [screen.buffer[y] for y in (0, *range(top, screen.lines - 1))]
        cells = [[row[x] for x in range(screen.columns)] for row in rows]
        seen = [[c._replace(fg="") if c.data == " " else c for c in row] for row in cells]
        return seen[0][0], seen[1:], screen.cursor.x, screen.cursor.y


@pytest.fixture
def start(root, model, tmp_path):
    def begin(*words, **variables):
        gate = tmp_path / "gate"
        gate.unlink(missing_ok=True)
        env = {**os.environ, "TERM": "xterm-256color", "GATE": str(gate), **variables}
        terminal = Starting([sys.executable, "-c", HELD, *words], root, env, 80, 24)
        terminal.gate = gate
        terminal.see("Ask anything")
        return terminal

    return begin


def sent(model):
    return model.requests[-1].json["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("theme", "variables"),
    [
        ("dark", {"COLORTERM": "truecolor"}),
        ("light", {}),
        ("dark", {"TERM": "xterm"}),
        ("terminal", {}),
        ("dark", {"NO_COLOR": "1"}),
    ],
)
def test_the_full_screen_draws_the_very_same_cells(start, places, theme, variables):
    preferences(places).update(lambda _: Preferences(theme=theme))
    with start(**variables) as terminal:
        terminal.press(f"{'wide 漢字 ' * 12}{SHIFT_ENTER}second{SHIFT_LEFT * 2}", "│ second")
        terminal.see(lambda _: terminal.before_cursor == "│ seco")
        early = terminal.cells()
        terminal.load()
        terminal.see(IDLE)
        terminal.see(lambda _: terminal.text() and terminal.before_cursor == "│ seco")
        assert terminal.cells() == early


def test_the_draft_never_leaves_the_screen(start):
    with start() as terminal:
        terminal.press("steady", "│ steady")
        before = len(terminal.written)
        terminal.load()
        terminal.see(lambda screen: "steady" not in screen or IDLE in screen)
        assert "│ steady" in terminal.text() and b"Ask anything" not in terminal.written[before:]
        terminal.press("\x15\x04", lambda _: b"\x1b[?1049l" in terminal.written)
        assert terminal.finish() == 0 and not terminal.raw
    assert terminal.written.count(b"\x1b[?1049h") == 1 and b"\x1b[2J" not in terminal.written
    assert terminal.written.count(b"\x1b[<u") == len(re.findall(rb"\x1b\[>\d+u", terminal.written))


@pytest.mark.parametrize("seed", range(3))
def test_no_key_is_lost_doubled_or_moved_across_the_hand_over(start, model, seed):
    chance, text, later = random.Random(seed), "", 20
    model.enqueue(Reply("Heard."))
    with start() as terminal:
        terminal.load()
        while later := later - (IDLE in terminal.text()):
            word = "".join(chance.choices("abcé漢", k=2))
            keys, typed = chance.choice(
                [(word, word), (f"{word}x\x7f", word), (f"{word[1]}{LEFT}{word[0]}\x05", word)]
                + [(f"\x1b[200~{word}\x1b[201~", word)] * (len(text) > 20)
            )
            text += typed
            terminal.send(keys)
            time.sleep(chance.uniform(0, 0.02))
        terminal.press("\r", "Heard.")
    assert sent(model) == text


@pytest.mark.parametrize(
    ("first", "rest", "shown"),
    [
        (b"\xe6\xbc", b"\xa2", "ab漢"),
        (b"\x1b[1;", b"5Dx", "xab"),
        (b"\x1b[200~c\rd", b"\x1b[201~", "│ d "),
    ],
)
def test_what_is_half_read_is_finished_by_the_full_screen(start, first, rest, shown):
    with start() as terminal:
        terminal.press("ab", "│ ab")
        os.write(terminal._fd, first)
        terminal.load()
        terminal.see(IDLE)
        os.write(terminal._fd, rest)
        terminal.see(shown)


def test_keys_that_need_the_whole_program_wait_for_it_in_order(start, model, write):
    write("src/quartz.py", "file_marker\n")
    model.enqueue(Reply("Heard."))
    with start() as terminal:
        terminal.press("wrong", "│ wrong")
        terminal.send("\x03see @qrtz\t\rnext")
        terminal.load()
        terminal.see(lambda screen: "Heard." in screen and "│ next" in screen)
    assert b"file_marker" in model.requests[0].body and b"wrong" not in model.requests[0].body


@pytest.fixture
def no_model(model, monkeypatch):
    for name in model_environment(model):
        monkeypatch.delenv(name)


@pytest.mark.parametrize("keys", ["fix the bug", "\r\r\rfix the bug", "fix the bug\r\r"])
def test_early_keys_go_to_the_draft_and_never_to_the_first_run_list(start, no_model, keys):
    with start() as terminal:
        terminal.type(keys)
        terminal.load()
        terminal.see(lambda screen: "Type to filter" in screen and "Enter choose" in screen)
        terminal.see(lambda _: terminal.text() and terminal.before_cursor == "│ › ")
        terminal.press("\x1b", lambda screen: "│ fix the bug " in screen and IDLE in screen)


def test_early_keys_confirm_nothing(start, write):
    write(".mevedel/config.toml", "vi = true\n")
    with start() as terminal:
        terminal.type("/trust\r")
        terminal.send("\x1b[B\r" * 200)  # some still wait when the question opens
        terminal.load()
        terminal.see("Trust these settings?")
        terminal.press("leave", lambda screen: "› leave" in screen and "❯ Leave them" in screen)


def test_early_keys_approve_nothing(start, model, root):
    model.enqueue(call("Bash", command="touch made"))
    with start() as terminal:
        terminal.type("go\ry\ry")
        terminal.load()
        terminal.see(lambda screen: "touch made" in screen and "│ y " in screen)
        terminal.see(lambda screen: "Pause to answer" not in screen)
    assert not (root / "made").exists()


@pytest.mark.parametrize("closing", ["<&-", ">&-"])
def test_a_closed_input_or_output_is_refused_plainly(root, closing):
    command = ["sh", "-c", f'exec "$0" -m mevedel_tui {closing}', sys.executable]
    with Recording(command, root, os.environ) as terminal:
        terminal.see("use -p to run headless")
        assert terminal.finish() == 2


def test_the_users_own_keys_work_from_the_start(start, configure, write):
    configure('[keys]\n"composer.line_start" = ["ctrl+l"]\n')
    write(".mevedel/config.toml", '[keys]\n"composer.line_end" = ["ctrl+a"]\n')
    with start("--trust") as terminal:
        terminal.press("b\x0ca\x01c", "│ abc ")


def test_vi_keys_wait_for_the_full_screen(start, configure):
    configure("vi = true\n")
    with start() as terminal:
        terminal.press("one two", "│ one two")
        terminal.send("\x1b[27u0dw")
        terminal.load()
        terminal.see(lambda screen: "NORMAL" in screen and "│ two " in screen)


@pytest.mark.parametrize(("typed", "shown"), [("", "│ unsent "), ("new", "is in the history")])
def test_an_unsent_draft_comes_back_unless_another_has_been_begun(start, typed, shown):
    with start() as terminal:
        terminal.press("unsent\x11", "│ unsent")
        terminal.load()
        assert terminal.finish() == 0
    with start() as terminal:
        terminal.send(typed)
        terminal.load()
        assert f"│ {typed or 'unsent'} " in terminal.see(shown)


def test_a_look_at_the_theme_leaves_a_damaged_store_for_the_session_to_report(start, places):
    preferences(places).update(lambda same: same)
    preferences(places).path.write_text("{")
    with start() as terminal:
        terminal.load()
        terminal.see("corrupt")


def test_it_follows_a_resize(start):
    with start() as terminal:
        terminal.press("one two three four five six", "five six")
        terminal.resize(24, 10)
        terminal.see(lambda screen: screen.split("\n")[7].startswith("│ five six "))
        terminal.load()
        terminal.see(lambda screen: "scripted" in screen.split("\n")[9])
        assert terminal.text().split("\n")[7].startswith("│ five six ")


def test_a_start_that_fails_restores_the_terminal_and_shows_what_was_typed(start):
    with start("--resume", "nothing") as terminal:
        terminal.press("my words", "│ my words")
        terminal.send("\rand more")
        terminal.load()
        assert terminal.finish() == 1 and not terminal.raw
    after = terminal.written.partition(b"\x1b[?1049l")[2].decode()
    assert "You had typed: my words\r\nand more\r\nmevedel: " in after and "nothing" in after


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_start_that_hangs_can_be_killed(start, number):
    with start() as terminal:
        terminal.process.send_signal(number)
        terminal.finish()
        assert not terminal.raw and b"\x1b[?1049l" in terminal.written


def test_a_start_that_hangs_can_be_given_up(start):
    with start() as terminal:
        while terminal.raw:
            terminal.send("\x03")
            time.sleep(0.2)
        assert terminal.finish() == 130 and b"\x1b[?1049l" in terminal.written
