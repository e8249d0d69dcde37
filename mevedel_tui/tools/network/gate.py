"""Lets a running command or fetch reach a host, and holds it while the user is asked.

A host is known only once the work has begun, so its question is an event, and the answer comes
back by its ticket. One question is out at a time, and its answer settles all who wait behind it.
"""

import asyncio
from collections.abc import Callable, Iterable
from itertools import count

from msgspec import Struct
from msgspec.structs import replace

from ...host.network import is_loopback
from ...permissions.hosts import host_name, is_private
from ...permissions.policy import Permissions
from ...values.access import Decision, WebAccess
from ...values.approvals import Answer, Approval
from ...values.errors import MevedelError
from ..time_limit import TimeLimit
from .routes import Route, find_route


class HostAsked(Struct, frozen=True):
    approval: Approval  # its `call_id` is the ticket


class HostSettled(Struct, frozen=True):
    """The question is answered, or what waited for the answer has ended."""

    ticket: str


class RefusedHostError(MevedelError):
    pass


class HostGate:
    def __init__(
        self, permissions: Permissions, emit: Callable[[HostAsked | HostSettled], None]
    ) -> None:
        self.permissions = permissions
        self.one_at_a_time = asyncio.Lock()
        self._emit = emit
        self._tickets = count(1)
        self._answers: dict[str, asyncio.Future[Answer]] = {}

    def visit(
        self, tool: str, title: str, conversation: str, granted: Iterable[WebAccess] = ()
    ) -> "Visit":
        """Begin one call's use of the network. `granted` is what it was allowed beforehand."""
        return Visit(self, Approval(tool, title, "", conversation=conversation), granted)

    async def ask(self, asker: Approval, access: WebAccess, decision: Decision) -> Answer:
        ticket = f"host-{next(self._tickets)}"
        waiting = self._answers[ticket] = asyncio.Future[Answer]()
        asker = replace(asker, reason=decision.reason, rules=decision.rules)
        self._emit(HostAsked(replace(asker, call_id=ticket, host=access.host)))
        try:
            answer = await waiting
        finally:
            del self._answers[ticket]
            self._emit(HostSettled(ticket))
        await asyncio.to_thread(self.permissions.approved, [access], answer)
        return answer

    def answer(self, ticket: str, answer: Answer) -> None:
        if (waiting := self._answers.get(ticket)) and not waiting.done():
            waiting.set_result(answer)


class Visit:
    """One command's or one fetch's use of the network. An answer of "once" lasts until it ends."""

    def __init__(self, gate: HostGate, asker: Approval, granted: Iterable[WebAccess]) -> None:
        self.time_limit = TimeLimit()
        self.asking = ""  # the host whose question has had no answer
        self._gate = gate
        self._asker = asker
        self._answers = {_subject(access): Answer(True) for access in granted}

    async def route(self, scheme: str, host: str, port: int) -> Route:
        """The way to a host, once it is allowed. Cancelling withdraws the question."""
        host = host_name(host)
        await self._admit(WebAccess(host, port))
        route = await asyncio.to_thread(find_route, scheme, host, port)
        if route.addresses and not is_private(host):
            await self._admit(WebAccess(host, port, route.addresses))
        return route

    async def _admit(self, access: WebAccess) -> None:
        if await self._open_question(access):
            with self.time_limit.paused():
                async with self._gate.one_at_a_time:
                    if decision := await self._open_question(access):
                        self.asking = access.host
                        answer = await self._gate.ask(self._asker, access, decision)
                        self._answers[_subject(access)], self.asking = answer, ""
            await self._open_question(access)

    async def _open_question(self, access: WebAccess) -> Decision | None:
        """What is still to be asked, if anything. Raises if the host is refused."""
        decision = await asyncio.to_thread(self._gate.permissions.decide, access)
        refused = f"The connection to {access.host} was refused"
        if decision.verdict == "deny":
            raise RefusedHostError(f"{refused}, because {decision.reason}. Do not try another way.")
        if decision.verdict == "allow":
            return None
        if (answer := self._answers.get(_subject(access))) is None:
            return decision
        if answer.allowed:
            return None
        flags = "".join(f" The user can allow it with --allow '{r}'." for r in decision.rules)
        why = answer.why.rstrip(".") or "the user denied it"
        raise RefusedHostError(f"{refused}: {why}.{'' if '--allow' in why else flags}")


def _subject(access: WebAccess) -> tuple[str, int, bool]:
    """What an answer covers: a host, one port of this machine, or where a name leads."""
    return access.host, access.port if is_loopback(access.host) else 0, bool(access.addresses)
