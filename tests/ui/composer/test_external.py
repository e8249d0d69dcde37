import pytest

from mevedel_tui.ui.composer.external_editor import open_in_editor
from mevedel_tui.values.draft import Draft, FileTarget

A = Draft.bound("@file:a.py", FileTarget("/one/a.py"))
B = Draft.bound("@file:b.py", FileTarget("/two/b.py"))


@pytest.fixture
def editor(tmp_path, monkeypatch):
    def install(script, name="editor"):
        (path := tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o700)
        monkeypatch.setenv("VISUAL", str(path))

    return install


async def test_untouched_mentions_keep_their_bindings(composer, editor):
    editor('''text=$(sed 's/b.py/c.py/' "$1"); printf 'new\\r\\n%s\\n' "$text" > "$1"''')
    composer.set(Draft.joined([A, Draft(" "), B, Draft(" "), Draft.pasted("x\ny", "[fold]")]))
    await composer.perform("edit_externally")
    assert composer.draft.text == "new\n@file:a.py @file:c.py x\ny"
    assert [binding.target for binding in composer.draft.bindings] == [FileTarget("/one/a.py")]


@pytest.mark.parametrize("script", ["true", 'echo gone > "$1"; exit 1', 'rm "$1"'])
async def test_an_editor_that_saves_nothing_changes_nothing(composer, editor, said, script):
    editor(script)
    composer.set(folded := Draft.pasted("x\ny", "[fold]"))
    await composer.perform("edit_externally")
    assert composer.draft == folded and len(said) == (script != "true")


async def test_a_missing_editor_is_named(composer, said, monkeypatch):
    monkeypatch.setenv("VISUAL", "no-such-editor")
    await composer.perform("edit_externally")
    assert said == ["Cannot start no-such-editor. Set $EDITOR to your editor."]


@pytest.mark.parametrize(
    ("name", "arguments"), [("vim", "+7 {}"), ("code", "--wait --goto {}:7"), ("hx", "{}:7")]
)
async def test_each_editor_is_told_the_line_in_its_own_way(editor, tmp_path, name, arguments):
    editor(f'echo "$@" > {tmp_path}/seen', name)
    await open_in_editor(tmp_path / "a.py", 7)
    assert (tmp_path / "seen").read_text().strip() == arguments.format(tmp_path / "a.py")
