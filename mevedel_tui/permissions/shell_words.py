"""One shell word: the text that the program gets, wherever that is certain before it runs."""

import glob
import os
import re
from itertools import islice

from msgspec import Struct

MAX_GLOB_MATCHES = 2_000
MAX_GLOB_DEPTH = 3

_PIECE = (
    r"""(?s)'(?P<raw>[^']*)'|"(?P<quoted>(?:\\.|[^"\\])*)"|\\(?P<escaped>.)|(?P<bare>[^'"\\]+)"""
)
_HOME = r"""^("?)\$(?:HOME\b|\{HOME\})"""


class Word(Struct, frozen=True):
    text: str  # without its quotes; as written when it is not `known`
    known: bool = True
    pattern: str = ""  # the glob that the shell will expand, if it is one


UNKNOWN = Word("…", known=False)


def read_word(source: str, home: str) -> Word:
    rest = re.sub(r"^~(?=/|\Z)", "", source)
    rest = re.sub(_HOME, r"\1", source) if rest == source else rest
    pieces = list(re.finditer(_PIECE, rest))
    if sum(len(piece[0]) for piece in pieces) != len(rest) or _expands(pieces):
        return Word(source, known=False)
    start = "" if rest == source else home
    texts = [(_unquoted(piece), piece.lastgroup == "bare") for piece in pieces]
    text = start + "".join(each for each, _ in texts)
    if not any(bare and re.search(r"[*?]", each) for each, bare in texts):
        return Word(text)
    escaped = (each if bare else glob.escape(each) for each, bare in [(start, False), *texts])
    return Word(text, pattern="".join(escaped))


def _expands(pieces: list[re.Match[str]]) -> bool:
    """Variables, substitutions, braces, `~user`, classes, and what would end a word."""
    bare = "".join(piece["bare"] or "_" for piece in pieces)
    quoted = (
        re.sub(r"(?s)\\.", "_", (piece["quoted"] or "").replace("\\\n", "")) for piece in pieces
    )
    braces = "{" in bare and re.search(r",|\.\.", bare[bare.find("{") : bare.rfind("}") + 1])
    return bool(
        braces
        or re.search(r"[`\[ \t\n<>|&;()]|\$.|^~|[=:]~", bare)
        or any(re.search(r"`|\$[\w{(\[@*#?$!-]", each) for each in quoted)
    )


def _unquoted(piece: re.Match[str]) -> str:
    if piece["quoted"] is not None:
        return re.sub(r'\\(?:([$`"\\])|\n)', r"\1", piece["quoted"])
    return "" if piece["escaped"] == "\n" else piece[piece.lastindex or 0]


def expanded(word: Word, folder: str) -> list[Word]:
    """What a glob becomes in this folder now. One too wide to list is not known."""
    if not word.pattern:
        return [word]
    if sum("*" in part or "?" in part for part in word.pattern.split(os.sep)) > MAX_GLOB_DEPTH:
        return [Word(word.text, known=False)]
    names = sorted(islice(glob.iglob(word.pattern, root_dir=folder), MAX_GLOB_MATCHES + 1))
    if len(names) > MAX_GLOB_MATCHES:
        return [Word(word.text, known=False)]
    return [Word(name) for name in names or [word.text]]
