"""Real permissions and a real shell, set up in one line."""

from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.settings.schema import PermissionSettings, ShellSettings
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.tools.base import Caller, Run
from mevedel_tui.tools.network.gate import HostAsked, HostGate
from mevedel_tui.tools.shell.launcher import Launcher
from mevedel_tui.tools.shell.runner import Shell
from mevedel_tui.tools.shell.tool import BashTool, JobTool
from mevedel_tui.values.access import FileAccess
from mevedel_tui.values.approvals import Answer


def permissions_for(places, mode="ask", sandboxed=True, **rules):
    lists = {effect: tuple(texts) for effect, texts in rules.items()}
    return Permissions(places, PermissionSettings(mode=mode, **lists), lambda: sandboxed)


def file_access(places, spelling, write=False, address=""):
    path = places.absolute(str(spelling))
    return FileAccess(write, path, path.resolve(), address or places.shown(path), bool(address))


class Bench:
    """Calls the shell's tools as the turn loop does once a call is authorized."""

    def __init__(self, places, settings=None, **rules):
        self.session = Sessions(places).create()
        self.permissions = permissions_for(places, "full-auto", **rules)
        self.shown, self.changes, self.asked = [], [], []
        self.hosts = HostGate(self.permissions, self._refuse)
        self.launcher = Launcher(places, settings or ShellSettings(), self.permissions, self.hosts)
        self.shell = Shell(
            self.launcher, self.permissions, lambda: self.session, lambda: self.changes.append(None)
        )

    def _refuse(self, event):
        if isinstance(event, HostAsked):
            self.asked.append(event.approval.host)
            self.hosts.answer(event.approval.call_id, Answer(False))

    async def bash(self, command, boundary="open", **arguments):
        return await self._call(BashTool, {"command": command, **arguments}, boundary)

    async def job(self, **arguments):
        return await self._call(JobTool, arguments, "open")

    async def _call(self, tool, arguments, boundary):
        prepared = await tool(self.shell).prepare(arguments, Caller("root", boundary, None, {}))
        return await prepared.execute(Run(self.shown.append))
