"""Confinement on macOS, by a profile for sandbox-exec. Of two lines that apply, the last wins."""

import socket

from ..network.gate import Visit
from ..network.proxy import CommandProxy
from .confinement import Confinement

# Everything not named is denied: the network, Unix sockets, Apple events and launching apps.
# Java reads the processor's type by a sysctl write. A terminal that the command itself opened has
# the pty extension, and the user's own has not.
_BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read user-preference-read pseudo-tty)
(allow ipc-posix-sem ipc-posix-shm)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.PowerManagement.control")
  (global-name "com.apple.logd"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow file-read-metadata)
(allow file-read* (literal "/") (subpath "/dev"))
(allow file-write* file-ioctl
  (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (subpath "/dev/fd"))"""
_WAY_OUT = '\n(allow network-outbound (remote tcp "localhost:{port}"))'
_NEITHER = ("deny file-read-data file-read-xattr file-write*",)
_EFFECTS = {
    "read": ("allow file-read-data file-read-xattr", "deny file-write*"),
    "write": ("allow file-read-data file-read-xattr file-write*",),
}


class Seatbelt:
    shares_network = False  # loopback is the host's own here, so only the proxy's port is open

    def __init__(self, program: str) -> None:
        self._program = program

    def probe(self) -> list[str]:
        return [self._program, "-p", f"{_BASE}\n(allow file-read*)", "/usr/bin/true"]

    def proxy(self, visit: Visit) -> CommandProxy:
        return CommandProxy(visit, socket.socket, ports=None)

    def prefix(self, confinement: Confinement, proxy: CommandProxy | None = None) -> list[str]:
        way_out = _WAY_OUT.format(port=proxy.port) if proxy else ""
        return [self._program, "-p", profile(confinement) + way_out]

    def close(self) -> None:
        """Nothing is kept between commands."""


def profile(confinement: Confinement) -> str:
    """The sandbox's profile. Hidden files keep their size and time, so git sees no change."""
    layers = [
        f"({effect} (subpath {_quoted(path)}))"
        for path, exposure in confinement.layers.items()
        for effect in _EFFECTS.get(exposure, _NEITHER)
    ]
    pinned = [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in confinement.pinned]
    return "\n".join([_BASE, *layers, *pinned])


def _quoted(path: str) -> str:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
