"""A file that changes under the model is reported once, and only in lines that it holds."""

import os
import random

import pytest

from mevedel_tui.target.calls import CallRequest, StartCall
from mevedel_tui.target.held_files import MAX_COMPARED_BYTES
from mevedel_tui.values.approvals import Answer
from testkit.scripting import call
from tests.support.client import running

CHANGED = "has changed since you saw it"
LINES = [f"line {number}" for number in range(1, 41)]


def save(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines))


def patch(old, new, name="a.txt"):
    return f"*** Begin Patch\n*** Update File: {name}\n@@\n-{old}\n+{new}\n*** End Patch"


@pytest.fixture
def file(root):
    save(root / "a.txt", LINES)
    return root / "a.txt"


def held(client, file):
    return client.live.open.context.files[str(file.resolve())]


@pytest.mark.parametrize("way", ["mention", "read"])
async def test_an_outside_change_is_told_once_with_its_diff_after_a_resume(root, model, file, way):
    async with running(root, model) as client:
        reads = [call("Read", file_path="a.txt")] if way == "read" else []
        await client.send("look" if reads else "see @file:a.txt", *reads)
    before = file.stat()
    file.write_text(file.read_text().replace("line 20", "LINE 20"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    async with running(root, model, resume="") as client:
        preview = await client.preview("go on")
        await client.send("go on")
        assert preview.body == model.requests[-1].body
        assert "-line 20\n+LINE 20" in client.sent
        await client.send("and again")
        assert client.sent.count(CHANGED) == 1 and held(client, file).whole


async def test_its_own_edit_is_no_news_but_a_command_s_is(root, model, file):
    async with running(root, model) as client:
        await client.send("/mode full-auto")
        await client.send("@file:a.txt", call("ApplyPatch", patch=patch("line 3", "mine\n+too")))
        assert "mine" in file.read_text() and CHANGED not in client.sent
        assert held(client, file).lines == ((1, 41),)
        await client.send("go", call("Bash", command="echo theirs >> a.txt"))
        assert client.sent.count(CHANGED) == 1 and "+theirs" in client.sent


async def test_a_range_never_grows_into_the_rest_of_its_file(root, model, file):
    async with running(root, model) as client:
        await client.send("@file:a.txt#L10-12")
        save(file, ["private", *LINES[:10], "shared", *LINES[11:], "private"])
        await client.send("go on")
        assert "-line 11\n+shared" in client.sent
        assert "private" not in client.sent and "line 9" not in client.sent
        assert held(client, file).lines == ((11, 13),)


@pytest.mark.parametrize("size", [5_000, MAX_COMPARED_BYTES])
async def test_a_long_change_is_named_and_not_shown(root, model, file, size):
    async with running(root, model) as client:
        await client.send("@file:a.txt")
        file.write_text("new\n" * (size // 3))
        await client.send("go on")
        assert CHANGED in client.sent and "+new" not in client.sent


async def test_a_deletion_is_told_once(root, model, file):
    async with running(root, model) as client:
        await client.send("@file:a.txt")
        file.unlink()
        await client.send("go on")
        await client.send("and on")
        assert client.sent.count("a.txt was deleted") == 1


async def test_nothing_is_said_of_a_file_that_is_dropped_or_attached_again(root, model, file):
    async with running(root, model) as client:
        await client.send("@file:a.txt")
        save(file, ["second"])
        await client.send("@file:a.txt")
        await client.send("/drop a.txt")
        save(file, ["third"])
        await client.send("go on")
        assert CHANGED not in client.sent and "third" not in client.sent


async def test_a_diff_holds_neither_a_secret_nor_the_one_before_it(root, model, file):
    old, new = ("ghp_" + each * 6 for each in ("aB3dE9", "Zq8Lm2"))
    save(file, [f"token = {old}"])
    async with running(root, model) as client:
        await client.send("@file:a.txt")
        save(file, [f"token = {new}"])
        await client.send("go on")
        assert CHANGED in client.sent and old not in client.sent and new not in client.sent


async def test_the_review_flags_only_the_hunk_in_lines_that_were_never_read(root, model, file):
    both = patch("line 2", "two").replace("*** End", "@@\n-line 30\n+thirty\n*** End")
    async with running(root, model) as client:
        client.front.answers = [Answer(False)]
        read = call("Read", file_path="a.txt", offset=1, limit=10)
        await client.send("go", read, call("ApplyPatch", patch=both))
        [diff] = client.front.approvals[0].diffs
        assert [hunk.unseen for hunk in diff.hunks] == [False, True]


async def test_a_line_that_read_has_cut_is_not_held_when_the_result_is_shortened(root, model, file):
    save(file, ["short", "long " * 1000, *(f"{number} {'word ' * 15}" for number in range(1500))])
    async with running(root, model) as client:
        await client.state.ready()
        arguments, media = {"file_path": "a.txt"}, client.live.open.model.media
        request = CallRequest("Read", arguments, "root", False, media, {}, limit=20_000)
        outcome = (await client.session.target.call(StartCall(request), lambda _: None)).outcome
    assert "[line cut;" in outcome.text and "characters left out" in outcome.text
    [view] = outcome.views
    assert [view.covers(line, line) for line in (1, 2, 3, 300)] == [True, False, True, False]


@pytest.mark.parametrize("seed", range(4))
async def test_a_line_counts_as_seen_only_if_the_request_holds_it(root, model, file, seed):
    rng, lines = random.Random(seed), [f"<{number}>" for number in range(40)]
    save(file, lines)
    async with running(root, model) as client:
        for step in range(12):
            at = rng.randrange(len(lines))
            lines[at : at + rng.randrange(3)] = [f"<{step}.{n}>" for n in range(rng.randrange(3))]
            save(file, lines)
            first = rng.randrange(1, len(lines))
            await client.send(rng.choice(["go on", f"@file:a.txt#L{first}-{first + 5}"]))
            for view in client.live.open.context.files.values():
                seen = [line for first, last in view.lines for line in lines[first - 1 : last]]
                assert all(line in client.sent for line in seen)
        assert held(client, file).lines


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
async def test_the_versions_that_the_model_saw_take_little_room(root, model, places, ending):
    numbers = random.Random(1)
    lines = ["v0", *(str(numbers.random()) for _ in range(10_000))]
    (root / "a.txt").write_bytes(f"{ending.join(lines)}{ending}".encode())
    edits = (call("ApplyPatch", patch=patch(f"v{n}", f"v{n + 1}")) for n in range(15))
    async with running(root, model, mode="edits") as client:
        await client.send("go", call("Read", file_path="a.txt", limit=5), *edits, "Done.")
        assert not any(result.failed for result in client.results)
    stored = sum(file.stat().st_size for file in places.state.rglob("*") if file.is_file())
    assert stored < 2 * (root / "a.txt").stat().st_size
