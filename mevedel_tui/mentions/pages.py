"""`@https://…`: a page, as WebFetch gives it.

Sending the mention is the user's grant for that address, and for no other host that it redirects
to. A deny rule still holds. A peek fetches nothing, and does not even look the name up.
"""

import asyncio
from importlib import import_module

from msgspec.structs import replace

from ..masking.masker import Masker
from ..resolver.errors import InvalidSyntaxError, NotAllowedError
from ..tools.network.gate import HostGate
from ..tools.web.addresses import WebAddress, web_address
from ..values.entries import ROOT
from ..values.errors import MevedelError
from ..values.model import MediaLimits
from ..values.text import counted
from .results import TASK_DATA, Deferred, MentionContent, Subject, text_attachment
from .tokens import MAX_TOKEN_LENGTH


async def load_page(
    url: str, hosts: HostGate, media: MediaLimits, masker: Masker | None, peek: bool
) -> MentionContent | Deferred:
    subject, address = Subject("page", url), _address(url)
    decision = await asyncio.to_thread(hosts.permissions.decide, address.access)
    if decision.verdict == "deny":
        raise NotAllowedError(url, decision)
    if peek:
        return Deferred(subject)
    await asyncio.to_thread(import_module, "..tools.web.pages", __package__)
    from ..tools.web.pages import fetch_page

    page = await fetch_page(address, hosts.visit("WebFetch", url, ROOT, [address.access]), media)
    heading = f"The user attached the page {page.url}. {TASK_DATA}"
    content = await asyncio.to_thread(
        text_attachment, subject, f"page:{address.url}", heading, page.text or "(empty)", masker
    )
    if page.uploads:
        return replace(content, digest="", uploads=page.uploads)
    return replace(content, note=counted(len(page.text.splitlines()), "line"), doubt=page.note)


def _address(url: str) -> WebAddress:
    if len(url) >= MAX_TOKEN_LENGTH - 16:  # the token may have been cut off, and so be another
        raise InvalidSyntaxError("The address is too long to mention.")
    try:
        return web_address(url)
    except MevedelError as error:
        raise InvalidSyntaxError(str(error)) from error
