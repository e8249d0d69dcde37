import asyncio
import os
import resource
import threading

import msgspec
import pytest

from mevedel_tui.storage.checkpoints.store import ContentStore
from mevedel_tui.tools.patch import filesystem, overlay
from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.values.approvals import Hunk, Rejection
from mevedel_tui.values.errors import MevedelError
from tests.support.patching import Patcher, add, delete, execute, move, tree, update

NUMBERS = "".join(f"{n}\n" for n in range(1, 21))
EVERY_KIND = (update("a", "a", "A"), delete("b"), move("c", "sub/d"), add("new/e", "e"))


@pytest.fixture
def patcher(places):
    return Patcher(places)


@pytest.fixture
def abc(write, root):
    for name in "abc":
        write(name, f"{name}\n")
    return tree(root)


def test_the_spec_is_small(patcher):
    assert len(msgspec.json.encode(patcher.tool.spec)) < 900


async def test_every_kind_of_edit_in_one_patch(patcher, root, abc):
    prepared = await patcher.prepare(*EVERY_KIND)
    assert tree(root) == abc
    assert prepared.title == "a, b, c and 1 more file"
    assert [diff.action for diff in prepared.diffs] == ["update", "delete", "move", "add"]
    outcome = await execute(prepared)
    assert tree(root) == {"a": b"A\n", "sub": None, "sub/d": b"c\n", "new": None, "new/e": b"e\n"}
    assert outcome.text.splitlines() == [
        "The patch was applied.",
        "Updated a: 1 hunk, +1 -1",
        "Deleted b",
        "Moved c to sub/d",
        "Added new/e",
    ]
    assert outcome.summary == "4 files, +2 -2"
    assert outcome.diff.startswith("--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-a\n+A\n")
    first = outcome.changes[0]
    assert first.path == "a"
    with ContentStore(patcher.resolver.places.state).batch() as batch:
        assert (batch.get(first.before), batch.get(first.after)) == (b"a\n", b"A\n")


async def test_the_review_gets_line_numbers_and_context(patcher, write):
    write("n", NUMBERS)
    prepared = await patcher.prepare(update("n", "2", "two") + "\n+more\n@@\n-5")
    assert prepared.diffs[0].hunks == (
        Hunk(1, 1, (" 1", "-2", "+two", "+more", " 3")),
        Hunk(4, 5, (" 4", "-5", " 6", " 7", " 8")),
    )


async def test_later_edits_see_earlier_ones(patcher, root, abc):
    await patcher.apply(move("a", "t"), move("b", "a"), move("t", "b"), update("b", "a", "z"))
    assert tree(root) == {"a": b"b\n", "b": b"z\n", "c": b"c\n"}


async def test_a_file_can_give_way_to_a_folder(patcher, root, abc):
    await patcher.apply(move("a", "a/inner"))
    assert (root / "a/inner").read_text() == "a\n"


async def test_delete_then_add_rewrites_the_same_file(patcher, write):
    path = write("run.sh", b"\xef\xbb\xbfone\r\ntwo\r\n")
    path.chmod(0o750)
    outcome = await patcher.apply(delete("run.sh"), add("run.sh", "one", "2"))
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"\xef\xbb\xbfone\r\n2\r\n", 0o750)
    assert len(outcome.changes) == 1


async def test_a_rewrite_that_copies_nothing_guessed_at_is_utf8(patcher, write):
    path = write("old.txt", "Le café était très bon, déjà à midi.\nx\n".encode("cp1252"))
    with pytest.raises(PatchError, match="`漢` is not written"):
        await patcher.prepare(update("old.txt", "x", "漢"))
    outcome = await patcher.apply(delete("old.txt"), add("old.txt", "漢"))
    assert "now UTF-8" in outcome.text
    assert path.read_bytes() == "漢\n".encode()


async def test_the_final_newline_changes_only_when_asked(patcher, root):
    marker = "\\ No newline at end of file"
    await patcher.apply(add("f", "x"), marker)
    assert tree(root) == {"f": b"x"}
    await patcher.apply(update("f", f"x\n{marker}", "x"))
    assert tree(root) == {"f": b"x\n"}


@pytest.mark.parametrize(
    ("section", "message"),
    [
        (add("b", "x"), "b already exists"),
        (move("b", "c"), "c already exists"),
        (add("dangling", "x"), "already exists"),
        (update("gone", "x", "y"), "gone does not exist"),
        (delete("gone"), "gone does not exist"),
        (update("b", "bb", "y"), "Hunk 1 of b does not match"),
        (update("binary", "x", "y"), "not a text file"),
        (delete("folder"), "is a folder"),
        (update("pipe", "x", "y"), "not a regular file"),
        (delete("link"), "symbolic link"),
        (move("link", "elsewhere"), "symbolic link"),
        (update("twin", "a", "y"), "a and twin are one file"),
        (add("b/inner", "x"), "Cannot write b/inner"),
        (add("x" * 300, "x"), "too long"),
        (add("nul\0", "x"), "Invalid"),
        (add("artifact://x", "x"), "ApplyPatch"),
        (add("work://../x", "x"), "Invalid"),
    ],
    ids=lambda value: repr(value[:30]),
)
async def test_one_bad_edit_changes_nothing(patcher, root, write, abc, section, message):
    write("binary", b"x\n\0\1")
    write("folder/file")
    os.mkfifo(root / "pipe")
    (root / "link").symlink_to("b")
    (root / "dangling").symlink_to("nowhere")
    (root / "twin").hardlink_to(root / "a")
    before = tree(root)
    with pytest.raises(MevedelError, match=message):
        await patcher.apply(update("a", "a", "A"), section)
    assert tree(root) == before


async def test_a_huge_file_is_refused(patcher, write):
    os.truncate(write("huge"), overlay.MAX_FILE_BYTES + 1)
    with pytest.raises(PatchError, match="is over"):
        await patcher.prepare(delete("huge"))


async def test_modes_and_links_are_kept(patcher, root, abc):
    (root / "a").chmod(0o751)
    (root / "link").symlink_to("a")
    (root / "b2").hardlink_to(root / "b")
    (root / "c2").hardlink_to(root / "c")
    await patcher.apply(
        update("link", "a", "A"), update("b", "b", "B"), move("c", "d") + "\n-c\n+C"
    )
    assert (root / "link").is_symlink()
    assert (root / "a").stat().st_mode & 0o777 == 0o751
    assert [(root / name).read_text() for name in ("a", "b2", "c2")] == ["A\n", "B\n", "C\n"]


@pytest.mark.in_process
async def test_addresses_are_written_and_no_backing_path_is_shown(patcher, root, abc):
    targets = ("work://plans/p.md", "work://shared/n.md", "memory://local-mevedel/MEMORY.md")
    outcome = await patcher.apply(*(add(each, "x") for each in targets), move("a", "work://a"))
    assert (patcher.log.folder / "work/plans/p.md").read_text() == "x\n"
    assert (root / ".mevedel/shared/n.md").read_text() == "x\n"
    assert (root / ".mevedel/memory/MEMORY.md").read_text() == "x\n"
    assert [change.path for change in outcome.changes[:3]] == [*targets]
    with pytest.raises(PatchError) as failure:
        await patcher.apply(add("work://a/inner", "x"))
    assert str(patcher.log.folder) not in outcome.text + outcome.diff + str(failure.value)


async def test_rejected_hunks_are_left_out_and_reported(patcher, root, write, abc):
    write("n", NUMBERS)
    outcome = await patcher.apply(
        update("n", "18", "late") + "\n@@\n-2\n+early",
        move("a", "z") + "\n-a\n+A",
        delete("b"),
        rejections=[Rejection(0, 0, "too late"), Rejection(1, 0), Rejection(2, 0, "needed")],
    )
    assert tree(root) == {**abc, "n": NUMBERS.replace("\n2\n", "\nearly\n").encode()}
    assert outcome.text.splitlines() == [
        "The patch was applied in part.",
        "Updated n: 1 hunk, +1 -1",
        "The user rejected 3 hunks, not applied:",
        "n, hunk 1 of 2. The user says: too late",
        "    -18",
        "    +late",
        "a to z, move. No reason was given.",
        "    -a",
        "    +A",
        "b, delete. The user says: needed",
    ]
    assert "late" not in outcome.diff


async def test_part_of_a_rewrite_can_be_rejected(patcher, write):
    path = write("n", NUMBERS)
    lines = ["first", *NUMBERS.split()[1:-1], "last"]
    await patcher.apply(delete("n"), add("n", *lines), rejections=[Rejection(0, 0)])
    assert path.read_text() == NUMBERS.replace("20", "last")


async def test_an_edit_that_needs_a_rejected_one_fails_the_patch(patcher, root, abc):
    with pytest.raises(PatchError, match=r"(?s)b already exists.*The user says: keep"):
        await patcher.apply(delete("b"), move("a", "b"), rejections=[Rejection(0, 0, "keep")])
    assert tree(root) == abc


@pytest.mark.parametrize(
    "section", [update("{}", "guess", "x"), add("{}", "x"), delete("{}"), move("{}", "public")]
)
@pytest.mark.parametrize("name", [".env", "../outside", "private/key", "asked"])
async def test_preparing_tells_nothing_of_an_unreadable_file(places, write, name, section):
    patcher = Patcher(places, deny=("Read(private/**)",), ask=("Read(asked)",), mode="full-auto")
    absent = await patcher.prepare(section.format(name))
    write(name, "guess = hunter2\n")
    present = await patcher.prepare(section.format(name))
    assert (present.title, present.diffs) == (absent.title, absent.diffs)
    assert patcher.permissions.decide_all(present.accesses).verdict in ("ask", "deny")


async def test_an_unreadable_file_is_matched_after_approval(patcher, root, write, abc):
    write(".env", "A=1\nB=1\n")
    prepared = await patcher.prepare(update(".env", "B=1", "B=2") + "\n@@\n-A=1", delete("a"))
    assert prepared.diffs[1].hunks[0].lines == ("-a",)
    await execute(prepared, [Rejection(0, 1)])
    assert (root / ".env").read_text() == "A=1\nB=2\n"


async def test_a_rewrite_of_an_unreadable_file_is_shown_to_replace_it(patcher):
    [diff] = (await patcher.prepare(delete(".env"), add(".env", "A=1"))).diffs
    assert diff.hunks[0].lines == ("-(all that the file holds now)", "+A=1")


async def test_leave_to_write_is_not_leave_to_read(places, root):
    outside = root.parent / "outside"
    patcher = Patcher(places, allow=(f"ApplyPatch({outside})",), mode="edits")
    verdicts = [
        patcher.permissions.decide_all((await patcher.prepare(section)).accesses).verdict
        for section in (add(outside, "x"), update(outside, "x", "y"), move(outside, "inside"))
    ]
    assert verdicts == ["allow", "ask", "ask"]


async def test_plan_mode_denies_before_a_miss_and_creates_nothing(patcher, root, abc):
    prepared = await patcher.prepare(
        update("a", "miss", "x"), add("work://shared/x", "x"), boundary="plan"
    )
    assert patcher.permissions.decide_all(prepared.accesses, "plan").verdict == "deny"
    assert tree(root) == abc


@pytest.mark.parametrize("name", ["a", "b", "c", "sub/d", "new/e"])
async def test_an_outside_edit_during_review_stops_the_patch(patcher, root, write, abc, name):
    prepared = await patcher.prepare(*EVERY_KIND)
    write(name, "!\n")
    before = tree(root)
    with pytest.raises(PatchError, match=f"{name} has changed"):
        await execute(prepared)
    assert tree(root) == before


@pytest.mark.parametrize(("target", "link"), [("work://shared/x", ".mevedel/shared"), ("d/x", "d")])
async def test_a_root_that_moves_during_review_stops_the_patch(patcher, root, home, target, link):
    prepared = await patcher.prepare(add(target, "x"))
    (root / link).parent.mkdir(exist_ok=True)
    (root / link).symlink_to(home)
    with pytest.raises(MevedelError, match=r"has moved|symlink"):
        await execute(prepared)
    assert not (home / "x").exists()


async def test_a_read_only_file_rolls_the_patch_back(patcher, root, write, abc):
    write("locked", "x\n").chmod(0o444)
    before, inode = tree(root), (root / "a").stat().st_ino
    with pytest.raises(PatchError, match="locked is read-only"):
        await patcher.apply(*EVERY_KIND, update("locked", "x", "y"))
    assert (tree(root), (root / "a").stat().st_ino) == (before, inode)


@pytest.mark.parametrize("name", ["plain", "linked", "fresh"])
async def test_a_write_that_runs_out_of_room_rolls_the_patch_back(patcher, root, write, abc, name):
    write("plain", "x\n")
    (root / "other").hardlink_to(write("linked", "x\n"))
    before, big = tree(root), "y" * 2_000_000
    last = add(name, big) if name == "fresh" else update(name, "x", big)
    prepared = await patcher.prepare(*EVERY_KIND, last)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(PatchError, match=f"Cannot write {name}"):
            await execute(prepared)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert tree(root) == before


@pytest.mark.parametrize("order", [1, -1], ids=["first write", "last write"])
async def test_an_interrupt_leaves_no_trace(patcher, root, abc, monkeypatch, order):
    (root.parent / "twin").hardlink_to(root / "a")  # so that it is written in place
    reached, resume, write = threading.Event(), threading.Event(), filesystem.write_in_place

    def slow_write(*arguments):
        write(*arguments)
        reached.set()
        resume.wait()

    monkeypatch.setattr(filesystem, "write_in_place", slow_write)
    running = asyncio.create_task(patcher.apply(*EVERY_KIND[::order]))
    await asyncio.to_thread(reached.wait)
    running.cancel()
    await asyncio.sleep(0)
    resume.set()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert tree(root) == abc


async def test_of_two_patches_to_one_file_only_one_wins(patcher, root, abc):
    both = [await patcher.prepare(update("a", "a", new)) for new in "xy"]
    results = await asyncio.gather(*map(execute, both), return_exceptions=True)
    assert sorted(isinstance(result, PatchError) for result in results) == [False, True]
