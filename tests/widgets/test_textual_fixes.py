import ast
import asyncio
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver

from mevedel_tui.ui.presses import Pasted
from mevedel_tui.ui.terminal_input import ESCAPE_SECONDS, InputSplitter, decode
from mevedel_tui.widgets import textual_fixes
from mevedel_tui.widgets.textual_fixes.app import FixedApp
from mevedel_tui.widgets.textual_fixes.parsing import reports_in


def parsed(*reads):
    splitter, parser = InputSplitter(), XTermParser()
    pieces = [piece for read in reads for piece in splitter.feed(read.encode())]
    return [name for each in decode([*pieces, *splitter.flush()]) for name in names(each, parser)]


def names(decoded, parser):
    if isinstance(decoded, str):
        return [type(report).__name__ for report in reports_in(decoded, parser)]
    return [("paste", decoded.text) if isinstance(decoded, Pasted) else decoded.name]


@pytest.mark.parametrize(
    ("sent", "expected"),
    [
        ("a\r\n", "a enter ctrl+j"),
        ("\x1b\r", "alt+enter"),
        ("\x1b[27;2;13~", "shift+enter"),
        ("\x1b[27;5;13~", "ctrl+enter"),
        ("\x1b[13;2u", "shift+enter"),
        ("\x1bd\x1b\x7fx", "alt+d alt+backspace x"),
        ("\x1b[57441;2u\x1b[97;2;65u", "A"),
        ("\x1bD", "alt+shift+d"),
        ("\x1b\x1b", "escape escape"),
        ("\x1b[A\x1bOP\x1b[Z\x1b[1;5D", "up f1 shift+tab ctrl+left"),
        ("\x1b[O\x1b[I", "AppBlur AppFocus"),
        ("\x1b[<0;3;4M", "MouseDown"),
        ("\x1b[?62;22cx", "x"),
        ("\x1b[?2026;2$y", "TerminalSupportsSynchronizedOutput"),
        ("\x1b[" + "1;" * 40 + "zx", "x"),
        ("\x1b[97;3;229u", "å"),  # Option+A on a Mac
        ("\x1b[[A\x1b\t", "f1 shift+tab"),  # the Linux console
        ("\x1b[a\x1bOd\x1b[3^\x1b[7$", "shift+up ctrl+left ctrl+delete shift+home"),  # rxvt
        ("\x1bOq\x1bOk", "1 plus"),  # a keypad in application mode
        ("\x1b[0;;12354:12426:12364:12392:12358:12290u", "あ り が と う ideographic_full_stop"),
    ],
)
def test_keys(sent, expected):
    assert parsed(sent) == parsed(*sent) == expected.split()


@given(st.lists(st.sampled_from(["\x1b", "[31m", "[200~", "[201", "\r", "é", "\x1b[O"])), st.data())
def test_all_of_a_paste_is_data_wherever_reads_cut_it(parts, data):
    text = "".join(parts)
    sent = f"a\x1b[200~{text}\x1b[201~b"
    cut = data.draw(st.integers(0, len(sent)))
    assert parsed(sent[:cut], sent[cut:]) == parsed(*sent) == ["a", ("paste", text), "b"]


def test_a_paste_that_never_ends_is_still_a_paste():
    assert parsed("\x1b[200~rm -rf\r") == [("paste", "rm -rf\r")]


def test_only_a_lone_escape_is_waited_for_briefly():
    splitter = InputSplitter()
    assert splitter.patience is None
    assert not list(splitter.feed(b"\x1b")) and splitter.patience == ESCAPE_SECONDS
    assert not list(splitter.feed(b"[20")) and splitter.patience > 1


def private_names():
    """Each `_name` that the work-arounds use on Textual's objects, or override in its classes."""
    trees = [ast.parse(path.read_text()) for path in Path(textual_fixes.__path__[0]).glob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    defined = {
        node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    return {name for name in used | defined if name.startswith("_") and not name.endswith("__")}


OURS = """_borrower _early _has_terminal _in_full_view _reader _reports _serve _stand_ins _take_over
_taker _taking_over"""


async def test_each_private_name_of_textual_that_we_rely_on_still_exists():
    async with App().run_test() as pilot:
        screen = pilot.app.screen
        owners = pilot.app, screen, screen._styles_cache, LinuxDriver(pilot.app)
        missing = {name for name in private_names() if not any(hasattr(o, name) for o in owners)}
    assert missing == set(OURS.split())


def test_textual_is_pinned_to_the_version_that_the_work_arounds_were_tried_on():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert f"textual=={version('textual')}" in project["dependencies"]


async def test_tasks_are_not_eager():
    async with FixedApp().run_test():
        assert asyncio.get_running_loop().get_task_factory() is None


async def test_a_crash_prints_no_variables(capsys):
    class Failing(FixedApp):
        def on_app_blur(self):
            key = "-".join(("dummy", "secret"))
            raise ValueError(len(key))

    with pytest.raises(ValueError):
        async with Failing().run_test() as pilot:
            pilot.app.post_message(events.AppBlur())
            await pilot.pause()
    printed = capsys.readouterr().err
    assert "ValueError" in printed and "dummy-secret" not in printed
