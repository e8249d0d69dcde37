"""A folder's `AGENTS.md` or a rule file, sent when one of its files is read, changed or mentioned.

It is sent only if the context lacks its present text, so it comes again after a compaction.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from ..host.places import Places
from ..target.folder_instructions import ReadFolderInstructions
from ..values.changes import unescaped
from ..values.digests import text_digest
from ..values.entries import Reminder, Shown, ToolResult
from ..values.invisible import invisible_notice
from ..values.text import inert, well_formed
from .context import Visible
from .state import SessionState

_INSTRUCTION_FILE = r"(AGENTS|CLAUDE)(\.\w+)?\.md$"  # a mention of one attaches it as data


async def folder_instructions(
    state: SessionState, entries: Iterable[Visible], told: Mapping[str, str]
) -> tuple[list[Reminder], list[str]]:
    """What the files in these entries bring with them, and any problems for the user."""
    if not (files := _touched(entries, state.places)):
        return [], []
    texts, problems = await state.target.call(ReadFolderInstructions(files))
    reminders = (_reminder(well_formed(name), well_formed(text)) for name, text in texts.items())
    fresh = [each for each in reminders if told.get(each.shown[0].key) != each.shown[0].digest]
    hidden = (invisible_notice(f"The text of {each.label}", each.text) for each in fresh)
    return fresh, [*problems, *filter(None, hidden)]


def _reminder(name: str, text: str) -> Reminder:
    shown = Shown(f"instructions:{name}", text_digest(text)[:16])
    beside = re.search(_INSTRUCTION_FILE, name)
    scope = "the files below its folder" if beside else "files like those just used"
    heading = f"Workspace instructions from {name}, for {scope}:"
    return Reminder("update", name, f"{heading}\n{inert(text)}", shown=(shown,))


def _touched(entries: Iterable[Visible], places: Places) -> tuple[str, ...]:
    names = (name for entry in entries for name in _files(entry, places) if "://" not in name)
    paths = {Path(os.path.normpath(places.cwd / name)) for name in names}
    return tuple(sorted(str(path) for path in paths if path.is_relative_to(places.root)))


def _files(entry: Visible, places: Places) -> Iterator[str]:
    if isinstance(entry, ToolResult):
        yield from (os.path.join(places.root, unescaped(each.path)) for each in entry.changes)
        if entry.tool == "Read" and not entry.failed:
            yield entry.title
    elif isinstance(entry, Reminder) and entry.kind == "attachment":
        names = [view.path for view in entry.views] or [entry.label]
        yield from (name for name in names if not re.search(_INSTRUCTION_FILE, name))
