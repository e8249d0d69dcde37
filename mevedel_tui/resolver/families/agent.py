"""`agent://`: an agent's last settled result. While it works, no earlier result shows through."""

import asyncio
import json

from ...storage.log import SessionLog
from ...values.entries import ROOT, is_agent
from ..addresses import Address, spell
from ..capabilities import Purpose
from ..errors import InvalidSyntaxError, UnavailableContentError, not_found
from ..nodes import Document, Folder, Node, PendingContent, Source
from ..operations import Child
from .backends import Backends


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    listed = address.parts in ((), (ROOT,))
    if (address.pointer is not None) if listed else (address.parts[0] != ROOT):
        raise InvalidSyntaxError(f"Invalid address {address}: write agent://root/NAME[#/POINTER].")

    async def opened() -> Node:
        return (
            _catalogue(address, backends) if listed else await _result(address, backends.session())
        )

    return Source.resource(str(address), opened)


def names(session: SessionLog) -> list[str]:
    """The names of the session's agents. An agent that a rewind took back whole has no state."""
    agents = (name for name in session.conversations() if is_agent(name))
    return [name for name in agents if session.agent_state(name)]


def _catalogue(address: Address, backends: Backends) -> Folder:
    session = backends.session()
    children = [
        Child(name, spell("agent", *name.split("/")), note=f"{state.role}, {state.state}")
        for name in names(session)
        if (state := session.agent_state(name))
    ]
    return Folder.catalogue(str(address), lambda: children, backends.permissions)


async def _result(address: Address, session: SessionLog) -> Node:
    name, agent = "/".join(address.parts), spell("agent", *address.parts)
    if name not in names(session):
        raise not_found(agent, "Read agent:// for this session's agents.")
    transcript = f"Read {spell('history', *address.parts)} for its conversation."
    if (state := session.agent_state(name)) is None:
        raise UnavailableContentError(f"{agent} has no recorded result. {transcript}")
    if state.state == "active":
        text = f"NOT READY: {agent} is still working. Call WaitAgent, then read it again."
        return PendingContent(agent, text, "not ready")
    if state.state != "done":
        text = f"{state.state.upper()}: {agent} did not finish. {transcript}\n{state.result}"
        return PendingContent(agent, text.rstrip(), state.state)
    if address.pointer is None:
        return Document.of_text(agent, state.result)
    text = await asyncio.to_thread(_selected, state.result, address.pointer, agent)
    return Document.of_text(str(address), text)


def _selected(result: str, pointer: str, agent: str) -> str:
    from jsonpointer import JsonPointer, JsonPointerException

    try:
        value = json.loads(result)
    except (ValueError, RecursionError) as error:
        advice = "so a pointer cannot select from it. Read it without the #"
        raise UnavailableContentError(f"The result of {agent} is not JSON, {advice}.") from error
    walker = JsonPointer(pointer)
    try:
        for part in walker.parts:
            # The library would also index a string, and give a marker for an array's `-`.
            if not isinstance(value, dict) and (part == "-" or not isinstance(value, list)):
                raise JsonPointerException(part)
            value = walker.walk(value, part)
    except (JsonPointerException, ValueError) as error:
        raise not_found(f"{pointer} in {agent}", f"Read {agent} for its members.") from error
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
