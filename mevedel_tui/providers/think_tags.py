"""Parts reasoning from answer, where a server leaves both in a reply's text.

Only a `<think>` that opens the reply begins reasoning, so an answer can mention the tag. The result
does not depend on how the text is cut into pieces: what may be half a tag is held back.
"""

from typing import Literal

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    def __init__(self) -> None:
        self.state: Literal["start", "thinking", "closed", "answering"] = "start"
        self.found = False
        self.held = ""

    def split(self, piece: str) -> tuple[str, str]:
        """The reasoning and the answer that are certain, now that `piece` has come."""
        text, self.held, thought = self.held + piece, "", ""
        if self.state == "start":
            text = self._open(text)
        if self.state == "thinking":
            thought, text = self._think(text)
        if self.state == "closed" and (text := text.lstrip("\r\n")):
            self.state = "answering"
        return thought, text

    def _open(self, text: str) -> str:
        start = text.lstrip()
        if start.startswith(_OPEN):
            self.state, self.found = "thinking", True
            return start.removeprefix(_OPEN)
        if _OPEN.startswith(start):
            self.held = text
            return ""
        self.state = "answering"
        return text

    def _think(self, text: str) -> tuple[str, str]:
        thought, closed, answer = text.partition(_CLOSE)
        if closed:
            self.state = "closed"
        elif (last := text.rfind("<")) >= 0 and _CLOSE.startswith(text[last:]):
            thought, self.held = text[:last], text[last:]
        return thought, answer
