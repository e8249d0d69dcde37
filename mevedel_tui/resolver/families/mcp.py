"""`mcp://`: listings come from held metadata, and a resource is read afresh from its server."""

import io

from ...mcp.records import McpError, McpUnavailableError, Resource
from ...values.text import counted
from ..addresses import Address, spell
from ..capabilities import Purpose
from ..errors import UnavailableBackendError, UnavailableContentError, not_a_folder
from ..nodes import Document, Folder, Node, Source
from ..operations import Child
from .backends import Backends


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    async def opened() -> Node:
        if len(address.parts) == 2 and purpose == "Read":
            return await _resource(address, backends)
        if len(address.parts) == 2:
            raise not_a_folder(str(address))
        children = (
            await _resources(address, purpose, backends) if address.parts else _servers(backends)
        )
        return Folder.catalogue(str(address), lambda: children, backends.permissions)

    return Source.resource(str(address), opened)


def _servers(backends: Backends) -> list[Child]:
    statuses = backends.mcp.statuses()
    return [Child(each.name, spell("mcp", each.name), True, each.state) for each in statuses]


async def _resources(address: Address, purpose: Purpose, backends: Backends) -> list[Child]:
    (server,) = address.parts
    if purpose == "Read":  # completion must not wait
        await backends.mcp.settled()
    status = next((each for each in backends.mcp.statuses() if each.name == server), None)
    if status is None or (purpose == "Read" and status.state != "ready"):
        state = f"is not connected ({status.state})" if status else "is not configured"
        raise UnavailableBackendError(f"The server of {address} {state}. Read mcp:// for the rest.")
    return [
        Child(each.uri, spell("mcp", server, each.uri), note=_note(each))
        for each in backends.mcp.resources(server)
    ]


def _note(resource: Resource) -> str:
    about = resource.description or resource.name
    return f"template: {about}" if resource.is_template else about


async def _resource(address: Address, backends: Backends) -> Document:
    try:
        contents = await backends.mcp.read(*address.parts)
    except McpUnavailableError as error:
        raise UnavailableBackendError(f"{address} is unavailable. {error}") from error
    except McpError as error:
        raise UnavailableContentError(f"{address} cannot be read. {error}") from error
    if len(contents.blobs) == 1 and not contents.text:
        return Document(str(address), lambda: io.BytesIO(contents.blobs[0]), virtual=True)
    text = contents.text or (counted(len(contents.blobs), "binary part") if contents.blobs else "")
    return Document.of_text(str(address), text, contents.blobs)
