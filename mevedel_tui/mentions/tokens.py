"""How one mention is spelt, and where it ends. Pure, with bounded work for each token.

A bare name can be read in several ways, since prose may follow it with no space between. This
module lists the readings; only binding, which may look at the disk, prefers one that exists.
"""

import re
from functools import cache
from itertools import islice
from typing import Literal

from msgspec import Struct

from ..values.draft import BindingTarget

# "path" is the short `@PATH`, and "query" is `@ref:{…}`.
Kind = Literal["file", "path", "symbol", "ref", "query", "mcp", "agent", "skill", "git", "page"]

MAX_TOKEN_LENGTH = 4096
_MAX_READINGS = 40

_FILES = ("file", "path")
_PREFIXES: dict[str, Kind] = {
    "@file:": "file",
    "@symbol:": "symbol",
    "@ref:": "ref",
    "@mcp:": "mcp",
    "@agent:": "agent",
    "@git:": "git",
    "@": "path",
    "$": "skill",
}
_AFTER = r"(?<![A-Za-z0-9\\].)"
# The short form does not start in `libs/@scope`, `icon@2x.png`, `josé@host.org`, `@@x` or `$@`.
_AT = rf"@{_AFTER}(?:(?:file|symbol|ref|mcp|agent|git):|(?<![/@$\u00c0-\u052f]@)(?![0-9]x\.))"
SIGIL = re.compile(rf"{_AT}|\${_AFTER}(?<![!$/]\$)")
_PREFIX = re.compile("|".join(map(re.escape, _PREFIXES)))
_WEB = re.compile(r"\{?https?://", re.IGNORECASE)

_BARE = re.compile(rf"(?:(?!{_AT})[^\s`]){{0,{MAX_TOKEN_LENGTH}}}")
_SKILL_NAME = re.compile(r"(?:\w[^\s`@$]{0,127})?")
_TO = r"(?:[-\u2013~]|\.\.)L?"
_LINE = r"([0-9]{1,12})(?:C[0-9]{1,6})?"  # GitHub's links can hold columns
_LINES = rf"(?:#L|:L?){_LINE}(?:{_TO}{_LINE}|:[0-9]{{1,6}})?"  # or `:line:column`
_RANGE = re.compile(_LINES)
_FINAL_RANGE = re.compile(rf"(?<=.){_LINES}\Z")
_OPENING = re.compile(rf"{_AT}\{{")
# `{{project}}/a.py` is a bare name, as templates have them.
_BRACED = re.compile(r"(?!\{\{[\w.]++\}\})\{((?:[^\\}\n]|\\.)*+)\}")

_CJK = "\u1100-\u11ff\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
_WIDE_MARK = "[«»\u2013-\u2017\u201c-\u2027\u2190-\u21ff\u3001-\u3003\u3008-\u301f\uff01-\uff0f\
\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65،؛؟।\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\
\u2600-\u27bf\U0001f300-\U0001faff]"
# `/`, `~`, `+` and an escaped space go on with a name.
_MARK = r"""(?:[-!"#$%&'()*,.:;<=>?@\[\]^_{|}‘’]|\\(?![ ]))"""
_STOP = rf"(?:[\s`]|\Z|{_AT})"
_PROSE = rf"""(?!(?<=[0-9]){_TO}[0-9])  # not within a range
    (?=(?:['’]s|(?::[0-9]{{1,9}}){{1,2}})?  # a possessive, or `:line:column`
    (?:{_MARK}{{0,16}}?(?:{_STOP}|[,;!)\]}}>"|]|</|~~|\*\*|{_WIDE_MARK})  # no name goes on
      |{_MARK}{{17}}  # a row of marks, which bounds the search
      |(?<![/:@${_CJK}])[.:?]?[{_CJK}]))  # a CJK word, after a name that is not one
"""
_AFTER_EXTENSION = "|".join(rf"(?<=\.[A-Za-z][A-Za-z0-9]{{{more}}})" for more in range(6))
# A file's name is all but over at its extension, so more counts as prose there.
_FILE_PROSE = rf"""{_PROSE}|(?:{_AFTER_EXTENSION})
    (?=:|--|\+(?:@|\Z)|\([0-9]+,[0-9]  # `::test`, `:main()`, a dash, `a.py+@b.py`, `(12,5)`
      |(?:['’&=\[]|\#(?!L[0-9])|-[A-Z][a-z]|-?[^\x00-\u036f])  # `'de`, `#main`, `-Datei`, Thai
       (?![^\s`]{{0,64}}?[./][A-Za-z0-9]))  # unless more of a path follows
"""
# An address or a revision ends by its spelling alone, so it has one reading. These marks end it.
_ENDERS: dict[Kind, str] = {"page": "", "git": r",;!?'*|()\[\]\\"}
_TRAILING = {"page": r"(?:s'|[.,;:!?'*~])*", "git": r"(?:\.{3,}|\.(?!\.)|[:-])*"}  # backwards
_CLOSERS = {")": "(", "]": "[", "}": "{"}
_IN_ELLIPSIS = re.compile(r"(?<=\.)\.")  # `src/...` must not be cut down to `src/..`
_EXTENSION = re.compile(r"\.[A-Za-z0-9]")
_PLAIN = re.compile(r"(?:[-_./]{0,4}+[A-Za-z0-9]++)++/?")  # most names, known at a glance
_WORD = re.compile("[A-Za-z0-9]")


class Token(Struct, frozen=True):
    start: int
    end: int
    kind: Kind
    name: str  # what follows the prefix, without braces, escapes and range
    lines: tuple[int, int] | None = None  # as written, so not always valid
    braced: bool = False
    target: BindingTarget | None = None


def prefix_at(text: str, start: int) -> tuple[Kind, int] | None:
    """The kind of the token at `start`, and where its name begins."""
    prefix = _PREFIX.match(text, start)
    if prefix and prefix[0] == "@" and _WEB.match(text, prefix.end()):
        return "page", prefix.end()
    return (_PREFIXES[prefix[0]], prefix.end()) if prefix else None


def readings(text: str, start: int, limit: int) -> list[Token]:
    """Each way to read the token at `start` that ends by `limit`, the longest name first."""
    if not (prefix := prefix_at(text, start)):
        return []
    kind, begin = prefix
    limit = min(limit, begin + MAX_TOKEN_LENGTH)
    # Stopping where the next braced token opens keeps a text full of unclosed ones linear.
    opens = kind != "skill" and text.startswith("{", begin)
    reopened = opens and _OPENING.search(text, begin, limit)
    if braced := _braced(text, start, kind, begin, reopened.start() if reopened else limit):
        return [braced]
    ends = _ends(text, kind, begin, limit)
    choices: dict[str, Token] = {}  # the longest for each name, so that a range is never prose
    for end in ends:
        for token in _bare(text, start, kind, begin, end):
            choices.setdefault(token.name, token)
    return list(choices.values())


def likeliest(choices: list[Token]) -> Token:
    """The reading to take when none is known to exist: the name without its trailing prose."""
    whole = choices[0]
    return next((token for token in reversed(choices) if is_complete(token, whole)), whole)


def whole_readings(token: str) -> list[Token]:
    """The ways in which all of `token` is one mention."""
    if not (prefix := prefix_at(token, 0)):
        return []
    kind, begin = prefix
    braced = _braced(token, 0, kind, begin, len(token))
    if braced and braced.end == len(token):
        return [braced]
    is_bare = begin < len(token) == _run_end(token, kind, begin, len(token))
    return _bare(token, 0, kind, begin, len(token)) if is_bare else []


def stands_alone(text: str, token: Token) -> bool:
    """Whether the text on either side leaves the token as it is."""
    if not SIGIL.match(text, token.start):
        return False
    if not token.braced and token.kind in _ENDERS:
        return [each.end for each in readings(text, token.start, len(text))] == [token.end]
    if not token.braced:
        return bool(_prose(token.kind).match(text, token.end))
    extension = r"#L[0-9]" if text[token.end - 1] == "}" else rf"(?:{_TO}|C)?[0-9]"
    return not re.compile(extension).match(text, token.end)


def is_extended(text: str, token: Token) -> bool:
    """Whether what follows makes a range or a glob of a path.

    Stored drafts may hold such a token bound, so it is no corruption.
    """
    if token.kind not in _FILES or not text.startswith((":", "*"), token.end):
        return False
    if text[token.end] == "*":
        return text[token.end - 1] in "/*"
    longer = (each for each in readings(text, token.start, len(text)) if each.end > token.end)
    return any(each.lines and each.name == token.name for each in longer)


def keeps_extension(token: Token, whole: Token) -> bool:
    """Whether `token` could be what `whole` means: `data,old.csv` is never the file `data`."""
    name = token.name.rpartition("/")[2]
    return bool(_EXTENSION.search(name) or not _EXTENSION.search(whole.name, len(token.name)))


def spell(prefix: str, name: str, lines: tuple[int, int] | None = None) -> str:
    """The token for `name`, in braces unless the bare form can be read in one way only."""
    bare = prefix + name
    if not _PLAIN.fullmatch(name) and [t.name for t in readings(bare, 0, len(bare))] != [name]:
        escaped = name.replace("\\", "\\\\").replace("}", "\\}")
        bare = f"{prefix}{{{escaped}}}"
    return bare + range_suffix(lines)


def range_suffix(lines: tuple[int, int] | None) -> str:
    if lines is None:
        return ""
    return f"#L{lines[0]}" if lines[0] == lines[1] else f"#L{lines[0]}-{lines[1]}"


def unescaped(braced: str) -> str:
    return re.sub(r"\\([\\}])", r"\1", braced)


@cache
def _prose(kind: Kind) -> re.Pattern[str]:
    """Matches where prose begins. Its wide classes take too long to compile at start-up."""
    return re.compile(_FILE_PROSE if kind in _FILES else _PROSE, re.VERBOSE)


def _braced(text: str, start: int, kind: Kind, begin: int, limit: int) -> Token | None:
    braces = None if kind == "skill" else _BRACED.match(text, begin, limit)
    if not braces:
        return None
    lines = _RANGE.match(text, braces.end(), limit) if kind in _FILES else None
    kind = "query" if kind == "ref" else kind
    end = (lines or braces).end()
    return Token(start, end, kind, unescaped(braces[1]), lines and _numbers(lines), braced=True)


def _bare(text: str, start: int, kind: Kind, begin: int, end: int) -> list[Token]:
    """The readings of a token without braces.

    A file may be named `ticket#L2`, so a range is only the second reading.
    """
    name = text[begin:end]
    literal = Token(start, end, kind, name)
    if kind in _FILES and (lines := _FINAL_RANGE.search(name)):
        return [literal, Token(start, end, kind, name[: lines.start()], _numbers(lines))]
    return [literal]


def _numbers(lines: re.Match[str]) -> tuple[int, int]:
    return int(lines[1]), int(lines[2] or lines[1])


def _run_end(text: str, kind: Kind, begin: int, limit: int) -> int:
    if kind in _ENDERS:
        return begin + len(_without_prose(text[begin:limit], kind))
    run = (_SKILL_NAME if kind == "skill" else _BARE).match(text, begin, limit)
    return run.end() if run else begin


def _without_prose(text: str, kind: Kind) -> str:
    """The address or the revision that a text starts with."""
    name = _ender(kind).split(text, maxsplit=1)[0]
    depths = dict.fromkeys(_CLOSERS.values(), 0)
    for bracket in re.finditer(r"[][(){}]", name):
        opener = _CLOSERS.get(bracket[0], bracket[0])
        depths[opener] += 1 if opener == bracket[0] else -1
        if depths[opener] < 0:
            name = name[: bracket.start()]
            break
    return re.sub(rf"\A{_TRAILING[kind]}", "", name[::-1])[::-1]


@cache
def _ender(kind: Kind) -> re.Pattern[str]:
    marks = rf"""[\s`<>"‘’{_ENDERS[kind]}]|{_WIDE_MARK}"""
    return re.compile(rf"{marks}|[,;(](?:@|\$[a-z])|@https?://|(?<=[A-Za-z0-9])[{_CJK}]")


def _ends(text: str, kind: Kind, begin: int, limit: int) -> list[int]:
    """The end of the run, and then each earlier place after which the rest of it is prose."""
    reach = _run_end(text, kind, begin, limit)
    if reach == begin:
        return []
    if kind in _ENDERS:
        return [reach]
    seen = reach + text.startswith(" ", reach)  # so that an escaped space shows as one
    cuts = islice(_prose(kind).finditer(text, begin + 1, seen), _MAX_READINGS)
    ends = (min(cut.start(), reach) for cut in cuts if not _IN_ELLIPSIS.match(text, cut.start()))
    return sorted({reach, *ends}, reverse=True)


def is_complete(token: Token, whole: Token) -> bool:
    """Whether cutting `whole` down to `token` leaves no bracket open and no part behind."""
    name = token.name
    if any(name.count(opening) > name.count(closing) for opening, closing in ("()", "[]", "{}")):
        return False
    if token.kind == "mcp":  # a URI goes on past commas and colons
        return not _WORD.search(whole.name, len(name))
    if token.kind not in _FILES:
        return True
    is_before_range = not token.lines and _RANGE.match(whole.name, len(name))
    return keeps_extension(token, whole) and not is_before_range
