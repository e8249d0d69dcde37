"""Which of this machine's own servers a command in the private network may reach. Blocking.

There `localhost` is the sandbox's, and bypasses the proxy, so that tests meet their own servers
unchanged. A port of the machine is shown in its place only if a rule allows it, or if the command
has its URL and so may ask. Showing them all would take ports from the command's own servers.
"""

import re
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress

from ...permissions.policy import Permissions
from ...values.access import WebAccess

NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")

_NAME = r"(localhost|127\.0\.0\.1|::1|0\.0\.0\.0)\]?"
_URL = rf"(?i)(?:://(?:[^\s/@]*@)?|\b(?:curl|wget)\b[^;|&\n]*?[\s'\"])\[?{_NAME}:(\d{{1,5}})\b"
_REFUSED = r"(?i)connection refused|ECONNREFUSED|(failed to|unable to|could not) connect"
_ADDRESS = rf"(?i){_NAME}(?::|\W{{1,3}}port\W)(\d{{1,5}})\b"
_ALIASES = ("::", "::ffff:127.0.0.1")
_NETLINK, _SOCK_DIAG, _BY_FAMILY, _DUMP, _LISTENING = 16, 4, 20, 0x301, 1 << 10


def ports_to_show(command: str, permissions: Permissions) -> dict[int, str]:
    """Each port, with the name under which it is allowed or asked about."""
    spelt = _named(_URL, command)
    ruled = [name for name in NAMES if permissions.names_host(name)]
    shown = {}
    for port in _listening() if spelt or ruled else ():
        names = spelt.get(port, ruled)
        allowed = [n for n in names if permissions.decide(WebAccess(n, port)).verdict == "allow"]
        if allowed or port in spelt:
            shown[port] = (allowed or names)[0]
    return shown


def missed_ports(command: str, output: str, shown: set[int]) -> dict[int, str]:
    """The servers of this machine that a command failed to reach, since it was not shown them."""
    named = _named(_ADDRESS, f"{command}\n{output}") if re.search(_REFUSED, output) else {}
    ports = named.keys() - shown
    return {port: named[port][0] for port in ports and ports & _listening()}


def names_a_port(text: str) -> bool:
    return bool(_named(_ADDRESS, text))


def _named(pattern: str, text: str) -> dict[int, list[str]]:
    named: dict[int, list[str]] = {}
    for name, port in re.findall(pattern, text) if re.search(f"(?i){_NAME}", text) else ():
        named.setdefault(int(port), []).append(name.lower())
    return named


def _listening() -> set[int]:
    """The ports on which `localhost` answers. Reading /proc/net/tcp would take 10 ms."""
    ports: set[int] = set()
    for family in (socket.AF_INET, socket.AF_INET6):
        with suppress(OSError):
            ports.update(
                port for address, port in _listeners(family) if address in NAMES + _ALIASES
            )
    return ports


def _listeners(family: socket.AddressFamily) -> Iterator[tuple[str, int]]:
    """The listening addresses and ports. It asks the kernel as `ss -lt` does: see sock_diag(7)."""
    with socket.socket(_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
        asked = struct.pack("BBxxI48x", family, socket.IPPROTO_TCP, _LISTENING)
        kernel.send(struct.pack("IHH8x", 16 + len(asked), _BY_FAMILY, _DUMP) + asked)
        data = b""
        while data := data or kernel.recv(1 << 16):
            size, kind = struct.unpack_from("IH", data)
            if kind != _BY_FAMILY:
                return
            port, address = struct.unpack_from("!20xH2x16s", data)
            yield socket.inet_ntop(family, address[: 4 if family == socket.AF_INET else 16]), port
            data = data[size:]
