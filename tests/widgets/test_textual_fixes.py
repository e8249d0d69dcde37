import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from textual import events

from mevedel_tui.ui.terminal_input import ESCAPE_SECONDS, Splitter
from mevedel_tui.widgets.textual_fixes.app import FixedApp
from mevedel_tui.widgets.textual_fixes.parsing import InputParser


def parsed(*reads):
    splitter = Splitter()
    pieces = [piece for read in reads for piece in splitter.feed(read.encode())]
    return [name(event) for event in InputParser().messages([*pieces, *splitter.flush()])]


def name(event):
    if isinstance(event, events.Paste):
        return ("paste", event.text)
    return event.key if isinstance(event, events.Key) else type(event).__name__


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
    splitter = Splitter()
    assert splitter.patience is None
    assert not list(splitter.feed(b"\x1b")) and splitter.patience == ESCAPE_SECONDS
    assert not list(splitter.feed(b"[20")) and splitter.patience > 1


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
