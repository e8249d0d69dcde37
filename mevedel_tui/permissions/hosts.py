"""Which hosts may be reached. Nothing here looks a name up, since a lookup can carry data out.

A wildcard stands for public hosts only. An address of this machine or of a private network needs
a rule that names it, or the name that leads to it.
"""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from ..host.network import is_loopback
from ..values.access import Decision, WebAccess
from ..values.errors import MevedelError
from .decisions import ALLOW, asked_by, denied_by
from .rules import Rule, Rules, host_and_port, spell_host


def host_name(text: str) -> str:
    """The one spelling of a host, which is safe to show and to put in a rule."""
    if not (name := spell_host(text)):
        raise MevedelError(f"{text[:100]!r} is not the name of a host.")
    return name


def host_of(url: str) -> WebAccess | None:
    """The connection that an http or https URL stands for, if it is well formed."""
    with suppress(ValueError, MevedelError):
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return WebAccess(host_name(parts.hostname or ""), port)
    return None


def is_private(host: str) -> bool:
    """Whether its spelling alone shows that it is not on the public internet."""
    with suppress(ValueError):
        return not ip_address(host).is_global or ip_address(host).is_multicast
    return is_loopback(host)


def rule_for(host: str, port: int) -> str:
    """The rule to offer. On this machine it names the port, since each is another server."""
    if not is_loopback(host):
        return f"Web({host})"
    return f"Web([{host}]:{port})" if ":" in host else f"Web({host}:{port})"


def decide_host(access: WebAccess, deny: Rules, ask: Rules, allow: Rules) -> Decision:
    """The same in every mode, and in Plan."""
    host, port = access.host, access.port
    names, by_name = access.addresses or (host,), not access.addresses
    if rule := _first(deny, names, port, wildcards=by_name):
        return denied_by(rule)
    if rule := _first(ask, names, port, wildcards=by_name):
        return asked_by(rule)
    offered = (rule_for(host, port),)
    if access.addresses:
        for address in filter(is_private, access.addresses):
            if not _first(allow, [host, address], port, wildcards=False):
                return Decision("ask", f"{host} leads to the private address {address}", offered)
    elif not _first(allow, [host], port, wildcards=not is_private(host)):
        where = f", port {port} of this machine" if is_loopback(host) else ""
        return Decision("ask", f"it connects to {host}{where}", offered)
    return ALLOW


def _first(rules: Rules, names: Sequence[str], port: int, wildcards: bool) -> Rule | None:
    for rule in rules.of("web"):
        pattern, only = host_and_port(rule.pattern or "*")
        wild = wildcards and pattern.startswith("*")
        covered = (name == pattern or (wild and name.endswith(pattern[1:])) for name in names)
        if only in (0, port) and any(covered):
            return rule
    return None
