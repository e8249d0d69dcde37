"""What a patch accepts because it has one reading, and what its result tells the model."""

import pytest

from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.tools.patch.syntax import parse_patch
from tests.support.patching import Patcher, add, tree, update


@pytest.fixture
def patcher(places):
    return Patcher(places)


async def test_every_bad_hunk_of_every_file_is_reported_at_once(patcher, write):
    write("a.txt", "one\ntwo\nx\nx\n")
    write("b.txt", "text\n")
    hunks = "*** Update File: a.txt\n@@\n-onne\n+1\n@@\n-two\n+2\n@@\n-x\n+y"
    with pytest.raises(PatchError) as caught:
        await patcher.apply(hunks, update("b.txt", "txt", "more"), update("c.txt", "a", "b"))
    for fault in ("1 of a.txt does not", "3 of a.txt is ambiguous", "1 of b.txt", "c.txt does not"):
        assert fault in str(caught.value)


async def test_a_hunk_with_part_of_a_line_is_shown_that_line(patcher, write):
    write("a.txt", "get\n\nprint(1, A().get(), 2)\n")
    with pytest.raises(PatchError, match=r"(?s)part of line 3.*whole lines.*3\tprint"):
        await patcher.apply(update("a.txt", "A().get()", "B().get()"))


async def test_context_may_leave_out_blank_lines(patcher, write):
    path = write("a.txt", "a\n\n\nb\n\nc\n")
    await patcher.apply("*** Update File: a.txt\n@@\n a\n b\n-c\n+d")
    assert path.read_text() == "a\n\n\nb\n\nd\n"
    with pytest.raises(PatchError, match="does not match"):
        await patcher.apply("*** Update File: a.txt\n@@\n a\n+x\n b")


async def test_lines_with_no_context_say_where_they_went(patcher, write):
    write("a.txt", "1\n2\n3\n4\n5\n")
    assert "at line 6" in (await patcher.apply("*** Update File: a.txt\n@@\n+6")).text


async def test_a_new_file_needs_a_plus_on_every_line_or_on_none(patcher, root):
    await patcher.apply("*** Add File: a.txt\none\n\n  two")
    assert (root / "a.txt").read_text() == "one\n\n  two\n"
    with pytest.raises(PatchError, match="Begin each line"):
        await patcher.apply("*** Add File: b.txt\n+one\ntwo")


async def test_a_git_diff_adds_changes_and_deletes(patcher, write, root):
    write("a.txt", "-- x\nb\n")
    write("gone.txt", "g\n")
    await patcher.apply(
        "diff --git a/a.txt b/a.txt\nindex 1..2 100644\n--- a/a.txt\n+++ b/a.txt",
        "@@ -1,2 +1,2 @@\n--- x\n+y\n b",
        "diff --git a/gone.txt b/gone.txt\ndeleted file mode 100644\n--- a/gone.txt\n+++ /dev/null",
        "@@ -1 +0,0 @@\n-g",
        "diff --git a/n.txt b/n.txt\nnew file mode 100644\n--- /dev/null\n+++ b/n.txt",
        "@@ -0,0 +1 @@\n+n\n\\ No newline at end of file",
    )
    assert tree(root) == {"a.txt": b"y\nb\n", "n.txt": b"n"}


@pytest.mark.parametrize("header", ["old mode 100644\nnew mode 100755", "rename from a", "index 1"])
def test_a_diff_that_does_more_than_change_lines_is_refused(header):
    with pytest.raises(PatchError, match="with a command"):
        parse_patch(f"diff --git a/a b/a\n{header}\ndiff --git a/b b/b\n--- a/b\n+++ b/b\n@@\n-a")


@pytest.mark.parametrize(
    ("name", "sound", "broken"),
    [
        ("a.py", "x = 1", "def f(:"),
        ("a.json", "[1]", "[1"),
        ("a.toml", "a = 1", "a = = 1"),
        ("a.yml", "a: !Ref b", "a: b: c"),
        ("a.sh", "rm -f !(a)", "if true; then"),
    ],
)
async def test_an_edit_that_breaks_syntax_is_applied_and_says_so(patcher, name, sound, broken):
    assert "parse" not in (await patcher.apply(add(name, sound))).text
    outcome = await patcher.apply(update(name, sound, broken))
    assert f"{name} no longer parses" in outcome.text and "line" in outcome.text
    assert outcome.changes and "syntax error" in outcome.summary
    assert "parse" not in (await patcher.apply(update(name, broken, f"{broken} "))).text


@pytest.mark.parametrize("text", ["é = 1", "x = 1\ndef f(:", "x = 1 € 2", "open('ran', 'w')"])
async def test_a_large_python_file_is_judged_as_a_small_one_is(patcher, root, text):
    lines, padding = text.split("\n"), ["# " + "." * 100] * 1000
    small = await patcher.apply(add("a.py", *lines))
    large = await patcher.apply(add("b.py", *lines, *padding))
    faults = [each.text.partition("does not parse")[2] for each in (small, large)]
    assert faults[0] == faults[1] and bool(faults[0]) == (text[0] == "x")
    assert sorted(tree(root)) == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("name", "text", "warns"),
    [
        ("run", "#!/usr/bin/env python3\nif", True),
        ("a.sh", "#!/bin/zsh\nfor a (b) c", False),
        ("a.sh", "touch ran; $(touch ran)", False),
        ("tsconfig.json", "// c\n{}", False),
        ("chart.yaml", "{{- if .a }}\na: 1\n{{- end }}", False),
    ],
)
async def test_a_new_file_is_checked_as_what_it_is(patcher, root, name, text, warns):
    outcome = await patcher.apply(add(name, *text.split("\n")))
    assert ("does not parse" in outcome.text) == warns
    assert list(tree(root)) == [name]
