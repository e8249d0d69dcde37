"""The request preview as chapters: by section, or as the JSON that goes on the wire. Blocking."""

import re
from functools import partial

from rich.segment import Segment

from ...session.preview import Preview, Section, pretty
from ...values.text import compact_number, one_line
from ..text import highlighting as code
from ..text.lines import Line, over, plain
from ..text.palette import Palette
from ..text.scroll import prose, text_lines, text_pieces
from ..transcript.parts import pieces
from .chapters import Chapter

_REMINDER_EDGE = re.compile("</?system-reminder>")


def request_size(preview: Preview) -> str:
    share = preview.tokens / preview.window
    tokens, window = compact_number(preview.tokens), compact_number(preview.window)
    return f"~{tokens} of {window} tokens ({share:.0%})"


def request_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
    """The caveats stand just before the new message, where the reader begins."""
    code.load("json")
    sections = preview.sections()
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
    content = [partial(_lines, text, language, palette) for _, text in pieces(section.text) if text]
    note = f"~{compact_number(section.tokens)}"
    return Chapter(section.title, content, section.text, note, section.new)


def _lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    return [
        over(line, palette.mention) if _REMINDER_EDGE.fullmatch(plain(line)) else line
        for line in text_lines(text, language, palette, width)
    ]
