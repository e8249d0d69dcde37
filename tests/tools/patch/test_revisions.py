"""Hunks that the user has edited in a review."""

import random
import string

import pytest

from mevedel_tui.tools.base import Run
from mevedel_tui.tools.patch.diffs import with_new_lines
from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.values.approvals import Answer, Hunk, Rejection, RevisedHunk
from testkit.scripting import call
from tests.support.patching import Patcher, add, update


@pytest.fixture
def patcher(places):
    return Patcher(places)


async def revised(prepared, edits, rejections=()):
    revisions = tuple(
        RevisedHunk(file, hunk, with_new_lines(prepared.diffs[file].hunks[hunk], lines))
        for (file, hunk), lines in edits.items()
    )
    return await prepared.execute(Run(print, tuple(rejections), revisions=revisions))


async def test_a_new_file_gets_the_lines_of_the_user(patcher, root):
    outcome = await revised(await patcher.prepare(add("n.txt", "a", "b")), {(0, 0): ["c"]})
    assert (root / "n.txt").read_text() == "c\n"
    assert outcome.text.endswith("n.txt, add:\n+c") and "1 hunk edited" in outcome.summary


async def test_the_encoding_and_the_endings_stay(patcher, root):
    (path := root / "a.txt").write_bytes("é\r\nold\r\n".encode("utf-16"))
    await revised(await patcher.prepare_edit("a.txt", "old", "new"), {(0, 0): ["é", "ü", "ß"]})
    assert path.read_bytes() == "é\r\nü\r\nß\r\n".encode("utf-16")


async def test_an_edit_that_rests_on_a_rejected_hunk_changes_nothing(patcher, write):
    path = write("a.txt", "one\ntwo\n")
    sections = update("a.txt", "one", "ONE"), update("./a.txt", "two", "TWO")
    with pytest.raises(PatchError, match=r"(?s)rests on one left out.*They want this"):
        await revised(await patcher.prepare(*sections), {(1, 0): ["ONE", "2"]}, [Rejection(0, 0)])
    assert path.read_text() == "one\ntwo\n"


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("rewrite", [False, True])
async def test_the_file_is_what_the_review_showed(patcher, write, seed, rewrite):
    rng, old = random.Random(seed), [f"line {n}" for n in range(40)]
    path, changed = write("a.txt", "\n".join([*old, ""])), sorted(rng.sample(old, 5), key=old.index)
    sections = ["*** Update File: a.txt", *(f"@@\n-{line}\n+{line}!" for line in changed)]
    if rewrite:
        sections = [
            "*** Delete File: a.txt",
            add("a.txt", *(x + "!" * (x in changed) for x in old)),
        ]
    prepared, expected, edits = await patcher.prepare(*sections), list(old), {}
    for index, hunk in reversed(list(enumerate(prepared.diffs[0].hunks))):
        lines = hunk.new
        if rng.random() < 0.7:
            lines = edits[0, index] = [x for x in lines if rng.random() < 0.7]
            lines.insert(rng.randint(0, len(lines)), f"mine {index}")
        expected[hunk.old_start - 1 : hunk.old_start - 1 + len(hunk.old)] = lines
    await revised(prepared, dict(sorted(edits.items())))
    assert path.read_text().splitlines() == expected


def answering(client, old, new):
    edited = with_new_lines(Hunk(1, 1, tuple(f" {line}" for line in old)), new)
    client.front.answers = [Answer(True, revisions=(RevisedHunk(0, 0, edited),)), Answer(True)]


async def test_the_secrets_of_an_edited_hunk_reach_the_file_and_not_the_model(client, write):
    letters = (random.Random(seed).choices(string.ascii_letters, k=36) for seed in (1, 2))
    old, new = (f"token = 'ghp_{''.join(each)}'" for each in letters)
    path = write("a.py", f"{old}\nx = 1\n")
    answering(client, [old, "x = 1"], [old, "x = 3", new])
    await client.send("go", call("Edit", file_path="a.py", old_string="x = 1", new_string="x = 2"))
    assert path.read_text() == f"{old}\nx = 3\n{new}\n"
    assert "+x = 3" in client.last_message and old[15:30] not in client.last_message
    assert new[15:30] not in client.last_message


@pytest.mark.parametrize(("count", "known"), [(3, True), (9000, False)])
async def test_the_model_knows_the_lines_of_the_user_only_if_it_was_sent_them(
    client, root, count, known
):
    (root / "n.txt").touch()
    answering(client, [], [f"my line {n}" for n in range(count)])
    writes = (call("Write", file_path="n.txt", content=text) for text in ("a\n", "b\n"))
    await client.send("go", *writes)
    assert ((root / "n.txt").read_text() == "b\n") == known
