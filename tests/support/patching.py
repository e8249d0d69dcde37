"""ApplyPatch on the real resolver, permissions and session log."""

from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.resolver.core import Resolver
from mevedel_tui.settings.schema import PermissionSettings, Settings
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.tools.base import Caller, Run
from mevedel_tui.tools.patch.tool import ApplyPatchTool, EditTool
from mevedel_tui.values.model import MediaLimits
from tests.support.remote import REMOTE, call_tool

CALLER = Caller("root", "open", MediaLimits("m"), {})


class Patcher:
    def __init__(self, places, **rules):
        sessions = Sessions(places)
        self._there = places, Settings(permissions=PermissionSettings(**rules))
        self.log = sessions.create()
        self.permissions = Permissions(places, PermissionSettings(**rules))
        skills = SkillCatalog(places, self.permissions.readable)
        mcp = McpHub(places, {}, lambda: None, lambda text: None)
        self.resolver = Resolver(places, self.permissions, lambda: self.log, sessions, skills, mcp)
        self.tool = ApplyPatchTool(self.resolver, lambda: self.log)

    async def prepare(self, *sections, boundary="open"):
        caller = Caller("root", boundary, MediaLimits("m"), {})
        return await self.tool.prepare(_patch(sections), caller)

    async def prepare_edit(self, file_path, old_string, new_string, **more):
        given = {"file_path": file_path, "old_string": old_string, "new_string": new_string}
        caller = Caller("root", "open", MediaLimits("m"), {})
        return await EditTool(self.resolver, lambda: self.log).prepare(given | more, caller)

    async def edit(self, *given, **more):
        return await execute(await self.prepare_edit(*given, **more))

    async def apply(self, *sections, rejections=()):
        if REMOTE:
            return await call_tool(*self._there, "ApplyPatch", _patch(sections), CALLER, rejections)
        return await execute(await self.prepare(*sections), rejections)


def _patch(sections):
    return {"patch": "\n".join(("*** Begin Patch", *sections, "*** End Patch"))}


async def execute(prepared, rejections=()):
    return await prepared.execute(Run(lambda text: None, tuple(rejections)))


def add(path, *lines):
    return "\n".join((f"*** Add File: {path}", *(f"+{line}" for line in lines)))


def update(path, old, new):
    return f"*** Update File: {path}\n@@\n-{old}\n+{new}"


def move(path, destination):
    return f"*** Update File: {path}\n*** Move to: {destination}"


def delete(path):
    return f"*** Delete File: {path}"


def tree(root):
    """Every file's bytes, and None for each folder, spare and temporary files included."""
    found = (path for path in root.rglob("*") if path.name != ".git")
    return {str(p.relative_to(root)): p.read_bytes() if p.is_file() else None for p in found}
