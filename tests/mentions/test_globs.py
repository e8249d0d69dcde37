"""Globs, ranges as a model cites them, and lines that several mentions share."""

import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mevedel_tui.mentions import globs
from mevedel_tui.mentions.binding import bind
from mevedel_tui.mentions.grammar import check, spans_of
from mevedel_tui.values.draft import Draft
from tests.support.workspace import expanded, make_workspace, sent_text, shown_by

FILES = "a.py src/a.py src/b.py src/c.ts src/deep/d.py app/[id].tsx app/i.tsx app/[x]/e.ts n n:1"
WITH_FIXTURES = settings(max_examples=60, suppress_health_check=list(HealthCheck), deadline=None)


@pytest.fixture(autouse=True)
def files(write):
    for name in FILES.split():
        write(name, "".join(f"{name} line {number}.\n" for number in range(1, 21)))


def attached(expansion):
    return [each.label for each in expansion.reminders if each.kind == "attachment"]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("@src/*.py?", "src/a.py src/b.py"),
        ("(@file:src/**/*.py).", "src/a.py src/b.py src/deep/d.py"),
        ("@*.py", "a.py"),
        ("@**/a.py", "a.py src/a.py"),
        ("@src/*", "src/a.py src/b.py src/c.ts"),
        ("@src/deep/**, then", "src/deep/d.py"),
        ("@src/*.{ts,tsx}", "src/c.ts"),
        ("@src/[ab].py", "src/a.py src/b.py"),
        ("@src/?.ts", "src/c.ts"),
        ("@file:{src/*.ts}", "src/c.ts"),
        ("**see @src/*.ts** and **@src/** and *@a.py*", "src/c.ts src/ a.py"),
        ("@src/*.py:2", "src/a.py#L2 src/b.py#L2"),
        ("@src/a.py @src/*.py @src/*.py", "src/a.py src/b.py"),
        ("@app/[id].tsx", "app/[id].tsx"),
        ("@app/[x]/*.ts", "app/[x]/e.ts"),
        ("@file:n:1 @file:n:2", "n:1 n#L2"),
        ("@a.py:3-5, @file:src/a.py:7. @src/b.py:9:4", "a.py#L3-5 src/a.py#L7 src/b.py#L9"),
    ],
)
async def test_what_a_glob_or_a_range_attaches(workspace, text, labels):
    for draft in (Draft(text), bind(Draft(text), workspace)):
        expansion = await expanded(workspace, draft)
        assert attached(expansion) == labels.split() and not expansion.notices
        assert len(spans_of(expansion.attached, draft)) == text.count("@")


@pytest.mark.parametrize("text", ["@types/*", "@cache.get[0]", "`@src/*.py`"])
async def test_what_only_looks_like_a_glob_is_prose(workspace, text):
    expansion = await expanded(workspace, text)
    assert expansion.text == text and not expansion.reminders


async def test_a_glob_has_one_row_and_takes_what_matches_at_each_send(workspace, write):
    draft = bind(Draft("@src/*.py"), workspace)
    first = await expanded(workspace, draft)
    (row,) = first.reports
    assert first.text == "[file:src/*.py -- attached]"
    assert (row.label, row.state, row.note) == ("src/*.py", "new", "2 files")
    apart = await expanded(workspace, "@src/a.py @src/b.py")
    assert row.tokens == sum(each.tokens for each in apart.reports)
    same = await expanded(workspace, draft, seen=shown_by(first))
    assert same.text == "[file:src/*.py -- unchanged]" and not same.reminders
    write("src/new.py", "new\n")
    later = await expanded(workspace, draft, seen=shown_by(first))
    assert attached(later) == ["src/new.py"] and later.reports[0].note == "3 files, 2 unchanged"
    assert "Unchanged since you saw them: src/a.py, src/b.py." in sent_text(later)


async def test_a_glob_opens_nothing_that_is_withheld_or_outside(places, root, write):
    write("src/.env", "KEY=hidden\n")
    (outside := root.parent / "outside.py").write_text("hidden\n")
    (root / "src/link.py").symlink_to(outside)
    workspace = make_workspace(places, deny=("Read(src/b.py)",))
    expansion = await expanded(workspace, "@src/* @../*.py")
    assert attached(expansion) == ["src/a.py", "src/c.ts"]
    assert expansion.text.endswith("permission denied]") and "hidden" not in sent_text(expansion)
    named = "Left out as withheld: src/.env, src/b.py."
    assert named in expansion.reports[0].note and named in expansion.notices[0]
    assert "b.py" not in sent_text(expansion)


async def test_the_files_that_cannot_go_are_named_once(workspace, write):
    write("many/0.bin", b"\0\1\2")
    for number in range(1, 41):
        write(f"many/{number}.txt", "some words\n" * 20)
    expansion = await expanded(workspace, "@many/*", room=1000)
    (note,) = [each.text for each in expansion.reminders if each.kind == "note"]
    assert expansion.text == "[file:many/* -- attached in part]"
    assert "Binary: many/0.bin." in note and re.search(r"Too large: .* and \d+ more", note)
    assert expansion.reports[0].note == f"{len(attached(expansion))} of 41 files"
    assert expansion.reports[0].tokens <= 1000


async def test_a_glob_with_no_match_is_rejected(workspace):
    assert (await expanded(workspace, "@src/*.zz")).text == "[file:src/*.zz -- no matches]"
    assert (await expanded(workspace, "@file:[zy].py")).text == "[file:[zy].py -- not found]"


@pytest.mark.in_process
@pytest.mark.parametrize("limit", ["MAX_MATCHES", "MAX_GLOB_CHARACTERS"])
async def test_a_glob_past_a_limit_attaches_nothing(workspace, monkeypatch, limit):
    monkeypatch.setattr(globs, limit, 1)
    expansion = await expanded(workspace, "@src/*.py")
    assert expansion.text == "[file:src/*.py -- too large]" and not attached(expansion)


ranges = st.none() | st.tuples(st.integers(1, 20), st.integers(1, 25)).map(sorted)


@WITH_FIXTURES
@given(st.lists(ranges, min_size=1, max_size=5))
async def test_each_line_that_is_mentioned_is_sent_exactly_once(workspace, wanted):
    text = " ".join(f"@a.py:{each[0]}-{each[1]}" if each else "@a.py" for each in wanted)
    expansion = await expanded(workspace, text)
    lines = {n for first, last in (e or (1, 20) for e in wanted) for n in range(first, last + 1)}
    sent = sorted(map(int, re.findall(r"a.py line (\d+)", sent_text(expansion))))
    assert sent == sorted(lines & set(range(21)))
    assert expansion.text.count("-- attached]") == len(wanted)
    assert sum(bool(each.tokens) for each in expansion.reports) == len(expansion.reminders)


async def test_a_range_is_sent_where_the_whole_file_is_cut_before_it(workspace, write):
    write("long.txt", "".join(f"row {number}\n" for number in range(1, 5001)))
    expansion = await expanded(workspace, "@long.txt:4999 @long.txt", room=2000)
    assert sent_text(expansion).count("row 4999") == 1


PIECES = [
    *"*?[]{},/.:-1\\\0 ~!",
    "**",
    "src/",
    "a",
    ".py",
    "@",
    "@file:",
    "@git:",
    "\udce9",
    "HEAD",
]


@settings(WITH_FIXTURES, max_examples=200)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
async def test_any_spelling_is_bound_soundly_and_expanded(workspace, rest):
    check(draft := bind(Draft(f"@src/{rest}"), workspace))
    assert (await expanded(workspace, draft, peek=True)).text
