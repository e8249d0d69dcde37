"""The session's model. It can be named at once; what its server says of it arrives later."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace

from ..conversation.services import Services
from ..providers.local import LocalServer, planned_download, require_extra
from ..providers.selection import choose_model, refine
from ..values.errors import MevedelError
from ..values.model import Effort, Model

# Slow imports would hold up the first paint and the first keys. A send does not wait this out.
_WARM_UP_DELAY = 0.15


class Models:
    def __init__(self, services: Services) -> None:
        self.chosen = ""  # how the user named it, if they chose it for this session
        self.gguf: str | None = None  # the embedded model is wanted; empty for the default one
        self.loading = ""  # the embedded model's progress, for a status line
        self.download: tuple[int, int] | None = None  # bytes done, and in all
        self.environ = dict(os.environ)  # a key typed in is for this run, and for no command
        self.effort: Effort | None = services.settings.effort
        self.listed: dict[str, str] = {}  # the models that servers have listed, with a note each
        self._services = services
        self._local = LocalServer()

    @property
    def available(self) -> bool:
        return self._services.model is not None or bool(self.loading)

    @property
    def picked(self) -> bool:
        """By the user, so that the settings do not decide."""
        return bool(self.chosen) or self.gguf is not None

    def named(self, spelling: str) -> Model | None:
        return choose_model(spelling, self._services.settings, self.environ)

    def start(self) -> None:
        if self.gguf is not None:
            self.use_embedded(self.gguf)
        else:
            self._prepare(self._refine, _WARM_UP_DELAY)

    def use(self, spelling: str) -> None:
        self._services.model = self.named(spelling)
        self.chosen, self.gguf, self.loading = spelling, None, ""
        self._prepare(self._leave_embedded)

    def recall(self, spelling: str) -> None:
        """A session's own model, or else none: another would be a server nobody chose for it."""
        try:
            self.use(spelling)
        except MevedelError as error:
            self._services.model, self.chosen = None, ""
            self._prepare(self._leave_embedded)
            self._services.warn(f"{error} /model picks another model.")

    def use_embedded(self, gguf: str) -> None:
        self._services.model, self.chosen, self.gguf = None, "", gguf
        self.loading = "starting the embedded model"
        self._prepare(lambda: self._serve(gguf))

    def set_effort(self, effort: Effort | None) -> None:
        self.effort = effort
        self._set(self._services.model)

    async def close(self) -> None:
        if preparing := self._services.preparing:
            preparing.cancel()
            await asyncio.wait([preparing])
        await self._local.stop()

    def _prepare(self, work: Callable[[], Awaitable[None]], delay: float = 0) -> None:
        async def prepare() -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._services.wanted.wait(), delay)
            model = self._services.model
            await asyncio.to_thread(self._services.client.warm, model.endpoint if model else None)
            await work()

        if self._services.preparing:
            self._services.preparing.cancel()
        self._services.preparing = asyncio.create_task(prepare())
        self._services.changed()

    async def _refine(self) -> None:
        services = self._services
        if model := services.model:
            model = await refine(model, services.client, services.settings, self.environ)
        self._set(model)

    async def _leave_embedded(self) -> None:
        await self._local.stop()
        await self._refine()

    async def _serve(self, gguf: str) -> None:
        model = None
        try:
            await asyncio.to_thread(require_extra, gguf)
            if download := await asyncio.to_thread(planned_download, gguf):
                size = f"{download.size / 1e9:.1f} GB"
                self._services.say(f"Downloading {download.name} ({size}), once.")
            model = await self._local.start(gguf, self._progress)
        except MevedelError as error:
            self._services.say(str(error), "error")
        self._services.model, self.loading, self.download = model, "", None
        await self._refine()

    def _progress(self, done: int, total: int) -> None:
        self.download = (done, total) if done < total else None
        self._services.changed()

    def _set(self, model: Model | None) -> None:
        self._services.model = model and replace(model, effort=self.effort)
        self._services.changed()
