"""The rows of a transcript. A row costs little until it is asked for its parts."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from ...mentions.grammar import spans_of
from ...values.draft import Draft
from ...values.entries import ForUser, split_by_reader
from ...values.text import counted
from ...values.unified_diff import parse_unified
from ..text.diffs import split_hunk
from ..text.links import Link
from ..text.markdown_blocks import BlockSplitter
from ..text.scroll import cut_text
from .collapsed_diff import cut_short, first_changes
from .parts import (
    TAIL_LINES,
    CallKind,
    Detail,
    DiffPart,
    Flow,
    Heading,
    HeadingTone,
    Note,
    PromptPart,
    RowPart,
    Spaced,
)

MAX_LIVE_OUTPUT = 64 * 1024  # characters kept of a running call; its result replaces them

_PREVIEW_SIZE = 4_000
_MARKS = {"edit": "±", "command": "$", "unconfined": "!"}
_RULE = re.compile(r"([=_─-])\1{15,}")  # as test runners draw, for a wider line than a row has
_STYLING = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


class Row(Struct, kw_only=True, eq=False):
    """One item of the transcript. With no parts, it takes no room."""

    gap: bool = True  # whether a blank line comes before it
    live: bool = False  # it may still change
    _parts: Sequence[RowPart] | None = None

    @property
    def source(self) -> str:
        """What copying the whole row gives."""
        raise NotImplementedError

    @property
    def searched(self) -> str:
        return self.source

    @property
    def weight(self) -> int:
        """Roughly its lines, with no layout."""
        return 2 + len(self.source) // 60

    def parts(self) -> Sequence[RowPart]:
        if self._parts is None:
            self._parts = self._build()
        return self._parts

    def spaced_parts(self, start: int = 0, end: int | None = None) -> list[Spaced]:
        numbered = enumerate(self.parts()[start:end], start)
        return [(part.gap if index else self.gap, part) for index, part in numbered]

    def changed(self) -> None:
        self._parts = None

    def _build(self) -> Sequence[RowPart]:
        raise NotImplementedError


class PromptRow(Row):
    draft: Draft
    attached: tuple[str, ...] | None = None  # an older log does not say

    @property
    def source(self) -> str:
        return self.draft.unfolded().text if self.draft.pastes else self.draft.text

    @property
    def searched(self) -> str:
        return self.draft.text

    def _build(self) -> Sequence[RowPart]:
        return [self._piece(start, text) for start, text in cut_text(self.draft.text)]

    def _piece(self, start: int, text: str) -> PromptPart:
        bound = (binding.token for binding in self.draft.bindings)
        attached = set(bound if self.attached is None else self.attached)
        found = spans_of(attached, self.draft, start, start + len(text))
        mentions = tuple((max(first - start, 0), last - start) for first, last in found)
        return PromptPart(text, mentions, continues=start > 0)


class NoteRow(Row):
    text: str
    level: str = "info"

    @property
    def source(self) -> str:
        return self.text

    def _build(self) -> Sequence[RowPart]:
        return [
            Note(text, self.level, continues=at > 0) for at, text in cut_text(self.text) if text
        ]


class StatusRow(Row):
    """What is being waited for. It is no part of the conversation."""

    @property
    def source(self) -> str:
        return ""

    def say(self, name: str, summary: str = "", tone: HeadingTone = "active") -> None:
        self._parts = [Heading("●", name, summary=summary, tone=tone)] if name else []

    def _build(self) -> Sequence[RowPart]:
        return []


class ReplyRow(Row):
    """Markdown. While it is live, `splitter.blocks` are the parts that are finished."""

    chunks: list[str] = field(default_factory=list)
    splitter: BlockSplitter | None = None
    _fed: int = 0  # how many of the chunks the splitter has had

    @property
    def source(self) -> str:
        return "".join(self.chunks)

    def extend(self, text: str) -> None:
        """Split at once: all that can arrive within a frame would hold up the keys."""
        self.chunks.append(text)
        self._split()
        self.changed()

    def settle(self, text: str) -> None:
        """What was split is kept if `text` is what streamed."""
        fed = "".join(self.chunks[: self._fed])
        if not text.startswith(fed):
            self.splitter, fed = None, ""
        self.chunks = [fed, text[len(fed) :]]
        self._fed, self.live = 1, False
        self.changed()

    def _split(self) -> BlockSplitter:
        self.splitter = self.splitter or BlockSplitter()
        self.splitter.feed("".join(self.chunks[self._fed :]))
        self._fed = len(self.chunks)
        return self.splitter

    def _build(self) -> Sequence[RowPart]:
        splitter = self._split()
        if self.live:
            return splitter.so_far()
        splitter.finish()
        return splitter.blocks


class QuietRow(Row):
    """One line that opens: a tool call, a reminder, reasoning or a divider."""

    name: str
    title: str = ""
    summary: str = ""
    body: str = ""
    to_model: str = ""  # the words around its body that address the model
    diff: str = ""
    kind: CallKind = ""
    link: Link | None = None
    prose: bool = False  # its body wraps at words
    preview: int = 0  # of its body's last lines, which show while it is collapsed
    failed: bool = False
    dropped: bool = False
    ruled: bool = False
    expanded: bool = False
    progress: str = ""  # what the agent that it started is doing
    _arrived: list[str] | None = None

    @property
    def source(self) -> str:
        return self.diff or self.text() or self.to_model or self.title or self.name

    @property
    def label(self) -> str:
        return f"{self.name} {self.title} {self.summary}"

    @property
    def searched(self) -> str:
        return f"{self.label}\n{self.diff}\n{self.text()}\n{self.to_model}"

    @property
    def weight(self) -> int:
        return 1

    def extend(self, text: str) -> None:
        self._arrived = self._arrived or []
        self._arrived.append(text)
        if len(self._arrived) > 100:
            self.text()
        self.changed()

    def settle(self, text: str, for_user: ForUser | None = None) -> None:
        self.body, self.to_model = split_by_reader(text, for_user)
        self._arrived, self.live = None, False
        self.changed()

    def expand(self, expanded: bool) -> None:
        self.expanded = expanded
        self.changed()

    def text(self) -> str:
        """Its body, with all that has arrived."""
        if self._arrived:
            body = "".join([self.body, *self._arrived])
            self.body, self._arrived = body if self.prose else body[-MAX_LIVE_OUTPUT:], None
        return self.body

    def _build(self) -> Sequence[RowPart]:
        if not self.name:
            return []
        return [self._heading(), *(self._expanded() if self.expanded else self._collapsed())]

    def _heading(self) -> Heading:
        active = self.live or bool(self.progress)
        opens = "▸" if self.body or self.diff or self.to_model else "·"
        closed = "●" if active else "✗" if self.failed else _MARKS.get(self.kind, opens)
        return Heading(
            mark="▾" if self.expanded else "─" if self.ruled and not self.body else closed,
            name=self.name,
            title=self.title,
            summary="dropped from context" if self.dropped else self.progress or self.summary,
            tone="error" if self.failed else "active" if active else "info",
            link=self.link,
            struck=self.dropped,
            ruled=self.ruled,
            kind=self.kind,
        )

    def _expanded(self) -> Iterator[RowPart]:
        if not self.prose and (len(self.title) > 40 or "\n" in self.title):
            yield from self._details(self.title + "\n\n")
        yield from _changes(self.diff, self.title)
        if self.live and len(self.text()) >= MAX_LIVE_OUTPUT and not self.prose:
            yield _aside("earlier output comes with the result")
        yield from self._details(self.text())
        yield from _addressed(self.to_model)

    def _details(self, text: str) -> Iterator[Detail]:
        flow: Flow = "wrap" if self.prose else "fold"
        return (Detail(each, flow, continues=True) for _, each in cut_text(_bare(text)) if each)

    def _collapsed(self) -> Iterator[RowPart]:
        if self.live:
            yield from self._tail()
        elif self.diff:
            yield from first_changes(self.diff, self.title)
        elif self.preview and self.body:
            yield from self._end()
        elif self.failed and not self.summary:  # nothing else says what went wrong
            lines = self.to_model[:_PREVIEW_SIZE].split("\n")
            yield from _addressed("\n".join(lines[:3]) + " …" * (len(lines) > 3))

    def _end(self) -> Iterator[RowPart]:
        """A program says last how it ended, and why."""
        body = self.body.rstrip()
        lines = _RULE.sub(r"\1" * 8, _bare(body[-_PREVIEW_SIZE:])).split("\n")[-self.preview :]
        if earlier := body.count("\n") + 1 - len(lines):
            yield _aside(counted(earlier, "earlier line"))
        yield Detail(
            "\n".join(map(cut_short, lines)), "wrap" if self.failed else "clip", continues=True
        )

    def _tail(self) -> Iterator[RowPart]:
        if tail := _bare(self.text()[-_PREVIEW_SIZE:]).strip("\r\n"):
            lines = tail.split("\n")[-TAIL_LINES:]
            flow: Flow = "tail" if self.prose else "clip"
            yield Detail("\n".join(lines), flow, continues=True)


def _bare(output: str) -> str:
    """A command's output as plain text.

    Without colour codes, and without what a progress bar has drawn over.
    """
    output = _STYLING.sub("", output)
    if "\r" not in output:
        return output
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in output.split("\n"))


def _aside(text: str) -> Detail:
    return Detail(f"… {text}", "clip", continues=True)


def _changes(diff: str, title: str) -> Iterator[RowPart]:
    """The parts that show changed files.

    A file's name heads its hunks, unless the row's title has just said it.
    """
    named, first = title, True
    for name, hunk in parse_unified(diff):
        if name != named or not first:
            yield Detail(name if name != named else "⋮", "clip", continues=True)
        named, first = name, False
        yield from (DiffPart(name, each, continues=True) for each in split_hunk(hunk))


def _addressed(words: str) -> Iterator[Detail]:
    pieces = cut_text(f"To the model: {words}") if words else ()
    return (Detail(each, "wrap", for_model=True, continues=True) for _, each in pieces if each)
