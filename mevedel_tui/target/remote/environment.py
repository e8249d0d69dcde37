"""The variables of the command that reaches a target, and how they are kept from the worker.

A prefix that stays on this machine, such as `unshare`, hands on all that it gets. So one more
variable names those that were for the prefix alone, and `setup.sh` unsets them if it arrives.
"""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from ...settings.schema import Settings
from .destination import RemoteDestination

_UNSET_THERE = "MEVEDEL_PREFIX_ONLY"
# Any login sets these, so a worker on this machine keeps them.
_OF_A_LOGIN = "PATH HOME USER LOGNAME SHELL LANG LC_* TZ TMPDIR XDG_*_HOME".split()
# What ssh, the container tools and the clouds' sign-in helpers read.
_FOR_REACHING = """
    SSH* KRB5* GNUPGHOME GPG_TTY TERM DISPLAY WAYLAND_DISPLAY XAUTHORITY XDG_* DBUS_* DOCKER_*
    CONTAINER* PODMAN_* LXD_* INCUS_* LIMA_* KUBE* TELEPORT_* AWS_* AZURE_* CLOUDSDK_* GOOGLE_*
    *_PROXY *_proxy SSL_CERT_*
""".split()


def prefix_environment(
    destination: RemoteDestination, settings: Settings, own: Mapping[str, str]
) -> dict[str, str]:
    """Never with an API key. An ssh config or a credential helper may read any other variable."""
    keys = ["*_API_KEY", *(each.api_key_env or "" for each in settings.providers.values())]
    for_any_prefix = [*_OF_A_LOGIN, *_FOR_REACHING, *settings.remote.pass_env]
    wanted = for_any_prefix if destination.kind == "via" else ["*"]
    given = {n: value for n, value in own.items() if _is_in(n, wanted) and not _is_in(n, keys)}
    assigned = [word.partition("=")[0] for word in destination.prefix(False) if "=" in word]
    unset = (n for n in given if n not in assigned and not _is_in(n, _OF_A_LOGIN))
    return given | {_UNSET_THERE: " ".join(filter(str.isidentifier, unset))}


def _is_in(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)
