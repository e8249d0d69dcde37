"""The definitions of a source file, or the headings of a Markdown one, each with its lines.

Blocking. A grammar is loaded when a file first needs it. The tree is walked and not queried,
since compiling one query takes longer than a whole search may.
"""

import mmap
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from importlib import import_module
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

from .errors import TooLargeError
from .languages import SCOPE, SourceLanguage, is_markdown, language_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_OUTLINED_BYTES = 4 * 1024 * 1024
MAX_PARSE_SECONDS = 10  # of CPU, so that a busy machine makes no file too costly
MAX_PARSE_MEMORY_BYTES = 384 * 1024 * 1024  # what stays ambiguous takes a kilobyte for each byte
MAX_NAME = 240

_REMEMBERED = 512
_CHUNK_BYTES = 2048  # the parser holds the GIL between two reads, and a key waits for that
# What the grammars cannot see through: `class API_EXPORT Name {` and `void f() LOCKED(mu) {`.
_C_MACROS = re.compile(
    rb"(?:(?<=\bclass )|(?<=\bstruct ))[A-Z][A-Z_0-9]++(?= (?!final\b)\w++\s*+(?:[{:]|final\b))"
    rb"|(?<=[\w) ] )(?<!return )[A-Z]++_[A-Z_]++\([^()\n]*+\)(?=;)|(?<=\) )[A-Z]++_[A-Z_]++\(\w*+\)"
)
_WRAPPERS = """decorated_definition export_statement template_declaration lexical_declaration
    variable_declaration type_declaration expression_statement ambient_declaration""".split()
_PRECEDING = ("attribute_item", "decorator")
_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function", "lambda")
_NAME_FIELDS = ("name", "declarator", "left", "key", "property")
_IMPORTED = re.compile(rb"(?:await )?(?:require|import)\(")
_ASIDES = re.compile(r"<.*>|\[.+\]|^(?:self|this|module\.exports|exports)\.|\.prototype\b|[#'\"`]")


class OutlineSection(Struct, frozen=True):
    name: str  # after those of the definitions around it, joined by dots
    kind: str
    first: int  # with its decorators
    last: int
    line: int  # the one that names it
    depth: int = 0


_remembered: dict[tuple[str, bytes], list[OutlineSection] | None] = {}  # None if too costly


def outline(path: str, text: str) -> list[OutlineSection]:
    """In the order of the file. Each key asks about the same texts, so answers are kept."""
    if is_markdown(path):
        return _headings(text)
    if not (language := language_of(path)):
        return []
    source = text.encode(errors="replace")
    key = language.grammar, sha256(source).digest()
    try:
        sections = _remembered[key]
    except KeyError:
        sections = None
        if len(_remembered) >= _REMEMBERED:
            _remembered.clear()
        with suppress(TooLargeError):
            sections = list(_definitions(language, source))
        _remembered[key] = sections
    if sections is None:
        raise TooLargeError("It takes too much time or memory to parse. Mention its lines.")
    return sections


def anchor(heading: str) -> str:
    """A heading as a link names it: `Quick start` is `quick-start`."""
    return "-".join(re.sub(r"\]\([^()]*\)|[^\w\s-]", "", heading.lower()).split())[:MAX_NAME]


def _headings(text: str) -> list[OutlineSection]:
    from markdown_it import MarkdownIt

    if front_matter := re.match(r"---\n.*?\n---\n", text, re.DOTALL):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    ends = dict.fromkeys(range(6), text.rstrip().count("\n") + 1)  # by depth, going backwards
    sections = []
    for token, title in reversed(list(pairwise(tokens))):
        if token.type == "heading_open" and token.map:
            line, depth = token.map[0] + 1, int(token.tag[1]) - 1
            name = anchor(title.content)
            sections.append(OutlineSection(name, "heading", line, ends[depth], line, depth))
            ends |= dict.fromkeys(range(depth, 6), line - 1)
    return [section for section in reversed(sections) if section.name]


@cache
def _grammar(name: str) -> "Language":
    from tree_sitter import Language

    module, function = name.split(".")
    return Language(getattr(import_module(f"tree_sitter_{module}"), function)())


def _parsed(language: SourceLanguage, source: bytes) -> "Node":
    """A parse that fills the memory is cancelled. Ending its input would double what it takes."""
    from tree_sitter import Parser

    deadline, most = time.thread_time() + MAX_PARSE_SECONDS, _memory() + MAX_PARSE_MEMORY_BYTES
    stopped = False

    def read(offset: int, point: object) -> bytes:
        nonlocal stopped
        overdue = time.thread_time() >= deadline
        stopped = stopped or overdue or (offset > 0 and _memory() > most)
        return b"" if overdue else source[offset : offset + _CHUNK_BYTES]

    with suppress(ValueError):  # it was cancelled
        tree = Parser(_grammar(language.grammar)).parse(read, progress_callback=lambda *_: stopped)
    if stopped:
        raise TooLargeError("The parser was stopped.")
    return tree.root_node


def _memory() -> int:
    """The bytes that this process holds now, or 0 where the system does not say."""
    with suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as sizes:
        return int(sizes.read().split()[1]) * mmap.PAGESIZE
    return 0


class _Place(Struct, frozen=True):
    """Where a node stands."""

    owner: str = ""
    depth: int = 0
    is_local: bool = False  # in a function


def _definitions(language: SourceLanguage, source: bytes) -> Iterator[OutlineSection]:
    kinds = language.kinds
    if "preproc_def" in kinds:
        source = _C_MACROS.sub(b"", source)
    waiting = [(_parsed(language, source + b"\n"), _Place())]
    while waiting:
        node, place = waiting.pop()
        kind = _kind(node, kinds, place, source) if node.type in kinds else ""
        named = _name_node(node) if kind else None
        if named and (name := _qualified(node, named, place.owner, source)):
            if kind != SCOPE:
                yield _section(node, name, kind, named.start_point[0] + 1, place.depth)
            if node.type != "type_definition":  # `typedef struct a {…} b` defines both
                is_local = place.is_local or kind == "function"
                place = _Place(name, place.depth + (kind != SCOPE), is_local)
        elif node.type in _FUNCTION_VALUES:
            place = _Place(place.owner, place.depth, True)
        children = node.named_children
        waiting += [(each, place) for each in reversed(children) if _may_define(each, kinds, place)]


def _may_define(node: "Node", kinds: Mapping[str, str], place: _Place) -> bool:
    """Most of a file is one-line statements in functions, which need no closer look."""
    if not place.is_local or node.start_point[0] < node.end_point[0]:
        return node.named_child_count > 0
    return node.type in kinds or node.type == "lexical_declaration"


def _kind(node: "Node", kinds: Mapping[str, str], place: _Place, source: bytes) -> str:
    """Empty for what only looks like a definition, such as a local variable or `struct a *p`."""
    kind, field = kinds[node.type], node.child_by_field_name
    if kind in ("variable", "value"):
        if (left := field("left")) and left.type == "attribute":
            return ""
        value = field("value") or field("right")
        if value and value.type in (*_FUNCTION_VALUES, "class"):
            return "class" if value.type == "class" else "function"
        is_import = value and _IMPORTED.match(source, value.start_byte)
        is_global = not place.is_local and (not place.owner or node.type == "const_item")
        return kind if kind == "variable" and is_global and not is_import else ""
    if node.type.endswith("_specifier") or node.type == "mod_item":
        return kind if field("body") else ""
    if node.type == "function_expression":  # one that is given a name is known by that
        return "" if node.parent and node.parent.type in kinds else kind
    if place.is_local and field("declarator") and not field("type"):  # C's `for_each(a) { … }`
        return ""
    if keyword := field("declaration_kind"):  # Swift has one node for all its types
        return SCOPE if keyword.type == "extension" else keyword.type
    return "" if kind == "property" and place.is_local else kind


def _name_node(node: "Node") -> "Node | None":
    """Declarators and generic types hold the name further in."""
    if node.type == "impl_item":
        named = node.child_by_field_name("type")
        while named and (inner := named.child_by_field_name("type")):
            named = inner
        return named and (named.child_by_field_name("name") or named)
    named = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
    while named and named.type.endswith("declarator") and named.named_child_count:
        named = named.child_by_field_name("declarator") or named.named_children[-1]
    return None if named and named.type.endswith(("_pattern", "_list", "subscript")) else named


def _qualified(node: "Node", named: "Node", owner: str, source: bytes) -> str:
    name = source[named.start_byte : min(named.end_byte, named.start_byte + MAX_NAME)]
    own = _ASIDES.sub("", name.decode(errors="replace")).replace("::", ".").strip(". ")
    if node.type == "method_declaration" and (receiver := node.child_by_field_name("receiver")):
        words = source[receiver.start_byte : receiver.end_byte].decode(errors="replace")
        owner = "".join(re.findall(r"\w+", words.partition("[")[0])[-1:])
    if not own or "\n" in own or own == "_" or own == "module.exports":
        return ""
    return f"{owner}.{own}"[-MAX_NAME:] if owner else own


def _section(node: "Node", name: str, kind: str, line: int, depth: int) -> OutlineSection:
    while (outer := node.parent) and outer.type in _WRAPPERS and _is_alone(node, outer):
        node = outer
    start = node
    while (before := start.prev_named_sibling) and before.type in _PRECEDING:
        start = before
    row, column = node.end_point
    last = max(row + (column > 0), line)
    return OutlineSection(name, kind, start.start_point[0] + 1, last, line, depth)


def _is_alone(node: "Node", wrapper: "Node") -> bool:
    """Not one of a group, as in Go's `type ( … )`."""
    return sum(each.type == node.type for each in wrapper.named_children[:8]) <= 1
