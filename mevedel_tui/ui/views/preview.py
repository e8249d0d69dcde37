"""The request preview: exactly what the next send would give the model."""

from functools import partial

from msgspec.structs import replace
from rich.segment import Segment

from ...commands.dispatch import as_message, command_in, is_shell_line
from ...session.preview import Preview, PreviewMessage, Section, pretty
from ...values.draft import Draft
from ...values.submission import Submission
from ...values.text import compact_number, one_line
from ..interface import Interface
from ..text import highlighting
from ..text.palette import Palette
from ..text.scroll import prose
from .chapters import Chapter
from .pager import Pager
from .passages import text_passages


class RequestPreview(Pager):
    """It opens before it has the request, which may have to wait for the model or an MCP server."""

    failure = "No request"

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Request preview", interface, palette)
        self._preview: Preview | None = None

    def offers(self) -> dict[str, str]:
        return {"raw": "readable" if self.raw else "raw"}

    async def gather(self) -> None:
        preview = self._preview = self._preview or await _preview_draft(self.interface)
        form = partial(_raw_chapters if self.raw else _request_chapters, preview, self.palette)
        self.show(await self.typeset(form), _request_size(preview))


async def _preview_draft(interface: Interface) -> Preview:
    """Preview what is in the composer. A command or a shell line makes no message."""
    session = interface.session
    message = await as_message(session, interface.drafted())
    if not (is_shell_line(message.draft) or await command_in(session, message.draft)):
        return await session.request(PreviewMessage(message))
    seen = await session.request(PreviewMessage(Submission(Draft())))
    return replace(seen, caveats=("The draft is a command, so it is left out.", *seen.caveats))


def _request_size(preview: Preview) -> str:
    share = preview.tokens / preview.window
    tokens, window = compact_number(preview.tokens), compact_number(preview.window)
    return f"~{tokens} of {window} tokens ({share:.0%})"


def _request_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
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


def _raw_chapters(preview: Preview, palette: Palette) -> list[Chapter]:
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
