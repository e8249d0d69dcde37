"""The documents that are read in a pager: help, the request preview, and the conversation."""

import asyncio
import re
from collections.abc import Collection, Sequence
from functools import partial

from msgspec.structs import replace
from rich.segment import Segment

from ...commands.dispatch import as_message, command_in, is_shell_line
from ...session.preview import Preview, PreviewMessage, Section, pretty
from ...values.draft import Draft
from ...values.errors import MevedelError
from ...values.submission import Submission
from ...values.text import compact_number, one_line
from ..help import SCOPES, help_chapters
from ..interface import Interface, agent_news
from ..text import highlighting as code
from ..text.lines import Line, over, plain, shown
from ..text.palette import Palette
from ..text.scroll import cut_text, prose, text_lines, text_pieces
from ..transcript.parts import language_of, spaced_lines
from ..transcript.rows import PromptRow, QuietRow, Row
from ..transcript.timeline import Timeline
from .pager import Book, Chapter, Pager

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

    has_raw_form = True

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Request preview", interface, palette)

    async def keep_up(self) -> None:
        palette = self.palette
        try:
            preview = await _preview_draft(self.interface)
        except (MevedelError, OSError) as error:
            why = prose(Segment(shown(str(error)), palette.error))
            self.show(Book([Chapter("No request", [why], str(error))], palette))
            return
        while True:
            self.switched.clear()
            form = partial(raw_chapters if self.raw else request_chapters, preview, palette)
            self.show(await self.typeset(form), request_size(preview))
            await self.switched.wait()


class WholeConversation(Pager):
    """The pager that shows the conversation. A chapter a prompt, with every row opened."""

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Conversation", interface, palette)

    async def keep_up(self) -> None:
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
    return [_turn(rows, at, at == len(turns), palette) for at, rows in enumerate(turns, 1)]


def _turn(rows: list[Row], number: int, last: bool, palette: Palette) -> Chapter:
    parts = [each for row in rows for each in row.spaced_parts()]
    for _, part in parts:
        code.load(language_of(part))
    content = [partial(spaced_lines, each, palette) for each in parts]
    source = "\n\n".join(filter(None, (row.source for row in rows)))
    return Chapter(f"Turn {number}", content, source, marked=last)


def request_size(preview: Preview) -> str:
    share = preview.tokens / preview.window
    tokens, window = compact_number(preview.tokens), compact_number(preview.window)
    return f"~{tokens} of {window} tokens ({share:.0%})"


def request_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
    """A request as the pager's chapters.

    The caveats stand just before the new message, where the reader begins.
    """
    code.load("json")
    sections = preview.sections
    chapters = [_chapter(section, palette) for section in sections]
    if preview.caveats:
        notes = [prose(Segment(f"! {one_line(each)}", palette.warning)) for each in preview.caveats]
        caveats = Chapter("Caveats", notes, "\n".join(preview.caveats), "not sent", marked=True)
        chapters.insert(len(sections) - sum(section.new for section in sections), caveats)
    return chapters


def raw_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
    code.load("json")
    text = pretty(preview.body)
    return [
        Chapter("JSON", text_pieces(text, "json", palette), text, f"{len(preview.body):,} bytes")
    ]


def _chapter(section: Section, palette: Palette) -> Chapter:
    language = "json" if section.title == "Tools" else ""
    content = [
        partial(_lines, text, language, palette) for _, text in cut_text(section.text) if text
    ]
    note = f"~{compact_number(section.tokens)}"
    return Chapter(section.title, content, section.text, note, section.new)


def _lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    return [
        over(line, palette.mention) if _REMINDER_EDGE.fullmatch(plain(line)) else line
        for line in text_lines(text, language, palette, width)
    ]
