"""Showing the model a secret that is masked, and hiding it again."""

import re

from ..masking.masker import EVERYTHING, MASK, masks_in
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.entries import Carrier, Prompt, Reminder
from ..values.errors import MevedelError
from ..values.submission import Submission
from .base import Choices, Command, text_of


async def _unmask(controller: Controller, argument: Submission) -> None:
    if not (chosen := text_of(argument) or await _pick(controller)):
        return
    key = mask[2] if (mask := re.fullmatch(MASK, chosen)) else chosen
    gate = controller.services.gate
    known = {secret.name for secret in (await gate.refresh()).secrets}
    shown = {part for each, _ in await _masks(controller) for part in _parts(each)}
    if key not in {EVERYTHING, *known, *shown}:
        raise MevedelError(f"No mask has the name or tag {key!r}. /unmask alone lists them.")
    gate.lifted |= {key}
    what = "Every secret" if key == EVERYTHING else chosen
    text = f"The user has unmasked this: {what}. Read it again if you need its value."
    controller.conversation.inbox.notes.append(Reminder("note", "unmasked", text))
    controller.services.say(
        f"{what} is sent as it is from now on in this session. /mask ends that."
    )
    controller.services.changed()


async def _pick(controller: Controller) -> str | None:
    if not (masks := await _masks(controller)):
        raise MevedelError("Nothing in this conversation is masked.")
    options = tuple(Option(mask, mask, place) for mask, place in masks)
    return await controller.front.choose(Question("Show which secret to the model?", options))


async def _masks(controller: Controller) -> Choices:
    """Each mask in the context, with the last place where it stands."""
    places: dict[str, str] = {}
    for entry in controller.conversation.context.entries:
        if isinstance(entry, Prompt | Carrier):
            place = getattr(entry, "title", "") or getattr(entry, "label", "your message")
            places |= dict.fromkeys(masks_in(entry.text), place)
    return list(places.items())


def _parts(mask: str) -> list[str]:
    return mask.strip("[]").split(":")[1:]


async def _mask(controller: Controller, argument: Submission) -> None:
    controller.services.gate.lifted = frozenset()
    controller.services.say("Secrets are masked again. /context drops what was sent meanwhile.")
    controller.services.changed()


COMMANDS = (
    Command("unmask", "[NAME|TAG|all]", "Let the model see a masked secret", _unmask, _masks),
    Command("mask", "", "Mask all secrets again", _mask),
)
