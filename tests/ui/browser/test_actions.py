"""What can be done with an item or its lines."""

import json
import sys
from urllib.parse import quote

import pytest

from mevedel_tui.storage.directives import Directives
from mevedel_tui.ui.browser import actions
from mevedel_tui.values.draft import Draft, FileTarget, McpTarget, ReferenceTarget, SkillTarget
from tests.support import mcp_server
from tests.support.browsing import visiting


def targets(user):
    return [binding.target for binding in user.draft.bindings]


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """An editor that appends a line where it may. Gives what it was last run on."""
    script, record = tmp_path / "editor.py", tmp_path / "record"
    script.write_text(
        "import json, os, sys\n"
        "path = sys.argv[-1]\n"
        "writable = bool(os.stat(path).st_mode & 0o200)\n"
        f"json.dump([sys.argv[1:], writable, open(path).read()], open({str(record)!r}, 'w'))\n"
        "if writable: open(path, 'a').write('edited\\n')\n"
    )
    monkeypatch.setenv("VISUAL", f"{sys.executable} {script}")
    return lambda: json.loads(record.read_text())


async def save_reference(user, tags="auth"):
    user.front.entries.append(tags)
    await user.go("src/app.py#L3-5")
    await user.press("r")


async def test_a_mention_is_bound_and_joins_the_draft(user, root):
    user.client.composer.type("look at")
    await user.go("src/app.py:3")
    await user.press("J", "J", "m")
    assert user.draft.text == "look at @file:src/app.py#L3-5 "
    assert targets(user) == [FileTarget(str(root / "src/app.py"))]
    assert user.keyboard.closed


async def test_browsing_leaves_the_draft_alone(user):
    user.client.composer.set(draft := Draft("half a thought"))
    await save_reference(user)
    await user.press("y", "q")
    assert user.draft == draft


async def test_a_skill_is_mentioned_by_name(user, write):
    source = write(".agents/skills/tidy/SKILL.md", "---\ndescription: d\n---\nSweep.")
    await user.go("skill://")
    await user.type("/tidy")
    assert "Sweep." in user.screen
    await user.press("tab", "m")
    assert (user.draft.text, targets(user)) == ("$tidy ", [SkillTarget(str(source))])


async def test_an_mcp_resource_is_shown_and_mentioned(root, model, configure):
    configure(f"[mcp.notes]\ncommand = {sys.executable!r}\nargs = [{mcp_server.__file__!r}]\n")
    async with visiting(root, model) as user:
        await user.workspace.mcp.settled()
        await user.open("mcp://notes")
        assert mcp_server.GREETING_TEXT in user.screen
        await user.press("m")
        assert targets(user) == [McpTarget("notes", mcp_server.GREETING)]


async def test_a_template_is_mentioned_up_to_its_variable(root, model, configure):
    configure(f"[mcp.notes]\ncommand = {sys.executable!r}\nargs = [{mcp_server.__file__!r}]\n")
    async with visiting(root, model) as user:
        await user.workspace.mcp.settled()
        (template,) = (each for each in user.workspace.mcp.resources("notes") if each.is_template)
        await user.open(f"mcp://notes/{quote(template.uri, safe='')}")
        await user.press("m")
        assert user.draft.text == "@mcp:notes:user://" and not targets(user)


async def test_a_shared_note_has_both_a_mention_and_an_address(user, write):
    write(".mevedel/shared/my notes.txt", "a\nb\n")
    await user.go("work://shared/my notes.txt")
    await user.press("a", "v", "m")
    assert (
        user.draft.text == "work://shared/my%20notes.txt @file:{.mevedel/shared/my notes.txt}#L1 "
    )


async def test_copy_takes_the_selected_source_or_else_the_address(user, write):
    write("tabs.txt", "\tone\n\ttwo\nthree\n")
    await user.go("tabs.txt")
    await user.press("y", "v", "j", "y")
    assert user.front.copied == ["tabs.txt", "\tone\n\ttwo"]


async def test_copy_reaches_past_the_window_but_not_past_its_limit(user, write):
    write("big.txt", text := "".join(f"{n:099}\n" for n in range(9000)))
    await user.go("big.txt")
    await user.press("v", "G", "y")
    assert user.front.copied == [text.removesuffix("\n")]
    write("big.txt", "x" * actions.MAX_CLIPBOARD_BYTES + "\ny")
    await user.go("big.txt")
    await user.press("v", "G", "y")
    assert "Copy fewer lines" in user.message


async def test_the_editor_gets_the_file_and_the_line(user, editor, root):
    await user.go("src/deep/parser.py:2")
    await user.press("e")
    assert editor()[0] == ["+2", str(root / "src/deep/parser.py")]
    assert "edited" in user.screen


@pytest.mark.parametrize(
    "target", ["history://root", "mevedel://browser.md", "skill://bundled/init"]
)
async def test_what_is_not_the_users_is_opened_as_a_copy(user, editor, tmp_path, target):
    await user.client.send("hello", "Hi.")
    await user.go(target)
    await user.press("e")
    arguments, writable, text = editor()
    assert text.splitlines() == list(user.reader.text.lines)
    assert not writable
    assert not (tmp_path / arguments[-1]).exists()


async def test_a_missing_editor_is_said(user, monkeypatch):
    monkeypatch.setenv("VISUAL", "no-such-editor")
    await user.press("G", "e")
    assert "Cannot start no-such-editor" in user.screen


async def test_a_saved_reference_follows_its_text_and_is_mentioned(user, write, root):
    await save_reference(user, "#auth, api")
    [saved] = user.workspace.references.all()
    assert saved.tags == ("auth", "api")
    write("src/app.py", "# new\n" + (root / "src/app.py").read_text())
    await user.press("~", ">")
    assert user.reader.saved_lines == (4, 6)
    await user.press("m")
    assert targets(user) == [ReferenceTarget(saved.uuid)]


async def test_a_reference_whose_text_is_gone_says_so(user, write):
    await save_reference(user)
    write("src/app.py", "other\n")
    await user.press(">")
    assert "is gone" in user.screen


async def test_a_reference_is_retagged_and_deleted(user):
    await save_reference(user)
    user.front.entries += ["auth and", "reviewed"]
    await user.press(">", "t")
    assert user.current.note == "#reviewed"
    await user.press("x")
    assert user.names == ["1 app.py"]
    user.front.choices.append("delete")
    await user.press("x")
    assert (user.names, user.workspace.references.all()) == ([], ())


async def test_references_are_found_by_tag(user):
    await save_reference(user, "auth")
    await save_reference(user, "billing")
    await user.press(">")
    await user.type("/auth")
    assert user.names == ["1 app.py"]


@pytest.mark.parametrize("key", "rd")
async def test_lines_that_changed_unseen_are_not_saved(user, write, key):
    await user.go("src/app.py#L3-5")
    write("src/app.py", "other\n" * 9)
    user.front.entries.append("words")
    await user.press(key)
    assert "has changed" in user.message
    assert "other" in user.screen
    assert user.workspace.references.all() == ()


@pytest.mark.parametrize("key", "rdtx")
async def test_an_action_that_does_not_fit_says_what_it_needs(user, key):
    await user.go("mevedel://browser.md")
    await user.press(key)
    assert user.browser.failed
    assert not user.keyboard.closed


async def test_a_directive_closes_the_browser_unless_it_is_abandoned(user):
    await user.go("src/app.py#L3-5")
    await user.press("d")
    assert not user.keyboard.closed
    user.front.entries += ["rename these", ""]
    await user.press("d")
    [directive] = Directives(user.workspace.places).all()
    assert (directive.anchor.first, directive.anchor.last) == (3, 5)
    assert user.keyboard.closed
