"""The user's proxy and certificates, read in one way for every connection that mevedel makes.

httpx's own reading fails on variables that do not concern the request, such as a SOCKS `ALL_PROXY`
beside `HTTPS_PROXY` or an IPv6 range in `NO_PROXY`. So its clients are given `trust_env=False`.
"""

import os
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    import ssl


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host.rpartition(".")[2] == "localhost"


def proxy_for(url: str) -> str | None:
    """Blocking. The URL of the user's proxy for this address. This machine never has one."""
    parts = urlsplit(url)
    if is_loopback(host := parts.hostname or ""):
        return None
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    if not (proxy := (proxies.get(parts.scheme) or proxies.get("all", "")).strip()):
        return None
    port = parts.port or (443 if parts.scheme == "https" else 80)
    exempt = proxies.get("no", "").lower().replace(",", " ").split()
    if proxy_bypass(f"{host}:{port}") or any(_covers(each, host) for each in exempt):
        return None
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"


def certificates() -> "ssl.SSLContext":
    """Blocking. Trusts what `SSL_CERT_FILE` or `SSL_CERT_DIR` names, else the system's store."""
    return _trusting(*(os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR")))


@cache
def _trusting(file: str | None, folder: str | None) -> "ssl.SSLContext":
    import ssl

    if file or folder:
        return ssl.create_default_context(cafile=file, capath=folder)
    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())  # a small container has no store of its own
    return context


def _covers(exemption: str, host: str) -> bool:
    """The forms in `NO_PROXY` that urllib does not know: `*.example.com`, and a range."""
    if exemption.startswith("*"):
        return host.endswith(exemption[1:])
    with suppress(ValueError):
        return ip_address(host) in ip_network(exemption.strip("[]"), strict=False)
    return False
