"""In the tables, `|` stands before the character under the cursor."""

from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.mentions.grammar import check
from mevedel_tui.ui.composer.keyboard import ComposerKeys
from mevedel_tui.ui.composer.positions import along_line
from mevedel_tui.ui.composer.readline import Readline
from mevedel_tui.ui.composer.vi.modes import Vi
from mevedel_tui.ui.keys import keys_in
from mevedel_tui.ui.presses import Key, Presses
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.draft import Draft, FileTarget
from mevedel_tui.values.errors import MevedelError

ESC = "\x1b"
FAMILY = "👨‍👩‍👧"
A = Draft.bound("@file:a.py", FileTarget("/one/a.py"))
FOLD = Draft.pasted("many\nlines", "[pasted 2 lines]")
MIXED = Draft.joined([A, Draft(" and "), FOLD, Draft("\nlast line")])


def edited(draft, keys, cursor=0):
    editor = Readline()
    vi = Vi(editor)
    vi.press(Key("escape"))
    editor.load(draft, cursor)
    for character in keys:
        key = next(keys_in(character))
        if vi.wants(key):
            vi.press(key)
        elif key.name == "backspace":
            editor.replace(max(editor.cursor - 1, 0), editor.cursor, Draft())
        else:
            editor.type(key.text)
    return editor


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("|one.two three", "w", "one|.two three"),
        ("|one.two three", "W", "one.two |three"),
        ("|one.two three", "2e", "one|.two three"),
        ("|one.two three", "E", "one.tw|o three"),
        ("one.two t|hree", "2b", "one.|two three"),
        ("one.two |three", "B", "|one.two three"),
        ("one t|wo", "ge", "on|e two"),
        ("|a\n\nb", "w", "a\n|\nb"),
        ("  o|ne", "0", "|  one"),
        ("  on|e", "^", "  |one"),
        ("|one\ntwo", "$", "on|e\ntwo"),
        ("|one\ntwo", "9l", "on|e\ntwo"),
        ("|a\n b\n  c", "G", "a\n b\n  |c"),
        ("a\n b\n  |c", "2gg", "a\n |b\n  c"),
        ("a|b\ncd\nef", "2j", "ab\ncd\ne|f"),
        ("|a,b,c,d", "f,;;,", "a,b|,c,d"),
        ("|ab,c,d", "t,;", "ab,|c,d"),
        ("a,b,|c", "2T,", "a,|b,c"),
        ("|f(a[1], (b)) c", "%", "f(a[1], (b)|) c"),
        ("|a\nb\n\nc", "}", "a\nb\n|\nc"),
        (f"|{FAMILY}é!", "xl", "é|!"),
        ("|a b c d e", "2d2w", "|e"),
        ("one |two\nthree", "dw", "one| \nthree"),
        ("|one two", f"cwsix{ESC}", "si|x two"),
        ("|a,b", "dfz", "|a,b"),
        ("a\n|b\nc", "dj", "|a"),
        ("a\n|b", "ddP", "|b\na"),
        ("|a\nb", "yyj2p", "a\nb\n|a\na"),
        ("|ab", "xp", "b|a"),
        ("ab|c", "2X", "|c"),
        ("a|bc", "D", "|a"),
        ("a|bc", f"Cx{ESC}", "a|x"),
        ("a|bc\nd", f"Sx{ESC}", "|x\nd"),
        ("|abc", f"2sx{ESC}", "|xc"),
        ("|abc", "2rx", "x|xc"),
        ("|abc", "4rx", "|abc"),
        ("|aBc", "2~", "Ab|c"),
        ("|a\n  b\nc", "3J", "a b| c"),
        ("|a b", "gUiw", "|A b"),
        ("|a\nb", ">j<<", "|a\n    b"),
        ("|a", f"ob{ESC}Oc{ESC}", "a\n|c\nb"),
        (" |b", f"Ia{ESC}Ac{ESC}", " ab|c"),
        ("|a", f"3a-{ESC}", "a--|-"),
        ("|abc", f"Rxyzw\x7f\x7f{ESC}", "x|yc"),
        ("one t|wo six", "daw", "one |six"),
        ("one t|wo", "daw", "on|e"),
        ('|say "a b" now', f'ci"x{ESC}', 'say "|x" now'),
        ("f(a, (|b))", "d2i(", "f(|)"),
        ("{\n  |a\n}", "di{", "{\n|}"),
        ("a\n|b\n\nc", "dap", "|c"),
        ("|one two", "ved", "| two"),
        ("one t|wo", "viwohU", "one| TWO"),
        ("|a\nb\nc", "Vjd", "|c"),
        ("|one two", "yewviwp", "one on|e"),
        ("|a b c d", "dw.", "|c d"),
        ("|abcde", "x3.", "|e"),
        ("|a b", f"cwxz\x7fy{ESC}w.", "xy x|y"),
        ("|abcde", "vld.", "|e"),
        ("|a b", f"cwone two{ESC}u", "|a b"),
        ("|abc", "xx2u\x12", "|bc"),
        ("|a b", '"kyw"_dw"kP', "a| b"),
        ("|a\nb\nc", f"qqA!{ESC}jq2@q", "a!\nb!\nc|!"),
        ("|a\nb\nc", f"qqA!{ESC}jq9@qu", "a!\n|b\nc"),
    ],
)
def test_keys_do_what_they_do_in_vim(before, keys, after):
    editor = edited(Draft(before.replace("|", "")), keys, before.index("|"))
    assert f"{editor.text[: editor.cursor]}|{editor.text[editor.cursor :]}" == after


@pytest.mark.parametrize("keys", ["ddp", "ddu", '"addG"ap', "Vdp", "DP", "J", ">>", "WgU$", "dWP"])
def test_mentions_and_pastes_travel_whole(keys):
    draft = edited(MIXED, keys).draft
    assert [each.target for each in draft.bindings] == [FileTarget("/one/a.py")]
    assert [each.folded for each in draft.pastes] == ["many\nlines"]


def test_a_change_of_case_or_indent_leaves_pasted_text_pasted_and_a_mention_bound():
    draft = Draft.joined([Draft.pasted("Straße @B.PY\nONE "), A])
    shifted = Draft.joined([Draft("    "), Draft.pasted("straße @b.py\n    one "), A])
    assert edited(draft, "guG>G").draft == shifted
    assert edited(draft, "gUj").draft.pastes == Draft.pasted("STRASSE @B.PY\nONE ").pastes


@given(
    st.lists(st.sampled_from([*'hjklwbeWE0$G%;dcyxXsrJD~pPoiaARvV.u2>"q@(', "iw", "f ", "gU", ESC]))
)
def test_no_keys_corrupt_a_draft_and_undo_brings_it_back(keys):
    editor = edited(MIXED, "".join(keys)[:30])
    check(editor.draft)
    assert 0 <= editor.cursor <= len(editor.text)
    assert editor.text.count("[") == editor.text.count("]") == len(editor.folds)
    history = [editor.draft]
    for _ in range(60):
        editor.undo()
        history.append(editor.draft)
    assert history[-1] == Draft() and (MIXED in history or "u" in keys)


def test_a_count_cannot_flood_the_draft():
    with pytest.raises(MevedelError, match="over 2,000,000"):
        edited(Draft("x" * 100), "yy99999999p")


@pytest.fixture
def press(composer):
    composer.use_vi()
    keys = ComposerKeys(
        composer, Keymap(), Presses(), lambda _: composer.take(), print, nullcontext
    )

    async def press(*pieces):
        return [await keys.take(key) for piece in pieces for key in keys_in(piece)][-1]

    return press


async def test_only_an_esc_with_nothing_to_leave_is_left_to_interrupt(press):
    assert [await press(*keys, ESC) for keys in ("a", "d", "v", "")] == [True, True, True, False]


async def test_esc_with_a_letter_close_behind_is_no_alt_chord(composer, press):
    await press("one two", f"{ESC}b", "D")
    assert (composer.draft.text, composer.vi.label) == ("one ", "NORMAL")


async def test_each_message_starts_in_insert_mode(composer, press):
    await press("one", ESC, "\r", "two")
    assert (composer.draft.text, composer.vi.label) == ("two", "INSERT")


async def test_dot_repeats_a_completed_mention_with_its_binding(composer, press):
    await press("see", ESC, "o@notes", "\t", ESC, ".")
    assert [each.token for each in composer.draft.bindings] == ["@file:notes.md"] * 2


async def test_a_selection_is_one_whether_vi_or_the_composer_made_it(composer, press):
    await press("one two six", ESC, "vb", "\x17")
    composer.select(0, 4)
    await press("d")
    assert composer.draft.text == "two "


async def test_k_and_slash_reach_the_history(composer, press):
    await composer.remember(Draft("earlier prompt"))
    await press(ESC, "kx")
    assert composer.draft.text == "earlier promp"
    await press("/", "dd")
    assert (composer.searching, composer.draft.text) == (True, "dd")


@given(st.lists(st.sampled_from(["a", "é", "e\u0301", "字", FAMILY, "🇫🇷"]), max_size=6), st.data())
def test_a_long_way_along_a_line_passes_whole_graphemes(pattern, data):
    line = pattern * 200
    here, steps = (
        data.draw(st.integers(0, len(line))),
        data.draw(st.integers(-1500, 1500).filter(bool)),
    )
    at, to = (len("".join(line[: max(count, 0)])) + 2 for count in (here, here + steps))
    assert along_line(f"x\n{''.join(line)}\nx", at, steps) == to
