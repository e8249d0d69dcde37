"""A patch among other writers: editors, other clients, and a user who moves the workspace."""

import asyncio
import os
import subprocess
import sys
import threading

import pytest

from mevedel_tui.resolver.operations import Grep, Read
from mevedel_tui.tools.patch import filesystem
from mevedel_tui.tools.patch import recovery as intents
from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.values.errors import MevedelError
from tests.support.patching import Patcher, add, delete, execute, move, tree, update

# Turns each of its own lines from `old` to `new`, and tries again when it is refused.
CLIENT = """
import asyncio, sys
from pathlib import Path
from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.host.places import Places
from tests.support.patching import Patcher, update
async def main(name):
    patcher, done = Patcher(Places.find(Path(sys.argv[2]))), 0
    print(flush=True), input()
    while done < 10:
        try:
            await patcher.apply(update("f", f"{name}{done} old", f"{name}{done} new"))
            done += 1
        except PatchError as error:
            assert "has changed" in str(error)
asyncio.run(main(sys.argv[1]))
"""


@pytest.fixture
def patcher(places, write):
    for name in "ab":
        write(name, f"{name}\n")
    return Patcher(places)


@pytest.fixture(params=["atomic renames", "plain renames"])
def renames(request, monkeypatch):
    if request.param == "plain renames":
        monkeypatch.setattr(filesystem, "_c_function", lambda name: None)


def just_before(monkeypatch, module, name, action):
    """Run `action` once, at the last moment before the first call of a function."""
    original, pending = getattr(module, name), [action]

    def preceded(*arguments):
        if pending:
            pending.pop()()
        return original(*arguments)

    monkeypatch.setattr(module, name, preceded)


def save_in_place(path):
    path.write_text("mine\n")


def save_by_renaming(path):
    save_in_place(path.with_suffix(".tmp"))
    path.with_suffix(".tmp").replace(path)


@pytest.mark.parametrize("save", [save_in_place, save_by_renaming])
@pytest.mark.parametrize(
    ("section", "moment", "name"),
    [
        (update("a", "a", "A"), "create", "a"),
        (update("a", "a", "A"), "swap", "a"),
        (delete("a"), "move", "a"),
        (move("a", "c"), "move", "a"),
        (move("a", "c") + "\n@@\n-a\n+A", "move", "a"),
        (add("c", "c"), "move", "c"),
    ],
)
async def test_a_save_at_the_last_moment_wins(
    patcher, root, monkeypatch, renames, save, section, moment, name
):
    before = tree(root)
    just_before(monkeypatch, filesystem, moment, lambda: save(root / name))
    with pytest.raises(PatchError, match=r"has changed|File exists"):
        await patcher.apply(section, update("b", "b", "B"))
    assert tree(root) == before | {name: b"mine\n"}


async def test_rolling_back_does_not_overwrite_a_save_either(patcher, root, monkeypatch):
    def save_both():
        save_in_place(root / "a")
        save_in_place(root / "c")

    just_before(monkeypatch, filesystem, "move", save_both)
    with pytest.raises(PatchError, match=r"a \(its old content is beside it"):
        await patcher.apply(update("a", "a", "A"), add("c", "c"))
    assert (root / "a").read_text() == (root / "c").read_text() == "mine\n"
    assert [path.read_text() for path in root.glob("*.kept")] == ["a\n"]


async def test_a_client_that_starts_does_not_clear_away_a_patch_under_way(
    patcher, root, places, monkeypatch
):
    starting = threading.Thread(target=intents.recover, args=[places])
    just_before(monkeypatch, filesystem, "swap", lambda: (starting.start(), starting.join(0.2)))
    await patcher.apply(update("a", "a", "A"))
    starting.join()
    assert tree(root) == {"a": b"A\n", "b": b"b\n"}


def test_clients_do_not_lose_each_others_patches(root, write, request):
    path = write("f", "".join(f"{name}{n} old\n" for name in "xy" for n in range(10)))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": request.config.rootpath}
    clients = [subprocess.Popen([sys.executable, "-c", CLIENT, n, root], **pipes) for n in "xy"]
    for client in clients:
        client.stdout.readline()
    for client in clients:
        os.write(client.stdin.fileno(), b"\n")
    for client in clients:
        client.communicate()
    assert [client.returncode for client in clients] == [0, 0]
    assert "old" not in path.read_text()


async def test_an_interrupt_after_the_last_write_keeps_the_record(patcher, root, monkeypatch):
    reached, resume, outcomes = threading.Event(), threading.Event(), []
    just_before(monkeypatch, intents, "remove_spares", lambda: (reached.set(), resume.wait()))

    async def turn():
        outcomes.append(await patcher.apply(update("a", "a", "A")))
        await asyncio.Event().wait()

    running = asyncio.create_task(turn())
    await asyncio.to_thread(reached.wait)
    running.cancel()
    await asyncio.sleep(0)
    resume.set()
    with pytest.raises(asyncio.CancelledError):
        await running
    assert [change.path for change in outcomes[0].changes] == ["a"]
    assert tree(root) == {"a": b"A\n", "b": b"b\n"}


async def test_new_content_and_new_names_are_synced(patcher, root, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    await patcher.apply(update("a", "a", "A"), add("new/deep/c", "c"))
    assert synced >= {(root / n).stat().st_ino for n in (".", "a", "new", "new/deep", "new/deep/c")}


@pytest.mark.parametrize("copied", [True, False], ids=["copied", "written in place"])
async def test_extended_attributes_are_kept(patcher, root, monkeypatch, copied):
    try:
        os.setxattr(root / "a", "user.tag", b"blue")
    except (AttributeError, OSError):
        pytest.skip("no extended attributes here")
    if not copied:
        monkeypatch.setattr(os, "setxattr", lambda *arguments: None)
    await patcher.apply(update("a", "a", "A"))
    await patcher.apply(move("a", "c") + "\n@@\n-A\n+C")
    assert tree(root) == {"b": b"b\n", "c": b"C\n"}
    assert os.getxattr(root / "c", "user.tag") == b"blue"


@pytest.mark.parametrize("target", ["src/new", "work://shared/new"])
@pytest.mark.in_process
async def test_a_workspace_that_has_gone_is_named_and_not_made_again(patcher, root, target):
    prepared = await patcher.prepare(add(target, "x"))
    root.rename(root.with_name("renamed"))
    fetch = patcher.resolver.fetch
    for call in execute(prepared), patcher.apply(add(target)), fetch(Read("a")), fetch(Grep("a")):
        with pytest.raises(MevedelError, match=r"The workspace .* is gone"):
            await call
    assert not root.exists()
