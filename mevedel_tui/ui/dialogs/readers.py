"""The documents that are read in a pager: help, the request preview, the conversation, a file."""

import asyncio
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msgspec.structs import replace
from rich.segment import Segment

from ...commands.dispatch import as_message, command_in, is_shell_line
from ...session.preview import Preview, PreviewMessage, Section, pretty
from ...values.approvals import Hunk
from ...values.draft import Draft
from ...values.submission import Submission
from ...values.text import compact_number, one_line
from ..help import SCOPES, help_chapters
from ..interface import Interface, agent_news
from ..text import highlighting
from ..text.diffs import hunk_lines, split_hunk
from ..text.lines import Line, over, plain
from ..text.palette import Palette
from ..text.scroll import cut_text, prose, text_lines
from ..transcript.parts import language_of, spaced_lines
from ..transcript.rows import PromptRow, QuietRow, Row
from ..transcript.timeline import Timeline
from .book import Book, Chapter, Passage
from .hunks import PIECE_LINES, shortened
from .pager import Pager

_TITLE_LENGTH = 80  # characters of a prompt
_REMINDER_EDGE = re.compile("</?system-reminder>")


class Help(Pager):
    def __init__(
        self, interface: Interface, palette: Palette, scopes: Collection[str] = tuple(SCOPES)
    ) -> None:
        super().__init__("Help", interface, palette)
        self.show(Book(help_chapters(interface.keymap, palette, scopes), palette))


class RequestPreview(Pager):
    """The pager that shows the exact request.

    It opens at once, since the request may have to wait for the model or an MCP server.
    """

    failure = "No request"

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Request preview", interface, palette)

    def offers(self) -> dict[str, str]:
        return {"raw": "readable" if self.raw else "raw"}

    async def gather(self) -> None:
        preview = await _preview_draft(self.interface)
        while True:
            self.outdated.clear()
            form = partial(raw_chapters if self.raw else request_chapters, preview, self.palette)
            self.show(await self.typeset(form), request_size(preview))
            await self.outdated.wait()


class WholeConversation(Pager):
    """The pager that shows the conversation. A chapter a prompt, with every row opened."""

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Conversation", interface, palette)

    async def gather(self) -> None:
        whole = self.interface.session.transcript
        timeline = await asyncio.to_thread(
            Timeline, whole.entries, whole.conversation, agent_news(whole)
        )
        self.show(await self.typeset(partial(_turns, timeline.rows, self.palette)))


async def _preview_draft(interface: Interface) -> Preview:
    """Preview what is in the composer. A command or a shell line makes no message."""
    session = interface.session
    message = await as_message(session, interface.drafted())
    if not (is_shell_line(message.draft) or await command_in(session, message.draft)):
        return await session.request(PreviewMessage(message))
    seen = await session.request(PreviewMessage(Submission(Draft())))
    return replace(seen, caveats=("The draft is a command, so it is left out.", *seen.caveats))


def _turns(rows: Sequence[Row], palette: Palette) -> list[Chapter]:
    turns: list[list[Row]] = [[]]
    for row in rows:
        if isinstance(row, QuietRow):
            row.expand(True)
        if isinstance(row, PromptRow) and turns[-1]:
            turns.append([])
        turns[-1].append(row)
    return [
        rows_chapter(_turn_title(at, rows), rows, palette, marked=at == len(turns))
        for at, rows in enumerate(turns, 1)
    ]


def _turn_title(number: int, rows: Sequence[Row]) -> str:
    asked = next((row.searched for row in rows if isinstance(row, PromptRow)), "")
    return f"Turn {number}: {asked[:_TITLE_LENGTH]}" if asked else f"Turn {number}"


def rows_chapter(
    title: str, rows: Sequence[Row], palette: Palette, note: str | Line = "", marked: bool = False
) -> Chapter:
    """Rows as the transcript draws them. Blocks, to load their languages."""
    parts = [each for row in rows for each in row.spaced_parts()]
    for _, part in parts:
        highlighting.load(language_of(part))
    content = [Passage(each[1].text, partial(spaced_lines, each, palette)) for each in parts]
    source = "\n\n".join(filter(None, (row.source for row in rows)))
    return Chapter(title, content, source, note, marked)


def text_passages(text: str, language: str, palette: Palette) -> list[Passage]:
    cut = (each for _, each in cut_text(text) if each)
    return [Passage(each, partial(_lines, each, language, palette)) for each in cut]


def hunk_passages(hunk: Hunk, path: str, palette: Palette) -> Iterator[Passage]:
    """A hunk as the review draws it. Each passage's line is that of its first change."""
    pieces = (short for each in split_hunk(hunk, PIECE_LINES) for short in shortened(each))
    for at, piece in enumerate(pieces):
        context = next((n for n, line in enumerate(piece.lines) if line[0] != " "), 0)
        draw = partial(hunk_lines, piece, path, palette=palette)
        yield Passage("\n".join(piece.lines), draw, piece.new_start + context, not at)


def request_size(preview: Preview) -> str:
    share = preview.tokens / preview.window
    tokens, window = compact_number(preview.tokens), compact_number(preview.window)
    return f"~{tokens} of {window} tokens ({share:.0%})"


def request_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
    """A request as the pager's chapters.

    The caveats stand just before the new message, where the reader begins.
    """
    highlighting.load("json")
    sections = preview.sections
    chapters = [_chapter(section, palette) for section in sections]
    if preview.caveats:
        notes = [prose(Segment(f"! {one_line(each)}", palette.warning)) for each in preview.caveats]
        caveats = Chapter("Caveats", notes, "\n".join(preview.caveats), "not sent", marked=True)
        chapters.insert(len(sections) - sum(section.new for section in sections), caveats)
    return chapters


def raw_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
    highlighting.load("json")
    text = pretty(preview.body)
    return [
        Chapter("JSON", text_passages(text, "json", palette), text, f"{len(preview.body):,} bytes")
    ]


def _chapter(section: Section, palette: Palette) -> Chapter:
    language = "json" if section.title == "Tools" else ""
    content = text_passages(section.text, language, palette)
    note = f"~{compact_number(section.tokens)}"
    return Chapter(section.title, content, section.text, note, section.new)


def _lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    return [
        over(line, palette.mention) if _REMINDER_EDGE.fullmatch(plain(line)) else line
        for line in text_lines(text, language, palette, width)
    ]
