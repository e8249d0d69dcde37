import asyncio
import threading
from unicodedata import normalize

import pytest

from mevedel_tui.completion import index
from mevedel_tui.host.places import Places
from mevedel_tui.mentions.grammar import file_mention
from mevedel_tui.resolver.unlisted import tracked_though_ignored
from mevedel_tui.target import scanning
from mevedel_tui.target.scanning import changed_files
from testkit.scripting import until


async def started(menu):
    menu.completer.index.start()
    await menu.completer.index.settle()
    return menu


async def test_names_rank_by_how_plainly_they_match(menu, files):
    order = ["x/y/cart.py", "carts.py", "my_cart_x.py", "c_a_r_t_x.py", "ca/rt.py"]
    files(*order)
    assert await menu.labels("@cart") == order


async def test_a_stem_matches_whatever_parts_its_words(menu, files):
    files("_text_area_theme.py", "widgets/_text_area.py")
    assert (await menu.first("@TextArea")).label == "widgets/_text_area.py"


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
@pytest.mark.parametrize("word", ["résumé", "회의록"])
async def test_accent_forms_find_each_other(menu, files, word, stored, typed):
    (path,) = files(f"docs/{normalize(stored, word)}.md")
    for prefix in ("@", "@file:docs/"):
        candidate = await menu.first(prefix + normalize(typed, word))
        assert candidate.insert.bindings[0].target.path == str(path)
        assert word in "".join(candidate.label[at] for at in candidate.matched)


async def test_linked_files_are_found_unless_they_lead_to_what_is_withheld(menu, files, root, home):
    (home / "private.md").touch()
    (root / "docs").mkdir()
    (root / "docs/guide-in.md").symlink_to(files("docs/a.md")[0])
    (root / "docs/guide-out.md").symlink_to(home / "private.md")
    (root / "docs/guide-loop.md").symlink_to("guide-loop.md")
    assert await (await started(menu)).labels("@guide") == ["docs/guide-in.md"]


async def test_ranking_comes_before_cutting(menu, files):
    wanted = "some/very/deep/folder/of/things/my-main-x.py"
    files(wanted, *(f"main/{number}.py" for number in range(500)))
    assert wanted in (await menu.labels("@main"))[:2]


async def test_used_and_then_changed_files_rank_first(menu, files, git, write, places):
    paths = files(*(f"part{number}.py" for number in range(100)), "x/old_part.py", "x/my_part.py")
    git("add", "-A"), git("commit", "-m", "All")
    write("x/old_part.py", "edited\n")
    await started(menu)
    for path in (paths[50], paths[-1]):
        menu.completer.used(file_mention(path, places))
    rows = [(each.label, each.note) for each in (await menu.at("@part")).candidates]
    assert rows[:3] == [
        ("x/my_part.py", "recent"),
        ("part50.py", "recent"),
        ("x/old_part.py", "changed"),
    ]
    paths_offered = [label for label in await menu.labels("@") if not label.startswith("@")]
    assert paths_offered[:3] == [label for label, _ in rows[:3]]
    assert (await menu.first("@part5.py")).label == "part5.py"


@pytest.mark.parametrize("small_files", [5_000, 0], ids=["small", "large"])
async def test_files_come_and_go_without_a_restart(menu, files, monkeypatch, small_files):
    monkeypatch.setattr(index, "_SMALL_FILES", small_files)
    (old,) = files("src/old.py")
    assert await (await started(menu)).labels("@old") == ["src/old.py"]
    await menu.completer.index.settle()
    old.unlink()
    files("src/new/fresh.py")
    assert await menu.labels("@fresh") == ["src/new/fresh.py"]
    assert await menu.labels("@old") == []


async def test_a_file_in_a_once_empty_folder_is_found(menu, files, root, monkeypatch):
    monkeypatch.setattr(scanning, "_CLOCK_SLACK_NS", 0)
    (root / "empty").mkdir()
    await started(menu)
    files("empty/first.py")
    assert await menu.labels("@first") == ["empty/first.py"]


async def test_hidden_submodule_and_force_added_files_are_found(menu, files, git, write, root):
    files(".github/flow.yml", "vendor/lib/inner.c", "dist/forced.js", "dist/built.js")
    write(".gitignore", "dist/\n")
    git("init", cwd=root / "vendor/lib")
    git("add", "-A", cwd=root / "vendor/lib"), git("commit", "-m", "Lib", cwd=root / "vendor/lib")
    git("add", "-f", "vendor/lib", "dist/forced.js")
    await started(menu)
    found = [await menu.labels(f"@{name}") for name in ("flow", "inner", "forced", "built", "HEAD")]
    assert found == [[".github/flow.yml"], ["vendor/lib/inner.c"], ["dist/forced.js"], [], []]


async def test_nothing_runs_once_the_index_is_made(menu, files):
    files("a.py")
    before = set(threading.enumerate())
    await started(menu)
    await until(lambda: not any(each.daemon for each in set(threading.enumerate()) - before))
    assert len(asyncio.all_tasks()) == 1


async def test_a_partial_index_says_so(menu, files, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_FILES", 2)
    files("a1", "a2", "a3")
    completion = await menu.at("@a1")
    assert "Only 2 files are indexed" in completion.note
    assert await menu.labels("@file:a") == ["a1", "a2", "a3"]


async def test_the_home_folder_is_indexed_only_near_its_top(menu_for, home):
    for name in ("docs/plan.md", ".cache/plan.md", "Library/plan.md", "a/b/c/d/e/plan.md"):
        (home / name).parent.mkdir(parents=True)
        (home / name).touch()
    completion = await menu_for(Places.find(home)).at("@plan")
    assert [each.label for each in completion.candidates] == ["docs/plan.md"]
    assert "part of your home folder" in completion.note


@pytest.mark.parametrize("driver", ["plain", "with.dot and space", "with=sign"])
@pytest.mark.parametrize("setting", ["clean", "process"])
def test_a_repository_cannot_run_a_program(git, root, write, tmp_path, driver, setting):
    marker = tmp_path / "ran"
    program = write(".git/hooks/post-index-change", f"#!/bin/sh\ntouch '{marker}'\n")
    write("a.txt", "one\n")
    git("add", "-A"), git("commit", "-m", "All")
    program.chmod(0o755)
    write(".gitattributes", f"* filter={driver}\n")
    write(".git/included", f'[filter "{driver}"]\n{setting} = {program}\nrequired = true\n')
    git("config", "include.path", "included"), git("config", "core.fsmonitor", str(program))
    write("a.txt", "two\n")
    changed = changed_files(root)
    tracked_though_ignored(root, root)
    assert not marker.exists()
    assert ("a.txt" in changed) == ("=" not in driver)


def test_a_flood_of_untracked_files_does_not_count_as_changed(git, root, files, write, monkeypatch):
    files("kept.py")
    git("add", "-A"), git("commit", "-m", "All")
    write("kept.py", "edited\n"), files("new/a", "new/b")
    assert changed_files(root) == {"kept.py", "new/a", "new/b"}
    monkeypatch.setattr("mevedel_tui.target.scanning.MAX_CHANGED", 2)
    assert changed_files(root) == {"kept.py"}
