"""Starting, finding, naming, exporting and deleting sessions."""

import asyncio

from ..conversation.inbox import Submission
from ..host.store import make_ignored
from ..resolver.session_markdown import project
from ..resolver.withdrawal import Withdrawals
from ..session.controller import Controller, choices_in
from ..session.front import Option, Question
from ..storage.adoption import adopt, strays
from ..storage.journal import Journal
from ..storage.sessions import Sessions
from ..tools.patch.recovery import recover
from ..values.entries import Prompt, Reply
from ..values.errors import MevedelError
from ..values.text import counted, printable
from .base import Choices, Command, ago, text_of

_PREVIEW_MESSAGES = 4
_PREVIEW_CHARACTERS = 600


async def _new(controller: Controller, argument: Submission) -> None:
    with controller.standstill():
        plan = controller.services.plan
        controller.switch(controller.services.sessions.create())
        controller.services.plan = plan


async def _fork(controller: Controller, argument: Submission) -> None:
    services = _saved(controller).services
    with controller.standstill():
        original = services.log.id
        controller.switch(await asyncio.to_thread(services.sessions.fork, services.log))
        services.say(f"This is a fork. The original is still there: /resume {original}")


async def _resume(controller: Controller, argument: Submission) -> None:
    with controller.standstill():
        name = await _session(controller, argument, "Resume a session")
        if name and name != controller.services.log.id:
            await _open(controller, name)


async def _open(controller: Controller, name: str) -> None:
    services, sessions = controller.services, controller.services.sessions
    for report in await asyncio.to_thread(recover, services.places):
        services.warn(report)
    log = await asyncio.to_thread(sessions.open, name)
    if sessions.places_of(log) != services.places:
        log.close()
        controller.reopen = name
        await controller.front.perform("quit")
        return
    controller.switch(log)
    if model := choices_in(log).model:
        controller.models.recall(model)


async def _session(controller: Controller, argument: Submission, title: str) -> str | None:
    sessions, places = controller.services.sessions, controller.services.places
    if typed := text_of(argument):
        return await asyncio.to_thread(sessions.find, typed)
    moved = {f"adopt {stray.root}": stray for stray in await asyncio.to_thread(strays, places)}
    options = (
        *(
            Option(summary.id, summary.title or summary.id, ago(summary.updated))
            for summary in await asyncio.to_thread(sessions.summaries)
            if summary.id != controller.services.log.id
        ),
        *(
            Option(key, f"Adopt {counted(len(stray.logs), 'session')} of {stray.root}", "moved?")
            for key, stray in moved.items()
        ),
    )
    if not options:
        raise MevedelError("This workspace has no other saved session.")
    question = Question(
        title, options, preview=lambda key: asyncio.to_thread(_preview, sessions, key)
    )
    key = await controller.front.choose(question)
    if key not in moved:
        return key
    await asyncio.to_thread(adopt, moved[key], places)
    return await _session(controller, argument, title)


def _preview(sessions: Sessions, name: str) -> str:
    if name.startswith("adopt "):
        return (
            "That folder is gone. If it became this workspace, its sessions can move here, with "
            "its references, directives, history and the rules that you allowed there."
        )
    try:
        entries = sessions.read(name).branch()
    except MevedelError as error:
        return str(error)
    said = [
        ("You", entry.draft.text) if isinstance(entry, Prompt) else ("Model", entry.message.text)
        for entry in entries
        if isinstance(entry, Prompt) or (isinstance(entry, Reply) and entry.message.text)
    ]
    last = (f"**{who}:** {text[:_PREVIEW_CHARACTERS]}" for who, text in said[-_PREVIEW_MESSAGES:])
    return "\n\n".join([f"`{name}`, {counted(len(said), 'message')}", *last])


async def _saved_sessions(controller: Controller) -> Choices:
    summaries = await asyncio.to_thread(controller.services.sessions.summaries)
    return [(summary.id, summary.title) for summary in summaries]


async def _rename(controller: Controller, argument: Submission) -> None:
    services = _saved(controller).services
    current = await asyncio.to_thread(services.sessions.title, services.log.id)
    if title := text_of(argument) or await controller.front.enter("Name this session", current):
        await asyncio.to_thread(services.sessions.rename, services.log.id, title)
        services.say(f"This session is now called {title!r}.")


async def _export(controller: Controller, argument: Submission) -> None:
    services = _saved(controller).services
    named, exports = text_of(argument), services.places.local / "exports"
    path = services.places.absolute(named) if named else exports / f"mevedel-{services.log.id}.md"
    await services.gate.refresh(search=True)
    entries = list(controller.conversation.branch)

    def write() -> None:
        kept = Withdrawals(services.log, services.permissions.files).applied(entries)
        text = printable(services.gate.strict.mask(project(kept)))
        if not named:
            make_ignored(exports)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)

    try:
        await asyncio.to_thread(write)
    except OSError as error:
        raise MevedelError(f"Cannot export to {path}: {error.strerror}. Name another.") from error
    services.say(f"Exported to {services.places.shown(path)}.")


async def _delete(controller: Controller, argument: Submission) -> None:
    services, sessions = controller.services, controller.services.sessions
    if not (name := await _session(controller, argument, "Delete a session")):
        return
    title = await asyncio.to_thread(sessions.title, name)
    options = (Option("", "Keep it"), Option("delete", "Delete it", "this cannot be undone"))
    body = f"{title}\n\nIts log, artifacts, digests and work:// files go. work://shared/ stays."
    if not await controller.front.choose(Question(f"Delete session {name}?", options, body)):
        return
    if name == services.log.id:
        await _new(controller, argument)
    await asyncio.to_thread(sessions.delete, name)
    await asyncio.to_thread(Journal(services.places).forget, name)
    services.say(f"Deleted session {name}.")


def _saved(controller: Controller) -> Controller:
    if not controller.services.log.entries:
        raise MevedelError("This session is still empty. Send a message first.")
    return controller


COMMANDS = (
    Command("new", "", "Start a new session", _new),
    Command("resume", "[ID]", "Open a saved session", _resume, _saved_sessions),
    Command("fork", "", "Continue in a copy of this session", _fork),
    Command("rename", "[TITLE]", "Name this session", _rename),
    Command("export", "[PATH]", "Write this conversation to a new Markdown file", _export),
    Command("delete", "[ID]", "Delete a saved session", _delete, _saved_sessions),
)
