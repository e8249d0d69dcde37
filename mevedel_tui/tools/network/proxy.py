"""The proxy that is a confined command's only way to the network.

Each command gets a port of its own, which tells whose a connection is. The port closes when the
command ends, and so does all that went through it. Until a connection comes, a port costs one
socket and no import.
"""

import asyncio
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module

from ...permissions.hosts import rule_for
from ...values.errors import MevedelError
from .gate import Visit
from .loopback import NAMES, missed_ports
from .routes import Stream

MAX_CONNECTIONS = 256  # of one command at once. More wait their turn
_MOST_NOTED = 5
_JAVA_OPTIONS = ("MAVEN_OPTS", "GRADLE_OPTS")  # JAVA_TOOL_OPTIONS makes every JVM print a line

SocketMaker = Callable[[socket.AddressFamily], socket.socket]


class CommandProxy:
    """One command's way out. Making it blocks."""

    def __init__(self, visit: Visit, make_socket: SocketMaker, ports: "SharedPorts | None") -> None:
        """`ports` are those of the private network. Without one, loopback is the machine's."""
        self.visit = visit
        self._ports = ports
        self._listener = _listener(make_socket, "127.0.0.1", 0)
        self.port: int = self._listener.getsockname()[1]
        self.shown: dict[int, str] = {}  # the machine's own ports that it finds, by which name
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task[None]] = set()
        self._room = asyncio.Semaphore(MAX_CONNECTIONS)
        self._problems: dict[str, None] = {}

    def environment(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """The variables that lead a program here, in place of the user's own for a proxy."""
        url, direct = f"http://127.0.0.1:{self.port}", ",".join(NAMES if self._ports else ())
        ours = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": direct}
        ours |= {name.upper(): value for name, value in ours.items()}
        # npm prefers its own settings, and would try an unreachable host again for over a minute.
        npm = {"npm_config_proxy": url, "npm_config_https_proxy": url, "npm_config_noproxy": direct}
        java = {name: self._java_options(inherited.get(name, "")) for name in _JAVA_OPTIONS}
        return {"npm_config_fetch_retries": "0", **inherited, **ours, **npm, **java}

    @property
    def is_private(self) -> bool:
        """Whether the command's `localhost` is the sandbox's own."""
        return self._ports is not None

    def _java_options(self, given: str) -> str:
        """Java ignores the variables, and Maven 3.9 these properties too unless it is told."""
        ours = (f"-D{s}.proxyHost=127.0.0.1 -D{s}.proxyPort={self.port}" for s in ("http", "https"))
        maven = "-Daether.connector.http.useSystemProperties=true"
        return " ".join([given, *ours, maven]).strip()

    async def open(self) -> None:
        self._server = await asyncio.start_server(self.accept, sock=self._listener)
        if self._ports:
            await self._ports.show(self)

    def close(self) -> None:
        (self._server or self._listener).close()
        for connection in self._connections:
            connection.cancel()
        if self._ports:
            self._ports.release(self)

    def take_notes(self, command: str, output: str) -> list[str]:
        """What did not get through since the last time, and what the user can do about it."""
        notes, self._problems = list(self._problems), {}
        if host := self.visit.asking:
            notes.append(f"The user has not yet answered whether it may connect to {host}.")
        missed = missed_ports(command, output, set(self.shown)) if self._ports else {}
        return notes + [
            f"Port {port} of the user's machine is closed to the sandbox. Put its URL in the "
            f"command to ask the user, who can also allow it with --allow '{rule_for(name, port)}'."
            for port, name in missed.items()
        ]

    def accept(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, port: int = 0
    ) -> None:
        """Serve a connection. With a `port`, it was made to that port of the machine, not to us."""
        connection = asyncio.create_task(self._serve((reader, writer), port))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, client: Stream, port: int) -> None:
        await asyncio.to_thread(import_module, ".relay", __package__)
        from . import relay

        try:
            async with self._room:
                if port:
                    await relay.serve_port(client, self.visit, self.shown[port], port)
                else:
                    await relay.serve_proxy(client, self.visit)
        except MevedelError as error:
            if len(self._problems) < _MOST_NOTED:
                self._problems[str(error)] = None
            await relay.turn_away(client, error)
        except OSError:
            pass  # one end has hung up, and the other learns of it by the close


class SharedPorts:
    """The machine's ports that are shown in the private network, which all commands share.

    A port stays while any command is shown it. Its connections count as the oldest one's, so a
    short command does not take a job's with it when it ends.
    """

    def __init__(self, make_socket: SocketMaker) -> None:
        self._make_socket = make_socket
        self._servers: dict[int, list[asyncio.Server]] = {}
        self._users: list[CommandProxy] = []
        self._opening = asyncio.Lock()

    async def show(self, user: CommandProxy) -> None:
        self._users.append(user)
        async with self._opening:
            for port in user.shown.keys() - self._servers.keys():
                accept = partial(self._accept, port)
                for listener in await asyncio.to_thread(self._listeners, port):
                    server = await asyncio.start_server(accept, sock=listener)
                    self._servers.setdefault(port, []).append(server)

    def release(self, user: CommandProxy) -> None:
        self._users = [each for each in self._users if each is not user]
        for port in self._servers.keys() - {port for each in self._users for port in each.shown}:
            for server in self._servers.pop(port):
                server.close()

    def _listeners(self, port: int) -> list[socket.socket]:
        """Sockets that listen on this port inside. None if a confined server has it already."""
        listeners = []
        with suppress(OSError):
            for address in ("127.0.0.1", "::1"):
                listeners.append(_listener(self._make_socket, address, port))
        return listeners

    def _accept(self, port: int, *client: *Stream) -> None:
        if user := next((each for each in self._users if port in each.shown), None):
            user.accept(*client, port)
        else:
            client[1].close()


def _listener(make_socket: SocketMaker, address: str, port: int) -> socket.socket:
    listener = make_socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((address, port))
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener
