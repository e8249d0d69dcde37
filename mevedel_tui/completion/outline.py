"""The functions, classes and headings of a file, each with its lines. Pure and linear.

Code is read by its indentation, which holds for formatted code in nearly every language, and for
a file that does not parse just now.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from .statements import MAX_LINE, Statement, statements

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


class Section(Struct):
    name: str  # with those of the sections around it, in code
    kind: str
    first: int
    last: int


def outline(name: str, text: str) -> list[Section]:
    if name.lower().endswith(_MARKDOWN):
        return _headings(text)
    return _definitions(statements(name, text))


def _headings(text: str) -> list[Section]:
    from markdown_it import MarkdownIt

    if front_matter := re.match(r"---\n.*?\n---\n", text, re.DOTALL):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    end = text.rstrip().count("\n") + 1
    sections: list[Section] = []
    opened: list[tuple[str, Section]] = []
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            while opened and opened[-1][0] >= token.tag:
                opened.pop()[1].last = token.map[0]
            sections.append(Section(tokens[index + 1].content, "heading", token.map[0] + 1, end))
            opened.append((token.tag, sections[-1]))
    return sections


def _definitions(lines: Iterable[Statement]) -> list[Section]:
    patterns = [re.compile(pattern) for pattern in (*_DEFINITIONS, _SIGNATURE)]
    sections: list[Section] = []
    opened: list[tuple[int, Section]] = []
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
    line: Statement, patterns: list[re.Pattern[str]], parent: Section | None
) -> Section | None:
    texts = dict.fromkeys((line.code, line.head))
    matches = (pattern.match(text) for text in texts for pattern in patterns)
    if not (found := next(filter(None, matches), None)):
        return None
    parts = found.groupdict()
    owner = parent.name[-MAX_LINE:] if parent else parts.get("owner")
    name = f"{owner}.{found['name']}" if owner else found["name"]
    return Section(name, parts.get("kind") or "function", line.number, line.number)


def _ends(opened_at: int, line: Statement) -> bool:
    """Whether this line lies beyond what began at the indentation `opened_at`."""
    return line.indent < opened_at or (line.indent == opened_at and not _GOES_ON.match(line.code))
