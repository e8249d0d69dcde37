"""The protocol's methods. Each of the editor's sessions has a workspace and a model of its own."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from acp import PROTOCOL_VERSION, Client, RequestError, schema
from msgspec.structs import replace

from .. import __version__
from ..launch import Options, launch, open_workspace
from ..settings.schema import McpServerSettings
from ..target.saved_sessions import ListSessions
from ..values.errors import MevedelError, described
from .channel import EditorChannel
from .front import EditorFront
from .prompts import PromptBlock

P = ParamSpec("P")
T = TypeVar("T")

_REFUSED = -32603  # the protocol has no code for a refusal, so the message says it all
_CAPABILITIES = schema.AgentCapabilities(
    load_session=True,
    prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
    mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
    session_capabilities=schema.SessionCapabilities(
        list=schema.SessionListCapabilities(),
        resume=schema.SessionResumeCapabilities(),
        close=schema.SessionCloseCapabilities(),
        additional_directories=schema.SessionAdditionalDirectoriesCapabilities(),
    ),
)


def _refusing(method: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
    """Give the editor our own words for an error, where the SDK would say "Internal error"."""

    @wraps(method)
    async def answer(*arguments: P.args, **named: P.kwargs) -> T:
        try:
            return await method(*arguments, **named)
        except (MevedelError, OSError) as error:
            raise RequestError(_REFUSED, described(error)) from error

    return answer


class EditorAgent:
    """The SDK finds these methods by name, and passes each field of a request as a keyword."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._fronts: dict[str, EditorFront] = {}  # by the id that the editor knows
        self._has_forms = False

    def on_connect(self, client: Client) -> None:
        self._client = client

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        asking = client_capabilities.elicitation if client_capabilities else None
        self._has_forms = bool(asking and asking.form)
        return schema.InitializeResponse(
            protocol_version=PROTOCOL_VERSION,
            agent_capabilities=_CAPABILITIES,
            auth_methods=[],
            agent_info=schema.Implementation(name="mevedel", version=__version__),
        )

    @_refusing
    async def new_session(self, **request: Any) -> schema.NewSessionResponse:
        front = await self._open(None, **request)
        front.channel.open_after(asyncio.current_task())
        return schema.NewSessionResponse(session_id=front.session.id, **front.selectors.offered())

    @_refusing
    async def load_session(self, **request: Any) -> schema.LoadSessionResponse:
        front = await self._reopen(**request)
        await front.replay()
        return schema.LoadSessionResponse(**front.selectors.offered())

    @_refusing
    async def resume_session(self, **request: Any) -> schema.ResumeSessionResponse:
        return schema.ResumeSessionResponse(**(await self._reopen(**request)).selectors.offered())

    @_refusing
    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        """The saved sessions of `cwd`, or else of the folder that the editor started us in."""
        folder = _folder(cwd) if cwd else Path.cwd()
        target = await asyncio.to_thread(open_workspace, Options(), folder)
        try:
            saved = await target.call(ListSessions())
        finally:
            await target.close()
        sessions = [
            schema.SessionInfo(
                session_id=each.id,
                cwd=cwd or str(folder),
                title=each.title,
                updated_at=datetime.fromtimestamp(each.updated, UTC).isoformat(),
            )
            for each in saved
            if not each.checkout  # the editor has this folder open
        ]
        return schema.ListSessionsResponse(sessions=sessions)

    @_refusing
    async def prompt(
        self, session_id: str, prompt: list[PromptBlock], **_: Any
    ) -> schema.PromptResponse:
        return schema.PromptResponse(stop_reason=await self._front(session_id).prompt(prompt))

    async def cancel(self, session_id: str, **_: Any) -> None:
        if front := self._fronts.get(session_id):
            await front.cancel()

    @_refusing
    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        await self._front(session_id).selectors.select("mode", mode_id)

    @_refusing
    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        selectors = self._front(session_id).selectors
        await selectors.select(config_id, str(value))
        return schema.SetSessionConfigOptionResponse(config_options=[*selectors.options()])

    @_refusing
    async def close_session(self, session_id: str, **_: Any) -> None:
        front = self._front(session_id)
        del self._fronts[session_id]
        await front.close()

    async def close(self) -> None:
        """Let every session end before one's failure to save is raised."""
        closing = (front.close() for front in self._fronts.values())
        for ended in await asyncio.gather(*closing, return_exceptions=True):
            if isinstance(ended, BaseException):
                raise ended

    def _front(self, session_id: str) -> EditorFront:
        if session_id not in self._fronts:
            raise RequestError.session_not_found(session_id)
        return self._fronts[session_id]

    async def _reopen(self, session_id: str, **request: Any) -> EditorFront:
        if not session_id:  # which `launch` would take for the latest
            raise RequestError.session_not_found(session_id)
        front = self._fronts.get(session_id) or await self._open(session_id, **request)
        front.channel.open_after(None)
        return front

    async def _open(
        self,
        resume: str | None,
        /,
        cwd: str,
        mcp_servers: Sequence[object] | None = None,
        additional_directories: Sequence[str] | None = None,
        **_: Any,
    ) -> EditorFront:
        servers = dict(map(_server, mcp_servers or ()))
        options = replace(
            self._options,
            resume=resume,
            add_dirs=(*self._options.add_dirs, *(additional_directories or ())),
        )
        session = await asyncio.to_thread(launch, options, _folder(cwd))
        channel = EditorChannel(self._client, resume or session.id, self._has_forms)
        front = self._fronts[channel.session_id] = EditorFront(session, channel, servers)
        await front.start()
        return front


def _folder(cwd: str) -> Path:
    if not ((folder := Path(cwd)).is_absolute() and folder.is_dir()):
        raise MevedelError(f"A session needs the absolute path of a folder, and {cwd!r} is none.")
    return folder


def _server(given: object) -> tuple[str, McpServerSettings]:
    match given:
        case schema.McpServerStdio():
            env = {each.name: each.value for each in given.env}
            return given.name, McpServerSettings(given.command, tuple(given.args), env)
        case schema.HttpMcpServer() | schema.SseMcpServer():
            headers = {each.name: each.value for each in given.headers}
            sse = given.type == "sse"
            return given.name, McpServerSettings(url=given.url, headers=headers, sse=sse)
    raise MevedelError("An MCP server must be reached over stdio, HTTP or SSE.")
