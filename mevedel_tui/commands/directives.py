"""Directives: an instruction on a range, worked on in a conversation of its own."""

import asyncio
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from ..conversation import prompts as wording
from ..conversation.conversation import Brief, Conversation
from ..conversation.rewind import changes_in
from ..mentions.binding import bind
from ..mentions.grammar import file_mention
from ..mentions.references import load_whole
from ..session.controller import Controller
from ..session.front import Option, Question
from ..storage.anchors import Anchor
from ..storage.directives import Directive, Directives, Stance, State
from ..storage.tag_query import parse_query
from ..values.draft import Draft
from ..values.entries import ROOT
from ..values.errors import MevedelError
from ..values.events import Ending
from ..values.submission import Submission
from .base import Command, fixed, one_of, text_of

STANCES = {
    "discuss": "talk it over; read-only",
    "plan": "work out the steps; read-only",
    "implement": "make the change, through the usual review",
}


async def write_directive(controller: Controller, path: Path, lines: tuple[int, int]) -> bool:
    """Ask for a directive on these lines, and begin it. False if the user backs out."""
    front, world = controller.front, controller.services.world
    anchor = await asyncio.to_thread(Anchor.capture, await _text(controller, path), *lines)
    where = f"{world.places.shown(path)}#L{anchor.first}-{anchor.last}"
    if not (instruction := await front.enter(f"Instruction for {where}")):
        return False
    if (query := await _query(controller)) is None:
        return False
    draft = await asyncio.to_thread(bind, Draft(instruction), world)
    new = Directive(0, str(path), anchor, draft, query)
    directive = await asyncio.to_thread(_store(controller).add, new)
    options = (*_stance_options(), Option("", "Only save it", "/directives lists it"))
    if stance := await front.choose(Question(f"Directive {directive.number}", options)):
        await _work_on(controller, directive, cast(Stance, stance))
    return True


async def settle_directive(
    controller: Controller, conversation: Conversation, ending: Ending
) -> None:
    directive = await _directive_of(controller, conversation)
    patched = bool(changes_in(conversation.last_turn))
    state = _state(directive, patched) if ending == "done" else ending
    await asyncio.to_thread(_store(controller).save, replace(directive, state=state))
    steps = "/directive implement, or /back" if conversation.brief.read_only else "/back returns"
    controller.services.say(f"Directive {directive.number}: {state}. Reply here, or {steps}.")


async def _query(controller: Controller) -> str | None:
    """Ask until the query is valid, so that a slip does not cost the instruction."""
    title, query = "Tag query for references to include (optional)", ""
    while (answer := await controller.front.enter(title, query)) is not None:
        try:
            if query := answer.strip():
                parse_query(query)
        except MevedelError as error:
            title = str(error)
        else:
            return query
    return None


async def _work_on(controller: Controller, directive: Directive, stance: Stance) -> None:
    message = await _message(controller, directive, stance)
    directive = replace(directive, stance=stance, session=controller.services.log.id)
    _open(controller, directive)
    # Before the turn, whose end reads the stance and saves the state.
    await asyncio.to_thread(_store(controller).save, directive)
    controller.send(Submission(message))


def _open(controller: Controller, directive: Directive) -> None:
    if (runner := controller.runners.get(directive.conversation)) and runner.running:
        controller.focus(directive.conversation)
        raise MevedelError("This directive is at work. Wait for it, or interrupt it first.")
    read_only = directive.stance != "implement"
    controller.focus(directive.conversation, Brief(wording.directive_brief(read_only), read_only))


async def _message(controller: Controller, directive: Directive, stance: Stance) -> Draft:
    """An ordinary message with ordinary mentions, so that it is shown and checked like any."""
    world, path = controller.services.world, Path(directive.path)
    lines = await asyncio.to_thread(directive.anchor.locate, await _text(controller, path))
    if lines is None:
        raise MevedelError(f"The lines of directive {directive.number} are gone from its file.")
    references = f" with @ref:{{{directive.query}}}" if directive.query else ""
    opening = Draft(f"{wording.STANCES[stance]} on ")
    mention = file_mention(path, world.places, lines)
    return Draft.joined([opening, mention, Draft(f"{references}\n\n"), directive.instruction])


async def _text(controller: Controller, path: Path) -> str:
    return (await load_whole(controller.services.world.resolver, str(path))).text


def _state(directive: Directive, patched: bool) -> State:
    if directive.stance != "implement":
        return "planned" if directive.stance == "plan" else "discussed"
    return "implemented" if patched or directive.state == "implemented" else "not applied"


async def _directive(controller: Controller, argument: Submission) -> None:
    if controller.conversation.name == ROOT:
        raise MevedelError("Open a directive first: /directives, or select lines in the browser.")
    directive = await _directive_of(controller, controller.conversation)
    if stance := await one_of(controller, argument, f"Directive {directive.number}", STANCES):
        await _work_on(controller, directive, cast(Stance, stance))


async def _directives(controller: Controller, argument: Submission) -> None:
    store, places = _store(controller), controller.services.places
    options = tuple(
        Option(
            str(each.number),
            f"{each.number}  {each.instruction.text}",
            f"{each.state}, {places.shown(Path(each.path))}",
        )
        for each in reversed(await asyncio.to_thread(store.all))
    )
    if not options:
        raise MevedelError("There is no directive yet. Select lines in the browser to write one.")
    number = text_of(argument) or await controller.front.choose(Question("Directives", options))
    if number and not number.isdecimal():
        raise MevedelError("Use /directives, or /directives NUMBER.")
    if number:
        await _act_on(controller, await asyncio.to_thread(store.numbered, int(number)))


async def _act_on(controller: Controller, directive: Directive) -> None:
    here = directive.conversation in controller.services.log.conversations()
    opening = (Option("open", "open", "show its conversation"),) if here else ()
    elsewhere = f"\n\nIts conversation is in another session: /resume {directive.session}"
    body = directive.instruction.text + (elsewhere if directive.session and not here else "")
    options = (*opening, *_stance_options(), Option("delete", "delete"))
    match await controller.front.choose(Question(f"Directive {directive.number}", options, body)):
        case "open":
            _open(controller, directive)
        case "delete":
            await asyncio.to_thread(_store(controller).remove, directive.number)
            controller.focus(ROOT)
        case str(stance):
            await _work_on(controller, directive, cast(Stance, stance))


async def _back(controller: Controller, argument: Submission) -> None:
    controller.focus(ROOT)


async def _directive_of(controller: Controller, conversation: Conversation) -> Directive:
    number = int(conversation.name.rpartition("/")[2])
    return await asyncio.to_thread(_store(controller).numbered, number)


def _stance_options() -> tuple[Option, ...]:
    return tuple(Option(stance, stance, note) for stance, note in STANCES.items())


def _store(controller: Controller) -> Directives:
    return Directives(controller.services.places)


COMMANDS = (
    Command("directives", "[N]", "List the directives, and open or run one", _directives),
    Command(
        "directive",
        "[STANCE]",
        "Discuss, plan or implement the open directive",
        _directive,
        fixed(STANCES),
    ),
    Command("back", "", "Return from a directive to the main conversation", _back),
)
