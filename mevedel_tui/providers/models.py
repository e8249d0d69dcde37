"""The model in use. It can be named at once; what its server says of it arrives later."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from msgspec.structs import replace

from ..host.places import user_state_folder
from ..host.store import StoreError
from ..settings.schema import Settings
from ..values.errors import MevedelError
from ..values.events import Level
from ..values.model import Effort, Endpoint, Model
from .client import Client
from .listing import ListedModel
from .local import LocalServer, planned_download, require_extra
from .logins import Login, Logins
from .selection import as_offered, choose_model, refine, spelling_of, with_loaded_window
from .servers import Servers

# Slow imports would hold up the first paint and the first keys. A send does not wait this out.
_WARM_UP_DELAY = 0.15
_CRAMPED_WINDOW = 16_000  # tokens


class Models:
    """The model and its client. They outlast a session, so `/new` loads no key or model again."""

    def __init__(self, settings: Settings, gguf: str | None = None) -> None:
        self._login_store = Logins(user_state_folder())
        self.client = Client(stored_key=self._login_store.key_of)
        self.logins: dict[str, Login] = {}
        self._problem = ""
        try:
            self.logins = self._login_store.load()
        except StoreError as error:
            self._problem = str(error)
        self.current: Model | None = None
        self.chosen = ""  # how the user named it, if they chose it for this session
        self.gguf = gguf  # the embedded model is wanted; empty for the default one
        self.loading = ""  # the embedded model's progress, for a status line
        self.download: tuple[int, int] | None = None  # bytes done, and in all
        self.environ = dict(os.environ)
        self.listed: dict[tuple[str, str], ListedModel] = {}  # by server and model
        self._effort: Effort | None = settings.effort
        self.settings = settings
        self._local, self._local_users = LocalServer(), {self}
        self._refined: dict[str, Model] = {}  # agents' own, until the settings change
        self._preparing: asyncio.Task[None] | None = None  # starts or asks about the model
        self._wanted = asyncio.Event()  # something waits for that
        self._say: Callable[[str, Level], None] = lambda text, level: None
        self._changed: Callable[[], None] = lambda: None

    def twin(self, settings: Settings) -> "Models":
        """The same choices, for a session beside this one's. An embedded model serves both."""
        twin = Models(settings, self.gguf)
        twin.current, twin.chosen, twin._effort = self.current, self.chosen, self._effort
        twin.environ, twin.listed = dict(self.environ), self.listed
        if self.current:
            twin._local, twin._local_users = self._local, self._local_users
            self._local_users.add(twin)
        return twin

    def report_to(self, say: Callable[[str, Level], None], changed: Callable[[], None]) -> None:
        self._say, self._changed = say, changed

    @property
    def servers(self) -> Servers:
        return Servers(self.settings, self.environ, self.logins)

    def find(self, spelling: str) -> Model | None:
        return choose_model(spelling, self.settings, self.environ, self.logins)

    def name(self, spelling: str) -> None:
        """Choose a model without asking its server."""
        self.current = self.find(spelling)
        self.chosen, self.gguf, self.loading = spelling, None, ""

    def start(self) -> None:
        if self._problem:
            self._say(self._problem, "warning")
        if self.gguf is not None and not self.current:
            self.use_embedded(self.gguf)
        else:
            self._prepare(self._refine, _WARM_UP_DELAY)

    def use(self, spelling: str) -> None:
        self.name(spelling)
        self._prepare(self._leave_embedded)

    def recall(self, spelling: str) -> None:
        """Use a resumed session's model, or else none, since nobody chose another server for it."""
        try:
            self.use(spelling)
        except MevedelError:
            self.current, self.chosen = None, ""
            self._prepare(self._leave_embedded)
            raise

    def use_embedded(self, gguf: str) -> None:
        self.current, self.chosen, self.gguf = None, "", gguf
        self.loading = "starting the embedded model"
        self._prepare(lambda: self._serve(gguf))

    def set_effort(self, effort: Effort | None) -> None:
        self._effort = effort
        self._set(self.current)

    def configure(self, settings: Settings) -> None:
        """Follow the settings' model, unless the user has picked one."""
        before, self.settings = self.settings, settings
        self._refined.clear()
        if settings.model != before.model and not self.chosen and self.gguf is None:
            self.use("")

    async def log_in(self, server: Endpoint) -> str:
        """Keep a server for later runs. Says where its key is kept, if it has one."""
        where = await asyncio.to_thread(self._login_store.keep, server)
        await self._reload_logins()
        return where

    async def log_out(self, name: str) -> None:
        await asyncio.to_thread(self._login_store.forget, name)
        await self._reload_logins()

    async def confirm_window(self) -> None:
        """Ask a local server for its window, since Ollama silently cuts what is too long for it."""
        if not (model := self.current):
            return
        loaded = await with_loaded_window(model, self.client, self.settings, self.environ)
        if loaded.window != model.window and self.current is model:
            self._set(loaded)
            if loaded.window < _CRAMPED_WINDOW:
                advice = "Raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama)."
                size = f"a window of only {loaded.window:,} tokens"
                self._say(f"The server runs {model.name} with {size}. {advice}", "warning")

    async def confirmed(self, model: Model) -> Model:
        """An agent's own model, with the limits that its server gives it now."""
        if (name := spelling_of(model)) not in self._refined:
            self._refined[name] = await refine(model, self.client, self.settings, self.environ)
        model = replace(self._refined[name], effort=model.effort)
        return await with_loaded_window(model, self.client, self.settings, self.environ)

    def narrow(self, model: Model, window: int) -> None:
        """Believe a server that refuses a request and states a smaller window than was thought."""
        if window >= model.window:
            return
        if (name := spelling_of(model)) in self._refined:
            self._refined[name] = replace(self._refined[name], window=window)
        if self.current and spelling_of(self.current) == name:
            self._set(replace(self.current, window=window))

    def switch_to_responses(self, model: Model) -> bool:
        """Use the Responses API. False if `model` is not the session's, but an agent's own."""
        if self.current is model:
            self._set(replace(model, endpoint=replace(model.endpoint, dialect="responses")))
            return True
        return False

    async def offered_by(self, endpoint: Endpoint) -> list[ListedModel]:
        """The models that a server lists, with their windows and prices where those are known."""
        await asyncio.to_thread(self.client.warm, endpoint)
        listed = await self.client.models(endpoint)
        completed = (as_offered(each, endpoint, self.settings, self.environ) for each in listed)
        offered = await asyncio.to_thread(list, completed)
        self.listed.update(((endpoint.name, each.name), each) for each in offered)
        return offered

    async def ready(self) -> None:
        self._wanted.set()
        while self._preparing and not self._preparing.done():
            await asyncio.wait([self._preparing])

    async def close(self) -> None:
        if self._preparing:
            self._preparing.cancel()
            await asyncio.wait([self._preparing])
        await asyncio.gather(self._release_local(), self.client.close())

    async def _reload_logins(self) -> None:
        self.logins = await asyncio.to_thread(self._login_store.load)
        self.client.forget_keys()

    def _prepare(self, work: Callable[[], Awaitable[None]], delay: float = 0) -> None:
        async def prepare() -> None:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), delay)
            await asyncio.to_thread(
                self.client.warm, self.current.endpoint if self.current else None
            )
            await work()

        if self._preparing:
            self._preparing.cancel()
        self._preparing = asyncio.create_task(prepare())
        self._changed()

    async def _refine(self) -> None:
        if model := self.current:
            model = await refine(model, self.client, self.settings, self.environ)
        self._set(model)

    async def _leave_embedded(self) -> None:
        await self._release_local()
        await self._refine()

    async def _release_local(self) -> None:
        """Stop the embedded model, unless a twin still uses it."""
        if self._local_users == {self}:
            return await self._local.stop()
        self._local_users.remove(self)
        self._local, self._local_users = LocalServer(), {self}

    async def _serve(self, gguf: str) -> None:
        model = None
        try:
            await asyncio.to_thread(require_extra)
            if download := await asyncio.to_thread(planned_download, gguf):
                size = f"{download.size / 1e9:.1f} GB"
                self._say(f"Downloading {download.name} ({size}), once.", "info")
            await self._release_local()
            model = await self._local.start(gguf, self._progress)
        except MevedelError as error:
            self._say(str(error), "error")
        self.current, self.loading, self.download = model, "", None
        await self._refine()

    def _progress(self, done: int, total: int) -> None:
        self.download = (done, total) if done < total else None
        self._changed()

    def _set(self, model: Model | None) -> None:
        self.current = model and replace(model, effort=self._effort)
        self._changed()
