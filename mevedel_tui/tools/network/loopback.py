"""Which of this machine's own servers a command in the private network is to find. It blocks.

There `localhost` is the sandbox's, and bypasses the proxy, so that tests meet their own servers
unchanged. A port of the machine is shown in its place only if a rule allows it, or if the command
has its URL and so may ask. Showing them all would take ports from the command's own servers.
"""

import re
from contextlib import suppress
from pathlib import Path

from ...permissions.policy import Permissions
from ...values.access import WebAccess

NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")

_NAME = r"(localhost|127\.0\.0\.1|::1|0\.0\.0\.0)\]?"
_URL = rf"(?i)(?:://(?:[^\s/@]*@)?|\b(?:curl|wget)\b[^;|&\n]*?[\s'\"])\[?{_NAME}:(\d{{1,5}})\b"
_REFUSED = r"(?i)connection refused|ECONNREFUSED|(failed to|unable to|could not) connect"
_ADDRESS = rf"(?i){_NAME}(?::|\W{{1,3}}port\W)(\d{{1,5}})\b"
_LISTENER = r"(?m)^ *\d+: (?:0+|0+1000000|(?:0+FFFF0000)?0100007F):(\w{4}) \w+:0000 0A "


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


def _named(pattern: str, text: str) -> dict[int, list[str]]:
    named: dict[int, list[str]] = {}
    for name, port in re.findall(pattern, text) if re.search(f"(?i){_NAME}", text) else ():
        named.setdefault(int(port), []).append(name.lower())
    return named


def _listening() -> set[int]:
    ports: set[int] = set()
    for table in ("tcp", "tcp6"):
        with suppress(OSError):
            text = Path("/proc/net", table).read_text()
            ports.update(int(port, 16) for port in re.findall(_LISTENER, text))
    return ports
