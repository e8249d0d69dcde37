"""What a rule says, and what it matches. The disk is asked only where a rule's own links lead.

A rule that restricts ignores case and Unicode form, so no spelling gets past it on a disk that
ignores them too. A rule that allows matches exactly.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from ipaddress import ip_address
from typing import Literal
from urllib.parse import unquote

from msgspec import Struct

from ..host.places import Places
from ..values.address_families import SCHEMES
from ..values.errors import MevedelError
from ..values.text import composed

RuleKind = Literal["read", "write", "command", "escalate", "mcp", "web"]

_KINDS: dict[str, RuleKind] = {
    "Read": "read",
    "ApplyPatch": "write",
    "Edit": "write",
    "Bash": "command",
    "Escalate": "escalate",
    "Mcp": "mcp",
    "Web": "web",
}
_PATH_TOKEN = r"(?s)\\.|/\*\*(?=/|$)|\*+|\?|\[!?[^\]\[/\\]+\]|\{[^{}]*,[^{}]*\}|."


class RuleError(MevedelError, ValueError):
    def __init__(self, text: str, problem: str) -> None:
        super().__init__(f"The permission rule `{text}` is malformed: {problem}.")


class Rule(Struct, frozen=True):
    text: str
    kind: RuleKind
    pattern: str  # empty when the rule names the whole tool

    @property
    def address(self) -> bool:
        return "://" in self.pattern

    @property
    def exact(self) -> str | None:
        """The one command that this rule names, if it has no wildcard."""
        if self.pattern and "*" not in re.sub(r"\\[\\*]", "", self.pattern):
            return re.sub(r"\\([\\*])", r"\1", self.pattern)
        return None


def parse_rule(text: str) -> Rule:
    """Raises RuleError, which names the rule and the fault."""
    text = text.strip()
    if tool := re.fullmatch(r"mcp__(\S+?)(?:__(\S+))?", text):
        return Rule(text, "mcp", f"{tool[1]}:{tool[2] or '*'}")
    match = re.fullmatch(r"(\w+)\s*(?:\((.*)\))?", text, re.DOTALL)
    if not match:
        raise RuleError(text, "write it like `Read(secrets/**)` or `Bash(pytest *)`")
    if match[1] not in _KINDS:
        raise RuleError(text, f"begin it with one of {', '.join(_KINDS)}")
    if match[2] is not None and not match[2].strip():
        raise RuleError(text, f"put a pattern in the brackets, or write `{match[1]}` for all")
    return _checked(Rule(text, _KINDS[match[1]], (match[2] or "").strip()))


def _checked(rule: Rule) -> Rule:
    if rule.kind == "web":
        if not host_and_port(rule.pattern or "*")[0]:
            forms = "`Web(example.com)`, `Web(*.example.com)` or `Web(localhost:3000)`"
            raise RuleError(rule.text, f"name a host, with no scheme or path, like {forms}")
        return rule
    if rule.kind == "mcp" and rule.pattern and ":" not in rule.pattern:
        return Rule(rule.text, "mcp", f"{rule.pattern}:*")
    if rule.kind not in ("read", "write"):
        spaced = re.sub(r":\*$", " *", rule.pattern)
        return rule if rule.kind == "mcp" else Rule(rule.text, rule.kind, spaced)
    if rule.address and rule.pattern.partition("://")[0] not in SCHEMES:
        raise RuleError(rule.text, f"an address begins with one of {', '.join(SCHEMES)}")
    if rule.pattern.startswith("!"):
        raise RuleError(rule.text, "`!` does not negate, so name the paths themselves")
    try:
        re.compile(_expression(rule.pattern))
    except re.error as error:
        raise RuleError(rule.text, "a range in `[...]` runs backwards") from error
    return rule


def spell_host(text: str) -> str:
    """A name or an address in its one spelling, or nothing if it is neither."""
    with suppress(ValueError):
        address = ip_address(text.removeprefix("[").removesuffix("]"))
        return "" if "%" in text else str(getattr(address, "ipv4_mapped", None) or address)
    with suppress(UnicodeError):
        name = text.encode("idna").decode().lower().removesuffix(".")
        return name if re.fullmatch(r"[\w.-]{1,253}", name) else ""
    return ""


def host_and_port(pattern: str) -> tuple[str, int]:
    """A `Web` rule's host, which may be `*` or begin with `*.`, and its port or 0."""
    split = re.fullmatch(r"(\[.*\]|[^:]*):([1-9][0-9]{0,4})", pattern)
    host, port = (split[1], int(split[2])) if split else (pattern, 0)
    if host.startswith("*.") and (domain := spell_host(host[2:])):
        return f"*.{domain}", port
    return host if host == "*" else spell_host(host), port


def quote_path(path: str) -> str:
    """The pattern that matches this very path."""
    return re.sub(r"[\\*?\[{]", r"\\\g<0>", path)


def quote_command(command: str) -> str:
    return re.sub(r"[\\*]", r"\\\g<0>", command)


def _expression(glob: str) -> str:
    return re.sub(_PATH_TOKEN, lambda token: _translated(token[0]), glob)


def _translated(token: str) -> str:
    if token == "/**":
        return "(?:/.*)?"
    if token[0] in "*?":
        return "[^/]*" if token[0] == "*" else "[^/]"
    if len(token) > 2 and token[0] == "[":
        return token.replace("[!", "[^/", 1)
    if len(token) > 2:
        return f"(?:{'|'.join(map(_expression, token[1:-1].split(',')))})"
    return f"\\{token[-1]}" if token[-1] in r"\.^$*+?()[]{}|" else token[-1]


def absolute_glob(rule: Rule, places: Places) -> str:
    """A rule's pattern from `/`. As in .gitignore, a bare name matches at any depth."""
    pattern = rule.pattern or "/**"
    if rule.address:
        return re.sub(r"://", ":/", unquote(pattern)).rstrip("/")
    if pattern == "~" or pattern.startswith("~/"):
        pattern = quote_path(str(places.home)) + pattern[1:]
    elif not pattern.startswith("/"):
        anchored = "/" in pattern.rstrip("/") or pattern.rstrip("/") in (".", "..", "**")
        pattern = f"{quote_path(str(places.root))}/{'' if anchored else '**/'}{pattern}"
    return os.path.normpath("/" + pattern.lstrip("/")).rstrip("/")


def _behind(glob: str, places: Places) -> Iterator[str]:
    """The patterns for the files behind addresses, and for a worktree's copies of files."""
    if places.main and f"{glob}/".startswith(f"{(main := quote_path(str(places.main)))}/"):
        yield quote_path(str(places.root)) + glob.removeprefix(main)
    if glob[:1] in "/":
        return
    origins = places.origins
    claude = {"local-claude": places.root / ".claude", "global-claude": places.home / ".claude"}
    skills = {f"skill:/{name}": each / "skills" for name, each in {**origins, **claude}.items()}
    memory = {f"memory:/{name}": each / "memory" for name, each in origins.items()}
    for address, folder in {"work:/shared": places.local / "shared", **memory, **skills}.items():
        family, root = address.split("/")
        scheme, head, *rest = [*glob.split("/"), "**"]
        if scheme == family and "@" in head:  # `skill://NAME@KEY`
            yield "/".join([quote_path(str(folder)), head.partition("@")[0], *rest[:-1]])
        elif scheme == family and re.fullmatch(_expression(head), root):
            below = [head, *rest[:-1]] if head == "**" else rest[:-1]
            yield "/".join([quote_path(str(folder)), *below])


def address_key(address: str) -> str:
    """An address in the form that `absolute_glob` gives to address patterns."""
    return unquote(address.partition("#")[0]).replace("://", ":/", 1).rstrip("/")


def split_glob(glob: str) -> tuple[str, str]:
    """The path that comes before any wildcard, and the rest of the pattern."""
    fixed = re.match(r"(?:/(?:\\.|[^\\*?\[{/])+(?=/|$))*", glob, re.DOTALL)
    end = fixed.end() if fixed else 0
    return re.sub(r"\\(.)", r"\1", glob[:end]), glob[end:]


class PathRules:
    """The rules of one kind and one effect. One that matches a folder covers all that is in it."""

    def __init__(self, rules: Iterable[Rule], places: Places, restricts: bool) -> None:
        self._rules = tuple(rules)
        self._places = places
        self._flags = re.DOTALL | (re.IGNORECASE if restricts else 0)

    @cached_property
    def globs(self) -> list[tuple[Rule, str]]:
        """Each rule as written, as the paths behind its address, and with its links followed."""
        written = [(rule, absolute_glob(rule, self._places)) for rule in self._rules]
        written += [(rule, each) for rule, glob in written for each in _behind(glob, self._places)]
        followed = [(rule, self._followed(glob)) for rule, glob in written if glob[:1] in "/"]
        return list(dict.fromkeys(written + followed))

    def _followed(self, glob: str) -> str:
        fixed, rest = split_glob(glob)
        # A repository makes its own links, and must not widen an allow rule with one.
        ours = f"{fixed}/".startswith(f"{self._places.root}/")
        if not fixed or (ours and not self._flags & re.IGNORECASE):
            return glob
        return quote_path(os.path.realpath(fixed)).rstrip("/") + rest

    @cached_property
    def _matchers(self) -> list[tuple[Rule, str, re.Pattern[str]]]:
        return [(rule, glob, self._compiled([(rule, glob)])) for rule, glob in self.globs]

    @cached_property
    def _any(self) -> re.Pattern[str]:
        """Most names match no rule, and one match finds that out however many rules there are."""
        return self._compiled(self.globs)

    def _compiled(self, globs: Iterable[tuple[Rule, str]]) -> re.Pattern[str]:
        """Those that match at any depth of one folder share their walk down a name."""
        tails: dict[str, list[str]] = {}
        for rule, glob in globs:
            rest = split_glob(glob := composed(glob))[1]
            cut = len(glob) - len(rest) + len("/**") * rest.startswith("/**/")
            head, tail = _expression(glob[:cut]), rf"{_expression(glob[cut:])}(?:/|\Z)"
            tails.setdefault(head if rule.pattern else "", []).append(tail if rule.pattern else "")
        groups = (f"{head}(?:{'|'.join(some)})" for head, some in tails.items())
        return re.compile("|".join(groups), self._flags)

    def matching(self, name: str) -> list[tuple[Rule, str]]:
        """The rules that cover an absolute path or an address key, each with its glob."""
        if not (self._rules and self._any.match(name := composed(name))):
            return []
        return [(rule, glob) for rule, glob, regex in self._matchers if regex.match(name)]

    def first(self, names: Iterable[str]) -> Rule | None:
        return next((rule for name in names for rule, _ in self.matching(name)), None)


@cache  # unbounded, or more rules than it holds would all be compiled again for each command
def _wildcard(pattern: str) -> re.Pattern[str]:
    """`*` is any text, and a final ` *` may be no text at all."""
    stem, more = (pattern[:-2], r"(?: .*)?") if pattern.endswith(" *") else (pattern, "")
    literals = [""]
    for token in re.findall(r"\\[\\*]|.", stem, re.DOTALL):
        if token == "*":
            literals.append("")
        else:
            literals[-1] += re.escape(token[-1])
    # Each inner piece is taken at its first place, so a long command cannot make this backtrack.
    inner = "".join(f"(?>.*?{literal})" for literal in literals[1:-1])
    last = f".*{literals[-1]}" if len(literals) > 1 else ""
    return re.compile(literals[0] + inner + last + more, re.DOTALL)


class Rules:
    """One list of rules: those that deny, those that ask, or those that allow."""

    def __init__(self, texts: Iterable[str], places: Places, restricts: bool) -> None:
        self.all = tuple(map(parse_rule, dict.fromkeys(texts)))
        self.read = PathRules(self.of("read"), places, restricts)
        self.write = PathRules(self.of("write"), places, restricts)

    def of(self, *kinds: RuleKind) -> list[Rule]:
        return [rule for rule in self.all if rule.kind in kinds]

    def first(self, kinds: Iterable[RuleKind], texts: Iterable[str]) -> Rule | None:
        """The first rule that matches one spelling of a command or an MCP tool."""
        rules = self.of(*kinds)
        pairs = ((rule, text) for text in (texts if rules else ()) for rule in rules)
        return next(
            (rule for rule, text in pairs if _wildcard(rule.pattern or "*").fullmatch(text)), None
        )
