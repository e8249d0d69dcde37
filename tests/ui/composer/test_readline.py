import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.mentions.grammar import check
from mevedel_tui.ui.composer.editor import MAX_UNDO_STEPS, difference
from mevedel_tui.ui.composer.readline import COMMANDS, Readline
from mevedel_tui.values.draft import Draft, FileTarget

FAMILY = "👨‍👩‍👧"
A = Draft.bound("@file:a.py", FileTarget("/one/a.py"))
B = Draft.bound("@file:b.py", FileTarget("/two/b.py"))
FOLD = Draft.pasted("many\nlines", "[pasted 2 lines]")


def editor_of(*parts):
    editor = Readline()
    editor.load(Draft.joined(Draft(part) if isinstance(part, str) else part for part in parts))
    return editor


def run(editor, commands):
    for name in commands.split():
        COMMANDS[name](editor)
    return editor


@pytest.mark.parametrize(
    ("before", "commands", "after"),
    [
        ("one two|", "word_left", "one |two"),
        ("|one, two", "word_right word_right", "one, two|"),
        ("a\nb|c\nd", "line_start", "a\n|bc\nd"),
        ("a\nb|c\nd", "line_end right", "a\nbc\n|d"),
        ("|a", "left delete_left", "|a"),
        ("a|", "right delete_right", "a|"),
        ("see src/a.py|", "kill_token_left", "see |"),
        ("see src/a.py|", "kill_word_left", "see src/a.|"),
        ("|one two", "kill_word_right", "| two"),
        ("a|b\nc", "kill_line_end kill_line_end", "a|c"),
        ("a\nb|c", "kill_line_start kill_line_start", "a|c"),
        ("x one two|", "kill_token_left kill_token_left start yank", "one two|x "),
        ("one two|", "kill_token_left left kill_token_left yank yank_older", "two| "),
        ("one two|", "kill_token_left kill_token_left undo", "one |"),
        ("ab|", "transpose", "ba|"),
        ("a|bc", "transpose", "ba|c"),
        ("one two|", "select_word_left newline", "one \n|"),
        ("o|ne", "select_right select_right left", "o|ne"),
        ("a\nb|", "select_all delete_right", "|"),
        ("ab\ncd|", "select_up select_up delete_left", "|"),
        ("abc|", "delete_left delete_left undo", "abc|"),
        ("abc|", "delete_left undo redo", "ab|"),
        (f"a{FAMILY}|", "delete_left", "a|"),
        ("|🇩🇪🇫🇷", "right", "🇩🇪|🇫🇷"),
        ("🇩🇪🇫🇷|", "delete_left", "🇩🇪|"),
        ("👍🏽|", "left", "|👍🏽"),
        ("|e\u0301x", "delete_right", "|x"),
        ("x cafe\u0301|", "kill_word_left", "x |"),
        ("é\x1b|", "delete_left", "é|"),
    ],
)
def test_commands(before, commands, after):
    editor = editor_of(before.replace("|", ""))
    editor.move(before.index("|"))
    run(editor, commands)
    assert f"{editor.text[: editor.cursor]}|{editor.text[editor.cursor :]}" == after


def test_undo_takes_back_a_word_at_a_time():
    editor = Readline()
    for letter in "one two":
        editor.type(letter)
    assert run(editor, "undo").text == "one "


def test_undo_is_bounded():
    editor = Readline()
    for _ in range(MAX_UNDO_STEPS + 7):
        editor.replace(0, 0, Draft("x"))
    assert len(run(editor, "undo " * (MAX_UNDO_STEPS + 7)).text) == 7


def test_vertical_moves_keep_their_column():
    editor = editor_of("日本語\nx\nabcdef")
    editor.move(len(editor.text) - 2)
    assert editor.move_row(-1) and editor.move_row(-1) and not editor.move_row(-1)
    assert editor.cursor == 2


def test_a_binding_survives_kill_and_yank():
    editor = run(editor_of("see ", A), "kill_token_left kill_token_left yank")
    assert editor.draft == editor_of("see ", A).draft


def test_extending_a_mention_unbinds_it_until_undo():
    editor = editor_of(A, " ", B)
    editor.type("c")
    assert editor.draft.bindings == A.bindings
    assert len(run(editor, "undo").draft.bindings) == 2


def test_a_fold_is_one_thing_until_it_is_opened():
    assert run(editor_of("a ", FOLD), "left").cursor == 2
    assert run(editor_of("a ", FOLD), "delete_left").draft == Draft("a ")
    assert run(editor_of(FOLD), "kill_word_left yank").draft == FOLD
    assert run(editor_of(FOLD), "unfold").draft == Draft.pasted("many\nlines")
    assert run(editor_of(FOLD), "unfold undo").draft == FOLD


@given(st.lists(st.sampled_from([*COMMANDS, *" .x#@", FAMILY, A, B, FOLD]), max_size=60))
def test_no_sequence_of_keys_retargets_a_binding_or_cuts_a_fold(steps):
    editor = editor_of(A, " and ", FOLD, " ", B)
    targets = {b.token: b.target for b in A.bindings + B.bindings}
    for step in steps:
        if isinstance(step, Draft):
            editor.place(*editor.target, step)
        else:
            COMMANDS[step](editor) if step in COMMANDS else editor.type(step)
        check(editor.draft)
        assert 0 <= editor.cursor <= len(editor.text)
        assert all(targets[each.token] == each.target for each in editor.draft.bindings)
        assert editor.text.count("[") == editor.text.count("]") == len(editor.folds)


@given(st.text("ab ", max_size=8), st.text("ab ", max_size=8), st.integers(0, 8))
def test_a_difference_gives_the_new_text(old, new, cursor):
    start, end, inserted = difference(old, new, min(cursor, len(new)))
    assert start <= end and old[:start] + inserted + old[end:] == new


def test_the_cursor_says_which_of_equal_differences_was_meant():
    assert difference("aa", "aaa", 1) == (0, 0, "a")
    assert difference("aa", "aaa", 3) == (2, 2, "a")
