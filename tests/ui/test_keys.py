import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.ui.keys import keys_in
from mevedel_tui.ui.presses import Key
from mevedel_tui.ui.terminal_input import InputSplitter
from mevedel_tui.values.actions import ACTIONS


@pytest.mark.parametrize(
    ("sequence", "name"),
    [
        ("\x1f", "ctrl+underscore"),
        ("\x08", "backspace"),
        ("\x1b\x7f", "alt+backspace"),
        ("\x1bB", "alt+shift+b"),
        ("\x1bOA", "up"),
        ("\x1b[1;6D", "ctrl+shift+left"),
        ("\x1b[3;5~", "ctrl+delete"),
        ("\x1b[11~", "f1"),
        ("\x1b[9;2u", "shift+tab"),
        ("\x1b[99;69u", "ctrl+c"),  # with Caps Lock on
        ("\x1b[122;10u", "shift+super+z"),
        ("\x1b[47;5u", "ctrl+slash"),
        ("\x1b[57414u", "enter"),
        ("\x1b[57376u", "f13"),
        ("\x1b[57363u", "menu"),
        ("\x1b[57400;5u", "ctrl+1"),  # on the keypad
        ("\x1b[97;33u", "meta+a"),
        ("\x1b[1;5q", "ctrl+1"),  # this and the next are mintty's
        ("\x1b[1;6u", "ctrl+shift+5"),
        ("\x1b[25^", "ctrl+f13"),  # this and the rest are rxvt's
        ("\x1b[7@", "ctrl+shift+home"),
        ("\x1b[23$", "shift+f11"),
    ],
)
def test_keys_are_named_as_in_the_keymap(sequence, name):
    assert [(key.name, key.text) for key in keys_in(sequence)] == [(name, "")]


@pytest.mark.parametrize("sequence", ["\x1b[999~", "\x1b[57441;2u", "\x1b[97;1:3u", "\x1b[?1u"])
def test_what_is_no_key_types_nothing(sequence):
    assert not list(keys_in(sequence))


def test_an_input_method_commits_many_characters_at_once():
    codes = ":".join(str(ord(each)) for each in "こんにちは")
    assert list(keys_in(f"\x1b[0;;{codes}u")) == [Key(each, each) for each in "こんにちは"]


@given(st.lists(st.sampled_from(["\x1b", "\x1b[", *"0127;:u~AOß\x7f\x00", "9999999"])).map("".join))
def test_no_input_types_a_control_character(data):
    splitter = InputSplitter()
    pieces = [
        each for each in (*splitter.feed(data.encode()), *splitter.flush()) if isinstance(each, str)
    ]
    typed = "".join(key.text for piece in pieces for key in keys_in(piece))
    assert all(each >= " " and each != "\x7f" for each in typed)


@pytest.mark.parametrize("sequence", ["\x1b[7$", "\x1b[23$"])
def test_a_shifted_key_of_rxvt_is_not_taken_for_an_unfinished_sequence(sequence):
    assert list(InputSplitter().feed(sequence.encode())) == [sequence]


def test_a_terminal_can_send_each_key_of_the_manual():
    typed = [chr(code) for code in range(128)]
    held = range(1, 17)
    sequences = [
        *typed,
        *(f"\x1b[{ord(each)};{bits}u" for each in typed for bits in held),
        *(f"\x1b[1;{bits}{letter}" for letter in "ABCDHFP" for bits in held),
        *(f"\x1b[{number};{bits}~" for number in (3, 5, 6) for bits in held),
        *(f"\x1bO{letter}" for letter in "PQRS"),
    ]
    decoded = {key.name for each in sequences for key in keys_in(each)}
    assert {key for action in ACTIONS for key in action.keys} - decoded == set()
