"""The marks beside a file's lines, and the keys that go from one to the next."""

import subprocess

import pytest

from mevedel_tui.resolver.errors import NotAllowedError
from mevedel_tui.storage.directives import Directive
from mevedel_tui.target.directives import AddDirective, AnchorLines
from mevedel_tui.target.line_marks import FindLineMarks
from mevedel_tui.target.references import SaveReference
from mevedel_tui.values.draft import Draft
from tests.support.documents import code, notebook


@pytest.fixture
def commit(root, project):
    def commit():
        for arguments in ("init -q", "add -A", "-c user.name=t -c user.email=t@t commit -qm x"):
            subprocess.run(["git", *arguments.split()], cwd=root, check=True)

    commit()
    return commit


def change(path, *pairs):
    text = path.read_text()
    for old, new in pairs:
        text = text.replace(old, new)
    path.write_text(text)


async def marks_of(user, spelling):
    _, marks = await user.browser.call(FindLineMarks(spelling))
    return [(mark.first, mark.last, mark.label) for mark in marks]


async def test_a_list_marks_the_changed_files_and_their_folders(commit, user, root, monkeypatch):
    monkeypatch.setattr("mevedel_tui.completion.index._GIT_WAIT_SECONDS", None)
    change(root / "src/deep/tokens.py", ("other", "another"))
    await user.go("src")
    assert "deep/ ~" in user.screen and "tokens.py ~" in user.screen
    assert "app.py ~" not in user.screen and "parser.py ~" not in user.screen


async def test_uncommitted_lines_have_signs_a_legend_and_names(commit, user, root):
    edits = ("value_3 = 3\n", "value_3 = 0\n"), ("= 5\n", "= 5\nnew\n"), ("value_9 = 9\n", "")
    change(root / "src/app.py", *edits)
    await user.go("src/app.py")
    for shown in ("3 ~ value_3", "6 + new", "9 - value_8", "+ added · ~ changed · - deleted"):
        assert shown in user.screen
    await user.press("n", "n", "n")
    assert "line 9 of 100 · - 1 line deleted below" in user.screen
    await user.press("n")
    assert user.reader.cursor == 3
    await user.press("N")
    assert user.reader.cursor == 9


async def test_a_notebook_has_no_signs_since_git_counts_other_lines(commit, user, root):
    (root / "a.ipynb").write_bytes(notebook(code("x = 1")))
    commit()
    (root / "a.ipynb").write_bytes(notebook(code("x = 2")))
    assert await marks_of(user, "a.ipynb") == []


async def test_references_and_directives_are_marked_where_their_text_is_now(user, root):
    call, path = user.browser.call, root / "src/app.py"
    await call(SaveReference("src/app.py#L2-3", ("fast",)))
    anchor = await call(AnchorLines(str(path), (5, 5)))
    await call(AddDirective(Directive(0, str(path), anchor, Draft("raise it"))))
    path.write_text("# moved down\n" + path.read_text())
    (root / "link.py").symlink_to(path)
    await user.go("link.py")
    assert "▎  4   value_3" in user.screen and "╏  6   value_5" in user.screen
    await user.press("n")
    assert "line 3 of 101 · ▎ @ref:1 #fast" in user.screen
    await user.press("n")
    assert "╏ directive 1, new" in user.screen


async def test_a_reference_is_marked_as_soon_as_it_is_saved(user):
    await user.go("src/app.py#L2-3")
    user.front.entries.append("")
    await user.press("r", "g")
    assert "▎  3   value_3" in user.screen


async def test_a_new_file_is_all_added_unless_git_ignores_it(commit, user, write):
    for name in ("new [1].py", "new 1.py", "build/out.py"):
        write(name, "a\nb\n")
    write(".gitignore", "build/\n")
    assert await marks_of(user, "new [1].py") == [(1, 2, "new file")]
    assert await marks_of(user, "build/out.py") == await marks_of(user, "src/app.py") == []


async def test_a_withheld_file_tells_nothing_of_its_changes(commit, user, root, write):
    write(".env", "A=1\n")
    (root / "alias.txt").symlink_to(root / ".env")
    for spelling in (".env", "alias.txt"):
        with pytest.raises(NotAllowedError):
            await marks_of(user, spelling)


async def test_a_file_with_no_marks_says_so(user):
    await user.go("src/app.py")
    await user.press("n")
    assert user.message == "No lines are marked here."


async def test_the_footer_of_a_file_offers_a_directive_at_80_columns(commit, user, root):
    change(root / "src/app.py", ("= 5\n", "= 0\n"))
    user.size = (79, 24)  # the inline screen keeps the last column free
    await user.go("src/app.py")
    assert "d directive" in user.screen


async def test_a_legend_that_would_be_cut_gives_a_word_for_each_kind(commit, user, root):
    call, path = user.browser.call, root / "src/app.py"
    edits = ("value_3 = 3\n", "value_3 = 0\n"), ("= 5\n", "= 5\nnew\n"), ("value_9 = 9\n", "")
    change(path, *edits)
    await call(SaveReference("src/app.py#L2-3", ("a-rather-long-tag", "and-another-one")))
    await call(
        AddDirective(
            Directive(0, str(path), await call(AnchorLines(str(path), (3, 3))), Draft("a"))
        )
    )
    user.size = (80, 24)
    await user.go("src/app.py")
    assert "line 1 of 100 · ╏ directive · ▎ reference · +~- git ─" in user.screen
    await user.press("j", "j")
    assert "line 3 of 100 · ╏ directive · ▎ reference · ~ git ─" in user.screen
