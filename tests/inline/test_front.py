"""The inline front as a user meets it: the real program, on a real pty."""

import base64
import fcntl
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import termios
import time
from contextlib import ExitStack

import pytest

from testkit.scripted_server import MODEL, Reply
from testkit.scripting import call, patch
from tests.support.client import text_of
from tests.support.command_line import MEVEDEL
from tests.support.terminals import IDLE, Recording

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the pty driver reads /proc")

ENTER, ESC, UP, DOWN = "\r", "\x1b[27u", "\x1b[A", "\x1b[B"


@pytest.fixture
def start(root, model):
    with ExitStack() as stack:

        def started(*words, rows=40, ready=MODEL, **environment):
            environment = {**os.environ, "TERM": "xterm-256color", **environment}
            argv = [*MEVEDEL, "--inline", *words]
            terminal = stack.enter_context(Recording(argv, root, environment, 100, rows))
            terminal.see(ready)
            return terminal

        yield started


def sent(server, index=0):
    return text_of(server.wait_for_request(index, timeout=30).json["messages"][-1])


def held(text):
    """A reply that stays unfinished until it is interrupted."""
    return Reply(text + " " * 100_000, chunk_size=len(text), rate=10)


def test_importing_it_leaves_textual_alone():
    script = "import sys, mevedel_tui.inline.front; sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_each_block_is_printed_once_and_stays_after_quitting(start, server):
    blocks = [f"Paragraph {n:02} is here." for n in range(30)]
    server.enqueue(Reply("\n\n".join(blocks), rate=100))
    terminal = start("hello", rows=100)
    terminal.until_idle(blocks[-1])
    terminal.send("\x11")
    assert terminal.finish() == 0
    assert re.findall(r"Paragraph.*", terminal.frame) == blocks
    assert IDLE not in terminal.frame
    assert b"\x1b[?1049h" not in terminal.written


def test_the_open_block_shows_live_in_a_bounded_area(start, server):
    server.enqueue(held("".join(f"- item {n:02}\n" for n in range(60))))
    screen = start("go").see("item 59")
    assert 0 < screen.count("item") <= 16


def test_a_line_typed_before_the_start_is_sent(start, server):
    start(ready="").send("early\r")
    assert sent(server) == "early"


def test_newline_keys(start, server):
    start().send(f"a\nb\x1b\rc\x1b[13;2ud\x1b[27;2;13~e\x1b[13;5uf{ENTER}")
    assert sent(server) == "a\nb\nc\nd\ne\nf"


def test_editing_undo_history_and_its_search(start, server):
    terminal = start()
    terminal.press(f"alpha beta\x17\x1a{ENTER}", "OK")
    assert sent(server) == "alpha beta"
    terminal.press("kept\x03", "Set aside")
    terminal.press(UP, "❯ kept\n")
    terminal.press("\x12bet", "› alpha beta")
    terminal.send(f"{ENTER} again{ENTER}")
    assert sent(server, 1) == "alpha beta again"


def test_the_users_keys_replace_the_defaults(start, server, configure):
    configure('[keys]\n"composer.send" = ["ctrl+s"]\n"composer.newline" = ["enter"]')
    start().send(f"a{ENTER}b\x13")
    assert sent(server) == "a\nb"


def test_a_completed_mention_is_coloured_weighed_and_attached(start, server, write):
    write("src/parser.py", "marker = 1\n")
    terminal = start()
    terminal.press("see @pars", "› src/parser.py")
    assert re.search(r"src/parser.py +new", terminal.press("\t", "request ~"))
    assert re.search(rb"\x1b\[0;36m[@a-z:]+/parser.py", terminal.written)
    terminal.send(ENTER)
    assert "marker = 1" in sent(server)


def test_a_drop_typed_as_a_burst(start, server, tmp_path):
    (path := tmp_path.resolve() / "two words.txt").write_text("dropped text")
    terminal = start()
    terminal.press(f"'{path}' ", "@file:")
    terminal.send(ENTER)
    assert "dropped text" in sent(server)


def test_the_grant_key(start, server, tmp_path):
    (path := tmp_path.resolve() / "far.txt").write_text("far away")
    terminal = start()
    terminal.press(f"read @file:{path} now", "needs permission")
    terminal.press("\x1bg", "Granted 1 file")
    terminal.send(ENTER)
    assert "far away" in sent(server)


def test_a_paste_is_data_and_a_long_one_is_folded(start, server):
    terminal = start()
    terminal.paste("\x1b[31mred\r\x03\x1b]0;title\x07")
    terminal.paste("line\r" * 50)
    assert "␛[31mred" in terminal.see("[pasted 50 lines]")
    terminal.send(ENTER)
    assert sent(server).startswith("\x1b[31mred\n\x03\x1b]0;title\x07" + "line\n" * 49)


def test_a_huge_paste_is_refused_and_the_draft_stays(start):
    terminal = start()
    terminal.send("draft")
    terminal.paste("x" * 10_000_000)
    assert terminal.see(lambda screen: "the limit is" in screen and "❯ draft\n" in screen)


def test_outside_text_emits_no_sequence(start, server):
    evil = "\x1b]52;c;ZXZpbA==\x07\x1b[2J\x9b2J<b>[ZeroWidthEscape]"
    server.enqueue(Reply(f"A {evil}\n\n```\n{evil}\n```"), call("Bash", command=f"touch '{evil}'"))
    terminal = start("one")
    terminal.until_idle("[ZeroWidthEscape]")
    terminal.press(f"two{ENTER}", "allow once")
    terminal.press("n", IDLE)
    for sequence in (b"\x1b]52", b"\x07", b"\x1b[2J", "\x9b".encode()):
        assert sequence not in terminal.written


def test_steering_queueing_and_interrupting(start, server):
    server.enqueue(held("Partly said."))
    terminal = start("go")
    terminal.see("Partly said.")
    terminal.press(f"first{ENTER}", "steering  first")
    terminal.press("second\x1bq", "queued    second")
    terminal.press("\x1b[1;3A", "❯ second")
    screen = terminal.press("\x1b", lambda screen: "Interrupted." in screen and "held" in screen)
    assert screen.count("Partly said.") == 1


def test_an_approval_does_not_take_typing(start, server, root):
    server.enqueue(call("Bash", command="touch made"))
    terminal = start()
    terminal.send(f"go{ENTER}")
    while "Run this command?" not in terminal.text():
        terminal.type("y")
    terminal.type("yes a")
    assert "yyes a" in terminal.see(lambda screen: "Pause to answer" in screen and "es a" in screen)
    terminal.see("allow once")
    assert not (root / "made").exists()
    assert "yes a" in terminal.press("y", IDLE)
    assert (root / "made").exists()


def test_an_edited_rule_is_kept_for_the_session(start, server, root):
    server.enqueue(call("Bash", command="touch a"), call("Bash", command="touch b"), Reply("Both."))
    terminal = start("go")
    terminal.see("allow once")
    terminal.press(f"e\x15Bash({ENTER}", "is malformed")
    terminal.press(f"touch *){ENTER}", "Rule to keep: Bash(touch *)")
    terminal.press("s", "Both.")
    assert (root / "b").exists()


def test_a_denial_carries_its_reason(start, server):
    server.enqueue(call("Bash", command="touch a"))
    terminal = start("go")
    terminal.see("allow once")
    terminal.send(f"wuse make{ENTER}")
    assert "use make" in sent(server, 1)


def test_ctrl_c_at_an_approval_ends_the_turn(start, server, root):
    server.enqueue(call("Bash", command="touch a"))
    terminal = start("go")
    terminal.see("allow once")
    terminal.press("\x03", IDLE)
    assert len(server.requests) == 1
    assert not (root / "a").exists()


def test_a_patch_is_reviewed_hunk_by_hunk(start, server, root):
    tall = [f"+line {n}" for n in range(30)]
    server.enqueue(patch("*** Add File: a.txt", *tall, "*** Add File: b.txt", "+b"))
    terminal = start("go", rows=24)
    assert "line 29" not in terminal.see("say why")
    assert "hunk 1 of 2" in terminal.press(DOWN * 2, "line 29")
    terminal.press("y", "hunk 2 of 2")
    terminal.send(f"wnot needed{ENTER}{ENTER}")
    assert "not needed" in sent(server, 1)
    assert (root / "a.txt").exists()
    assert not (root / "b.txt").exists()


def test_the_palette_a_picker_and_the_mode_key(start):
    terminal = start()
    terminal.press("draft\x10zzzz", "Nothing matches")
    terminal.press(f"\x15set the permission{ENTER}", "full-auto")
    assert "❯ draft" in terminal.press(f"edits{ENTER}", f"{MODEL} · edits")
    terminal.press("\x1b[Z", f"{MODEL} · ask · plan")


def test_the_browser_takes_keys_typed_ahead_and_leaves_no_trace(start, write):
    write("app.py", "one\ntwo\nthree\n")
    terminal = start()
    terminal.press(f"see \x0f:app.py:2{ENTER}", "line 2 of 3")
    assert "three" in terminal.press("vjr", "Tags for")
    terminal.press(f"fast{ENTER}", "Saved app.py#L2-3 as @ref:1")
    assert "three" not in terminal.press("vkmwhy", "❯ see @file:app.py#L2-3 why")
    assert terminal.written.count(b"\x1b[?1049h") == terminal.written.count(b"\x1b[?1049l")


def test_preview_help_and_what_needs_the_full_screen(start, server):
    terminal = start()
    terminal.press("my words\x14", lambda screen: "New message" in screen and "my words" in screen)
    terminal.press("r", '"messages"')
    terminal.press(ESC, IDLE)
    terminal.press("\x1bOP", "Main keys")
    terminal.press("q\x13", "needs the full screen")
    assert terminal.written.count(b"\x1b[?1049h") == terminal.written.count(b"\x1b[?1049l") == 2
    assert not server.requests


def test_a_changed_file_opens_over_the_diff(start, server, write):
    write("a.txt", "".join(f"row {n}\n" for n in range(1, 200)))
    server.enqueue(call("Bash", command="sed -i 's/row 100/changed/' a.txt"), Reply("All done."))
    terminal = start("--mode", "full-auto", "go", ready="All done.")
    terminal.press(f"/diff{ENTER}", "1 file +1 −1")
    terminal.press("o", "row 110")
    terminal.press("q", "1 file +1 −1")
    terminal.press("q", IDLE)
    assert terminal.written.count(b"\x1b[?1049h") == terminal.written.count(b"\x1b[?1049l")


def test_a_resumed_session_prints_its_end_and_pages_the_rest(start, server):
    server.enqueue(
        Reply("\n\n".join(f"Part {n}. {'word ' * 100}" for n in range(40)), chunk_size=999)
    )
    first = start("the first prompt")
    first.until_idle("Part 39.")
    first.send("\x04")
    assert first.finish() == 0
    terminal = start("--continue", rows=200)
    screen = terminal.see("Part 39.")
    assert "Earlier messages are not printed" in screen
    assert "the first prompt" not in screen
    terminal.press("\x1b[1;5A", "the first prompt")


def test_a_session_is_renamed_and_resumed_from_a_list(start, server):
    server.enqueue(Reply("An old answer."))
    terminal = start("old")
    terminal.until_idle("An old answer.")
    terminal.press(f"/rename {ENTER}", "Name this session")
    terminal.press(f"\x15pelican{ENTER}", "now called")
    terminal.press(f"/new {ENTER}", lambda screen: screen.count("@ attaches") == 2)
    assert "pelican" in terminal.press(f"/resume {ENTER}", "Model: An old answer.")
    terminal.press(ENTER, "mevedel session")


def test_the_editor_gets_the_terminal_and_gives_it_back(start, server, write):
    editor = write("edit", '#!/bin/sh\necho ready; read line; echo "$line $(cat "$1")" > "$1"\n')
    editor.chmod(0o755)
    terminal = start(VISUAL=str(editor))
    terminal.press("world\x07", "ready")
    assert not terminal.raw
    terminal.press("hello\r", "❯ hello world")
    terminal.send(ENTER)
    assert sent(server) == "hello world"


def test_ctrl_c_in_the_editor_is_the_editors(start, write):
    editor = write("edit", "#!/bin/sh\necho ready; read line\n")
    editor.chmod(0o755)
    terminal = start(VISUAL=str(editor))
    terminal.press("draft\x07", "ready")
    terminal.press("\x03", "nothing was taken")
    terminal.press("s", "❯ drafts")


def test_with_no_model_it_asks_for_one_and_hides_the_key(start, monkeypatch):
    for name in ("MEVEDEL_BASE_URL", "MEVEDEL_MODEL", "MEVEDEL_API_KEY"):
        monkeypatch.delenv(name)
    terminal = start(ready="Where does your model run?")
    terminal.press(f"anthropic{ENTER}", "confirm")
    terminal.paste("dummy-secret\r")
    terminal.see("› " + "•" * 12 + "\n")
    terminal.press(ESC, IDLE)
    assert b"dummy-secret" not in terminal.written


def test_vi_keys(start, server, configure, write):
    configure("vi = true")
    write("notes.md", "the notes")
    terminal = start()
    terminal.press("cut @not", "› notes.md")
    terminal.press(f"\tone two{ESC}", "NORMAL")
    terminal.press("0dwAs\x1bbcwthree\x1b0ve", "VISUAL")
    terminal.press("d", lambda screen: "@file" not in screen)
    terminal.send(f"u{ENTER}")
    assert sent(server).startswith("[file:notes.md -- attached] one three")
    terminal.press(f"next{ESC}ddk", "❯ @file:notes.md one three\nMentions")


def test_vi_puts_a_folded_paste_back_whole(start, server, configure):
    configure("vi = true")
    terminal = start()
    terminal.paste("row\r" * 20)
    terminal.send(f"\nlast{ESC}kddp{ENTER}")
    assert sent(server).strip() == "last\n" + "\n".join(["row"] * 20)


def test_the_bell_rings_only_when_unfocused(start, server):
    server.enqueue(Reply("First."), Reply("Second."))
    terminal = start("one")
    terminal.until_idle("First.")
    assert b"\x07" not in terminal.written
    terminal.press(f"\x1b[Otwo{ENTER}", lambda _: b"\x07" in terminal.written)


def test_copy_reaches_the_terminals_clipboard(start):
    terminal = start("hi")
    terminal.until_idle("OK")
    terminal.press(f"/copy {ENTER}", "2 characters")
    assert b"\x1b]52;c;" + base64.b64encode(b"OK") in terminal.written


@pytest.mark.parametrize(
    ("settings", "environment", "colours"),
    [("", {}, {"ansi"}), ('theme = "dark"', {}, {"exact"}), ("", {"NO_COLOR": "1"}, set())],
)
def test_colours(start, configure, settings, environment, colours):
    configure(settings)
    terminal = start("hi", **environment)
    terminal.until_idle("OK")
    kinds = {"ansi": rb"\x1b\[0;3[0-7][;m]", "exact": rb"[34]8;[25];"}
    assert {kind for kind, form in kinds.items() if re.search(form, terminal.written)} == colours


def test_a_resize_wraps_the_draft_again(start):
    terminal = start()
    terminal.press("word " * 15 + "end", "end")
    fcntl.ioctl(terminal._fd, termios.TIOCSWINSZ, struct.pack("4H", 40, 50, 0, 0))
    assert terminal.see("\n  word").count("❯") == 1


def test_a_theme_that_was_picked_is_kept(start):
    first = start()
    first.press(f"/theme dark {ENTER}", lambda _: b"38;5;" in first.written)
    first.send("\x11")
    assert first.finish() == 0
    assert b"38;5;" in start().written


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs a terminal that wraps lines again")
def test_narrowing_leaves_no_stray_row_and_takes_no_printed_one(root, model, tmp_path):
    def tmux(*words):
        command = ["tmux", "-S", tmp_path / "s", "-f", os.devnull, "-u", *words]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True).stdout

    def see(wanted):
        deadline = time.monotonic() + 30
        while wanted not in (screen := tmux("capture-pane", "-p", "-S", "-")):
            assert time.monotonic() < deadline, screen
        return screen

    used = "sh", "-c", 'seq 40; exec "$@"', "sh"
    tmux("new-session", "-d", "-x", "100", "-y", "30", *used, *MEVEDEL, "--inline", "hi")
    try:
        see("\nOK")
        see("Loaded")  # which may come before the reply or after it
        tmux("send-keys", "-l", "word " * 36 + "end")
        see("end")
        tmux("resize-window", "-x", "40")
        screen = see("\n  word end\n")
        assert screen.count("word") == 36 and re.search(r"(OK|holds\.)\n\n❯ word", screen)
    finally:
        tmux("kill-server")


def test_a_key_that_changes_nothing_draws_nothing(start):
    terminal = start()
    terminal.see("@ attaches")
    terminal.press("a", "❯ a")
    before = len(terminal.written)
    terminal.press("\x1b[C\x1b[999~\x1b[Ib", "❯ ab")
    assert MODEL.encode() not in terminal.written[before:]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, "\x03\x03"])
def test_it_ends_in_order_and_restores_the_terminal(start, server, ending):
    server.enqueue(held("Partly said."))
    terminal = start("go")
    terminal.see("Partly said.")
    (terminal.send if isinstance(ending, str) else terminal.process.send_signal)(ending)
    assert terminal.finish() == 0
    assert not terminal.raw
    assert terminal.frame.count("Partly said.") == 1
    assert b"\x1b[<u\x1b[?1004l\x1b[?2004l" in terminal.written
    start("--continue").see("Partly said.")


def test_a_closed_terminal_ends_it_and_the_draft_survives(start, root):
    master, slave = os.openpty()
    with subprocess.Popen(
        [*MEVEDEL, "--inline"], cwd=root, stdin=slave, stdout=slave, stderr=slave
    ) as process:
        os.close(slave)
        while MODEL.encode() not in os.read(master, 9999):
            pass
        os.write(master, b"unsent!")
        while b"!" not in os.read(master, 9999):
            pass
        os.close(master)
        assert process.wait(30) == 0
    start().see("❯ unsent!")


@pytest.mark.parametrize("keys", ["@", "\x10", "\x14", "\x1bOP"])
def test_no_view_fails_in_a_tiny_window(start, server, keys):
    terminal = start()
    terminal.press(f"@gone.py {keys}", lambda screen: True)
    for size in [(1, 1), (2, 24), (3, 2), (100, 1), (100, 40)]:
        terminal.resize(*size)
        terminal.type(" 日 ")
    terminal.send("\x11")
    assert terminal.finish() == 0 and b"Traceback" not in terminal.written


def test_the_terminal_is_taken_again_after_a_stop(start, server):
    terminal = start()
    terminal.process.send_signal(signal.SIGSTOP)
    terminal.process.send_signal(signal.SIGCONT)
    terminal.see(lambda screen: terminal.written.count(b"\x1b[?2004h") == 2)
    terminal.send(f"still here{ENTER}")
    assert "still here" in sent(server)
