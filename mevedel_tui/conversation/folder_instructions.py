"""A folder's `AGENTS.md`, which arrives when a file below it is read, changed or mentioned.

It is sent only if the context lacks its present text, so it comes again after a compaction.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import Path

from ..host.places import Places
from ..target.folder_instructions import ReadFolderInstructions
from ..values.changes import unescaped
from ..values.entries import Reminder, Shown, ToolResult
from ..values.invisible import invisible_notice
from ..values.text import inert, well_formed
from .context import Visible
from .state import SessionState

_INSTRUCTION_FILE = r"(AGENTS|AGENTS\.local|CLAUDE)\.md$"  # a mention of one attaches it as data


async def folder_instructions(
    state: SessionState, entries: Iterable[Visible], told: Mapping[str, str]
) -> tuple[list[Reminder], list[str]]:
    """What the files in these entries bring with them, and any problems for the user."""
    if not (folders := _folders(entries, state.places)):
        return [], []
    texts, problems = await state.target.call(ReadFolderInstructions(folders))
    reminders = (_reminder(well_formed(name), well_formed(text)) for name, text in texts.items())
    fresh = [each for each in reminders if told.get(each.shown[0].key) != each.shown[0].digest]
    hidden = (invisible_notice(f"The text of {each.label}", each.text) for each in fresh)
    return fresh, [*problems, *filter(None, hidden)]


def _reminder(name: str, text: str) -> Reminder:
    shown = Shown(f"instructions:{name}", sha256(text.encode()).hexdigest()[:16])
    heading = f"Workspace instructions from {name}, for the files below its folder:"
    return Reminder("update", name, f"{heading}\n{inert(text)}", shown=(shown,))


def _folders(entries: Iterable[Visible], places: Places) -> tuple[str, ...]:
    """Those of the working folder and above it are in the system prompt."""
    names = (name for entry in entries for name in _files(entry, places) if "://" not in name)
    nearest = {Path(os.path.normpath(places.cwd / os.path.dirname(name))) for name in names}
    folders = {each for folder in nearest for each in (folder, *folder.parents)}
    inside = (each for each in folders if each.is_relative_to(places.root))
    return tuple(sorted(str(each) for each in inside if not places.cwd.is_relative_to(each)))


def _files(entry: Visible, places: Places) -> Iterator[str]:
    if isinstance(entry, ToolResult):
        yield from (os.path.join(places.root, unescaped(each.path)) for each in entry.changes)
        if entry.tool == "Read" and not entry.failed:
            yield entry.title
    elif isinstance(entry, Reminder) and entry.kind == "attachment":
        names = [view.path for view in entry.views] or [entry.label]
        yield from (name for name in names if not re.search(_INSTRUCTION_FILE, name))
