"""What a search covers beyond a plain walk, and what it says when it finds nothing."""

import os
import shutil
import subprocess
from unicodedata import normalize

import pytest

from mevedel_tui.resolver.operations import Find, Glob, Grep, Read


@pytest.fixture
def git(root):
    def run(*words):
        subprocess.run(["git", *words], cwd=root, check=True, capture_output=True)

    run("init")
    return run


@pytest.fixture(params=["tracked", "untracked", "no repository"])
def linked(request, git, root, home, write):
    write("shared/guides/setup.md", "needle\n")
    write("shared/note.md", "needle\n")
    write("app/main.py", "x\n")
    write(".env", "needle\n")
    (home / "far.md").write_text("needle\n")
    links = {
        "docs": "shared/guides",
        "shared/guides/alias.md": "../note.md",
        "app/lib": "../shared",
        "app/up": "..",
        "app/secret.md": "../.env",
        "app/history": "../.git",
        "app/broken.md": "nowhere",
        "away": home,
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    if request.param == "tracked":
        git("add", "-A")
    elif request.param == "no repository":
        shutil.rmtree(root / ".git")


async def test_a_tracked_file_is_found_though_a_pattern_ignores_it(git, write, resolver, text):
    for name in ("a.ts", "web/lib/kept.ts", "z.ts"):
        write(name, "needle\n")
    git("add", "-A")
    assert await text(Glob("*.ts")) == "a.ts\nweb/lib/kept.ts\nz.ts"
    write(".gitignore", "lib/\n")
    write("web/lib/built.ts", "needle\n")
    assert await text(Glob("*.ts")) == "a.ts\nweb/lib/kept.ts\nz.ts"
    assert await text(Grep("needle", "web")) == "web/lib/kept.ts:1:needle"
    assert await text(Glob("*", "web/lib")) == "web/lib/built.ts\nweb/lib/kept.ts"
    hits = []
    await resolver.fetch(Find("needle", "web"), found=hits.extend)
    assert [hit.target for hit in hits] == ["web/lib/kept.ts"]


async def test_a_tracked_folder_that_became_a_link_leads_nowhere(git, write, root, home, text):
    write(".gitignore", "lib\n")
    write("lib/a", "x\n")
    git("add", "-f", "lib")
    shutil.rmtree(root / "lib")
    (home / "a").write_text("needle\n")
    (root / "lib").symlink_to(home)
    assert (await text(Grep("needle"))).startswith("No matches")


async def test_links_are_followed_inside_the_workspace(linked, text):
    assert await text(Glob("docs/*.md")) == "docs/alias.md\ndocs/setup.md"
    assert (await text(Glob("*", "app"))).split() == [
        "app/main.py",
        "app/lib/guides/alias.md",
        "app/lib/guides/setup.md",
        "app/lib/note.md",
    ]
    assert await text(Grep("needle", glob="docs/s*")) == "docs/setup.md:1:needle"


async def test_grep_finds_a_file_once_and_by_its_own_name(linked, text):
    assert await text(Grep("needle")) == "shared/guides/setup.md:1:needle\nshared/note.md:1:needle"


async def test_a_link_out_of_the_workspace_is_named_as_the_cause(linked, text):
    assert "out of the workspace are not followed: away." in await text(Glob("away/*.md"))
    assert "away" not in await text(Glob("app/*.rs"))


async def test_an_empty_result_gives_its_cause(git, write, text):
    write(".gitignore", "build/\n.env\n")
    for name in ("build/a.js", "a.py", ".env"):
        write(name, "x\n")
    for search in (Glob("*.js"), Grep("x", glob="*.js")):
        assert "Only ignored files match the glob, such as build/a.js." in await text(search)
    assert "No name matches" in await text(Grep("x", glob="*.rs"))
    assert "No name matches" not in await text(Grep("y", glob="*.py"))
    assert await text(Glob(".env")) == await text(Glob(".absent"))


@pytest.mark.parametrize("stored", ["NFC", "NFD"])
@pytest.mark.parametrize("typed", ["NFC", "NFD"])
async def test_accents_match_however_they_are_composed(write, text, stored, typed):
    name, line = normalize(stored, "thé/café.txt"), normalize(stored, "café! 한글 が")
    write(name, f"{line}\ncafe!\n")
    for pattern in ("café!", "caf[èé]!", "CAFÉ+!", "(?P<n>é)!", "한글 が$", "[a-z&&[^é]]é"):
        search = Grep(normalize(typed, pattern), ignore_case=True)
        assert await text(search) == f"{name}:1:{line}"
    assert await text(Glob(normalize(typed, "thé/café.txt"))) == name
    assert line in await text(Read(normalize(typed, "thé/café.txt")))


async def test_each_name_that_glob_lists_can_be_read(write, text):
    try:
        for byte in b"\xe8\xe9":
            write(os.fsdecode(b"\xff/bad%c.txt" % byte), f"{byte}\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    listed = (await text(Glob("*.txt"))).split("\n")
    assert listed == [r"\xff/bad\xe8.txt", r"\xff/bad\xe9.txt"]
    assert [await text(Read(name)) for name in listed] == ["1\t232", "1\t233"]


async def test_a_submodule_is_searched_as_fully_and_runs_no_program(git, write, root, text):
    write("sub/lib/kept.md", "needle\n")
    (root / "sub/docs").symlink_to("lib")
    for command in ("init", "add -A", "-c user.name=a -c user.email=a@b.invalid commit -m a"):
        git("-C", "sub", *command.split())
    git("submodule", "add", "./sub", "sub")
    write("sub/.gitignore", "lib/\n")
    git("-C", "sub", "config", "core.fsmonitor", f"touch {root}/ran #")
    assert sorted((await text(Glob("*.md"))).split()) == ["sub/docs/kept.md", "sub/lib/kept.md"]
    assert not (root / "ran").exists()
