"""Lists, and the ways between them."""

import pytest

from mevedel_tui.ui.browser import search
from mevedel_tui.ui.browser.preview_state import FIRST_ENTRIES
from mevedel_tui.ui.presses import Pasted
from tests.support.browsing import visiting

FIRST = ["project/"]


async def test_the_first_list_holds_the_files_and_the_tabs_fit_in_80_columns(user):
    assert user.names == [*FIRST, "src/", "README.md"]
    user.size = (80, 24)
    assert user.screen.startswith(" files  references  work") and " manual " in user.screen


async def test_leaving_a_tab_returns_to_the_files(user):
    for key in "><":
        await user.press(key, "h")
        assert user.names == [*FIRST, "src/", "README.md"]


async def test_looking_into_every_family_creates_nothing(user, root):
    before = sorted(root.rglob("*"))
    for _ in range(10):
        await user.press(">")
        assert user.browser.listing.problem is None
    assert user.names[: len(FIRST)] == FIRST
    assert sorted(root.rglob("*")) == before


async def test_leaving_a_folder_returns_to_its_row(user):
    await user.press("j", "l", "enter")
    assert user.names == ["parser.py", "tokens.py"]
    await user.press("h")
    assert user.current.name == "deep/"
    await user.press("left")
    assert user.current.name == "src/"


async def test_back_and_forward_keep_the_place_in_a_text(user):
    await user.go("src/app.py:40")
    await user.go("mevedel://")
    await user.press("[")
    assert (user.reader.target, user.reader.cursor) == ("src/app.py", 40)
    await user.press("]", "]")
    assert "nowhere to go forward" in user.message
    assert "browser.md" in user.names


@pytest.mark.parametrize(
    ("spelling", "line", "selection"),
    [
        ("src/app.py:7", 7, None),
        ("src/app.py:7:3", 7, None),
        ("src/app.py#L7-9", 7, (7, 9)),
        ("./src/../src/app.py:0", 1, None),
        ("src/app.py:5000", 100, None),
    ],
)
async def test_going_to_a_line(user, spelling, line, selection):
    await user.go(spelling)
    assert user.names == ["deep/", "app.py"]
    assert (user.reader.cursor, user.reader.selection) == (line, selection)
    assert f"value_{line} = {line}" in user.screen


async def test_a_name_may_end_like_a_line_number(user, write):
    write("take:2", "second take")
    await user.go("take:2")
    assert "second take" in user.screen


@pytest.mark.parametrize(
    ("spelling", "said"),
    [("nope.py", "not found"), ("ftp://x", "scheme is unknown"), ("work://../x", "not allowed")],
)
async def test_a_bad_address_is_said_and_stays_to_be_corrected(user, spelling, said):
    await user.go(spelling)
    assert said in user.screen
    assert user.frame.prompt.input.text == spelling


async def test_tab_completes_an_address(user):
    await user.type(":meve")
    await user.press("tab")
    await user.type("brows")
    await user.press("tab", "enter")
    assert user.reader.target == "mevedel://browser.md"
    assert user.browser.listing.inside


async def test_a_paste_is_taken_for_a_place_and_never_for_keys(user):
    await user.keyboard.take(Pasted("src/app.py\n"))
    await user.press("enter")
    assert user.reader.target == "src/app.py"
    assert user.draft.text == ""


async def test_the_filter_finds_files_anywhere(user):
    await user.type("/prsr")
    assert user.names == ["src/deep/parser.py"]
    await user.press("enter")
    assert "def parse" in user.screen
    await user.press("escape", "escape")
    assert user.names[0] == "project/"


async def test_the_filter_finds_an_ignored_file_in_its_folder(user, write):
    write(".gitignore", "build/\n")
    write("build/bundle.js")
    await user.go("build")
    await user.type("/bundle")
    assert user.names == ["build/bundle.js"]


async def test_cancelling_the_filter_changes_nothing(user):
    await user.press("j")
    await user.type("/tokens")
    await user.press("escape")
    assert user.current.name == "src/"
    assert not user.keyboard.closed


@pytest.mark.parametrize(("query", "lines"), [("needle", 3), ("Needle", 1), ("/^ne+dle \\+/", 1)])
async def test_search_is_literal_and_minds_capitals(user, query, lines):
    await user.type(f"s{query}")
    assert sum(item.kind == "hit" for item in user.browser.listing.items) == lines
    await user.press("enter", "enter")
    assert "eedle" in user.reader.text.lines[user.reader.cursor - 1]


async def test_a_bad_regex_is_said_in_the_list(user):
    await user.type("s/(/")
    assert "Invalid pattern" in user.screen


async def test_a_search_that_stops_early_says_so(user, monkeypatch):
    monkeypatch.setattr(search, "MAX_HITS", 5)
    await user.type("svalue")
    assert "first 5 lines" in user.screen


async def test_find_inside_a_text_searches_that_text(user):
    await user.go("src/deep/tokens.py")
    await user.type("/needle")
    assert [item.line for item in user.browser.listing.items] == [None, 1, 3]


async def test_a_line_is_found_in_an_old_conversation(user):
    await user.client.send("name the mascot", "It is a wombat.")
    await user.client.submit("/new")
    await user.go("history://")
    await user.type("swombat")
    assert user.names == ["name the mascot", "It is a wombat."]
    await user.press("enter", "m")
    assert user.draft.text.startswith("history://saved/")
    assert "/segment-1.md (line 7)" in user.draft.text


async def test_all_skills_can_be_searched(user, write):
    write(".agents/skills/tidy/SKILL.md", "---\ndescription: d\n---\nSweep the xylophone.")
    await user.go("skill://")
    await user.type("sxylophone")
    assert user.current.line == 4


async def test_a_large_folder_is_read_as_far_as_the_cursor_goes(user, write):
    for number in range(FIRST_ENTRIES + 50):
        write(f"many/{number:04}")
    await user.go("many")
    assert f"of {FIRST_ENTRIES}+" in user.screen
    await user.press("G")
    assert user.current.name == f"{FIRST_ENTRIES + 49:04}"


async def test_from_a_subfolder_the_whole_workspace_is_listed(root, model, project):
    async with visiting(root / "src", model) as user:
        await user.open()
        await user.press("G", "m")
        assert user.draft.text == "@file:../README.md "


async def test_keys_can_be_moved(root, model, project, configure):
    configure('[keys]\n"browser.mention" = ["i"]\n')
    async with visiting(root, model) as user:
        await user.open("README.md")
        assert "i mention" in user.screen
        await user.press("m", "i")
        assert user.draft.text == "@file:README.md "
