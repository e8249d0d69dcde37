"""Gives each hand-typed mention its exact target. Blocking: only here does the disk decide syntax.

A token that is bound already keeps its target, though `#NAME` after a file narrows it to that
definition. Queries and agents are never bound.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from ..host.store import QuarantinedError, StoreError
from ..resolver.addresses import is_address
from ..storage.references import Reference
from ..values.draft import (
    Binding,
    Draft,
    FileTarget,
    McpTarget,
    PageTarget,
    ReferenceTarget,
    SkillTarget,
)
from ..values.errors import MevedelError
from ..values.text import well_formed
from .changes import with_revision
from .globs import glob_among
from .grammar import check, is_path_like, scan, without_broken_bindings
from .lookalikes import Lookalikes
from .sources import MentionSources
from .symbol_tokens import before_hash
from .symbols import SymbolBinder
from .tokens import Token, keeps_extension, likeliest

MAX_MENTIONS = 1000
MAX_LOOKUPS = 10_000  # tokens that might be mentions, such as each `@decorator.name` and `$var`


class TooManyMentionsError(MevedelError):
    def __init__(self) -> None:
        super().__init__(
            f"A prompt can hold {MAX_MENTIONS:,} mentions, among {MAX_LOOKUPS:,} words that start "
            "with @ or $. Mention a folder instead, or put code in a fence."
        )


def bind(draft: Draft, sources: MentionSources) -> Draft:
    """The same text, with each mention whose exact target is known bound to it."""
    bindings = {binding.start: binding for binding in draft.bindings}
    for token in mentions_of(draft, sources):
        if token.target:
            text = draft.text[token.start : token.end]
            bindings[token.start] = Binding(token.start, text, token.target)
    ordered = tuple(bindings[start] for start in sorted(bindings))
    return without_broken_bindings(replace(draft, bindings=ordered))


def mentions_of(draft: Draft, sources: MentionSources) -> list[Token]:
    """The live mentions in order. Those with no target are agents, queries and rejects."""
    check(draft)
    candidates = list(islice(scan(draft), MAX_LOOKUPS + 1))
    if len(candidates) > MAX_LOOKUPS:
        raise TooManyMentionsError
    chooser = _Chooser(sources, draft)
    tokens: list[Token] = []
    for choices in candidates:
        is_inside_last = tokens and choices[0].start < tokens[-1].end
        if not is_inside_last and (token := chooser.choose(choices)):
            tokens.append(token)
        if len(tokens) > MAX_MENTIONS:
            raise TooManyMentionsError
    return tokens


class _Chooser:
    """Decides what a token names.

    Takes the longest reading that names something. Each store is read once at most.
    """

    def __init__(self, sources: MentionSources, draft: Draft) -> None:
        self._sources = sources
        self._text = draft.text
        self._symbols = SymbolBinder(draft, sources)
        self._lookalikes = Lookalikes()

    def choose(self, choices: list[Token]) -> Token | None:
        token = self._chosen(choices)
        return token and self._symbols.narrowed(token)

    def _chosen(self, choices: list[Token]) -> Token | None:
        if choices[0].target:
            return choices[0]
        if not choices[0].name:  # empty braces
            return None
        match choices[0].kind:
            case "file":
                return self._file(choices) or self._missing(likeliest(choices))
            case "path":
                return self._file([each for each in choices if is_path_like(each.name)])
            case "symbol":
                return self._symbols.named(choices)
            case "ref":
                return _first(choices, self._reference) or likeliest(choices)
            case "mcp":
                return _with_resource(_first(choices, self._listed) or likeliest(choices))
            case "skill":
                return _first(choices, self._skill)
            case "agent":
                return _first(choices, self._agent) or likeliest(choices)
            case "query":
                return choices[0]
            case "git":
                return with_revision(choices[0], self._sources.places.root)
            case "page":
                return _with_page(choices[0])

    def _file(self, choices: list[Token]) -> Token | None:
        plausible = [each for each in choices if keeps_extension(each, choices[0])]
        existing = _first([*plausible, *before_hash(choices)], self._existing)
        glob = choices and glob_among(choices, existing, self._text, self._sources.places)
        return glob or existing

    def _existing(self, token: Token) -> Token | None:
        path = self._lookalikes.find(self._sources.places.absolute(token.name))
        return _with_file(token, str(path)) if path else None

    def _missing(self, token: Token) -> Token:
        if is_address(token.name):
            return token
        return _with_file(token, str(self._sources.places.absolute(token.name)))

    def _reference(self, token: Token) -> Token | None:
        reference = self._references.get(token.name.lstrip("0"))
        return replace(token, target=ReferenceTarget(reference.uuid)) if reference else None

    def _listed(self, token: Token) -> Token | None:
        server, _, uri = token.name.partition(":")
        hub = self._sources.mcp
        held = hub.resources(server) if server in hub.names() else ()
        return token if any(resource.uri == uri for resource in held) else None

    def _skill(self, token: Token) -> Token | None:
        skill = self._sources.skills.named(token.name) if token.name in self._skill_names else None
        if not skill or not skill.user_invocable:
            return None
        return replace(token, target=SkillTarget(str(skill.source)))

    def _agent(self, token: Token) -> Token | None:
        return token if token.name in self._role_names else None

    @cached_property
    def _references(self) -> dict[str, Reference]:
        try:
            return {str(each.number): each for each in self._sources.references.all()}
        except QuarantinedError:  # told once only, so it must not be lost here
            raise
        except StoreError:  # expansion meets this again, and tells the user
            return {}

    @cached_property
    def _skill_names(self) -> set[str]:
        skills = self._sources.skills.all()
        return {name for skill in skills for name in (skill.plain_name, skill.qualified_name)}

    @cached_property
    def _role_names(self) -> set[str]:
        return {role.name for role in self._sources.roles.all()}


def _first(choices: list[Token], known: Callable[[Token], Token | None]) -> Token | None:
    return next(filter(None, map(known, choices)), None)


def _with_file(token: Token, path: str) -> Token:
    """Bind a reading to its file.

    A name that is not UTF-8 cannot be stored, so it stays unbound and is rejected later.
    """
    return replace(token, target=FileTarget(path)) if well_formed(path) == path else token


def _with_page(token: Token) -> Token:
    is_storable = well_formed(token.name) == token.name
    return replace(token, target=PageTarget(token.name)) if is_storable else token


def _with_resource(token: Token) -> Token:
    server, _, uri = well_formed(token.name).partition(":")
    return replace(token, target=McpTarget(server, uri)) if server and uri else token
