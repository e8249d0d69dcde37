"""Keeps an editor's message from filling the memory, as the library reads a line of any length."""

import asyncio
import json
import re

MAX_EDITOR_MESSAGE_BYTES = 96 * 2**20  # room for the largest image, in base64

_CHUNK = 2**16
_HEAD = 256  # bytes, in which a request names its id and its method
_INVALID_REQUEST = -32600


async def pass_messages(
    source: asyncio.StreamReader, fitting: asyncio.StreamReader, editor: asyncio.StreamWriter
) -> None:
    """Pass on each line that is within the limit, and answer the others with an error."""
    line = bytearray()
    try:
        while chunk := await source.read(_CHUNK):
            *ended, rest = chunk.split(b"\n")
            for end in ended:
                line += end
                if len(line) > MAX_EDITOR_MESSAGE_BYTES:
                    editor.write(_refusal(bytes(line[:_HEAD])))
                else:
                    fitting.feed_data(line + b"\n")
                line.clear()
            if len(line) <= MAX_EDITOR_MESSAGE_BYTES:
                line += rest
        fitting.feed_data(line)
    finally:
        fitting.feed_eof()


def _refusal(head: bytes) -> bytes:
    """It has the request's id if that came first, so that the editor does not wait for ever."""
    own = head.partition(b'"params"')[0]
    named = b'"method"' in own and re.search(rb'"id"\s*:\s*(-?\d+|"[ !#-\[\]-~]*")', own)
    said = f"The message is over {MAX_EDITOR_MESSAGE_BYTES >> 20} MiB. Attach less."
    error = json.dumps({"code": _INVALID_REQUEST, "message": said}).encode()
    return b'{"jsonrpc":"2.0","id":%b,"error":%b}\n' % (named[1] if named else b"null", error)
