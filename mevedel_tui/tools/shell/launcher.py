"""How a command is started: in the sandbox or not, with its arguments and environment. Blocking."""

import os
import shutil
import threading
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from ...host.places import Places
from ...host.process import ShellError, bash
from ...permissions.decisions import strictest
from ...permissions.hook_scripts import UnguardedScripts
from ...permissions.hosts import host_of
from ...permissions.policy import Permissions
from ...permissions.protected import is_within
from ...settings.schema import ShellSettings
from ...values.access import Boundary, CommandAccess, WebAccess
from ..network.gate import HostGate
from ..network.loopback import NAMES, ports_to_show
from ..network.proxy import CommandProxy
from .bubblewrap import Bubblewrap
from .confinement import Confinement, confine, make_mount_points
from .environment import command_environment, removed_secrets, user_environment
from .job import Conditions
from .sandbox import Sandbox, find_sandbox

if TYPE_CHECKING:
    from ...permissions.commands import Judgement
    from ...permissions.withholding import Withholder
    from .repositories import Repositories


class Launch(Struct, frozen=True):
    """All that it takes to start one command."""

    arguments: list[str]
    folder: Path
    env: dict[str, str]
    conditions: Conditions
    withholder: "Withholder"
    absent: Collection[str] = ()  # the paths that it may make


class Launcher:
    def __init__(
        self, places: Places, settings: ShellSettings, permissions: Permissions, hosts: HostGate
    ) -> None:
        self._places = places
        self._settings = settings
        self._permissions = permissions
        self._hosts = hosts
        self._found: Sandbox | str | None = None
        self._finding = threading.Lock()
        self._has_mount_points = False

    def configure(self, settings: ShellSettings) -> None:
        self._settings = settings

    def sandboxed(self) -> bool:
        """Whether commands are confined. Only the first answer takes time."""
        return not self.unconfined_reason()

    def unconfined_reason(self) -> str:
        """Why commands are not confined, or nothing."""
        sandbox = self._sandbox()
        return sandbox if isinstance(sandbox, str) else ""

    @property
    def is_probed(self) -> bool:
        """Whether `sandboxed` answers at once."""
        return self._found is not None or not self._settings.sandbox

    @property
    def shares_network(self) -> bool:
        """Whether a confined command can reach a confined job that has started."""
        return isinstance(self._found, Sandbox) and self._found.shares_network

    def ready_for_checkpoint(self) -> None:
        """Make the sandbox's own folders first, or they would pass for a command's work."""
        if not self._has_mount_points:
            make_mount_points(self._permissions.files, changes_workspace=True)
            self._has_mount_points = True

    def workable(self, access: CommandAccess, boundary: Boundary, job: bool) -> CommandAccess:
        """The access that this command really needs, so that the user is asked once.

        A command that cannot work in the sandbox is escalated. With no sandbox, none is.
        """
        if boundary != "open":
            return access
        if not self.sandboxed():
            return CommandAccess(access.command)
        if access.escalate:
            return access
        judged = self._permissions.judge(access, boundary)
        if why := judged.obstacle or self._unwritable(judged.asks_to_write):
            return CommandAccess(access.command, escalate=True, why=why)
        if job and judged.history:
            raise ShellError("A job cannot change git. Run that part first, without `background`.")
        return access

    def hosts_to_ask(self, access: CommandAccess, boundary: Boundary) -> tuple[WebAccess, ...]:
        """The hosts that a command's own approval can cover, to spare a second question.

        Each is one that the approval's reason names. The proxy decides on all others, as ever.
        """
        may_fetch = any(sign in access.command for sign in ("://", "curl", "wget"))
        if access.escalate or not may_fetch or not self.sandboxed():
            return ()
        permissions = self._permissions
        if (judged := permissions.judge(access, boundary)).decision.verdict != "ask":
            return ()
        ports = ports_to_show(access.command, permissions) if self.shares_network else None
        asked = {
            host: decision
            for host in filter(None, map(host_of, judged.urls))
            if ports is None or host.host not in NAMES or ports.get(host.port) == host.host
            if (decision := permissions.decide(host)).rules
        }
        said = strictest([judged.decision, *asked.values()]).reason
        return tuple(
            host for host, decision in asked.items() if f"{decision.reason}," in f"{said},"
        )

    def proxy(
        self, access: CommandAccess, conversation: str, hosts: Sequence[WebAccess]
    ) -> CommandProxy | None:
        if access.escalate or isinstance(sandbox := self._sandbox(), str):
            return None
        proxy = sandbox.proxy(self._hosts.visit("Bash", access.command, conversation, hosts))
        if proxy and sandbox.shares_network:
            proxy.shown = ports_to_show(access.command, self._permissions)
        return proxy

    def for_model(
        self,
        access: CommandAccess,
        boundary: Boundary,
        proxy: CommandProxy | None,
        background: bool,
    ) -> Launch:
        self._places.require_root()
        judged = self._permissions.judge(access, boundary)
        changes = boundary == "open" and not judged.read_only
        prefix, confinement, git = self._confined(access, changes, judged, proxy, background)
        env = command_environment(os.environ, self._settings.pass_env)
        env = proxy.environment(env) if proxy else env
        removed = removed_secrets(os.environ, env)
        scripts = self._unguarded(confinement, judged.written) if confinement else None
        return Launch(
            [*prefix, bash(), "-c", "--", access.command],
            judged.folder,
            env,
            Conditions(
                self._places,
                confinement,
                judged.read_only,
                removed,
                scripts,
                proxy,
                repositories=git,
                may_escalate=partial(self._may_escalate, access.command, boundary),
                attended=self._permissions.attended,
            ),
            self._withholder(access.command, judged.opened),
            judged.absent,
        )

    def for_user(self, command: str) -> Launch:
        self._permissions.scratch.publish()
        shell = shutil.which(os.environ.get("SHELL", "")) or bash()
        folder, env = self._places.command_folder(), user_environment(os.environ)
        withholder = self._withholder(command, approved=())
        return Launch([shell, "-c", command], folder, env, Conditions(self._places), withholder)

    def close(self) -> None:
        if isinstance(self._found, Sandbox):
            self._found.close()
        self._permissions.scratch.remove_unused()

    def _sandbox(self) -> Sandbox | str:
        if not self._settings.sandbox:
            return "the settings say `sandbox = false`"
        with self._finding:
            self._found = self._found or find_sandbox(self._places)
            return self._found

    def _unwritable(self, paths: Collection[str]) -> str:
        """Why one of these paths could not be written in the sandbox even if approved, or ""."""
        files, places = self._permissions.files, self._places
        extra = [os.path.realpath(places.absolute(each)) for each in self._settings.writable]
        for path in sorted(paths):
            inside = files.in_workspace(path) or any(is_within(path, each) for each in extra)
            covered = os.path.lexists(path) and (files.withheld(path) or files.is_hooked(path))
            if not inside or covered or files.protected.guarded(path):
                return f"{places.shown(Path(path))} cannot be written there"
        return ""

    def _may_escalate(self, command: str, boundary: Boundary) -> bool:
        verdict = self._permissions.decide(CommandAccess(command, escalate=True), boundary).verdict
        return verdict == "allow" or (verdict == "ask" and self._permissions.attended)

    def _unguarded(self, confinement: Confinement, approved: Collection[str]) -> UnguardedScripts:
        """The scripts that a hook names and that this command could create or change unasked."""
        named = (path for path in confinement.run_by_hooks if confinement.exposure(path) == "write")
        scripts = UnguardedScripts(p for p in named if os.path.realpath(p) not in approved)
        confinement.observers.append(lambda _: scripts.note())
        return scripts

    def _withholder(self, command: str, approved: Collection[str]) -> "Withholder":
        from ...permissions.output_labels import labels_of
        from ...permissions.withholding import Withholder

        return Withholder(self._permissions.files, labels_of(command, self._places), approved)

    def _confined(
        self,
        access: CommandAccess,
        changes: bool,
        judged: "Judgement",
        proxy: CommandProxy | None,
        background: bool,
    ) -> tuple[list[str], Confinement | None, "Repositories | None"]:
        """The arguments that put a command in the sandbox, with what it may see and do there."""
        from .repositories import Repositories

        sandbox = self._sandbox()
        if access.escalate or isinstance(sandbox, str):
            self._permissions.scratch.publish()
            return [], None, None
        files, made = self._permissions.files, self._permissions.made
        try:
            confinement = confine(files, self._settings.writable, changes, judged.opened, made)
            git = Repositories(confinement, access.command, judged.history) if changes else None
            if git and isinstance(sandbox, Bubblewrap) and not background:
                return sandbox.prefix(confinement, proxy, git.begin()), confinement, git
            return sandbox.prefix(confinement, proxy), confinement, git
        except OSError as error:
            problem = f"The sandbox could not be set up ({error.strerror}), so nothing ran."
            raise ShellError(f"{problem} Try again.") from error
