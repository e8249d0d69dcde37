import asyncio
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.resolver import budget, errors, ripgrep
from mevedel_tui.resolver.globs import GlobPattern
from mevedel_tui.resolver.operations import Find, Glob, Grep, Hit


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("*.py", "a.py b/c/.a.py", "a.pyc a.py/b"),
        ("src/*.py", "src/a.py", "src/b/a.py x/src/a.py"),
        ("./src/**/*.{ts,t{s,o}x}", "src/a.ts src/b/c/a.tsx", "src/a.js a.ts"),
        ("**/b/**", "b/a x/b/c/d", "b x/b"),
        ("/a.py", "a.py", "b/a.py"),
        ("b/", "b/a x/b/a", "b"),
        ("[^a]?.md", "bc.md", "ac.md b.md"),
        (r"\[id\].tsx", "[id].tsx", "i.tsx"),
        ("app/[id]/*.tsx", "app/[id]/a.tsx", "app/x/a.tsx"),
        ("*.py, docs/*.md", "a.py docs/a.md", "a.md"),
        ("*.py *.md", "a.py a.md", "a.txt"),
        ("a,b.txt", "a,b.txt", "c.txt"),
        ("src/**.py", "src/a.py src/b/a.py", "a.py"),
        ("(app)/*.@(ts|tsx)", "(app)/a.ts (app)/a.tsx", "app/a.ts (app)/a.js"),
        ("!tests", "a.py", "tests/a.py x/tests/a"),
        ("*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaab", "a" * 250),
    ],
)
def test_globs(pattern, matching, others):
    paths = [*matching.split(), *others.split()]
    assert list(filter(GlobPattern(pattern).matches, paths)) == matching.split()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*"*?[]{},!^\\/é-", "**", "a", ".py"]), max_size=6).map("".join))
async def test_any_glob_is_refused_or_finds_exactly_what_it_matches(write, resolver, pattern):
    paths = ["a.py", "a/a", "a/é.py", "é"]
    for path in paths:
        write(path)
    try:
        page = await resolver.fetch(Glob(pattern, "."))
    except errors.InvalidSyntaxError:
        assert "{" in pattern
    else:
        found = [] if page.summary == "0 files" else page.text.split("\n")
        assert found == list(filter(GlobPattern(pattern).matches, paths))


async def test_a_glob_does_not_override_what_is_ignored(write, text):
    write(".gitignore", "build/\n*.gen.py\n")
    for name in ("a.py", "a.gen.py", ".hidden/b.py", "build/c.py", ".git/d.py", "x/.hg/e.py"):
        write(name, "word\n")
    assert await text(Glob("**/*")) == ".gitignore\n.hidden/b.py\na.py"
    assert await text(Grep("word", glob="*.py")) == ".hidden/b.py:1:word\na.py:1:word"
    assert await text(Grep("word", "build")) == "build/c.py:1:word"


async def test_a_glob_may_carry_its_folder(root, write, put, text):
    write("src/a.py", "word")
    write("src/b/c.py", "word")
    await put("work://shared/n.md", "")
    assert await text(Glob(f"{root}/src/*.py")) == "src/a.py"
    assert await text(Glob(f"{root}/src/*.py", ".")) == "src/a.py"
    assert await text(Grep("word", glob=f"{root}/src/*.py")) == "src/a.py:1:word"
    assert "by their path from src/." in await text(Glob("src/*.py", "src"))
    assert await text(Glob("work://shared/*.md")) == "work://shared/n.md"
    assert await text(Glob("work://**/*.md")) == "work://shared/n.md"


async def test_output_modes_and_options(write, text):
    write("a.txt", "one\nTwo\nthree\ntwo\n")
    write("-b.txt", "-two\n")
    assert await text(Grep("two", output_mode="files_with_matches")) == "-b.txt\na.txt"
    assert await text(Grep("two", output_mode="count", ignore_case=True)) == "-b.txt:1\na.txt:2"
    assert await text(Grep("Two", context=1)) == "a.txt-1-one\na.txt:2:Two\na.txt-3-three"
    assert await text(Grep("one\\nTwo", multiline=True)) == "a.txt:1:one\na.txt:2:Two"
    by_file = await text(Grep("two", ignore_case=True, by_file=True))
    assert by_file == "-b.txt:1:-two\na.txt:\n2:Two\n4:two"
    assert await text(Grep("-two", "-b.txt")) == "-b.txt:1:-two"


@pytest.mark.parametrize("folder", ["src", "work://notes"])
async def test_pages_are_stable_and_every_line_names_its_source(put, text, folder):
    for number in range(130):
        await put(f"{folder}/{number:03}.md", "hit\nhit\n")
    every = [f"{folder}/{n:03}.md:{line}:hit" for n in range(130) for line in (1, 2)]
    more = "\n\n[There are more. Continue with offset={}.]".format
    assert await text(Grep("hit", folder)) == "\n".join(every[:250]) + more(250)
    assert await text(Grep("hit", folder, offset=250)) == "\n".join(every[250:])
    assert await text(Grep("hit", folder, head_limit=2, offset=1)) == "\n".join(every[1:3]) + more(
        3
    )
    assert await text(Glob("*", folder, 1, 5)) == f"{folder}/005.md" + more(6)
    assert (await text(Glob("*", folder))).endswith("099.md" + more(100))
    assert "smaller offset" in await text(Glob("*", folder, offset=130))


@pytest.mark.parametrize(
    "search",
    [
        *(Grep("("), Grep("(?<=a)b"), Grep("a\nb"), Grep("a\0"), Grep("(", "work://")),
        *(Grep("a", context=-1), Grep("a", glob="{a"), Glob("{a,b}" * 40), Glob("*", offset=-1)),
    ],
    ids=range(9),
)
async def test_a_bad_pattern_or_option_is_an_error(text, search):
    with pytest.raises(errors.InvalidSyntaxError, match=r"^Invalid"):
        await text(search)


async def test_the_users_ripgrep_settings_change_nothing(home, write, text, monkeypatch):
    (home / "rgrc").write_text("--ignore-case\n--replace=x\n--glob=!a.txt\n")
    monkeypatch.setenv("RIPGREP_CONFIG_PATH", str(home / "rgrc"))
    write("a.txt", "word\nWORD\n")
    assert await text(Grep("word")) == "a.txt:1:word"


@pytest.fixture
def program(monkeypatch, tmp_path):
    """Put a script in ripgrep's place."""

    def install(script):
        (path := tmp_path / "rg").write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o700)
        monkeypatch.setattr(ripgrep, "ripgrep", lambda: str(path))
        return path

    return install


def test_ripgrep_need_not_be_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "executable", "/nowhere/python")
    assert subprocess.check_output([ripgrep.ripgrep.__wrapped__(), "-V"]).startswith(b"ripgrep")


def test_an_old_ripgrep_is_passed_over(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for version, chosen in (("13.0.0", False), ("14.1.0", True)):
        (path := tmp_path / "rg").write_text(f"#!/bin/sh\necho ripgrep {version}\n")
        path.chmod(0o700)
        assert (ripgrep.ripgrep.__wrapped__() == str(path)) == chosen


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
async def test_a_folder_search_finds_what_read_shows(write, resolver, text, encoding, ending):
    lines = ["Première ligne", "Un café crème, déjà à côté de la fenêtre", "fin"]
    write("a.txt", ending.join(lines).encode(encoding))
    write("b.txt", "Voilà une très bonne idée.\r\n".encode("cp1252"))
    for pattern in ("café", "caf. cr", r"caf\w c", "^Un.*tre$"):
        assert (await text(Grep(pattern))).split("\n\n")[0] == f"a.txt:2:{lines[1]}"
        assert await text(Grep(pattern, output_mode="files_with_matches")) == "a.txt"
    found = await text(Grep("tre\\nfin", multiline=True))
    assert found.split("\n\n")[0] == f"a.txt:2:{lines[1]}\na.txt:3:fin"
    hits = []
    await resolver.fetch(Find("CAFÉ", "", ignore_case=True, literal=True), found=hits.extend)
    assert hits == [Hit("a.txt", 2, lines[1])]


async def test_a_search_that_cannot_start_names_no_private_path(put, text, program):
    await put("work://a.md", "a")
    program("").unlink()
    with pytest.raises(errors.UnavailableBackendError, match=r"^[^/]*$"):
        await text(Grep("a", "work://a.md"))


async def test_a_search_out_of_time_gives_what_it_has(write, text, program, monkeypatch):
    write("a.txt")
    program(r"printf './a.txt\000'; exec sleep 600")
    monkeypatch.setattr(budget, "MAX_SECONDS", 3)
    assert (await text(Glob("*"))).startswith("a.txt\n\n[Partial result: the search stopped")


async def test_cancelling_ends_ripgrep(resolver, tmp_path, program):
    alive = tmp_path / "alive"
    os.mkfifo(alive)
    program(f"exec sleep 600 3>{alive}")
    search = asyncio.create_task(resolver.fetch(Grep("a")))
    with await asyncio.to_thread(alive.open) as pipe:
        search.cancel()
        assert await asyncio.to_thread(pipe.read) == ""


async def test_find_delivers_structured_hits(resolver, write):
    write("a.txt", "x\na(b\n")
    write(".env", "a(b\n")
    hits = []
    assert (
        await resolver.fetch(Find("A(", "", ignore_case=True, literal=True), found=hits.extend)
        == ""
    )
    assert hits == [Hit("a.txt", 2, "a(b")]


async def test_find_stops_at_its_limit_and_says_so(resolver, write):
    for number in range(40):
        write(f"{number}.txt", "a\na\n")
    hits = []
    assert "first 51 hits" in await resolver.fetch(Find("a", "", limit=51), found=hits.extend)
    assert len(set(hits)) == 51
