"""A source file that does not fit goes as its outline, from which the model can read any part."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from ..resolver.languages import language_of
from ..resolver.operations import Load
from ..resolver.outline import MAX_OUTLINED_BYTES, OutlineSection, outline
from ..values.errors import MevedelError
from ..values.text import counted
from .loading import Loader
from .results import MentionContent, MentionOutcome

_ROW_CHARACTERS = 120


async def outlined_if_large(
    outcome: MentionOutcome,
    overflows: Callable[[MentionContent], bool],
    loader: Loader,
) -> MentionOutcome:
    """The fullest outline that fits, in place of a whole file that would be cut."""
    if not isinstance(outcome, MentionContent) or outcome.key != f"file:{outcome.path}":
        return outcome
    if not language_of(outcome.path) or not (outcome.cut or overflows(outcome)):
        return outcome
    try:
        load = Load(outcome.path, max_bytes=MAX_OUTLINED_BYTES)
        loaded = await loader.sources.resolver.fetch(load, loader.permissions, loader.masker)
        sections = await asyncio.to_thread(outline, outcome.path, loaded.text)
    except MevedelError:
        return outcome
    if all(each.kind == "variable" for each in sections):  # data: its first lines say more
        return outcome
    size = counted(loaded.last, "line")
    size = f"first {size}" if loaded.cut else size
    lines = loaded.text.split("\n")
    top = [each for each in sections if not each.depth] or sections
    for shown, signatures in ((sections, True), (sections, False), (top, False)):
        what = "outline" if len(shown) == len(sections) else "top-level outline"
        body = _rows(shown, lines, signatures)
        cut = f"Sent as the {what} of its {size}: the file is too large to send whole."
        content = replace(outcome, body=body, cut=cut, digest="", first_line=0, is_outline=True)
        if not overflows(content):
            break
    return content


def _rows(sections: list[OutlineSection], lines: list[str], signatures: bool) -> str:
    """Each definition's lines, and the line that names it or else only its name."""

    def row(section: OutlineSection) -> str:
        text = lines[section.line - 1].strip() if signatures else section.name.rpartition(".")[2]
        return f"{section.first}-{section.last} {'  ' * section.depth}{text[:_ROW_CHARACTERS]}"

    return "\n".join(map(row, sections))
