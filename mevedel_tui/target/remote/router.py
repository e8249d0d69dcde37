"""The target of a remote session: the one place that decides which machine does an operation.

The project's things are the remote target's, and the user's own are those of a workspace here.
An operation that names one goes to its end, and one that lists them goes to both.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from msgspec.structs import replace

from ...masking.masker import Masker
from ...resolver.operations import Listing
from ...storage.checkpoints.restoring import RestorePlan, RestoreReport, RestoreStep
from ...tools.network.gate import HostAsked
from ...tools.skill_roster import roster
from ...values.approvals import FileDiff
from ...values.errors import MevedelError
from ..base import Operation, Posted, Target
from ..briefing import Briefing, ReadBriefing
from ..calls import ContinueCall, DropCall, HookCall, SettleCall, StartCall
from ..change_reports import DiffsOf
from ..definitions import DescribeSetup, ListRoles, ListSkills
from ..drafts import BindDraft, KeepImage, ReadDrop
from ..events import Reconnected, SecretsFound, ServersChanged, TargetEvent, Warned
from ..expansion import Expand
from ..hooks import Verdict
from ..lifecycle import Configure, RunHooks
from ..line_marks import FindLineMarks
from ..log import SwitchSession
from ..permissions import (
    AnswerHost,
    DescribePermissions,
    ForgetRule,
    ListRememberedRules,
    SetMode,
    SetPlan,
)
from ..resources import (
    FetchPage,
    FindBacking,
    FindHits,
    Identify,
    ListChildren,
    ListResources,
    LoadContent,
    ReadBacking,
    ReplaceBacking,
)
from ..rewind import PlanRestore, RestoreFiles
from ..secrets import CollectSecrets, SetMasks, sign_in_tokens
from ..servers import AwaitServers, ListServers, SignInToServer, StartServers
from .personal import Personal, Whose
from .routed_calls import RoutedCalls
from .routed_drafts import RoutedDrafts
from .saved_rules import SavedRules

T = TypeVar("T")


class Router:
    def __init__(self, remote: Target, personal: Personal) -> None:
        self._remote: Any = remote  # operations are matched here, which hides their answers' types
        self._own: Any = personal.target
        self._personal = personal
        self._rules = SavedRules(remote, personal.remote)
        self._calls = RoutedCalls(remote, personal, self._rules)
        self._drafts = RoutedDrafts(remote, personal)
        self._listener: Callable[[TargetEvent], None] = lambda event: None
        self._servers = {"user": ServersChanged((), ()), "project": ServersChanged((), ())}
        self._host_rules: dict[str, tuple[str, ...]] = {}  # that each open question offers
        self._own_steps: set[RestoreStep] = set()  # of the last plan
        self._masks, self._found = SetMasks(frozenset(), frozenset()), Masker()
        self._tokens = sign_in_tokens(personal.workspace)
        remote.watch(self._hear)
        self._own.watch(self._hear_own)
        self._rules.share()
        self._renew_masker()

    async def call(self, operation: Operation[T], progress: Any = None) -> Any:
        calls, drafts = self._calls, self._drafts
        match operation:
            case StartCall():
                return await calls.start(operation.call, progress)
            case ContinueCall():
                return await calls.resume(operation, progress)
            case HookCall():
                return await calls.hook(operation.call, progress)
            case SettleCall():
                return await calls.settle(operation, progress)
            case RunHooks():
                return await self._run_hooks(operation)
            case BindDraft():
                return await drafts.bind(operation.draft)
            case Expand():
                return await drafts.expand(operation)
            case ReadDrop():
                return await drafts.read_drop(operation.text)
            case KeepImage():
                return await drafts.keep_image(operation.data)
            case Configure():
                await self._remote.call(operation)
                await self._personal.configure(operation.settings)
                return self._personal.workspace.permissions.mode
            case ForgetRule():
                return await self._forget(operation)
            case PlanRestore() | RestoreFiles() | DiffsOf():
                return await self._rewind(operation)
            case CollectSecrets():
                self._learn_tokens()
        if (whose := self._whose(operation)) != "both":
            return await (self._own if whose == "user" else self._remote).call(operation, progress)
        mine = replace(operation, held=()) if isinstance(operation, ReadBriefing) else operation
        both = self._remote.call(operation, progress), self._own.call(mine, progress)
        return self._joined(operation, *await asyncio.gather(*both))

    def post(self, operation: Posted) -> None:
        match operation:
            case DropCall():
                return self._calls.drop(operation.ticket)
            case AnswerHost(ticket, answer):
                with suppress(MevedelError):  # the target reports a malformed rule
                    self._rules.remember(answer, self._host_rules.pop(ticket, ()))
            case SwitchSession():
                self._personal.workspace.permissions.reset_session()
            case SetMasks():
                self._masks = operation
                self._renew_masker()
        if isinstance(operation, SetMode | SetPlan | SetMasks | StartServers):
            self._own.post(operation)
        self._remote.post(operation)

    def watch(self, listener: Callable[[TargetEvent], None]) -> None:
        self._listener = listener

    async def close(self) -> None:
        try:
            await self._personal.close()
        finally:
            await self._remote.close()

    def _whose(self, operation: Operation[Any]) -> Whose:
        match operation:
            case LoadContent(query) | ListChildren(query) | FindHits(query) | FetchPage(query):
                whose = self._personal.whose(query.target)
                return (
                    "project" if whose == "both" and isinstance(operation, LoadContent) else whose
                )
            case Identify(name) | FindBacking(name) | ReadBacking(name) | ReplaceBacking(name):
                return "user" if self._personal.whose(name) == "user" else "project"
            case FindLineMarks(name) if self._personal.whose(name) == "user":
                return "user"
            case _ if getattr(operation, "server", "") in self._personal.workspace.mcp.names():
                return "user"
            case SignInToServer():
                raise MevedelError(
                    "A sign-in stays on this machine, so it is only for the servers in your own "
                    "config.toml. Add this one there."
                )
            case ReadBriefing() | ListSkills() | ListRoles() | ListServers() | ListResources():
                return "both"
            case AwaitServers() | ListRememberedRules() | DescribePermissions() | DescribeSetup():
                return "both"
        return "project"

    def _joined(self, operation: Operation[Any], theirs: Any, own: Any) -> Any:
        personal = self._personal
        match operation:
            case ReadBriefing():
                return self._joined_briefing(theirs, own, operation.with_roles)
            case ListSkills():
                return personal.all_skills(theirs[0]), (*theirs[1], *own[1])
            case DescribeSetup():
                return f"{theirs[0]}; here, {own[0]}", [*theirs[1], *own[1]]
            case ListRoles():
                return personal.all_roles(theirs[0]), (*theirs[1], *own[1])
            case ListChildren():
                entries = {child.target: child for child in (*theirs.entries, *own.entries)}
                return Listing(tuple(entries.values()), theirs.partial or own.partial)
            case DescribePermissions() if personal.workspace.permissions.remembered():
                rules = "\n    ".join(personal.workspace.permissions.remembered())
                return f"{theirs}\n\nAllowed on this machine:\n\n    {rules}"
            case FetchPage() | FindHits():
                return "\n".join(filter(None, dict.fromkeys((theirs, own))))
        return [*theirs, *own] if isinstance(theirs, list) else theirs

    def _joined_briefing(self, theirs: Briefing, own: Briefing, with_roles: bool) -> Briefing:
        skills = self._personal.all_skills(theirs.offered)
        return replace(
            theirs,
            families=[*theirs.families, *own.families],
            skills=roster(skills),
            offered=skills,
            roles=[*self._personal.all_roles(tuple(theirs.roles))] if with_roles else [],
            memory=[*theirs.memory, *own.memory],
            instructions=own.instructions | theirs.instructions,
            problems=[*theirs.problems, *own.problems],
        )

    async def _run_hooks(self, operation: RunHooks) -> Verdict:
        own = await self._personal.hooks.run(operation.event, **operation.facts)
        if own.block or not self._personal.project_has_hooks:
            return own
        facts = {
            name: self._drafts.masker.mask(fact) if isinstance(fact, str) else fact
            for name, fact in operation.facts.items()
        }
        theirs: Verdict = await self._remote.call(replace(operation, facts=facts))
        return Verdict(theirs.block, (*own.context, *theirs.context))

    async def _forget(self, operation: ForgetRule) -> None:
        if operation.rule.strip() in await self._own.call(ListRememberedRules()):
            await self._own.call(operation)
        else:
            await self._rules.forget(operation.rule)
            await self._remote.call(operation)

    async def _rewind(self, operation: PlanRestore | RestoreFiles | DiffsOf) -> Any:
        """Plan, show or restore each change at its own end.

        A step is carried out on this machine only if it was planned here.
        """
        if isinstance(operation, RestoreFiles):
            done, also = await self._apart(
                RestoreFiles, operation.steps, self._own_steps.__contains__
            )
            also = also or RestoreReport()
            return RestoreReport((*done.changes, *also.changes), done.failures | also.failures)

        def is_own(change: Any) -> bool:
            return self._personal.whose(change.path) == "user"

        theirs, own = await self._apart(type(operation), operation.changes, is_own)
        if isinstance(operation, DiffsOf):
            diffs: tuple[FileDiff, ...] = (*theirs, *(own or ()))
            return diffs
        own = own or RestorePlan()
        self._own_steps = set(own.steps)
        return RestorePlan((*theirs.steps, *own.steps), theirs.obstacles | own.obstacles)

    async def _apart(
        self, kind: Callable[[Any], object], items: tuple[T, ...], is_own: Callable[[T], bool]
    ) -> tuple[Any, Any]:
        """The answers of the target and, if it has a share, of this machine."""
        theirs = await self._remote.call(kind(tuple(each for each in items if not is_own(each))))
        own = tuple(filter(is_own, items))
        return theirs, await self._own.call(kind(own)) if own else None

    def _hear(self, event: TargetEvent) -> None:
        match event:
            case ServersChanged():
                return self._tell_of_servers("project", event)
            case HostAsked(approval):
                self._host_rules[approval.call_id] = approval.rules
            case SecretsFound(masker):
                self._found = replace(masker, secrets=masker.secrets | self._tokens)
                self._renew_masker()
                event = SecretsFound(self._found)
            case Reconnected():
                self._rules.share()
        self._listener(event)

    def _hear_own(self, event: TargetEvent) -> None:
        if isinstance(event, ServersChanged):
            self._tell_of_servers("user", event)
        elif isinstance(event, Warned):
            self._listener(event)

    def _tell_of_servers(self, whose: str, event: ServersChanged) -> None:
        self._servers[whose] = event
        theirs, own = self._servers["project"], self._servers["user"]
        tools = {tool.spec.name: tool for tool in (*theirs.tools, *own.tools)}
        ordered = tuple(tools[name] for name in sorted(tools))
        self._listener(ServersChanged((*theirs.servers, *own.servers), ordered))

    def _learn_tokens(self) -> None:
        """Tell the gate of the user's sign-in tokens, which the remote target never gets."""
        if (tokens := sign_in_tokens(self._personal.workspace)) != self._tokens:
            self._tokens = tokens
            self._hear(SecretsFound(self._found))

    def _renew_masker(self) -> None:
        secrets = self._found.secrets | self._masks.keys | self._personal.secrets
        self._drafts.masker = replace(self._found, secrets=secrets, lifted=self._masks.lifted)
