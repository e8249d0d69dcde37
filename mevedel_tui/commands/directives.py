"""Directives: an instruction on a range, worked on in a conversation of its own."""

from pathlib import Path
from typing import cast

from msgspec.structs import replace

from ..mentions.grammar import file_mention
from ..session.requests import ListConversations, OpenDirective, OpenRoot, SendDirective
from ..session.session import Session
from ..storage.directives import Directive, Stance, State
from ..storage.tag_query import parse_query
from ..target.directives import (
    AddDirective,
    AnchorLines,
    ListDirectives,
    LocateDirective,
    ReadDirective,
    RemoveDirective,
    SaveDirective,
)
from ..target.drafts import BindDraft
from ..values.draft import Draft
from ..values.entries import ROOT
from ..values.errors import MevedelError
from ..values.events import Settled
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front, fixed, one_of, text_of

STANCES = {
    "discuss": "talk it over; read-only",
    "plan": "work out the steps; read-only",
    "implement": "make the change, through the usual review",
}


async def write_directive(
    session: Session, front: Front, path: Path, lines: tuple[int, int]
) -> bool:
    """Ask for a directive on these lines, and begin it. False if the user backs out."""
    call = session.target.call
    anchor = await call(AnchorLines(str(path), lines))
    where = f"{session.places.shown(path)}#L{anchor.first}-{anchor.last}"
    if not (instruction := await front.enter(f"Instruction for {where}")):
        return False
    if (query := await _query(front)) is None:
        return False
    draft = await call(BindDraft(Draft(instruction)))
    new = Directive(0, str(path), anchor, draft, query)
    directive = await call(AddDirective(new))
    options = (*_stance_options(), Option("", "Only save it", "/directives lists it"))
    if stance := await front.choose(Question(f"Directive {directive.number}", options)):
        await _work_on(session, directive, cast(Stance, stance))
    return True


async def settle_directive(session: Session, turn: Settled) -> None:
    """Save and say how far a turn has brought its directive."""
    directive = await _directive_of(session, turn.conversation)
    state = _state(directive, bool(turn.changed)) if turn.outcome == "done" else turn.outcome
    await session.target.call(SaveDirective(replace(directive, state=state)))
    steps = "/back returns" if directive.stance == "implement" else "/directive implement, or /back"
    session.say(f"Directive {directive.number}: {state}. Reply here, or {steps}.")


async def _query(front: Front) -> str | None:
    """Ask until the query is valid, so that a slip does not cost the instruction."""
    title, query = "Tags of saved references to attach, or Enter for none", ""
    while (answer := await front.enter(title, query)) is not None:
        try:
            if query := answer.strip():
                parse_query(query)
        except MevedelError as error:
            title = str(error)
        else:
            return query
    return None


async def _work_on(session: Session, directive: Directive, stance: Stance) -> None:
    subject = await _subject(session, directive)
    directive = replace(directive, stance=stance, session=session.id)
    await _open(session, directive)
    # Before the turn, whose end reads the stance and saves the state.
    await session.target.call(SaveDirective(directive))
    await session.request(SendDirective(stance, subject))


async def _open(session: Session, directive: Directive) -> None:
    read_only = directive.stance != "implement"
    await session.request(OpenDirective(directive.conversation, read_only))


async def _subject(session: Session, directive: Directive) -> Draft:
    """The draft that a directive is sent as: plain mentions and text, checked like any message."""
    lines = await session.target.call(LocateDirective(directive))
    references = f" with @ref:{{{directive.query}}}" if directive.query else ""
    mention = file_mention(Path(directive.path), session.places, lines)
    return Draft.joined([mention, Draft(f"{references}\n\n"), directive.instruction])


def _state(directive: Directive, patched: bool) -> State:
    if directive.stance != "implement":
        return "planned" if directive.stance == "plan" else "discussed"
    return "implemented" if patched or directive.state == "implemented" else "not applied"


async def _directive(session: Session, front: Front, argument: Submission) -> None:
    if (conversation := session.status.conversation) == ROOT:
        raise MevedelError("Open a directive first: /directives, or select lines in the browser.")
    directive = await _directive_of(session, conversation)
    if stance := await one_of(front, argument, f"Directive {directive.number}", STANCES):
        await _work_on(session, directive, cast(Stance, stance))


async def _directives(session: Session, front: Front, argument: Submission) -> None:
    options = tuple(
        Option(
            str(each.number),
            f"{each.number}  {each.instruction.text}",
            f"{each.state}, {session.places.shown(Path(each.path))}",
        )
        for each in reversed(await session.target.call(ListDirectives()))
    )
    if not options:
        raise MevedelError("There is no directive yet. Select lines in the browser to write one.")
    number = text_of(argument) or await front.choose(Question("Directives", options))
    if number and not (number.isdecimal() and len(number) < 10):
        raise MevedelError("Use /directives, or /directives NUMBER.")
    if number:
        await _act_on(session, front, await session.target.call(ReadDirective(int(number))))


async def _act_on(session: Session, front: Front, directive: Directive) -> None:
    here = directive.conversation in await session.request(ListConversations())
    opening = (Option("open", "open", "show its conversation"),) if here else ()
    elsewhere = f"\n\nIts conversation is in another session: /resume {directive.session}"
    body = directive.instruction.text + (elsewhere if directive.session and not here else "")
    options = (*opening, *_stance_options(), Option("delete", "delete"))
    match await front.choose(Question(f"Directive {directive.number}", options, body)):
        case "open":
            await _open(session, directive)
        case "delete":
            await session.target.call(RemoveDirective(directive.number))
            await session.request(OpenRoot())
        case str(stance):
            await _work_on(session, directive, cast(Stance, stance))


async def _back(session: Session, front: Front, argument: Submission) -> None:
    await session.request(OpenRoot())


async def _directive_of(session: Session, conversation: str) -> Directive:
    return await session.target.call(ReadDirective(int(conversation.rpartition("/")[2])))


def _stance_options() -> tuple[Option, ...]:
    return tuple(Option(stance, stance, note) for stance, note in STANCES.items())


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
