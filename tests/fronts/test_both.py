"""What both interactive fronts must do alike: the real program, on a real pty."""

import base64
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from mevedel_tui.ui.dialogs.base import OPENING_SECONDS
from testkit.scripted_server import MODEL, Reply
from testkit.scripting import call
from tests.support.client import text_of
from tests.support.command_line import MEVEDEL
from tests.support.terminals import Recording, x_server

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the pty driver reads /proc")

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture(params=[[], ["--inline"]], ids=["full screen", "inline"])
def start(request, root, model):
    def started(**variables):
        environment = {**os.environ, "TERM": "xterm-256color", **variables}
        terminal = Recording([*MEVEDEL, *request.param], root, environment, 100, 24)
        terminal.wait_for(MODEL, 60)
        return terminal

    return started


def exchange(terminal, server, keys):
    """The last message of the request that the keys send, once it is answered."""
    number = len(server.requests)
    server.enqueue(Reply(answer := f"Answer {number}."))
    terminal.send(keys)
    terminal.until_idle(answer)
    return server.requests[number].json["messages"][-1]


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def test_every_spelling_of_a_drop_reaches_the_model(start, server, tmp_path):
    with start() as terminal:
        terminal.send("\x1b[O")  # a drag takes the focus away
        for number, case in enumerate(json.loads((CASES / "drops.json").read_text())):
            folder = tmp_path.resolve() / str(number)
            fill(folder, {name: f"content-{n}-\n" for n, name in enumerate(case["files"])})
            terminal.paste(case["paste"].replace("{DIR}", str(folder)))
            message = text_of(exchange(terminal, server, " look\r"))
            attached = [case["files"][int(n)] for n in re.findall(r"content-(\d+)-", message)]
            assert attached == list(dict.fromkeys(case["expect"])), case["name"]


def test_every_typed_mention_reaches_the_model(start, server, root):
    with start() as terminal:
        for case in json.loads((CASES / "mentions.json").read_text()):
            fill(root, files := case["files"])
            message = text_of(exchange(terminal, server, f"{case['prompt']} \r"))
            # Cases reuse file names, so the model hears that an earlier case's file has changed.
            message = re.sub(r"(?s)has changed since you saw it.*?</system-reminder>", "", message)
            reached = {name for name, content in files.items() if content.strip() in message}
            assert set(case["attached"]) <= reached, case["name"]
            assert not reached & set(case["not_attached"]), case["name"]
            for top in {root / Path(name).parts[0] for name in files}:
                shutil.rmtree(top) if top.is_dir() else top.unlink()


@pytest.mark.skipif(not all(map(shutil.which, ("Xvfb", "xclip"))), reason="needs Xvfb and xclip")
def test_a_clipboard_image_goes_from_ctrl_v_into_the_request(start, server, monkeypatch):
    Image.new("RGB", (4, 4), "red").save(png := io.BytesIO(), "PNG")
    xclip = ["xclip", "-selection", "clipboard", "-target", "image/png"]
    with x_server() as display:
        monkeypatch.setenv("DISPLAY", display)
        subprocess.run(xclip, input=png.getvalue(), stderr=subprocess.DEVNULL, check=True)
        with start() as terminal:
            parts = exchange(terminal, server, "what is\x16this\r")["content"]
    [url] = [part["image_url"]["url"] for part in parts if "image_url" in part]
    assert base64.b64decode(url.removeprefix("data:image/png;base64,")) == png.getvalue()


def test_a_dialogs_field_has_the_real_cursor(start):
    with start() as terminal:
        terminal.press(
            "\x10日本x\x1b[D", lambda _: (terminal.before_cursor or "").endswith("› 日本")
        )
        terminal.press("\x1b[27uab", lambda _: (terminal.before_cursor or "").endswith(" ab"))


def test_a_signal_ends_the_editor_too_and_keeps_the_draft(start, write):
    editor = write("edit", "#!/bin/sh\necho editor $$.; read line\n")
    editor.chmod(0o755)
    with start(VISUAL=str(editor)) as terminal:
        screen = terminal.press("precious\x07", re.compile(r"editor \d+\.").search)
        terminal.process.send_signal(signal.SIGTERM)
        assert terminal.finish() == 0 and not terminal.raw
        assert not Path("/proc", re.search(r"editor (\d+)", screen)[1]).exists()
        assert terminal.written.rfind(b"[?2004l") > terminal.written.rfind(b"[?2004h")
    with start() as terminal:
        terminal.see(re.compile("[│❯] precious").search)


def test_a_paste_with_no_brackets_is_one_draft(start, server):
    with start() as terminal:
        terminal.press("first\r\tsecond\rthird\r", "third")
        assert not server.requests
        assert "first\n\tsecond\nthird" in text_of(exchange(terminal, server, "\r"))


def test_words_typed_at_an_approval_deny_it(start, server, root):
    server.enqueue(call("Bash", command="touch made"), Reply("Waiting."))
    with start() as terminal:
        terminal.press("go\r", "allow once")
        time.sleep(2 * OPENING_SECONDS)
        terminal.type("actually wait\r")
        terminal.until_idle("Waiting.")
    assert "actually wait" in text_of(server.requests[1].json["messages"][-1])
    assert not (root / "made").exists()


def test_a_queued_message_is_shown_again_after_a_hang_up(start, server):
    server.enqueue(Reply("Slowly. " * 500, rate=5))
    with start() as terminal:
        terminal.press("go\r", "Slowly.")
        terminal.press("and then this\x1bq", "queued")
        terminal.process.send_signal(signal.SIGHUP)
        terminal.finish()
    with start() as terminal:
        terminal.see("and then this")
