"""`history://`: conversations as Markdown. The live ones end at this moment, saved or not."""

import asyncio
from collections.abc import Iterator

from msgspec.structs import replace

from ...values.entries import ROOT, Entry, Reply, ToolResult
from ...values.log import Log
from ...values.messages import AssistantMessage
from ..addresses import Address, spell
from ..budget import Budget
from ..capabilities import Purpose
from ..errors import InvalidSyntaxError, ResolverError, not_found
from ..nodes import Document, Folder, Node, Source
from ..operations import Child
from ..session_markdown import project, segments
from ..withdrawal import Withdrawals
from . import agent
from .backends import Backends


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    async def live() -> Node:
        return await _conversation(address, backends) if address.parts else _catalogue(backends)

    match address.parts:
        case () | ("root", *_):
            return Source.resource(str(address), live)
        case ("call", number):
            return Source.resource(str(address), lambda: _call(str(address), number, backends))
        case ("saved",):
            return Source.blocking(str(address), lambda: _sessions(backends))
        case ("saved", session, *rest):
            return Source.blocking(str(address), lambda: _saved(session, "/".join(rest), backends))
    forms = "history://root, history://root/AGENT, history://call/N or history://saved"
    raise InvalidSyntaxError(f"Invalid address {address}: write {forms}.")


def _catalogue(backends: Backends) -> Folder:
    agents = agent.names(backends.session())
    children = [
        Child(ROOT, spell("history", ROOT), note="this conversation, since its last compaction"),
        *(Child(name, spell("history", *name.split("/")), note="an agent's") for name in agents),
        Child("saved", spell("history", "saved"), True, "this workspace's sessions, whole"),
    ]
    return Folder.catalogue("history://", lambda: children, backends.permissions)


async def _conversation(address: Address, backends: Backends) -> Document:
    session, name = backends.session(), "/".join(address.parts)
    if name != ROOT and name not in agent.names(session):
        raise not_found(str(address), "Read history:// for the conversations.")
    entries = list(session.branch(name))  # the log goes on growing while the thread works
    # An agent's earlier segments have no saved address, so its conversation is given whole.
    shown = segments(entries)[-1] if name == ROOT else entries
    text = await asyncio.to_thread(
        lambda: project(Withdrawals(session, backends.permissions.files).applied(shown))
    )
    return Document.of_text(str(address), text)


async def _call(shown: str, number: str, backends: Backends) -> Document:
    """One call with its result, by the number that its line was given when it was folded."""
    session = backends.session()
    if not (entries := _call_entries(session, number)):
        raise not_found(shown, "Copy the address from a folded step, or Grep history://root.")
    text = await asyncio.to_thread(
        lambda: project(Withdrawals(session, backends.permissions.files).applied(entries))
    )
    return Document.of_text(shown, text)


def _call_entries(session: Log, number: str) -> list[Entry]:
    for conversation in session.conversations():
        reply = None
        for entry in session.branch(conversation):
            reply = entry if isinstance(entry, Reply) else reply
            if reply and isinstance(entry, ToolResult) and str(entry.id) == number:
                calls = tuple(call for call in reply.message.calls if call.id == entry.call_id)
                return [replace(reply, message=AssistantMessage(calls=calls)), entry]
    return []


def _sessions(backends: Backends) -> Folder:
    archive = backends.archive

    def children() -> Iterator[Child]:
        for session in archive.ids():
            yield Child(session, spell("history", "saved", session), True, archive.title(session))

    def documents(budget: Budget) -> Iterator[tuple[str, Document]]:
        for session in archive.ids():
            if budget.spent():
                return
            try:
                found = _documents(session, backends)
            except ResolverError as error:
                budget.miss(str(error))
            else:
                yield from ((f"{session}/{name}", document) for name, document in found.items())

    return Folder.catalogue("history://saved", children, backends.permissions, documents)


def _saved(session: str, segment: str, backends: Backends) -> Node:
    shown = spell("history", "saved", session)
    if not backends.archive.holds(session):
        raise not_found(shown, "Read history://saved for the sessions.")
    found = _documents(session, backends)
    if segment in found:
        return found[segment]
    if segment:
        raise not_found(f"{shown}/{segment}", f"Read {shown} for its segments.")
    children = [Child(name, document.shown) for name, document in found.items()]
    return Folder.catalogue(shown, lambda: children, backends.permissions, lambda _: found.items())


def _documents(session: str, backends: Backends) -> dict[str, Document]:
    texts = backends.archive.segments(session, backends.permissions.files)
    named = ((f"segment-{n}.md", text) for n, text in enumerate(texts, 1))
    return {
        name: Document.of_text(spell("history", "saved", session, name), text)
        for name, text in named
    }
