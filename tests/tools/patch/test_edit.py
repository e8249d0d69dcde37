"""Edit: a replacement of text, made by the same transaction as a patch."""

import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mevedel_tui.masking.masker import FORMATS_ONLY
from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.tools.patch.replacing import locate_replacement
from mevedel_tui.tools.patch.syntax import Replacement
from mevedel_tui.tools.patch.text_file import TextFile
from mevedel_tui.values.approvals import Rejection
from tests.support.patching import Patcher, execute

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def patcher(places):
    return Patcher(places)


@given(
    st.text("ab\n", max_size=14),
    st.text("ab\n", min_size=1, max_size=4),
    st.text("c\n", max_size=3),
)
def test_replacing_everywhere_is_what_str_replace_gives(text, old, new):
    if old in text and old != new:
        file = TextFile.parse(text.encode())
        matches = locate_replacement(Replacement(old, new, True), file, "a", FORMATS_ONLY)
        splices = [splice for match in matches for splice in match.splices]
        assert file.spliced(splices, matches[-1].final_newline) == text.replace(old, new).encode()


@pytest.mark.parametrize(
    ("unit", "hunks"), [("a b\n", 1), ("a\r\n", 1), ("a\nb\n", 1_200), ("a\na\r\n", 2_400)]
)
def test_very_many_neighbouring_lines_are_one_hunk_and_keep_their_endings(unit, hunks):
    file = TextFile.parse((text := unit * 1_200).encode())
    matches = locate_replacement(Replacement("a", "cc", True), file, "a", FORMATS_ONLY)
    splices = [splice for match in matches for splice in match.splices]
    assert len(matches) == hunks and file.spliced(splices) == text.replace("a", "cc").encode()


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        (b"f(a, b)\n", "a, b", "b", b"f(b)\n"),
        (b"a\r\nb\r\nc\n", "a\nb", "a\nx\ny", b"a\r\nx\r\ny\r\nc\n"),
        (b"a\r\nb\r\n", "a\r\nb", "c\r\nb", b"c\r\nb\r\n"),
        (b"a\nb", "b", "c", b"a\nc"),
        (b"a\nb\nc\n", "b\n", "", b"a\nc\n"),
        (codecs.BOM_UTF8 + b"a\n", "a", "b", codecs.BOM_UTF8 + b"b\n"),
        ("é a\n".encode("utf-16"), "a", "ü", "é ü\n".encode("utf-16")),
        (b"# caf\xe9 cr\xe8me = 1\n", "= 1", "= 2", b"# caf\xe9 cr\xe8me = 2\n"),
        (b"if a:\n\tb\n", "if a:\n    b", "if a:\n    b\n    c", b"if a:\n\tb\n\tc\n"),
        (b"", "", "a\n", b"a\n"),
    ],
)
async def test_an_edit_changes_only_what_it_names(patcher, write, before, old, new, after):
    path = write("a.txt", before)
    await patcher.edit("a.txt", old, new)
    assert path.read_bytes() == after


@pytest.mark.parametrize(
    ("content", "old", "new", "message"),
    [
        ("x = 1\ny\nx = 1\n", "x = 1", "z", "occurs at lines 1, 3"),
        ("aaa\n", "aa", "b", "ambiguous"),
        ("one\ndef total(items):\n", "def totals(item):", "z", "2\tdef total\\(items\\):"),
        ("a\n", "a", "a", "changes nothing"),
        ("a\n", "", "b", "already exists"),
        ("a\n", "\n\n", "b", "blank"),
        (b"# caf\xe9 cr\xe8me = 1\n", "= 1", "= ж", "guess"),
        (b"\0a", "a", "b", "not a text file"),
    ],
)
async def test_a_refused_edit_says_why(patcher, write, content, old, new, message):
    before = (path := write("a.txt", content)).read_bytes()
    with pytest.raises(PatchError, match=message):
        await patcher.edit("a.txt", old, new)
    assert path.read_bytes() == before


async def test_an_empty_old_string_makes_a_new_file(patcher, root):
    await patcher.edit("new/a.txt", "", "a")
    assert (root / "new/a.txt").read_text() == "a"


async def test_each_place_is_a_hunk_that_can_be_rejected(patcher, write):
    path = write("a.txt", "x\n1\nx\n2\nx\n")
    prepared = await patcher.prepare_edit("a.txt", "x", "y", replace_all=True)
    outcome = await execute(prepared, [Rejection(0, 1, "not here")])
    assert path.read_text() == "y\n1\nx\n2\ny\n"
    assert "applied in part" in outcome.text and "not here" in outcome.text


async def test_a_list_of_edits_is_all_or_nothing_and_names_each_miss(patcher, write):
    path = write("a.txt", "one\ntwo\n")
    edits = [{"old_string": old, "new_string": "1"} for old in ("one", "twoo", "three")]
    with pytest.raises(PatchError, match=r"(?s)expects `twoo`.*The old_string"):
        await patcher.edit("a.txt", None, None, edits=edits)
    assert path.read_text() == "one\ntwo\n"


async def test_a_secret_is_edited_around_by_its_mask_and_never_in_part(patcher, write):
    path = write("a.txt", f"ghp_ is a prefix\nkey({TOKEN})\n")
    mask = FORMATS_ONLY.mask(TOKEN)
    await patcher.edit("a.txt", "ghp_", "gh", replace_all=True)
    outcome = await patcher.edit("a.txt", f"key({mask})", f"token({mask})")
    assert path.read_text() == f"gh is a prefix\ntoken({TOKEN})\n"
    assert TOKEN not in outcome.text + outcome.diff
    with pytest.raises(PatchError):
        await patcher.edit("a.txt", TOKEN[4:12], "x")


async def test_a_secret_file_is_not_opened_before_the_user_answers(patcher, write):
    write(".env", "A=1\n")
    prepared = await patcher.prepare_edit(".env", "B=2", "B=3")
    assert prepared.diffs[0].hunks[0].lines == ("-B=2", "+B=3")
    assert any(not access.write for access in prepared.accesses)
