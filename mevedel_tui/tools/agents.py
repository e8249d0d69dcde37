"""The four agent tools. Agents live a layer above, so the tools are handed their owner."""

import re
from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import Annotated, Any, Generic, Protocol

from msgspec import Meta

from ..values.entries import ROOT
from ..values.errors import MevedelError
from ..values.messages import ToolSpec
from .arguments import A, Arguments, describe, parse
from .base import Caller, Effect, Outcome, Prepared, Tool

MAX_WAIT_SECONDS = 3600


class AgentOwner(Protocol):
    async def start(self, name: str, message: str, role_name: str) -> Outcome: ...
    async def follow_up(self, name: str, message: str) -> Outcome: ...
    async def wait(self, timeout: float, seen: Mapping[str, str]) -> Outcome: ...
    async def interrupt(self, name: str) -> Outcome: ...


class _Named(Arguments, frozen=True):
    task_name: str

    @property
    def name(self) -> str:
        name = self.task_name.removeprefix("/").removeprefix("root/")
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise MevedelError("task_name takes up to 64 letters, digits, _ and -. Call again.")
        return name


class _Followup(_Named, frozen=True):
    message: Annotated[str, Meta(min_length=1)]


class _Start(_Followup, frozen=True):
    role: str = ""


class _Wait(Arguments, frozen=True):
    timeout: Annotated[float, Meta(ge=0, description="Seconds")] = 600


class _AgentTool(Generic[A]):
    effect: Effect = "delegates"

    def __init__(
        self,
        name: str,
        description: str,
        kind: type[A],
        act: Callable[[A, Caller], Awaitable[Outcome]],
    ) -> None:
        self._name = name
        self._description = description
        self._kind = kind
        self._act = act

    @cached_property
    def spec(self) -> ToolSpec:
        return describe(self._name, self._description, self._kind)

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        given = parse(arguments, self._kind)
        title = given.name if isinstance(given, _Named) else ""
        agent = f"{ROOT}/{given.name}" if isinstance(given, _Followup) else ""
        return Prepared(title, (), lambda run: self._act(given, caller), agent=agent)


def agent_tools(owner: AgentOwner) -> tuple[Tool, ...]:
    return (
        _AgentTool(
            "Agent",
            "Start a background agent (3 at once). It sees only `message`. Default role: worker.",
            _Start,
            lambda given, caller: owner.start(given.name, given.message, given.role),
        ),
        _AgentTool(
            "FollowupAgent",
            "Send an agent another message. It keeps its context.",
            _Followup,
            lambda given, caller: owner.follow_up(given.name, given.message),
        ),
        _AgentTool(
            "WaitAgent",
            "Wait until an agent ends or the user writes. Returns new results.",
            _Wait,
            lambda given, caller: owner.wait(min(given.timeout, MAX_WAIT_SECONDS), caller.seen),
        ),
        _AgentTool(
            "InterruptAgent",
            "Stop an active agent.",
            _Named,
            lambda given, caller: owner.interrupt(given.name),
        ),
    )
