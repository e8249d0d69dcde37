import asyncio
import os

import pytest

from mevedel_tui.ui.composer.paste import MAX_PASTE_CHARACTERS
from mevedel_tui.values.draft import Draft, FileTarget

BOUND = Draft.bound("@file:a.py", FileTarget("/elsewhere/a.py"))


def targets(composer):
    return [binding.target.path for binding in composer.draft.bindings]


async def test_a_paste_keeps_everything_but_carriage_returns(composer):
    await composer.paste("a\r\nb\rc\f\u2028\x1b[31m @qu")
    assert composer.draft == Draft.pasted("a\nb\nc\f\u2028\x1b[31m @qu")
    assert await composer.wants_send()


@pytest.mark.parametrize(
    ("text", "size"), [("x\n" * 11, "11 lines"), ("x" * 1001, "1,001 characters")]
)
async def test_a_large_paste_is_folded(composer, text, size):
    await composer.paste(text)
    assert composer.draft == Draft.pasted(text, f"[pasted {size}]")


async def test_a_huge_paste_is_refused_with_the_draft_intact(composer, said):
    composer.type("mine")
    await composer.paste("x" * 5 * MAX_PASTE_CHARACTERS)
    assert composer.draft == Draft("mine") and "Save it to a file" in said[0]


async def test_a_name_that_is_not_utf8_is_explained(composer, said, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.txt")
    try:
        path.touch()
    except OSError:
        pytest.skip("this file system wants UTF-8 names")
    await composer.paste(str(path))
    assert composer.draft.text.endswith("caf\ufffd.txt") and "UTF-8" in said[0]
    assert not composer.grants


async def test_a_drop_is_bound_and_one_undo_gives_its_text(composer, outside):
    composer.type("see")
    await composer.paste(f"'{outside}' ")
    assert composer.draft.text == f"see @file:{{{outside}}} "
    assert targets(composer) == [str(outside)] and composer.grants == {outside}
    await composer.perform("undo")
    assert composer.draft.text == f"see'{outside}' " and not targets(composer)


async def test_a_protected_image_is_not_copied_where_it_could_be_read(composer, places, tmp_path):
    (secret := tmp_path.resolve() / ".env").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(32))
    await composer.paste(str(secret))
    assert targets(composer) == [str(secret)] and not places.local.exists()


async def test_pending_grants_leave_with_the_draft(composer, outside):
    await composer.paste(str(outside))
    assert composer.take()[1] == {outside} and not composer.grants
    for clear in ("kill_line_start", "cut"):
        await composer.paste(str(outside))
        await composer.perform("select_all")
        await composer.perform(clear)
        await composer.perform("undo")
        assert targets(composer) and not composer.grants
        composer.set_aside()


async def test_a_burst_of_keys_becomes_a_drop_by_itself(composer, outside):
    landed = asyncio.Event()
    composer.watch(lambda: composer.grants and landed.set())
    for letter in f"'{outside}'":
        composer.type(letter, when=1)
    await landed.wait()
    assert targets(composer) == [str(outside)]


async def test_enter_settles_a_burst_first(composer, outside):
    composer.type(f"'{outside}'")
    assert await composer.wants_send() and composer.take()[1] == {outside}


async def test_a_path_typed_by_hand_is_no_drop(composer, outside):
    for second, letter in enumerate(str(outside), 1):
        composer.type(letter, when=second)
    await composer.perform("end")
    assert composer.draft == Draft(str(outside)) and not composer.grants


async def test_a_burst_that_could_be_a_command_is_no_drop(composer):
    composer.type("/usr")
    await composer.perform("end")
    assert composer.draft == Draft("/usr")


@pytest.mark.parametrize("before", ["!cat ", "@file:"])
async def test_a_path_stays_a_path_where_one_is_expected(composer, outside, before):
    composer.type(before)
    await composer.paste(str(outside))
    assert composer.draft.text == f"{before}{outside}" and not composer.grants


async def test_copied_text_comes_back_from_the_terminal_with_its_bindings(composer):
    copied, draft = [], Draft.joined([BOUND, Draft("\n"), Draft.pasted("a\nb", "[pasted]")])
    composer.copy_to_terminal = copied.append
    composer.set(draft)
    await composer.perform("select_all")
    await composer.perform("cut")
    assert (copied, composer.draft) == (["@file:a.py\na\nb"], Draft())
    await composer.paste("@file:a.py\ra\rb")
    assert composer.draft == draft


async def test_other_text_with_the_same_token_is_not_bound(composer):
    await composer.copy(BOUND)
    await composer.paste("@file:a.py too")
    assert not targets(composer)


async def test_the_paste_key_says_when_there_is_no_clipboard(composer, said, monkeypatch):
    monkeypatch.setenv("PATH", "")
    await composer.perform("paste")
    assert "terminal's own paste key" in said[0]
