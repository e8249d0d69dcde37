"""Confinement on macOS, by a profile for sandbox-exec. Of two lines that apply, the last wins."""

from collections.abc import Iterable

from .confinement import Confinement

# Everything not named is denied: the network, Unix sockets, Apple events and launching apps.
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
  (global-name "com.apple.logd"))
(allow file-read*)
(allow file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (literal "/dev/dtracehelper")
  (subpath "/dev/fd"))"""


class Seatbelt:
    shares_network = False  # loopback is the host's own here, so it stays closed

    def __init__(self, program: str) -> None:
        self._program = program

    def probe(self) -> list[str]:
        return [self._program, "-p", _BASE, "/usr/bin/true"]

    def prefix(self, confinement: Confinement) -> list[str]:
        return [self._program, "-p", profile(confinement)]

    def close(self) -> None:
        """Nothing is kept between commands."""


def profile(plan: Confinement) -> str:
    """Hidden files keep their size and time, so git does not take them for changed."""
    writing = _by_depth(
        [(path, "allow file-write*") for path in plan.writable]
        + [(path, "deny file-write*") for path in plan.read_only]
    )
    reading = _by_depth(
        [(path, "deny file-read-data file-write*") for path in plan.hidden]
        + [(path, "allow file-read-data") for path in plan.opened]
    )
    pinned = [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in plan.pinned]
    return "\n".join([_BASE, *writing, *reading, *pinned])


def _by_depth(rules: Iterable[tuple[str, str]]) -> list[str]:
    ordered = sorted(rules, key=lambda rule: rule[0].rstrip("/").count("/"))
    return [f"({effect} (subpath {_quoted(path)}))" for path, effect in ordered]


def _quoted(path: str) -> str:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
