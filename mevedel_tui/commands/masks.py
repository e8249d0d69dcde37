"""Showing the model a secret that is masked, and hiding it again."""

import re

from ..masking.masker import EVERYTHING
from ..masking.secret import MASK
from ..session.masks import ListMasks, MaskAll, Unmask
from ..session.session import Session
from ..values.errors import MevedelError
from ..values.questions import Option, Question
from ..values.submission import Submission
from .base import Command, Front, Suggestions, text_of


async def _unmask(session: Session, front: Front, argument: Submission) -> None:
    if not (chosen := text_of(argument) or await _pick(session, front)):
        return
    key = mask[2] if (mask := re.fullmatch(MASK, chosen)) else chosen
    what = "Every secret" if key == EVERYTHING else chosen
    await session.request(Unmask(key, what))
    session.say(f"{what} is sent as it is from now on in this session. /mask ends that.")


async def _pick(session: Session, front: Front) -> str | None:
    if not (masks := await _masks(session)):
        raise MevedelError("Nothing that the model holds now is masked.")
    options = tuple(Option(mask, mask, place) for mask, place in masks)
    return await front.choose(Question("Show which secret to the model?", options))


async def _masks(session: Session) -> Suggestions:
    return list((await session.request(ListMasks())).items())


async def _mask(session: Session, front: Front, argument: Submission) -> None:
    await session.request(MaskAll())
    session.say("Secrets are masked again. /context drops what was sent meanwhile.")


COMMANDS = (
    Command("unmask", "[NAME|TAG|all]", "Let the model see a masked secret", _unmask, _masks),
    Command("mask", "", "Mask all secrets again", _mask),
)
