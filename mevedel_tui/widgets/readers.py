"""The two documents that the app shows in a pager: help, and the request preview."""

import asyncio

from rich.segment import Segment

from ..controller.controller import Controller
from ..controller.preview import Preview, preview_draft
from ..rendering.chapters import Chapter
from ..rendering.chrome import Hint
from ..rendering.help import help_chapters
from ..rendering.lines import shown
from ..rendering.palette import Palette
from ..rendering.request import raw_chapters, request_chapters, request_size
from ..rendering.scroll import prose
from ..values.errors import MevedelError
from .pager import Pager


class HelpScreen(Pager):
    def __init__(self, controller: Controller, palette: Palette) -> None:
        super().__init__("Help", controller, palette)
        self.load(help_chapters(controller.keymap, palette))

    def hints(self) -> list[Hint]:
        return [hint for hint in super().hints() if hint[0] != self.keymap.label("pager.raw")]


class PreviewScreen(Pager):
    """It opens at once, since the request may have to wait for the model or an MCP server."""

    def __init__(self, controller: Controller, palette: Palette) -> None:
        super().__init__("Request preview", controller, palette)
        self.corner = "gathering…"
        self._raw = False
        self._preview: Preview | None = None

    def on_mount(self) -> None:
        self.run_worker(self._gather())

    def switch_form(self) -> None:
        self._raw = not self._raw
        self.run_worker(self._typeset(), group="typeset", exclusive=True)

    async def _gather(self) -> None:
        try:
            self._preview = await preview_draft(self.controller)
        except (MevedelError, OSError) as error:
            why = prose(Segment(shown(str(error)), self.palette.error))
            self._display([Chapter("No request", [why], str(error))], "")
        self.run_worker(self._typeset(), group="typeset", exclusive=True)

    async def _typeset(self) -> None:
        if preview := self._preview:
            form = raw_chapters if self._raw else request_chapters
            self._display(
                await asyncio.to_thread(form, preview, self.palette), request_size(preview)
            )

    def _display(self, chapters: list[Chapter], corner: str) -> None:
        self.corner = corner
        self.load(chapters)
        self.draw()
