import pytest

from mevedel_tui.tools.patch.errors import PatchError
from mevedel_tui.tools.patch.restore import plan_restore, restore, session_diff
from tests.support.patching import Patcher, add, delete, move, tree, update


class History(Patcher):
    changes = ()

    async def patch(self, *sections):
        self.changes += (await self.apply(*sections)).changes

    async def plan(self, changes=None):
        return await plan_restore(changes or self.changes, self.resolver, self.log)

    async def diff(self):
        return await session_diff(self.changes, self.resolver, self.log)


@pytest.fixture
def history(places, write):
    write("a", "1\r\nkeep")
    write("b", "1\n")
    return History(places)


async def test_a_restore_undoes_every_patch_and_can_be_undone(history, root, write):
    write("tool", b"\0binary").chmod(0o755)
    start = tree(root)
    await history.patch(update("a", "1", "2"), delete("tool"), add("work://note", "x"))
    await history.patch(update("a", "2", "3"), move("b", "c"))
    patched = tree(root)
    plan = await history.plan()
    assert (plan.conflicts, tree(root)) == ((), patched)
    assert plan.diffs[0].hunks[0].lines == ("-3", "+1", " keep")
    restored = await restore(plan, overwrite=False)
    assert (tree(root), (root / "tool").stat().st_mode & 0o777) == (start, 0o755)
    assert tree(history.log.folder / "work") == {}
    await restore(await history.plan(restored), overwrite=False)
    assert tree(root) == patched
    assert tree(history.log.folder / "work") == {"note": b"x\n"}


@pytest.mark.parametrize(("overwrite", "expected"), [(False, b"mine\n"), (True, b"1\n")])
async def test_an_outside_edit_is_overwritten_only_on_request(
    history, root, write, overwrite, expected
):
    await history.patch(update("a", "1", "2"), update("b", "1", "2"))
    write("b", "mine\n")
    plan = await history.plan()
    assert plan.conflicts == ("b",)
    restored = await restore(plan, overwrite)
    assert tree(root) == {"a": b"1\r\nkeep", "b": expected}
    await restore(await history.plan(restored), overwrite=False)
    assert (root / "b").read_text() == "mine\n"


async def test_an_outside_edit_between_patches_is_a_conflict_and_not_in_the_diff(history, write):
    await history.patch(update("b", "1", "2"))
    write("b", "2\nmine\n")
    await history.patch(update("b", "2", "3"))
    assert (await history.plan()).conflicts == ("b",)
    assert "+mine" not in await history.diff()


async def test_an_edit_after_planning_stops_the_restore(history, root, write):
    await history.patch(update("a", "1", "2"), update("b", "1", "2"))
    plan = await history.plan()
    write("b", "mine\n")
    with pytest.raises(PatchError, match="b has changed"):
        await restore(plan, overwrite=True)
    assert tree(root) == {"a": b"2\r\nkeep", "b": b"mine\n"}


async def test_a_link_in_a_files_place_does_not_cost_its_target(history, root):
    await history.patch(add("new", "1"), update("a", "1", "2"))
    (root / "new").unlink()
    (root / "new").symlink_to("b")
    plan = await history.plan()
    assert plan.conflicts == ("new",)
    with pytest.raises(PatchError, match="symbolic link"):
        await restore(plan, overwrite=True)
    await restore(plan, overwrite=False)
    assert tree(root) == {"a": b"1\r\nkeep", "b": b"1\n", "new": b"1\n"}


async def test_a_file_changed_under_two_names_is_restored_once(history, root):
    (root / "link").symlink_to("b")
    await history.patch(update("link", "1", "2"))
    await history.patch(update("b", "2", "3"))
    assert len(await restore(await history.plan(), overwrite=False)) == 1
    assert (root / "b").read_text() == "1\n"


async def test_the_diff_is_the_net_change(history):
    await history.patch(update("b", "1", "2"), add("scratch", "x"), add("work://n", "x"))
    await history.patch(update("b", "2", "3"), delete("scratch"))
    assert await history.diff() == (
        "--- a/b\n+++ b/b\n@@ -1,1 +1,1 @@\n-1\n+3\n"
        "--- /dev/null\n+++ b/work://n\n@@ -0,0 +1,1 @@\n+x\n"
    )
    assert [diff.path for diff in (await history.plan()).diffs] == ["b", "work://n"]
