"""Reading a log back. A torn last line was never accepted; a damaged one costs only itself."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..host.store import NewerFormatError
from ..values.entries import Entry, Prompt
from .log import FORMAT, Header, SessionError, SessionLog

_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)


class _Versioned(msgspec.Struct):
    format: int


def parse_header(line: bytes, path: Path) -> Header:
    try:
        if msgspec.json.decode(line, type=_Versioned).format > FORMAT:
            raise NewerFormatError(path)
        return msgspec.json.decode(line, type=Header)
    except _UNREADABLE as error:
        raise SessionError(f"The first line of {path} is not a session header.") from error


def parse_log(data: bytes, path: Path, descriptor: int | None = None) -> SessionLog:
    start, end = data.find(b"\n") + 1, data.rfind(b"\n") + 1
    header = parse_header(data[:start], path)
    try:
        entries, damaged = _decoder.decode_lines(memoryview(data)[start:end]), 0
    except _UNREADABLE:
        lines = data[start:end].splitlines()
        entries = [entry for line in lines if (entry := _parse_line(line))]
        damaged = len(lines) - len(entries)
    return SessionLog(path.parent, header, _linked(entries), descriptor=descriptor, damaged=damaged)


def first_prompt(path: Path) -> str:
    with path.open("rb") as lines:
        prompts = (entry for line in lines if isinstance(entry := _parse_line(line), Prompt))
        return next((prompt.draft.text for prompt in prompts), "")


def _parse_line(line: bytes) -> Entry | None:
    with suppress(*_UNREADABLE):
        return _decoder.decode(line)
    return None


def _linked(entries: list[Entry]) -> list[Entry]:
    """Give an entry whose parent was lost the entry before it, so that no chain is cut short."""
    known: set[int | None] = {None}
    heads: dict[str, int] = {}
    linked = []
    for entry in entries:
        if entry.id in known:
            continue
        if entry.parent not in known:
            entry = replace(entry, parent=heads.get(entry.conversation))
        known.add(entry.id)
        heads[entry.conversation] = entry.id
        linked.append(entry)
    return linked
