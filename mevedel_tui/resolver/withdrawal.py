"""What the user has taken back, which no history, artifact, digest or export may hold.

That is a dropped item, or one that came from a file that is withheld now: a secret that was
allowed once, or a file that a later rule covers. It follows from the log and today's rules.
"""

import os
import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from ..masking.extraction import in_file
from ..masking.masker import Masker
from ..permissions.files import FilePolicy
from ..storage.log import SessionLog
from ..values.draft import Draft
from ..values.entries import (
    Carrier,
    Dropped,
    Entry,
    Prompt,
    Reminder,
    Reply,
    Segment,
    SummaryEdited,
    ToolResult,
)
from ..values.messages import AssistantMessage

LEFT_OUT = "[Left out: the user dropped it, or it came from a file that is withheld.]"

_WORD = r"""[^\s"'`=;|&<>(),]+"""
# Where searches and diffs name the file that the next lines are from.
_HEADING = r"(?m)^(?:diff --git a/(\S+)|([^\s:][^:\n]{0,300}):(?=\d+:|$)|([^\s:]{1,300}):)"
_ARTIFACT = r"(?:is in|Read or Grep) artifact://([\w.-]+\.log)"
_SALT = os.urandom(8).hex()
_NO_CONTENT = ("Error: Permission denied", "Error: The user denied")


def paths_in(title: str, cwd: Path) -> set[str]:
    """Every absolute path that a call's title could mean, such as each word of a command."""
    words = {title, title.rpartition(" in ")[2], *title.split(", "), *re.findall(_WORD, title)}
    words |= {word.rpartition(":")[2] for word in words}  # as in `git show HEAD:a.txt`
    return {_absolute(word, cwd) for word in words if 0 < len(word) < 1_000}


class Withdrawals:
    """Finds what is withdrawn from one session's entries. Blocking."""

    def __init__(self, log: SessionLog, files: FilePolicy) -> None:
        self._entries = list(log.entries)
        self._files = files
        self._marks = log.marks
        self._cwd = files.places.root / log.header.cwd
        self._written_in = log.header.root
        self._withheld = cache(files.withheld)
        self._denied = cache(lambda path: bool(files.deny.read.matching(path)))
        drops = ((key, mark) for key, mark in log.marks.items() if isinstance(mark, Dropped))
        self._dropped_at = {key: drop.time for key, drop in drops}

    def denied(self, entry: Entry) -> bool:
        """Whether it came from a file that a deny rule covers."""
        return bool(self._files.deny.of("read")) and self._from(entry, self._denied)

    def withdrawn(self, entry: Entry) -> bool:
        return entry.id in self._dropped_at or self._from(entry, self._withheld)

    def applied(self, entries: Sequence[Entry]) -> list[Entry]:
        """The entries, with a note in place of all that is withdrawn."""
        gone = {entry.id for entry in entries if self.withdrawn(entry)}
        patches = {
            entry.call_id
            for entry in entries
            if isinstance(entry, ToolResult) and entry.changes and self._from(entry, self._withheld)
        }
        kept = [self._without(entry, gone, patches) for entry in entries]
        masker = self._shown_secrets()
        return [_masked(entry, masker) for entry in kept] if masker.secrets else kept

    def outdates(self, written: float, unseen: Container[int] = ()) -> bool:
        """Whether a summary from that time was made of something that is withdrawn since."""
        return any(
            self._dropped_at[entry.id] > written
            if entry.id in self._dropped_at
            else self.denied(entry)
            for entry in self._entries
            if entry.time <= written and entry.id not in unseen
        )

    def artifacts(self) -> set[str]:
        """The handles of the artifacts that hold withdrawn output."""
        carriers = (e for e in self._entries if isinstance(e, Carrier) and self.withdrawn(e))
        return {handle for entry in carriers for handle in _artifacts_of(entry)}

    def _shown_secrets(self) -> Masker:
        """From the log, since the file may have gone, or lie where no later session looks."""
        secret = cache(self._files.secret)
        shown = (e for e in self._entries if isinstance(e, Carrier) and self._from(e, secret))
        texts = (re.sub(r"(?m)^\d+\t", "", entry.text) for entry in shown)  # Read's line numbers
        return Masker(frozenset(each for text in texts for each in in_file("secret", text)), _SALT)

    def _without(self, entry: Entry, gone: set[int], patches: set[str]) -> Entry:
        match entry:
            case Reminder() | ToolResult() if entry.id in gone:
                return replace(entry, text=LEFT_OUT)
            case Prompt() if entry.id in gone:
                return replace(entry, draft=Draft(LEFT_OUT), text=LEFT_OUT)
            case Reply(message=message) if entry.id in gone:
                blank = tuple(replace(call, arguments=LEFT_OUT) for call in message.calls)
                return replace(entry, message=AssistantMessage(LEFT_OUT, calls=blank))
            case Segment() if entry.summary:
                return replace(
                    entry, summary=LEFT_OUT if entry.id in gone else self._summary(entry)
                )
            case Reply(message=message) if any(call.id in patches for call in message.calls):
                calls = (
                    replace(call, arguments=LEFT_OUT) if call.id in patches else call
                    for call in message.calls
                )
                return replace(entry, message=replace(message, calls=tuple(calls)))
        return entry

    def _summary(self, segment: Segment) -> str:
        edit = self._marks.get(segment.summary_key)
        if self.outdates((edit or segment).time, segment.latest):
            return LEFT_OUT
        return edit.text if isinstance(edit, SummaryEdited) else segment.summary

    def _from(self, entry: Entry, covers: Callable[[str], bool]) -> bool:
        sources = self._sources(entry) if isinstance(entry, Carrier) else ()
        return any(covers(path) or covers(self._here(path)) for path in sources)

    def _here(self, path: str) -> str:
        """This checkout's copy of a file of the one that the session began in."""
        inner = path.removeprefix(f"{self._written_in}/")
        return path if inner == path else f"{self._files.places.root}/{inner}"

    def _sources(self, entry: Carrier) -> Iterator[str]:
        """The files that it may hold lines of. Only a rule can have changed since a search ran."""
        if isinstance(entry, Reminder) and entry.kind not in ("attachment", "shell"):
            return
        if entry.text.startswith(_NO_CONTENT):
            return
        keys = (each.key for each in entry.shown if each.key.startswith("file:"))
        yield from (re.sub(r"^file:|#(L[\d-]+|media)$", "", key) for key in keys)
        yield from (view.path for view in entry.views if isinstance(entry, Reminder))
        title = entry.title if isinstance(entry, ToolResult) else entry.label.partition("#L")[0]
        yield from paths_in(title, self._cwd)
        if self._files.deny.of("read") or self._files.ask.of("read"):
            names = {"".join(groups) for groups in re.findall(_HEADING, entry.text)}
            yield from filter(self._files.ruled_out, (_absolute(n, self._cwd) for n in names))


def _masked(entry: Entry, masker: Masker) -> Entry:
    """An entry without the secrets that the model may have repeated in it.

    The model's own words pass no gate on their way to the log.
    """
    match entry:
        case Reply(message=message):
            calls = tuple(replace(c, arguments=masker.mask(c.arguments)) for c in message.calls)
            said = replace(message, text=masker.mask(message.text), calls=calls)
            return replace(entry, message=said)
        case Segment():
            return replace(entry, summary=masker.mask(entry.summary))
    return entry


def _artifacts_of(entry: Carrier) -> list[str]:
    """The artifacts of an entry. Before format 2, only the text named an artifact."""
    return [*entry.artifacts, *re.findall(_ARTIFACT, entry.text)]


def _absolute(name: str, cwd: Path) -> str:
    return os.path.normpath(
        os.path.join(cwd, os.path.expanduser(name) if name[:2] == "~/" else name)
    )
