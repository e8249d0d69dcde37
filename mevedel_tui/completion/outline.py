"""The functions, classes and headings of a file, each with its lines. Pure and linear.

Code is read by its indentation, which holds for formatted code in nearly every language, and for
a file that does not parse just now.
"""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

MAX_LINE = 240
_MAX_HEAD_LINES = 30
_MAX_HEAD_DEPTH = 3

_HASH_COMMENTED = (".py", ".pyi", ".rb", ".sh", ".bash", ".zsh", ".pl", ".ex", ".exs", ".jl", ".r")
_IN_STRING = "\0"
_HASH_ASIDES = r"(?<!\S)#[^\n]*"
_SLASH_ASIDES = (
    r"//[^\n]*|(?<![\w/])/\*.*?(?:\*/|\Z)"
    # A directive or a label stands at the margin however deep it is.
    r"|^[ \t]*+(?:#[ a-z](?!\w*(?:\(| =))(?:\\\n|[^\n])*+|\w+:$)"
)
_PARENTHESIS = re.compile(r"([()])")
_MARKDOWN = (".md", ".markdown", ".mdx")

_CONTAINERS = (
    "class|struct|union|enum|record|trait|interface|impl|type|module|mod|object|protocol|namespace"
)
_FUNCTIONS = r"def|defp|fn|func|fun|function\*?|sub|proc|macro_rules!"
_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\([a-z ]*\))?|public|private|protected|internal|static|final|"
    r'abstract|sealed|open|data|async|unsafe|const|override|local|declare|suspend|inline|extern|""|'
    r"readonly|partial|typedef|@\w+) )*"
)
_NAME = r"(?P<name>(?:[^\W\d]|[$#~])[\w$.:~]*(?<![.:])[?!]?)"
_DEFINITIONS = [
    rf"{_MODIFIERS}(?P<kind>{_CONTAINERS})(?:<.*?>)? (?:\S.* for &?)?{_NAME}"
    r"(?=\s*(?:[{(:<\[=;]|$)| (?:extends|implements|struct|interface|where|do|final)\b)",
    rf"(?P<kind>type) {_NAME} (?:func\(|\S+$)",
    r"typedef (?P<kind>struct|union|enum)(?P<name>) ?\{$",  # named where it ends
    rf"{_MODIFIERS}(?:{_FUNCTIONS}) (?:\((?:\w+ )?\*?(?P<owner>\w+)[^)]*\) |\*)?{_NAME}"
    r"(?=\s*(?:[{(<\[]|$)| do\b)",
    rf"{_MODIFIERS}(?:(?:const|let|var) )?{_NAME}(?::[^=]+)? = (?:\w+\()?(?:async )?"
    r"(?:function\b[\w$* ]*\(|\w+ =>|(?:<.*>)?\([^()]*\)(?::[^=]+)? =>)",
]
# C, Java, shell, and methods in JavaScript: a name, its parameters, and a brace.
_SIGNATURE = (
    r"(?!(?:if|else|for|while|switch|catch|try|return|do|new|await|using|match|function)\b)"
    rf"(?:[\w:<>\[\],.?@]++[ *&]++)*\*?{_NAME}(?:<[^(]*>)? ?\(\)[^;=]*?\{{(?:$|.*\}}$)"
)
_GOES_ON = re.compile(r"[)\]}{>]|(?:end|where)\b(?! ?[=(.,:])")
_TYPEDEF_END = re.compile(r"\} ?(\w+);")
_DECORATION = ("@", "#[")


class _Statement(Struct, frozen=True):
    number: int
    indent: int  # a line within a long string is deeper than any other
    code: str
    head: str  # `code` and the lines that it runs on to, with all parentheses emptied


class OutlineSection(Struct):
    name: str  # with those of the sections around it, in code
    kind: str
    first: int
    last: int


def outline(name: str, text: str) -> list[OutlineSection]:
    if name.lower().endswith(_MARKDOWN):
        return _headings(text)
    return _definitions(_statements(name, text))


def _headings(text: str) -> list[OutlineSection]:
    from markdown_it import MarkdownIt

    if front_matter := re.match(r"---\n.*?\n---\n", text, re.DOTALL):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    end = text.rstrip().count("\n") + 1
    sections: list[OutlineSection] = []
    opened: list[tuple[str, OutlineSection]] = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            while opened and opened[-1][0] >= token.tag:
                opened.pop()[1].last = token.map[0]
            sections.append(
                OutlineSection(tokens[index + 1].content, "heading", token.map[0] + 1, end)
            )
            opened.append((token.tag, sections[-1]))
    return sections


def _definitions(lines: Iterable[_Statement]) -> list[OutlineSection]:
    patterns = [re.compile(pattern) for pattern in (*_DEFINITIONS, _SIGNATURE)]
    sections: list[OutlineSection] = []
    opened: list[tuple[int, OutlineSection]] = []
    decorated_from = decorated_at = previous = 0
    for line in lines:
        while opened and _ends(opened[-1][0], line):
            opened.pop()[1].last = previous
        depth, parent = opened[-1] if opened else (0, None)
        if parent and depth == line.indent and (alias := _TYPEDEF_END.match(line.code)):
            parent.name = parent.name or alias[1]
        # In a function, what looks like a signature is a call or a macro with a block.
        likely = patterns[:-1] if parent and parent.kind == "function" else patterns
        if section := _section(line, likely, parent):
            section.first, decorated_from = decorated_from or line.number, 0
            sections.append(section)
            opened.append((line.indent, section))
        elif line.code.startswith(_DECORATION):
            decorated_from, decorated_at = decorated_from or line.number, line.indent
        elif _ends(decorated_at, line):
            decorated_from = 0
        previous = line.number
    for _, section in opened:
        section.last = previous
    return [section for section in sections if section.name]


def _section(
    line: _Statement, patterns: list[re.Pattern[str]], parent: OutlineSection | None
) -> OutlineSection | None:
    texts = dict.fromkeys((line.code, line.head))
    matches = (pattern.match(text) for text in texts for pattern in patterns)
    if not (found := next(filter(None, matches), None)):
        return None
    parts = found.groupdict()
    owner = parent.name[-MAX_LINE:] if parent else parts.get("owner")
    name = f"{owner}.{found['name']}" if owner else found["name"]
    return OutlineSection(name, parts.get("kind") or "function", line.number, line.number)


def _ends(opened_at: int, line: _Statement) -> bool:
    """Whether this line lies beyond what began at the indentation `opened_at`."""
    return line.indent < opened_at or (line.indent == opened_at and not _GOES_ON.match(line.code))


def _statements(name: str, text: str) -> Iterator[_Statement]:
    """The lines of code, without the comments and strings that could pass for code."""
    lines = _without_asides(name.lower(), text).split("\n")
    codes = [line.strip()[:MAX_LINE] for line in lines]
    for index, (line, code) in enumerate(zip(lines, codes, strict=True)):
        if line.startswith(_IN_STRING):
            yield _Statement(index + 1, len(text), "", "")
        elif code:
            head = _head(codes[index : index + _MAX_HEAD_LINES])
            yield _Statement(index + 1, len(line) - len(line.lstrip()), code, head)


def _without_asides(name: str, text: str) -> str:
    """Line for line, with each string as `""`. Only long quotes reach past their line."""
    has_hashes = name.endswith(_HASH_COMMENTED)
    long = ['"""', "'''" if has_hashes else "`"]
    short = ['"'] if name.endswith(".rs") else ['"', "'"]  # in Rust, `'a` is a lifetime
    strings = [
        *(rf"{quote}(?:\\.|[^\\])*?(?:{quote}|\Z)" for quote in long),
        *(rf"{quote}(?:\\.|[^\\\n{quote}])*+{quote}?" for quote in short),
        r"'[^\\\n]'|\\[^\n]",
    ]
    pattern = f"({_HASH_ASIDES if has_hashes else _SLASH_ASIDES})|{'|'.join(strings)}"

    def blanked(found: re.Match[str]) -> str:
        breaks = found[0].count("\n")
        return "\n" * breaks if found[1] else '""' + f"\n{_IN_STRING}" * breaks

    return re.sub(pattern, blanked, text, flags=re.DOTALL | re.MULTILINE)


def _head(codes: list[str]) -> str:
    kept, depth = "", 0
    for code, following in zip(codes, [*codes[1:], ""], strict=True):
        for part in _PARENTHESIS.split(code):
            depth -= part == ")"
            kept += part if depth <= 0 else ""
            depth += part == "("
        goes_on = depth > 0 or following == "{" or following.startswith("throws ")
        if not goes_on or depth > _MAX_HEAD_DEPTH:
            break
    return kept[:MAX_LINE]
