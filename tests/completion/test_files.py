import os
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.host.places import Places
from mevedel_tui.mentions.grammar import check, edit, file_mention
from mevedel_tui.values.draft import Draft, FileTarget, SymbolTarget


async def test_a_fuzzy_match_inserts_a_bound_mention(menu, files):
    path, _ = files("src/quartz_reconciler.py", "src/other.py")
    completion = await menu.at("explain @qrtz")
    (candidate,) = completion.candidates
    assert (completion.start, completion.end, completion.exact) == (8, 13, False)
    assert candidate.insert == Draft.bound("@file:src/quartz_reconciler.py", FileTarget(str(path)))
    assert "".join(candidate.label[index] for index in candidate.matched) == "qrtz"


async def test_matched_letters_count_characters_and_favour_the_name(menu, files):
    files("résumé/文档/résumé 文x档.md")
    candidate = await menu.first("@é文档")
    assert [candidate.label[index] for index in candidate.matched] == list("é文档")
    assert min(candidate.matched) > candidate.label.rindex("/")
    assert candidate.insert.text == "@file:{résumé/文档/résumé 文x档.md}"


async def test_the_at_sign_offers_kinds_and_files_together(menu, files):
    files("readme.md", "src/a.py")
    kinds = ["@file:", "@symbol:", "@ref:", "@agent:", "@mcp:", "@git:", "@https://"]
    assert await menu.labels("@") == [*kinds, "src/", "readme.md"]
    assert await menu.labels("@re") == ["@ref:", "readme.md"]
    assert not (await menu.first("@fi")).final


async def test_the_file_prefix_walks_folders_and_still_finds_fuzzily(menu, files):
    files("src/main.py", "src/deep/mail.py", "top.py")
    assert await menu.labels("@file:") == ["src/", "top.py"]
    folder = await menu.first("@file:sr")
    assert (folder.insert.text, folder.final) == ("@file:src/", False)
    assert await menu.labels(folder.insert) == ["src/deep/", "src/main.py"]
    assert await menu.labels("@file:src/ma") == ["src/main.py", "src/deep/mail.py"]
    assert await menu.labels("@file:deep/") == ["src/deep/", "src/deep/mail.py"]
    assert await menu.labels("@file:mail") == ["src/deep/mail.py"]


async def test_a_folder_with_a_space_can_be_walked_on(menu, files):
    files("my docs/road map.md", "my docs/zoo.md")
    assert (await menu.first("@my")).insert.text == "@file:{my docs/}"
    for text in ("@file:{my docs/}ro", "@file:{my docs/road m", "@file:{my docs/road m|}"):
        completion = await menu.at(text)
        assert completion.candidates[0].label == "my docs/road map.md"
        assert (completion.end, completion.exact) == (len(text.replace("|", "")), False)


async def test_an_ignored_file_is_reached_by_its_folder_only(menu, files, write):
    files("build/output.js")
    write(".gitignore", "build/\n")
    assert await menu.labels("@output") == []
    assert await menu.labels("@build/out") == ["build/output.js"]


async def test_paths_are_shown_from_the_working_folder(menu_for, files, root):
    files("app/util.py", "lib/util.py")
    menu = menu_for(Places.find(root / "app"))
    assert await menu.labels("@uti") == ["util.py", "../lib/util.py"]
    assert await menu.labels("@file:../lib/u") == ["../lib/util.py"]
    assert (await menu.first(f"@file:{root}/lib/u")).insert.text == "@file:../lib/util.py"


@pytest.mark.parametrize(
    "typed", ["../", "../out", "../outside/", "{}/", "{}/a.py", "{}/a.py#", "~/"]
)
async def test_nothing_outside_the_roots_is_offered_or_probed(menu, root, home, typed, monkeypatch):
    outside = root.parent / "outside"
    outside.mkdir()
    (outside / "a.py").write_text("def f(): pass\n")
    probes = []
    for name in ("stat", "lstat", "scandir", "listdir"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda *a, real=real, **k: probes.append(a) or real(*a, **k))
    completion = await menu.at("@file:" + typed.format(outside))
    monkeypatch.undo()
    assert completion is None and not probes


async def test_a_link_out_of_the_workspace_is_not_walked(menu, root, home):
    (home / "private.txt").touch()
    (root / "link").symlink_to(home)
    assert await menu.labels("@file:link/") == await menu.labels("@private") == []


async def test_an_allow_rule_adds_a_root(menu_for, home):
    (home / "notes").mkdir()
    (home / "notes/idea.md").touch()
    menu = menu_for(allow=("Read(~/notes/**)",))
    assert await menu.labels("@file:~/notes/id") == ["~/notes/idea.md"]
    assert await menu.labels("@file:~/") == []


async def test_withheld_files_are_not_offered_and_crowd_out_no_others(menu_for, files):
    files(".env", "deep/down/far/key.txt", *(f"s/key{number}" for number in range(300)))
    menu = menu_for(deny=("Read(s/**)",))
    assert await menu.labels("@key") == ["deep/down/far/key.txt"]
    assert await menu.labels("@file:s/k") == await menu.labels("@.env") == []
    assert ".env" not in await menu.labels("@file:")


@pytest.mark.parametrize(
    ("text", "exact"),
    [
        ("@a.py", True),
        ("@file:a.py.", True),
        ("@file:src/", True),
        ("@file:{a.py}", True),
        ("@a.p", False),
        ("@Makefile", False),
        ("@file:Makefile", True),
        ("@file:", False),
    ],
)
async def test_enter_sends_once_the_token_names_its_target(menu, files, text, exact):
    files("a.py", "a.py.bak", "Makefile", "src/b.py")
    assert (await menu.at(text)).exact == exact


async def test_completing_within_a_path_replaces_all_of_it_but_no_prose(menu, files):
    files("src/main.py")
    assert (await menu.at("@src/ma|in.py, ok")).end == len("@src/main.py")
    assert (await menu.at("@ma|hello")).end == len("@ma")


async def test_sections_after_a_hash_insert_a_bound_name(menu, write, places):
    path = write("a b.py", "import os\n\n\nclass Shop:\n    def sell(self):\n        pass\n")
    assert await menu.labels("@file:{a b.py}#") == ["Shop", "Shop.sell"]
    typed = edit(
        mention := file_mention(path, places), len(mention.text), len(mention.text), Draft("#")
    )
    assert not (await menu.at(typed)).exact
    candidate = await menu.first("@file:{a b.py}#sel")
    assert candidate.insert == Draft.bound(
        "@file:{a b.py}#Shop.sell", SymbolTarget(str(path), "Shop.sell")
    )
    assert await menu.at("@file:{a b.py}#L5") is None


async def test_sections_of_a_withheld_file_are_not_read(menu_for, write):
    write("a.py", "def secret(): pass\n")
    completion = await menu_for(deny=("Read(a.py)",)).at("@a.py#")
    assert not completion.candidates and "denied" in completion.note


async def test_a_hash_may_be_part_of_a_name(menu, files):
    files("faq", "faq#Login.md")
    assert (await menu.at("@file:faq#Login.md")).exact


@pytest.mark.skipif(sys.platform == "darwin", reason="it takes only UTF-8 names")
async def test_odd_names_are_shown_harmlessly_or_left_out(menu, files):
    path, _ = files("odd\x1b[2J\n.txt", "odd\udce9.txt")
    for text in ("@odd", "@file:"):
        (candidate,) = (await menu.at(text)).candidates
        assert candidate.label.isprintable() and candidate.insert.text.isprintable()
        assert candidate.insert.bindings[0].target == FileTarget(str(path))


PIECES = [
    *"@$/{}\\#.: \n`~\0文\udc80*",
    "@file:",
    "@ref:",
    "@mcp:",
    "src",
    "a.py",
    "work://",
    "..",
    "%",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), st.data())
async def test_any_text_completes_to_a_sound_draft(menu, root, files, text, data):
    if not (root / "a.py").exists():
        files("a.py", "src/a.py")
    cursor = data.draw(st.integers(0, len(text)))
    completion = await menu.completer.complete(Draft(text), cursor)
    for candidate in completion.candidates if completion else ():
        assert completion.start <= cursor <= completion.end <= len(text)
        assert all(0 <= index < len(candidate.label) for index in candidate.matched)
        check(candidate.insert)
