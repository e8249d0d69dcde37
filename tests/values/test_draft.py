import msgspec
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.values.draft import Binding, Draft, FileTarget, Paste

TARGET = FileTarget("/w/a.py")
TOKEN = Draft.bound("@file:a.py", TARGET)
FOLD = Draft.pasted("one\ntwo", "[pasted]")
drafts = st.lists(st.sampled_from([Draft("ab "), TOKEN, FOLD, Draft.pasted("xy")])).map(
    Draft.joined
)


def test_an_edit_before_a_binding_moves_it():
    assert TOKEN.replace(0, 0, Draft("see ")).bindings == (Binding(4, "@file:a.py", TARGET),)


def test_an_edit_inside_a_binding_drops_it_and_an_empty_one_does_not():
    assert TOKEN.replace(7, 7, Draft("b")) == Draft("@file:ab.py")
    assert TOKEN.replace(7, 7, Draft()) == TOKEN


def test_a_slice_keeps_only_whole_tokens_and_whole_folds():
    draft = Draft.joined([TOKEN, Draft(" "), FOLD])
    assert draft.slice(0, 10) == TOKEN
    assert draft.slice(11, 19) == FOLD
    assert draft.slice(1, 14) == Draft("file:a.py [pa", pastes=(Paste(10, 13),))


def test_typing_inside_a_paste_splits_it():
    assert Draft.pasted("abcd").replace(2, 2, Draft("X")).pastes == (Paste(0, 2), Paste(3, 5))


def test_unfolding_opens_each_paste_and_moves_what_follows():
    opened = Draft.joined([FOLD, Draft(" "), TOKEN]).unfolded()
    assert opened == Draft(
        "one\ntwo @file:a.py", (Binding(8, "@file:a.py", TARGET),), (Paste(0, 7),)
    )


@given(drafts, drafts)
def test_what_is_put_in_can_be_sliced_out_again(draft, fragment):
    joined = draft.replace(len(draft.text), len(draft.text), fragment)
    assert joined.slice(len(draft.text), len(joined.text)) == fragment
    assert joined.slice(0, len(draft.text)) == draft


@given(drafts)
def test_a_draft_is_stored_whole(draft):
    assert msgspec.json.decode(msgspec.json.encode(draft), type=Draft) == draft
