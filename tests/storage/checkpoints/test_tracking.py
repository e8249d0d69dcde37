"""What checkpoints hold, what they cost on disk, and when they go."""

import os
import random
import time
from contextlib import closing
from hashlib import sha256

import pytest
from msgspec.structs import replace

from mevedel_tui.host.store import StoreError
from mevedel_tui.storage.checkpoints import coverage, tracker
from mevedel_tui.storage.checkpoints.core import Checkpoint, Checkpoints
from mevedel_tui.storage.checkpoints.coverage import unheld
from mevedel_tui.storage.checkpoints.expiry import KEEP_DAYS, expire
from mevedel_tui.storage.checkpoints.store import ContentStore
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.changes import FileChange
from mevedel_tui.values.entries import FilesChanged
from tests.support.patching import Patcher, update

BULK = "".join(f"{random.Random(n).randbytes(24).hex()}\n" for n in range(20_000))


@pytest.fixture
def checkpoints(places):
    with closing(Checkpoints(places)) as opened:
        yield opened


class Store(ContentStore):
    """A store with a batch for each call."""

    def put(self, data, like=None):
        with self.batch() as batch:
            return batch.put(data, like)

    def get(self, digest):
        with self.batch() as batch:
            return batch.get(digest)


@pytest.fixture
def store(places):
    return Store(places.state)


def changed(checkpoints):
    return sorted(change.path for change in checkpoints.take().changes)


def digest(text):
    return sha256(text.encode()).hexdigest()


def test_an_ignored_folder_is_left_out_unless_git_tracks_something_in_it(places, root, sh):
    sh("""git init -q; printf 'out/\\n/dist\\nlogs/*\\n.env\\n[\\n' > .gitignore; git init -q inner
        mkdir -p out/sub dist src/dist logs/old inner/out node_modules env .mevedel/memory/a
        touch .env out/f env/pyvenv.cfg logs/f; git add -f out/f; echo '*' > .mevedel/.gitignore""")
    left = [os.path.relpath(path, root) for path in unheld(places, root, [str(root)])]
    assert left == [".git", "dist", "env", "inner/.git", "logs/old", "node_modules", "out/sub"]


def test_an_export_is_no_file_of_the_workspace(checkpoints, write):
    write(".mevedel/exports/first.md")
    checkpoints.take()
    write(".mevedel/exports/second.md")
    assert changed(checkpoints) == []


def test_a_change_of_the_ignore_rules_is_no_change_to_the_files(checkpoints, write, either_way):
    write(".gitignore", "out/\n")
    write("out/f"), write("src/f")
    checkpoints.take()
    write(".gitignore", "src/\n")
    assert changed(checkpoints) == [".gitignore"]
    write("out/f", "1"), write("src/f", "1")
    assert changed(checkpoints) == ["out/f", "src/f"]


def test_folders_are_held_once_the_file_that_ignored_them_is_gone(checkpoints, write, either_way):
    rules = write(".gitignore", "old/\nnew/\n")
    write("old/f")
    checkpoints.take()
    rules.unlink()
    assert changed(checkpoints) == [".gitignore"]
    write("old/f", "1"), write("new/f")
    assert changed(checkpoints) == ["new", "new/f", "old/f"]


def test_a_folder_is_held_from_when_git_tracks_a_file_in_it(checkpoints, sh, either_way):
    sh("git init -q; echo out > .gitignore; mkdir out; touch out/f")
    checkpoints.take()
    sh("git add -f out/f")
    assert changed(checkpoints) == ["git://index"]
    sh("rm out/f")
    assert changed(checkpoints) == ["out/f"]


def test_an_edit_that_keeps_size_and_time_is_seen(checkpoints, write, either_way):
    status = (file := write("a", "1")).stat()
    checkpoints.take()
    os.utime(write("a", "2"), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert changed(checkpoints) == [file.name]


def test_a_moved_folder_is_followed(checkpoints, sh, either_way):
    sh("mkdir -p a/b; touch a/b/f; mkfifo pipe")
    checkpoints.take()
    sh("mv a c")
    assert changed(checkpoints) == ["a", "a/b", "a/b/f", "c", "c/b", "c/b/f"]
    sh("echo 1 > c/b/f")
    assert changed(checkpoints) == ["c/b/f"]


def test_more_events_than_the_kernel_queues_lose_nothing(checkpoints, write):
    busy = [write("a"), write("b")]
    checkpoints.take()
    for _ in range(10_000):
        for file in busy:
            os.utime(file)
    write("late")
    assert changed(checkpoints) == ["late"]


def test_a_huge_file_is_named_but_not_held(checkpoints, write, monkeypatch):
    monkeypatch.setattr(coverage, "MAX_HELD_FILE_BYTES", 4)
    huge = write("huge", "12345")
    checkpoints.take()
    huge.unlink()
    plan = checkpoints.plan(checkpoints.take().changes, {}, "")
    assert (plan.steps, plan.obstacles) == ((), {"huge": "no checkpoint holds it"})


def test_in_the_home_folder_little_is_held_and_that_is_said(places, home, store, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_HELD_FILES", 40)
    for name in ("notes", ".ssh/key", *(f"deep/{n}/f" for n in range(9))):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(name)
    places = replace(places, root=home)
    with closing(Checkpoints(places)) as checkpoints:
        assert checkpoints.take().partial
        wanted = map(digest, ("notes", ".ssh/key", "deep/8/f"))
        with checkpoints.reading("") as content:
            assert list(map(content, wanted)) == [b"notes", None, None]


def test_folders_past_the_limit_are_left_out_whole_and_stay_so(places, write, store, monkeypatch):
    monkeypatch.setattr(tracker, "MAX_HELD_FILES", 6)
    for name in (f"{folder}/{number}" for folder in "abc" for number in range(5)):
        write(name, name)
    for turn in range(2):
        with closing(Checkpoints(places)) as checkpoints:
            assert checkpoints.take() == Checkpoint((), partial=True)
            write("a/0", f"held {turn}")
            write("c/0", f"not held {turn}")
            assert [change.path for change in checkpoints.take().changes] == ["a/0"]
        with store.batch() as batch:
            assert [path for path in batch.unheld() if path[0] in "bc"] == ["b", "c"]


@pytest.mark.parametrize("obstacle", ["a", ".gitignore"])
def test_what_a_later_run_takes_in_is_not_new(places, write, sh, monkeypatch, obstacle):
    monkeypatch.setattr(tracker, "MAX_HELD_FILES", 8)
    write("b/old")
    sh("mkdir a; cd a; touch 1 2 3 4 5 6" if obstacle == "a" else "echo b > .gitignore")
    with closing(Checkpoints(places)) as checkpoints:
        checkpoints.take()
    sh(f"rm -r {obstacle}")
    with closing(Checkpoints(places)) as checkpoints:
        assert {path.partition("/")[0] for path in changed(checkpoints)} == {obstacle}
        write("b/old", "edited")
        assert changed(checkpoints) == ["b/old"]


def test_a_folder_that_was_half_taken_in_holds_nothing_new(places, write, monkeypatch):
    monkeypatch.setattr("mevedel_tui.storage.checkpoints.store._BATCH_FILES", 1)
    rules = write(".gitignore", "data")
    write("data/first"), write("data/last")

    def read_until_the_last(path, status):
        if path.endswith("last"):
            raise StoreError("The checkpoint was abandoned.")
        return coverage.read_content(path, status)

    with closing(Checkpoints(places)) as checkpoints, monkeypatch.context() as cut_off:
        checkpoints.take()
        rules.unlink()
        cut_off.setattr(tracker, "read_content", read_until_the_last)
        with pytest.raises(StoreError):
            checkpoints.take()
    with closing(Checkpoints(places)) as checkpoints:
        assert changed(checkpoints) == []
    write("data/last", "edited")
    with closing(Checkpoints(places)) as checkpoints:
        assert changed(checkpoints) == ["data/last"]


@pytest.mark.parametrize("harm", [os.unlink, lambda path: path.write_bytes(b"junk" * 999)])
def test_a_store_that_is_lost_is_filled_again(checkpoints, store, write, harm):
    write("a", "kept")
    checkpoints.take()
    harm(store.path)
    checkpoints.take()
    assert store.get(digest("kept")) == b"kept" and store.path.stat().st_mode & 0o777 == 0o600


async def test_small_edits_of_a_large_file_take_little_room(places, checkpoints, store, write):
    patcher, lines = Patcher(places), BULK.splitlines()
    for n in range(0, 20_000, 1000):
        file = write("big", "\n".join(lines))
        checkpoints.take()
        await patcher.apply(update("big", lines[n + 1], f"patched {n}"))
        lines = file.read_text().splitlines()
        lines[n] = f"edited {n}"
    assert store.path.stat().st_size < len(BULK)
    assert store.get(digest(BULK.rstrip())) == BULK.rstrip().encode()


def session_naming(places, content):
    with closing(Sessions(places).create()) as log:
        log.add("root", FilesChanged((FileChange("a", content, None),)))
        log.save()
    return log


def test_a_deleted_sessions_checkpoints_go_unless_another_needs_them(places, store):
    base = store.put(f"{BULK}SECRET".encode())
    built_on_it = store.put(BULK.encode(), like=base)
    first, _, fork = (session_naming(places, each) for each in (base, built_on_it, built_on_it))
    Sessions(places).delete(first.id)
    Sessions(places).delete(fork.id)
    assert (store.get(base), store.get(built_on_it)) == (None, BULK.encode())


def test_checkpoints_expire_with_an_unused_session(places, checkpoints, store, write, monkeypatch):
    write("a", "present")
    checkpoints.take()
    session_naming(places, old := store.put(b"old"))
    unlogged, now = store.put(b"the user's"), time.time()
    monkeypatch.setattr(time, "time", lambda: now + (KEEP_DAYS - 1) * 86_400)
    expire(places)
    assert (store.get(old), store.get(unlogged)) == (b"old", None)
    monkeypatch.setattr(time, "time", lambda: now + (KEEP_DAYS + 1) * 86_400)
    expire(places)
    assert (store.get(old), store.get(digest("present"))) == (None, b"present")


def test_the_contents_of_a_moved_workspace_are_taken_in(store, tmp_path):
    theirs, ours = Store(tmp_path / "old").put(b"theirs"), store.put(b"ours")
    store.absorb(tmp_path / "old")
    assert (store.get(theirs), store.get(ours)) == (b"theirs", b"ours")


def test_what_a_command_has_just_replaced_does_not_expire_before_it_is_logged(
    places, checkpoints, store, write, monkeypatch
):
    write("a", "long unchanged")
    checkpoints.take()
    later = time.time() + 99 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    write("a", "new")
    checkpoints.take()
    expire(places)
    assert store.get(digest("long unchanged"))


def test_a_file_removed_since_the_last_checkpoint_goes_with_its_session(
    places, checkpoints, store, write
):
    file = write("a", "regretted")
    checkpoints.take()
    file.unlink()
    Sessions(places).delete(session_naming(places, digest("regretted")).id)
    assert b"regretted" not in store.path.read_bytes()


def test_changes_are_found_among_more_folders_than_stay_unpacked(checkpoints, sh, either_way):
    sh(r"""for n in $(seq 100); do mkdir -p top/$n/empty; echo $n > top/$n/$'caf\xe9'; done""")
    assert changed(checkpoints) == changed(checkpoints) == []
    sh(r"""echo new > top/1/$'caf\xe9'; touch top/2/empty/a""")
    edit, addition = sorted(checkpoints.take().changes, key=lambda change: change.path)
    assert (edit.before, edit.after) == (digest("1\n"), digest("new\n"))
    assert addition.path == "top/2/empty/a"
    sh("rm -r top")
    assert len(changed(checkpoints)) == 302
