"""The list of skills that the model is given, within a budget of characters."""

from collections.abc import Iterable, Iterator, Sequence

from ..definitions.skills import Skill
from ..values.text import counted, first_few

MAX_ROSTER_SKILLS = 100
ROSTER_LENGTH = 10_000  # shared among the descriptions
_DESCRIPTION_LENGTH = 1_024


def roster(skills: Iterable[Skill]) -> str:
    """What the model is told of the skills that it may load, or "" if there are none."""
    offered = [skill for skill in skills if skill.model_invocable]
    if not offered:
        return ""
    listed, unlisted = offered[:MAX_ROSTER_SKILLS], len(offered) - MAX_ROSTER_SKILLS
    room = _room(listed)
    rows = [f"- {skill.name}: {_shortened(skill.description, room)}" for skill in listed]
    more = [f"Read skill:// for {unlisted:,} more."] if unlisted > 0 else []
    return "\n".join(["Skills (when one fits the task, load it with Skill):", *rows, *more])


def roster_cuts(skills: Iterable[Skill]) -> Iterator[str]:
    """What the user is told of all that `roster` leaves out."""
    offered = [skill for skill in skills if skill.model_invocable]
    if len(offered) > MAX_ROSTER_SKILLS:
        yield f"Only the first {MAX_ROSTER_SKILLS} skills are listed for the model."
    room = _room(listed := offered[:MAX_ROSTER_SKILLS])
    if cut := [skill.name for skill in listed if len(skill.description) > room]:
        which = f"{counted(len(cut), 'skill')}: {first_few(cut, 3)}"
        yield f"The model gets only the first {room:,} characters of the description of {which}."


def _room(listed: Sequence[Skill]) -> int:
    """The length allowed to each description. What short ones leave over goes to long ones."""
    lengths, left = sorted(len(skill.description) for skill in listed), ROSTER_LENGTH
    for done, length in enumerate(lengths):
        if length > (share := left // (len(lengths) - done)):
            return min(share, _DESCRIPTION_LENGTH)
        left -= length
    return _DESCRIPTION_LENGTH


def _shortened(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room - 1]}…"
