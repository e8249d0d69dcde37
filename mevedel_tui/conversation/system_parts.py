"""The parts that a system prompt is joined from, so that one of them can be taken out again."""

from collections.abc import Callable, Sequence
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from ..values.digests import text_digest
from ..values.entries import Segment, Shown
from ..values.working_set import ContextKind

STANDING = "standing:"  # begins the key of a part of the system prompt, in saved sessions too
TOOL = "tool:"  # and that of a tool's definition
_BETWEEN = "\n\n"
_DIGITS = 16


class SystemPart(Struct, frozen=True):
    label: str
    text: str

    @property
    def key(self) -> str:
        return STANDING + self.label

    @property
    def shown(self) -> Shown:
        return Shown(self.key, text_digest(self.text)[:_DIGITS])


def kind_of(label: str) -> ContextKind:
    """The kind of a part, from its label, which is all that a saved session keeps."""
    if label.endswith(".md"):
        return "memory" if label.startswith("memory://") else "instructions"
    return "skills" if label.partition("/")[0] == "skills" else "system"


def segment_of(parts: Sequence[SystemPart], summary: str = "") -> Segment:
    system = _BETWEEN.join(part.text for part in parts)
    return Segment(system, summary, tuple(part.shown for part in parts))


def parts_of(segment: Segment) -> list[SystemPart]:
    """Split a system prompt by its parts' digests, up to the first that matches nothing."""
    parts, paragraphs = [], iter(segment.system.split(_BETWEEN))
    for shown in segment.announced:
        taken, digest = list[str](), sha256()
        for paragraph in paragraphs:
            digest.update((_BETWEEN + paragraph if taken else paragraph).encode())
            taken.append(paragraph)
            if digest.hexdigest()[:_DIGITS] == shown.digest:
                parts.append(SystemPart(shown.key.removeprefix(STANDING), _BETWEEN.join(taken)))
                break
    return parts


def without_parts(segment: Segment, unwanted: Callable[[str], bool]) -> Segment:
    if not any(unwanted(shown.key) for shown in segment.announced):
        return segment
    rest = segment_of([part for part in parts_of(segment) if not unwanted(part.key)])
    return replace(segment, system=rest.system, announced=rest.announced)
