"""The mentions of a draft, and the life of their bindings. Pure: nothing here sees the disk.

A binding lasts exactly as long as its token is untouched and nothing typed next to it makes it
a different token. So the text that the user sees can never come to mean another target.
"""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct, structs

from ..host.places import Places
from ..values.draft import (
    Binding,
    Draft,
    FileTarget,
    GitTarget,
    GlobTarget,
    McpTarget,
    PageTarget,
    ReferenceTarget,
    SkillTarget,
    SymbolTarget,
)
from ..values.errors import MevedelError
from ..values.text import one_line, printable, well_formed
from .literals import Stretches, is_quoted, literal_stretches
from .rebind import carried_over
from .symbol_tokens import narrowings, whole_symbol
from .tokens import (
    SIGIL,
    Kind,
    Token,
    is_extended,
    keeps_extension,
    likeliest,
    readings,
    spell,
    stands_alone,
    whole_readings,
)

if TYPE_CHECKING:
    from ..definitions.skills import Skill
    from ..storage.references import Reference

Family = Literal["file", "symbol", "ref", "mcp", "agent", "skill", "git", "page"]

FAMILIES: dict[Kind, Family] = {
    "file": "file",
    "path": "file",
    "symbol": "symbol",
    "ref": "ref",
    "query": "ref",
    "mcp": "mcp",
    "agent": "agent",
    "skill": "skill",
    "git": "git",
    "page": "page",
}
_BINDABLE: dict[type, tuple[Kind, ...]] = {
    FileTarget: ("file", "path"),
    SymbolTarget: ("symbol",),
    ReferenceTarget: ("ref",),
    McpTarget: ("mcp",),
    SkillTarget: ("skill",),
    GlobTarget: ("file", "path"),
    GitTarget: ("git",),
    PageTarget: ("page",),
}
_PATH_LIKE = re.compile(r"[./]")


class MalformedBindingError(MevedelError, ValueError):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} in this draft is corrupt. Delete it and enter it again.")


class UnspellableError(MevedelError):
    def __init__(self, name: str) -> None:
        super().__init__(f"The name {one_line(name)} is not UTF-8. Rename it to mention it.")


class Span(Struct, frozen=True):
    start: int
    end: int
    kind: Family


def edit(draft: Draft, start: int, end: int, fragment: Draft) -> Draft:
    """Replace a span, and unbind each token that this touches or extends."""
    return without_broken_bindings(draft.replace(start, end, fragment))


def rebind_text(draft: Draft, new_text: str) -> Draft:
    """The draft after an outside editor made `new_text` of it."""
    return without_broken_bindings(carried_over(draft, new_text))


def without_broken_bindings(draft: Draft) -> Draft:
    tokens = ((binding, _bound_token(draft.text, binding)) for binding in draft.bindings)
    kept = tuple(each for each, token in tokens if token and not is_extended(draft.text, token))
    return draft if len(kept) == len(draft.bindings) else structs.replace(draft, bindings=kept)


def check(draft: Draft) -> None:
    """Refuse a draft that no sequence of edits could have made."""
    done = 0
    for binding in draft.bindings:
        if binding.start < done or not _bound_token(draft.text, binding):
            raise MalformedBindingError(f"The mention {one_line(binding.token)}")
        done = binding.end
    done = 0
    for paste in draft.pastes:
        if not done <= paste.start <= paste.end <= len(draft.text):
            raise MalformedBindingError("A paste")
        done = paste.end


def scan(draft: Draft, start: int = 0, end: int | None = None) -> Iterator[list[Token]]:
    """The readings of each live token on the lines from `start` to `end`. A bound one has one."""
    text = draft.text
    position = text.rfind("\n", 0, start) + 1
    end = len(text) if end is None or (stop := text.find("\n", end)) < 0 else stop
    if not SIGIL.search(text, position, end):
        return
    scanner = _Scanner(draft, position, end)
    while sigil := SIGIL.search(text, position, end):
        if choices := scanner.readings_at(sigil.start()):
            yield choices
        position = likeliest(choices).end if choices else scanner.resume_after(sigil.start())


def spans(draft: Draft, start: int = 0, end: int | None = None) -> list[Span]:
    """What looks like a mention. Being bound makes no difference to it."""
    tokens = (likeliest(choices) for choices in scan(draft, start, end))
    return [
        Span(token.start, token.end, FAMILIES[token.kind])
        for token in tokens
        if start < token.end and (end is None or token.start < end) and _looks_meant(token)
    ]


def spans_of(
    attached: Collection[str], draft: Draft, start: int = 0, end: int | None = None
) -> list[tuple[int, int]]:
    """What to colour: where those mentions stand that an expansion has found to attach."""
    found = []
    for choices in scan(draft, start, end) if attached else ():
        readable = (*narrowings(draft, choices[0]), *choices)
        known = (each for each in readable if draft.text[each.start : each.end] in attached)
        token = next(known, None)
        is_whole = token and (FAMILIES[token.kind] != "file" or keeps_extension(token, choices[0]))
        if token and is_whole and start < token.end and (end is None or token.start < end):
            found.append((token.start, token.end))
    return found


def is_path_like(name: str) -> bool:
    """Whether `@name` could be short for `@file:name`."""
    return bool(_PATH_LIKE.search(name) and name.strip("./"))


def file_mention(path: Path, places: Places, lines: tuple[int, int] | None = None) -> Draft:
    return path_mention(places.shown(path), str(path), lines)


def path_mention(shown: str, path: str, lines: tuple[int, int] | None = None) -> Draft:
    if well_formed(path) != path:
        raise UnspellableError(os.path.basename(path))
    return Draft.bound(spell("@file:", visible_name(shown), lines), FileTarget(path))


def reference_mention(reference: "Reference") -> Draft:
    return Draft.bound(f"@ref:{reference.number}", ReferenceTarget(reference.uuid))


def mcp_mention_start(server: str, template: str = "") -> Draft:
    """Up to the template's first variable, for the user to go on from."""
    start = visible_name(f"{server}:{template.partition('{')[0]}")
    return Draft(f"@mcp:{{{start}" if " " in start else f"@mcp:{start}")


def mcp_mention(server: str, uri: str) -> Draft:
    return Draft.bound(spell("@mcp:", visible_name(f"{server}:{uri}")), McpTarget(server, uri))


def skill_mention(skill: "Skill") -> Draft:
    return Draft.bound(f"${skill.name}", SkillTarget(str(skill.source)))


class _Scanner:
    def __init__(self, draft: Draft, start: int, end: int) -> None:
        self._text = draft.text
        self._end = end
        self._bindings = {binding.start: binding for binding in draft.bindings}
        self._bound = Stretches((binding.start, binding.end) for binding in draft.bindings)
        self._literal = literal_stretches(draft, start, end)
        self._pasted = Stretches((paste.start, paste.end) for paste in draft.pastes)

    def readings_at(self, start: int) -> list[Token]:
        if start in self._literal or (self._text[start] == "$" and is_quoted(self._text, start)):
            return []
        if binding := self._bindings.get(start):
            return [token] if (token := _bound_token(self._text, binding)) else []
        limit = min(edges.next_edge(start, self._end) for edges in (self._bound, self._literal))
        choices = readings(self._text, start, min(limit, self._end))
        is_short = choices and choices[0].kind in ("path", "skill")
        return [] if is_short and start in self._pasted else choices

    def resume_after(self, start: int) -> int:
        return self._literal.next_edge(start, self._end) if start in self._literal else start + 1


def _bound_token(text: str, binding: Binding) -> Token | None:
    """The token that a binding stands on, or None if the binding does not hold."""
    start, target = binding.start, binding.target
    choices = (whole_symbol if isinstance(target, SymbolTarget) else whole_readings)(binding.token)
    if not choices or start < 0 or not text.startswith(binding.token, start):
        return None
    token = choices[-1]
    if isinstance(target, FileTarget | SymbolTarget) and not os.path.isabs(target.path):
        return None
    if isinstance(target, FileTarget):
        mark = "#L" if choices[0].name.startswith("#", len(token.name)) else ":"
        if os.path.basename(target.path).count(mark) > os.path.basename(token.name).count(mark):
            token = choices[0]  # what looks like a range is part of the file's name
    if isinstance(target, PageTarget) and target.url != token.name:
        return None  # the user grants the address that they see
    fits = token.kind in _BINDABLE.get(type(target), ()) and all(structs.astuple(target))
    token = structs.replace(token, start=start, end=binding.end, target=target)
    return token if fits and stands_alone(text, token) else None


def _looks_meant(token: Token) -> bool:
    """Whether it was probably meant as a mention. Not `@someone`, `$HOME` or `$5`."""
    if token.kind == "skill":
        return token.name != token.name.upper() or not token.name.isascii()
    return token.kind != "path" or is_path_like(token.name)


def visible_name(name: str) -> str:
    """One harmless line with its spaces as they are. A binding holds the true name."""
    return printable(name).replace("\n", "␊").replace("\t", "␉")
