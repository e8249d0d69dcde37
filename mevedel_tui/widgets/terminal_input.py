"""What a terminal sends, cut into whole sequences. All of a paste is data, and never keys."""

import re
from collections.abc import Generator, Iterator

from msgspec import Struct

ESCAPE_SECONDS = 0.04  # with nothing after it for this long, an escape byte is the Esc key
UNFINISHED_SECONDS = 5.0  # for the rest of a sequence or a paste, over a slow link

_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"
_UNFINISHED = r"\x1b(?:\[M.{0,2}|\[\[|\[[0-?]*[ -/]*|O)?\Z"
_WHOLE = r"\x1b(?:\[M...|\[\[[A-E]|\[\d\$|\[[0-?]*[ -/]*[@-~]|O[ -~]|[^\x1b])?|[^\x1b]+"
_NEXT = re.compile(f"(?P<unfinished>{_UNFINISHED})|{_WHOLE}", re.DOTALL)


class Pasted(Struct, frozen=True):
    text: str


class Splitter:
    """Yields pastes, single escape sequences and runs of plain text, however reads cut them."""

    def __init__(self) -> None:
        self._held = ""
        self._paste: list[str] | None = None

    @property
    def patience(self) -> float | None:
        """How long to wait for more before `flush`, if anything is unfinished."""
        if self._paste is None and len(self._held) < len("\x1b[2"):
            return ESCAPE_SECONDS if self._held else None
        return UNFINISHED_SECONDS

    def feed(self, data: str) -> Iterator[str | Pasted]:
        data, self._held = self._held + data, ""
        while data:
            if self._paste is None:
                data = yield from self._keys(data)
            else:
                data = yield from self._pasted(self._paste, data)

    def flush(self) -> Iterator[str | Pasted]:
        held, paste = self._held, self._paste
        self._held, self._paste = "", None
        if paste is not None:
            yield Pasted("".join(paste) + held)
        elif held:
            yield held

    def _keys(self, data: str) -> Generator[str, None, str]:
        for match in _NEXT.finditer(data):
            if match[0] == _PASTE_START:
                self._paste = []
                return data[match.end() :]
            if match["unfinished"]:
                self._held = match[0]
            else:
                yield match[0]
        return ""

    def _pasted(self, parts: list[str], data: str) -> Generator[Pasted, None, str]:
        text, ended, rest = data.partition(_PASTE_END)
        if ended:
            self._paste = None
            yield Pasted("".join([*parts, text]))
        else:  # the end marker may be cut in two
            parts.append(text[: -len(_PASTE_END)])
            self._held = text[-len(_PASTE_END) :]
        return rest
