"""Operations by which the user looks after MCP servers, and uses their prompts."""

from collections.abc import Callable

from msgspec import Struct

from ..host.web_browser import open_in_browser
from ..mcp.records import Contents, ServerStatus
from .base import Operation, Posted, Streaming
from .workspace import Workspace


class ListServers(Operation[list[ServerStatus]], frozen=True):
    settled: bool = False  # start them if need be, and wait as a send would

    async def run(self, workspace: Workspace) -> list[ServerStatus]:
        if self.settled:
            workspace.mcp.start()
            await workspace.mcp.settled()
        return list(workspace.mcp.statuses())


class ReconnectServer(Operation[None], frozen=True):
    server: str

    async def run(self, workspace: Workspace) -> None:
        await workspace.mcp.reconnect(self.server)


class SignInAddress(Struct, frozen=True):
    url: str


class SignInToServer(Streaming[None, SignInAddress], frozen=True):
    server: str
    opens_browser: bool

    async def stream(self, workspace: Workspace, report: Callable[[SignInAddress], None]) -> None:
        def show(url: str) -> None:
            report(SignInAddress(url))
            if self.opens_browser:
                open_in_browser(url)

        await workspace.mcp.sign_in(self.server, show)


class SignOutOfServer(Operation[None], frozen=True):
    server: str

    async def run(self, workspace: Workspace) -> None:
        await workspace.mcp.sign_out(self.server)


class FetchPrompt(Operation[Contents], frozen=True):
    server: str
    name: str
    arguments: dict[str, str]

    async def run(self, workspace: Workspace) -> Contents:
        return await workspace.mcp.prompt(self.server, self.name, self.arguments)


class StartServers(Posted, frozen=True):
    def apply(self, workspace: Workspace) -> None:
        workspace.mcp.start()
        workspace.tell_of_servers()


class AwaitServers(Operation[None], frozen=True):
    repeatable = True

    async def run(self, workspace: Workspace) -> None:
        await workspace.mcp.settled()
