"""Decisions on files and addresses. The named path and the real one must both pass."""

import os
import re
import time
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..host.places import Places
from ..values.access import Boundary, Decision, FileAccess, Mode, ResourceAccess
from .decisions import ALLOW, asked_by, denied_by, out_of_bounds, strictest
from .protected import Protected, is_within
from .rules import Rules, address_key, quote_path
from .secret_scan import SecretScan
from .temporary_files import TemporaryFiles

if TYPE_CHECKING:
    from .read_map import ReadMap

MAP_SECONDS = 10

_SECRET = "may hold secrets"
_OUTSIDE = "is outside the workspace"
_HOOKED = "is run by a hook, outside the sandbox"
_PACKAGES = re.compile(r".*?/(?:site-packages|dist-packages|node_modules)(?=/)")
_REVIEW = Decision("review", "edits are reviewed in ask mode", ("ApplyPatch(**)",))


class FilePolicy:
    """Holds one unchanging set of rules. Paths given as text are absolute."""

    def __init__(
        self,
        places: Places,
        deny: Rules,
        ask: Rules,
        allow: Rules,
        scratch: TemporaryFiles,
        grants: Collection[Path] = (),
        hooks: Sequence[str] = (),
    ) -> None:
        self.places = places
        self.deny, self.ask, self.allow = deny, ask, allow
        self.scratch, self.grants = scratch, grants
        self.protected = Protected(places)
        ruled = self.ruled_out if deny.of("read") or ask.of("read") else None
        self.survey = SecretScan(self.protected, ruled, self.secret)
        self.write_survey = SecretScan(self.protected, self._write_denied, self.secret)
        self.allow_survey = SecretScan(self.protected, self._read_allowed, self.secret)
        self.ever_hidden: set[str] = set()  # no command may free a secret by having git track it
        self._root = str(places.root)
        self._folders = [str(each) for each in places.folders]
        self._hooks = hooks
        self._map: tuple[float, ReadMap] | None = None

    @property
    def map(self) -> "ReadMap":
        """The read map. It is drawn again now and then, which blocks, to see new toolchains."""
        from .read_map import ReadMap

        if not (drawn := self._map) or time.monotonic() - drawn[0] > MAP_SECONDS:
            drawn = self._map = time.monotonic(), ReadMap(self.places)
        return drawn[1]

    def redraw_map(self) -> None:
        self._map = None

    def run_by_hooks(self, nested: Sequence[Path] = ()) -> list[str]:
        """The files and folders that the user's hooks and git's run, unconfined. Blocking.

        `nested` are further repositories, whose git's count too.
        """
        from .git_settings import git_hooks, git_programs
        from .hook_scripts import hook_scripts

        named = list(hook_scripts(self._hooks, self.places))
        for top in (*self.places.folders, *nested):
            there = replace(self.places, root=top)
            named += (*git_hooks(there), *git_programs(there))
        return list(dict.fromkeys([*named, *map(os.path.realpath, named)]))

    def file(
        self,
        access: FileAccess,
        mode: Mode,
        boundary: Boundary,
        grants: Collection[Path] | None = None,
    ) -> Decision:
        paths = list(dict.fromkeys((str(access.path), str(access.real))))
        names = [*paths, address_key(access.shown)] if access.addressed else paths
        if access.write and boundary != "open":
            return _no_writes(boundary)
        if restricted := self._restricted(names, access.write):
            return restricted
        if access.addressed and self._allows_address(access):
            return ALLOW
        if self._is_temporary(access):
            return ALLOW
        judge = self._write if access.write else self._read
        decision = strictest(judge(path, access, mode) for path in paths)
        granted = decision.grantable and access.path in (self.grants if grants is None else grants)
        return ALLOW if granted and (access.listing or not access.real.is_dir()) else decision

    def resource(self, access: ResourceAccess, boundary: Boundary) -> Decision:
        if access.write and boundary == "read-only":
            return _no_writes(boundary)
        return self._restricted([address_key(access.shown)], access.write) or ALLOW

    def ruled_out(self, path: str) -> bool:
        """Whether one of the user's own rules stands between the model and this path."""
        return bool(self.deny.read.matching(path) or self.ask.read.matching(path))

    def secret(self, path: str) -> bool:
        return self.protected.secret(path) and not self._allows(path, write=False)

    def withheld(self, path: str) -> bool:
        """Whether a rule or a secret keeps this path back, even from an approved search."""
        return self.secret(path) or self.ruled_out(path)

    def unrestricted(self, path: str, write: bool) -> bool:
        """Whether only its being outside the workspace could make this path a question."""
        return not self._restricted([path], write) and not self._hazard(path, write)

    def readable(self, path: str) -> bool:
        return all(
            (self._is_mapped(name) or self._allows(name, write=False)) and not self.withheld(name)
            for name in {path, _real(path)}
        )

    def opening_rule(self, path: str) -> str:
        """The rule that opens a closed folder, or the folder of a closed file."""
        folder = path if os.path.isdir(path) else os.path.dirname(path)
        broad = folder in self.scratch.folders or is_within(str(self.places.home), folder)
        if self.secret(path) or broad:
            return f"Read({quote_path(self._spelling(path))})"
        return f"Read({quote_path(self._spelling(folder))}/**)"

    def in_workspace(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._folders)

    def _is_mapped(self, path: str) -> bool:
        return self.in_workspace(path) or self.map.holds(path)

    def _read_allowed(self, path: str) -> bool:
        return self._allows(path, write=False)

    def _write_denied(self, path: str) -> bool:
        return bool(self.deny.write.matching(path))

    def _restricted(self, names: list[str], write: bool) -> Decision | None:
        """What a deny or ask rule decides. A patch shows lines, so Read rules bind writes too."""
        for rules, decided in ((self.deny, denied_by), (self.ask, asked_by)):
            if rule := rules.read.first(names) or (write and rules.write.first(names)):
                return decided(rule)
        return None

    def _read(self, path: str, access: FileAccess, mode: Mode) -> Decision:
        if self._allows(path, write=False):
            return ALLOW
        if hazard := self._hazard(path, write=False):
            return self._question(path, access, hazard)
        if (access.addressed and not self._left(access)) or self._is_mapped(path):
            return ALLOW
        return self._question(path, access, _OUTSIDE, grantable=True)

    def _write(self, path: str, access: FileAccess, mode: Mode) -> Decision:
        if self._allows(path, write=True):
            return ALLOW
        if hazard := self._hazard(path, write=True):
            return self._question(path, access, hazard)
        if not self.in_workspace(path):
            return self._question(path, access, _OUTSIDE)
        return _REVIEW if mode == "ask" else ALLOW

    def _is_temporary(self, access: FileAccess) -> bool:
        """Whether it is a temporary file of the session's, which no name makes a secret."""
        named, real = str(access.path), str(access.real)
        if access.write and self.in_workspace(named):
            return False
        return self.scratch.contains(real) and not (access.write and self.is_hooked(real))

    def is_hooked(self, path: str) -> bool:
        return any(is_within(path.lower(), each.lower()) for each in self.run_by_hooks())

    def _allows_address(self, access: FileAccess) -> bool:
        """Whether a rule allows the address. It does not vouch for where a link leads."""
        named, real = (self._hazard(str(path), access.write) for path in (access.path, access.real))
        if real == _SECRET or named != real or self._left(access):
            return False
        rules = self.allow.write if access.write else self.allow.read
        return bool(rules.matching(address_key(access.shown)))

    def _left(self, access: FileAccess) -> bool:
        """Whether a link takes a path of the workspace out of it."""
        named, real = str(access.path), str(access.real)
        return is_within(named, self._root) and not is_within(real, self._root)

    def _hazard(self, path: str, write: bool) -> str:
        if self.protected.secret(path):
            return _SECRET
        if write and self.protected.guarded(path):
            return "is protected"
        return _HOOKED if write and self.is_hooked(path) else ""

    def _allows(self, path: str, write: bool) -> bool:
        """Whether a rule allows it. A protected path needs one that names it, not a broad one."""
        matches = (self.allow.write if write else self.allow.read).matching(path)
        if matches and (hazard := self._hazard(path, write)):
            named = [re.sub(r"\\(.)|\*", r"\1", glob) for _, glob in matches]
            # Content can make a file a secret, and a pattern has none.
            by_name = hazard == _SECRET and not self.protected.secret_place(path)
            same = by_name and os.path.basename(path) in map(os.path.basename, named)
            return same or any(self._hazard(each, write) for each in named)
        return bool(matches)

    def _question(
        self, path: str, access: FileAccess, why: str, grantable: bool = False
    ) -> Decision:
        named = str(access.path)
        outside = "" if self.in_workspace(named) else _OUTSIDE
        itself = path == named or why == (self._hazard(named, access.write) or outside)
        subject = access.shown if itself else f"the target of {access.shown}"
        # Whoever lets one installed package's file be read will not want a question for each.
        packages = _PACKAGES.match(path) if grantable else None
        pattern = quote_path(self._spelling(packages[0] if packages else path))
        rule = f"{'ApplyPatch' if access.write else 'Read'}({pattern}{'/**' if packages else ''})"
        if grantable and path == named and not access.addressed:
            why += f" (the rule {self.opening_rule(path)} would open it)"
        return Decision("ask", f"{subject} {why}", (rule,), grantable and not access.addressed)

    def _spelling(self, path: str) -> str:
        for mark, folder in ((".", self._root), ("~", str(self.places.home))):
            if is_within(path, folder):
                return mark + path.removeprefix(folder)
        return path


def _no_writes(boundary: Boundary) -> Decision:
    planning = "writes only session work:// files, such as work://plans/plan.md"
    return out_of_bounds(boundary, planning if boundary == "plan" else "changes no files")


def _real(path: str) -> str:
    """`realpath`, in two system calls where the folder has been seen before."""
    folder, _, name = path.rpartition("/")
    try:
        status = os.stat(folder)
    except (OSError, ValueError):
        return os.path.realpath(path)
    if os.path.islink(path):
        return os.path.realpath(path)
    return f"{_real_folder(folder, status.st_ino, status.st_ctime_ns)}/{name}"


@lru_cache(maxsize=1024)
def _real_folder(folder: str, inode: int, changed: int) -> str:
    return os.path.realpath(folder).rstrip("/")
