import asyncio
import json
import threading
from functools import cache

import pytest

from mevedel_tui.commands.table import COMMANDS
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.ui.text import markdown
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.transcript.timeline import Timeline
from mevedel_tui.ui.views import pager
from mevedel_tui.ui.views.help import SCOPES, help_chapters
from mevedel_tui.values.actions import ACTIONS, Keymap
from mevedel_tui.values.entries import ROOT, AgentState
from mevedel_tui.widgets.main_screen import MainScreen
from testkit.screens import at_the_screen
from testkit.scripted_server import Reply
from testkit.scripting import until
from tests.support.mcp_server import png
from tests.support.transcripts import prompt, reply, result

SLOW = Reply("tick " * 5000, rate=50)


async def test_the_welcome_gives_way_to_a_conversation(root, model):
    model.enqueue(Reply("It **works** [bold]so[/]."))
    async with at_the_screen(root) as user:
        await user.sees("@ ", "$ ", "/ ", "Ctrl+O", "call a skill", "scripted · ask")
        user.say("hello")
        await user.sees("❯ hello", "It works [bold]so[/].")
        assert "call a skill" not in user.screen and user.draft == ""


async def test_the_tray_follows_the_draft_and_a_key_grants(root, model, write, tmp_path):
    write("[red]a.py", "x = 1\n")
    (outside := tmp_path / "far.txt").write_text("far_marker")
    async with at_the_screen(root, (200, 30)) as user:
        user.press(*f"@file:{{[red]a.py}} @file:{outside} @file:gone.py ")
        await user.sees("+ [red]a.py", "needs permission", "Alt+G grants it", "missing", "of 128k")
        user.press("alt+g")
        await user.sees("Granted 1 file")
        await until(lambda: "needs permission" not in user.screen)
        user.press("enter")
        await until(lambda: model.requests and "request ~" not in user.screen)
        assert b"far_marker" in model.requests[0].body


async def test_a_full_tray_shows_its_problems_first(root, model, write):
    names = [write(f"{n}.py", "x").name for n in range(20)]
    async with at_the_screen(root) as user:
        user.paste(" ".join(f"@file:{name}" for name in [*names, "gone.py"]) + " ")
        await user.sees("✗ gone.py", "5 of 21 mentions")


async def test_waiting_messages_show_their_fate_and_can_be_taken_back(root, model):
    model.enqueue(SLOW)
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("tick", "Esc interrupt")
        user.press(*"left", "enter", *"later", "alt+q")
        await user.sees("steering  left", "queued    later")
        user.press("escape")
        await user.sees("held      left", "Enter sends", "F1 help")
        user.press("alt+up")
        await until(lambda: user.draft == "later" and "held      later" not in user.screen)


async def test_a_stream_and_its_spinner_cause_no_layout_and_idle_has_no_timer(
    root, model, monkeypatch
):
    model.enqueue(SLOW)
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("tick", " 1s")
        layouts = []
        monkeypatch.setattr(MainScreen, "_refresh_layout", lambda *a, **k: layouts.append(a))
        await user.sees(" 2s")
        assert layouts == []
        monkeypatch.undo()
        user.press("escape")
        await user.sees("F1 help")
        timers = asyncio.get_running_loop()._scheduled
        await until(lambda: not any("mevedel" in repr(timer) for timer in timers))


async def test_ctrl_c_does_the_least_drastic_thing(root, model):
    model.enqueue(SLOW)
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("tick")
        user.press(*"precious", "ctrl+c")
        await user.sees("brings it back")
        assert user.draft == "" and user.interface.session.status.busy
        user.press("up")
        await until(lambda: user.draft == "precious")
        user.press("ctrl+c", "ctrl+c")
        await user.sees("Interrupted", "Ctrl+C again quits")
        assert user.app.is_running
        user.press("ctrl+c")
        await until(lambda: not user.app.is_running)


async def test_the_preview_opens_at_the_new_message_and_is_what_is_sent(root, model, write):
    write("a.py", "".join(f"line_{n}\n" for n in range(3000)))
    async with at_the_screen(root) as user:
        user.press(*"see @file:a.py @file:gone.py ", "ctrl+t")
        await user.sees("gone.py is not attached", "see [file:a.py -- attached]", "of 128k tokens")
        user.press("G")
        await user.sees("line_2999")
        user.press("g", "tab")
        await user.sees("Tools ─")
        user.press("r")
        await user.sees('"model": "scripted"')
        user.press("y", "ctrl+t")
        await user.is_back()
        assert not model.requests
        user.press("enter")
        await until(lambda: model.requests)
        assert json.loads(user.app.clipboard) == model.requests[0].json


async def test_the_preview_is_typeset_off_the_loop(root, model, monkeypatch):
    threads, scroll = [], pager.ChapterScroll

    def noting(chapters, palette):
        threads.extend(threading.current_thread() for _ in chapters)
        return scroll(chapters, palette)

    monkeypatch.setattr(pager, "ChapterScroll", noting)
    async with at_the_screen(root) as user:
        user.press("a", "ctrl+t")
        await user.sees("New message")
    assert threads and threading.main_thread() not in threads


async def test_the_preview_says_why_there_is_no_request(root):
    async with at_the_screen(root) as user:
        await user.is_asked("Where does your model run?")
        user.press("escape", "ctrl+t")
        await user.sees("No request", "--local")


async def test_the_palette_takes_keys_typed_ahead_and_spares_the_draft(root, model):
    async with at_the_screen(root) as user:
        user.press(*"mine", "ctrl+p", *"shift+tab", "enter", *" too")
        await user.sees("scripted · edits", "mine too")
        user.press("ctrl+p", *"plan", "enter")
        await user.sees("edits · plan")
        assert user.draft == "mine too"


async def test_help_and_hints_show_the_users_own_keys(root, model, configure):
    configure('[keys]\n"app.help" = ["f2"]\n"app.browse" = ["f3"]')
    async with at_the_screen(root, (120, 40)) as user:
        await user.sees("F3 browse", "F2 help")
        user.say("/help")
        await user.sees("F3  ", "/model [NAME]")
        user.press("f2")
        await user.is_back()


def test_help_leaves_out_no_action_and_no_command():
    text = "\n".join(each.source for each in help_chapters(Keymap(), palette_for("dark")))
    assert set(SCOPES) == {action.scope for action in ACTIONS}
    assert all(action.help in text for action in ACTIONS if action.keys)
    assert all(f"/{name} " in text for name in COMMANDS)


async def test_a_search_takes_the_keys_typed_right_after_its_own(root, model):
    model.enqueue(Reply("a needle here"))
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("needle", "F1 help")
        user.press("ctrl+s", *"needle")
        await user.sees("/ needle", "1 of 1")
        assert user.draft == ""


async def test_the_transcript_has_its_own_keys_and_a_paste_returns_to_the_draft(root, model):
    model.enqueue(Reply("copy me"))
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("copy me", "F1 help")
        user.press("ctrl+up")
        await user.sees("y copy", "Esc back")
        user.press("y")
        await user.sees("7 characters")
        assert user.app.clipboard == "copy me"
        user.paste("dropped")
        await user.sees("│ dropped", "F1 help")


async def test_keys_follow_the_focus_within_one_burst(root, model):
    model.enqueue(Reply("copy me"))
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("copy me", "F1 help")
        user.press("a", "ctrl+up", "y", "escape", *"joy", "ctrl+s", *"me", "escape", "escape", "s")
        await until(lambda: user.draft == "ajoys")
        await until(lambda: user.app.clipboard == "copy me")


async def test_an_interrupt_is_told_once(root, model):
    model.enqueue(SLOW)
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("tick")
        user.press("escape")
        await user.sees("Interrupted.", "F1 help")
        assert user.screen.count("Interrupted.") == 1


async def test_a_resumed_agent_row_shows_how_the_agent_ended(root, model, places):
    log = Sessions(places).create()
    log.add(ROOT, prompt("go"))
    log.add(ROOT, result("Agent", "audit", "Started.", summary="started", agent="root/audit"))
    log.add("root/audit", AgentState("explorer", "active"))
    log.add("root/audit", AgentState("explorer", "failed"))
    log.save()
    log.close()
    async with at_the_screen(root, resume="") as user:
        await user.sees("Agent audit · failed")


async def test_the_markdown_parser_is_never_loaded_on_the_loop(root, model, monkeypatch):
    threads, parser = [], markdown._parser.__wrapped__
    noting = cache(lambda: threads.append(threading.current_thread()) or parser())
    monkeypatch.setattr(markdown, "_parser", noting)
    monkeypatch.setattr("mevedel_tui.app.warm", lambda: None)
    async with at_the_screen(root) as user:
        user.app.main.transcript.load(Timeline([reply("It *works*.")]))
        await user.sees("It works.")
    assert threading.main_thread() not in threads


async def test_files_that_were_sent_still_rank_first_after_a_restart(root, model, write):
    for name in ("a/quartz.py", "b/quartz.py"):
        write(name)
    async with at_the_screen(root) as user:
        user.say("see @file:b/quartz.py ")
        await until(lambda: model.requests)
    async with at_the_screen(root) as user:
        await user.interface.composer.start()
        user.press(*"@quartz")
        await user.sees("› b/quartz.py  recent", "a/quartz.py")


async def test_the_browser_opens_by_key_command_and_link(root, model, write):
    write("src/a.py", "first\nsecond_line\n")
    model.enqueue(Reply("See src/a.py:2"))
    async with at_the_screen(root) as user:
        user.say("go")
        await user.sees("See src/a.py:2", "F1 help")
        for opening, shown in [
            (["ctrl+o"], "Everything that"),
            ([*"/browse", "enter"], "Everything that"),
            (["ctrl+up", "o"], "second_line"),
        ]:
            user.press(*opening)
            await user.is_asked(shown)
            user.press("ctrl+o")
            await user.is_back()


async def test_a_theme_changes_at_once(root, model):
    async with at_the_screen(root) as user:
        user.say("/theme light")
        light = palette_for("light").colours.background
        await until(lambda: user.app.main.styles.background.hex.lower() == light)
        assert user.app.main.palette.name == "light"
        user.say("/theme dark")
        status, dark = user.app.main.status, palette_for("dark").base.bgcolor
        await until(lambda: all(each.style.bgcolor == dark for each in status.render_line(0)))


@pytest.mark.parametrize("size", [(1, 1), (20, 5), (200, 60)])
async def test_every_view_opens_at_any_size(root, model, size):
    async with at_the_screen(root, size) as user:
        for key in ("ctrl+t", "f1", "ctrl+p"):
            user.press(*"@file:x ", key)
            await until(lambda: not user.app.main.is_active)
            await user.pilot.resize_terminal(size[0] + 3, size[1] + 1)
            user.press("down", "pagedown", "escape")
            await user.is_back()
        assert user.app.is_running


@pytest.mark.parametrize(
    "keys", [[], [*"@"], ["f1"], ["ctrl+t"], ["ctrl+p"], ["ctrl+f"], ["ctrl+o", "slash", "a"]]
)
async def test_no_view_fails_in_a_tiny_window(root, model, write, keys):
    write("a.py", "日本\n")
    model.enqueue(Reply("| a | b |\n|-|-|\n| 日本 | 2 |\n\n1. one\n\n```\ncode\n```"))
    async with at_the_screen(root) as user:
        user.say("@a.py @b.py ")
        await user.sees("code", "F1 help")
        user.press(*"@a.py ", *keys)
        await user.pilot.pause()
        for size in [(1, 1), (2, 24), (80, 1), (5, 3), (9, 2), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            user.press("down", "pagedown")
            await user.pilot.pause()
        assert user.app.is_running and user.screen.strip()


async def test_a_copied_image_goes_by_its_name_in_the_tray_and_its_row(root, model, tmp_path):
    (shot := tmp_path / "shot.png").write_bytes(png())
    model.enqueue(Reply("A picture."))
    async with at_the_screen(root, (200, 30)) as user:
        user.paste(str(shot))
        await user.sees("+ …/shot.png")
        user.press("enter")
        await user.sees("Attached …/shot.png", "A picture.")
        assert ".mevedel/state" not in user.screen
