"""The one decision function, and the answers that it remembers.

The boundary beats a deny rule, which beats an ask rule, which beats an allow rule and the mode.
Deciding changes nothing: only `approved` does.
"""

import copy
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..host.places import Places
from ..host.store import Store, StoreError
from ..settings.schema import HookSettings, PermissionSettings
from ..values.access import (
    Access,
    Boundary,
    CommandAccess,
    Decision,
    FileAccess,
    McpAccess,
    Mode,
    ResourceAccess,
    WebAccess,
)
from ..values.approvals import Answer
from ..values.errors import MevedelError
from .decisions import ALLOW, asked_by, denied_by, out_of_bounds, strictest
from .files import FilePolicy
from .hosts import decide_host
from .made_files import MadeFiles
from .rules import Rules, host_and_port, parse_rule, quote_command
from .temporary_files import TemporaryFiles

if TYPE_CHECKING:
    from .commands import Judgement


class Permissions:
    def __init__(
        self,
        places: Places,
        settings: PermissionSettings,
        sandboxed: Callable[[], bool] = lambda: False,
        session: Callable[[], str] = lambda: "",
        hooks: Sequence[HookSettings] = (),
        allowed: tuple[str, ...] = (),
        attended: bool = True,
    ) -> None:
        """`allowed` are the rules of the command line."""
        _check_settings(settings)
        _check(allowed)
        self.attended = attended  # someone is there to approve a call
        self._allowed = allowed
        self.mode: Mode = settings.mode
        self.grants: set[Path] = set()
        self.problem = ""  # why the saved rules could not be loaded
        self.scratch = TemporaryFiles(
            places, session, lambda: sys.platform == "linux" and sandboxed()
        )
        self.made = MadeFiles()
        self._places = places
        self._settings = settings
        self._sandboxed = sandboxed
        self._store = rule_store(places)
        # A worker's saved rules are those that its client gives it, and never the store's.
        self._given: tuple[str, ...] | None = () if places.side == "project" else None
        self._session_rules: tuple[str, ...] = ()
        self._unconfined_consent = False
        self._hooks = hooks
        self._files: FilePolicy | None = None

    def configure(self, settings: PermissionSettings, hooks: Sequence[HookSettings] = ()) -> None:
        """Take new rules. The mode follows only if the settings change it."""
        _check_settings(settings)
        if settings.mode != self._settings.mode:
            self.mode = settings.mode
        self._settings, self._hooks, self._files = settings, hooks, None

    def use_saved(self, rules: tuple[str, ...]) -> None:
        self._given, self._files = rules, None

    @property
    def files(self) -> FilePolicy:
        """The policy for files. It is built on first use, and again after the rules change."""
        if (files := self._files) is None:
            allowed = (*self._settings.allow, *self._allowed, *self._saved(), *self._session_rules)
            files = self._files = FilePolicy(
                self._places,
                Rules(self._settings.deny, self._places, restricts=True),
                Rules(self._settings.ask, self._places, restricts=True),
                Rules(allowed, self._places, restricts=False),
                self.scratch,
                self.grants,
                [hook.command for hook in self._hooks],
            )
        return files

    def decide(self, access: Access, boundary: Boundary = "open") -> Decision:
        match access:
            case FileAccess():
                return self.files.file(access, self.mode, boundary, self.grants)
            case ResourceAccess():
                return self.files.resource(access, boundary)
            case CommandAccess():
                return self.judge(access, boundary).decision
            case McpAccess():
                return self._mcp(access, boundary)
            case WebAccess():
                return decide_host(access, self.files.deny, self.files.ask, self.files.allow)

    def decide_all(self, accesses: Iterable[Access], boundary: Boundary = "open") -> Decision:
        return strictest(self.decide(access, boundary) for access in accesses)

    def judge(self, access: CommandAccess, boundary: Boundary) -> "Judgement":
        from .commands import Judgement, Situation

        now = Situation(self.mode, boundary, self._sandboxed(), self._unconfined_consent, self.made)
        return Judgement(access, self.files, self.scratch, now)

    def readable(self, path: Path) -> bool:
        """Whether reading it would be allowed with no question."""
        if self.grants and path in self.grants:
            return not any(self.withheld(str(name)) for name in (path, path.resolve()))
        return self.files.readable(str(path))

    def withheld(self, path: str) -> bool:
        """Whether to leave this absolute path out of an authorized search. Follows no link."""
        return self.files.withheld(path)

    def offers(self, server: str, tool: str) -> bool:
        """Whether the model is told of an MCP tool. One that is denied would only cost tokens."""
        return not self.files.deny.first(["mcp"], [f"{server}:{tool}"])

    def names_host(self, host: str) -> bool:
        """Whether an allow rule names this very host, on any port."""
        return any(host_and_port(rule.pattern)[0] == host for rule in self.files.allow.of("web"))

    def with_grants(self, paths: Iterable[Path]) -> Self:
        view = copy.copy(self)
        view.grants, view._files = self.grants | set(paths), self.files
        return view

    def approved(self, accesses: Sequence[Access], answer: Answer) -> None:
        """Remember an answer. A malformed edited rule raises RuleError, and nothing is kept."""
        if not answer.allowed:
            return
        decision = self.decide_all(accesses)
        lasting = () if answer.scope == "once" else answer.rules or decision.rules
        rules = tuple(parse_rule(rule).text for rule in lasting)
        self._unconfined_consent |= decision.unconfined
        if rules and answer.scope == "always":
            self._update_saved(lambda saved: tuple(dict.fromkeys((*saved, *rules))))
        else:
            self._session_rules = tuple(dict.fromkeys((*self._session_rules, *rules)))
        if rules:
            self._files = None

    def reset_session(self) -> None:
        self.grants.clear()
        self._session_rules, self._unconfined_consent, self._files = (), False, None

    def forget(self, rule: str) -> None:
        """Drop a rule that an answer made."""
        rule, saved = rule.strip(), self._saved()
        if rule not in (*saved, *self._session_rules):
            raise MevedelError(
                f"No answer made the rule `{rule}`. /permissions lists them; "
                "a rule from config.toml is removed by editing that file."
            )
        if rule in saved:
            self._update_saved(lambda rules: tuple(each for each in rules if each != rule))
        self._session_rules = tuple(each for each in self._session_rules if each != rule)
        self._files = None

    def remembered(self) -> tuple[str, ...]:
        """The rules that `forget` takes."""
        return (*self._saved(), *self._session_rules)

    def describe(self) -> str:
        lists = {
            "Denied by the settings": self._settings.deny,
            "Asked about by the settings": self._settings.ask,
            "Allowed by the settings": self._settings.allow,
            "Allowed by --allow": self._allowed,
            "Always allowed in this workspace": self._saved(),
            "Allowed for this session": self._session_rules,
            "Files granted for this session": sorted(map(self._places.shown, self.grants)),
        }
        sections = [_section(title, items) for title, items in lists.items() if items]
        confinement = "confined" if self._sandboxed() else "**not confined**"
        heading = f"Mode: **{self.mode}**. Commands are {confinement}. {self.problem}".strip()
        return "\n\n".join(["### Permissions", heading, *(sections or ["There are no rules."])])

    def _update_saved(self, change: Callable[[tuple[str, ...]], tuple[str, ...]]) -> None:
        if self._given is None:
            self._store.update(change)
        else:
            self._given = change(self._given)

    def _saved(self) -> tuple[str, ...]:
        """The saved rules, or none if they cannot be read. They only allow, so that is safe."""
        try:
            return self._store.load() if self._given is None else self._given
        except StoreError as error:
            self.problem = str(error)
            return ()

    def _mcp(self, access: McpAccess, boundary: Boundary) -> Decision:
        name, files = f"{access.server}:{access.tool}", self.files
        if boundary != "open" and not access.read_only:
            return out_of_bounds(boundary, "calls only MCP tools that are marked read-only")
        if rule := files.deny.first(["mcp"], [name]):
            return denied_by(rule)
        if rule := files.ask.first(["mcp"], [name]):
            return asked_by(rule)
        if files.allow.first(["mcp"], [name]) or (self.mode == "full-auto" and boundary == "open"):
            return ALLOW
        reason = f"it calls a tool of the MCP server {access.server}"
        return Decision("ask", reason, (f"Mcp({quote_command(name)})",))


def rule_store(places: Places) -> Store[tuple[str, ...]]:
    return Store(places.shared / "rules.json", tuple[str, ...], (), _check)


def _check_settings(settings: PermissionSettings) -> None:
    _check((*settings.deny, *settings.ask, *settings.allow))


def _check(rules: Iterable[str]) -> None:
    for rule in rules:
        parse_rule(rule)


def _section(title: str, items: Iterable[str]) -> str:
    lines = "\n".join(items).split("\n")
    return f"{title}:\n\n" + "\n".join(f"    {line}" for line in lines)
