"""What each way of starting may not import. A name with a dot before it is one of ours."""

import os
import re
import subprocess
import sys

import pytest

from testkit.scripted_server import Reply, ToolCall
from tests.support.command_line import MEVEDEL
from tests.support.terminals import IDLE, Recording

ONLY_ON_DEMAND = """PIL pypdfium2 mcp yaml lxml soupsieve bs4.element markdownify keyring pydantic
tree_sitter .target.remote.client .ui.composer.vi .widgets.browser .commands.table"""
SCREENS = "textual prompt_toolkit"


def among(names, loaded):
    return {f"mevedel_tui{name}" if name[0] == "." else name for name in names.split()} & loaded


def imported_by(*command, cwd=None):
    done = subprocess.run([sys.executable, "-v", *command], cwd=cwd, input=b"", capture_output=True)
    assert done.returncode == 0
    return set(re.findall(r"(?m)^import '([\w.]+)'", done.stderr.decode()))


@pytest.mark.parametrize(
    ("modules", "forbidden"),
    [
        ("cli", f"{SCREENS} asyncio msgspec rich platformdirs .launch"),
        (
            "cli ui.first_message ui.composer.early",
            f"{SCREENS} asyncio logging rich.console bs4 .target .session .permissions",
        ),
        (
            "app launch",
            "prompt_toolkit httpx bs4 markdown_it .resolver.dispatch .tools.builtin "
            ".conversation.turn",
        ),
        ("inline.front launch", "textual httpx bs4 markdown_it .tools.builtin"),
    ],
    ids=["--version", "the first key", "the full screen", "--inline"],
)
def test_a_start_waits_for_nothing_that_it_can_do_without(modules, forbidden):
    names = [f"mevedel_tui.{name}" for name in modules.split()]
    loaded = imported_by("-c", f"import {', '.join(names)}")
    assert loaded >= {*names} and not among(f"{forbidden} {ONLY_ON_DEMAND}", loaded)


def test_a_headless_turn_loads_no_screen_and_no_parser_for_its_instructions(root, model, write):
    write("AGENTS.md", "Sé breve.\n")
    model.enqueue(Reply("Hello."))
    loaded = imported_by(*MEVEDEL[1:], "-p", "hi", cwd=root)
    assert "Sé breve." in model.requests[0].body.decode() and "bs4.dammit" in loaded
    assert not among(f"{SCREENS} markdown_it pygments {ONLY_ON_DEMAND}", loaded)


def test_the_first_call_of_any_tool_loads_what_edits_and_commands_need(root, model):
    model.enqueue(Reply(tool_calls=[ToolCall("Glob", {"pattern": "*"})]), Reply("Empty."))
    loaded = imported_by(*MEVEDEL[1:], "-p", "hi", cwd=root)
    assert loaded >= {"sqlite3", "filelock", "tree_sitter_bash", "bs4.dammit"}


@pytest.mark.skipif(sys.platform != "linux", reason="the terminal reads /proc")
def test_a_screen_that_has_had_a_reply_holds_nothing_that_it_has_not_needed(root, model, tmp_path):
    model.enqueue(Reply("Hello."))
    listing = f"open({str(tmp_path / 'loaded')!r}, 'w').write(' '.join(sys.modules))"
    program = f"import sys; from mevedel_tui.cli import main; main(); {listing}"
    with Recording([sys.executable, "-c", program], root, os.environ, 80, 24) as terminal:
        terminal.see("Loaded")
        terminal.send("hi\r")
        terminal.see(lambda screen: "Hello." in screen and IDLE in screen)
        terminal.send("\x04")
        terminal.finish()
    loaded = set((tmp_path / "loaded").read_text().split())
    assert "textual" in loaded and not among(f"chardet prompt_toolkit {ONLY_ON_DEMAND}", loaded)
