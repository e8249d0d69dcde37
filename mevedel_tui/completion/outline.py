"""The functions, classes and headings of a file, each with its lines. Pure and linear.

Code is read by its indentation, which holds for formatted code in nearly every language, and for
a file that does not parse just now.
"""

import re
from collections.abc import Iterator

from msgspec import Struct

_MARKDOWN = (".md", ".markdown", ".mdx")
_MAX_LINE = 240

_CONTAINERS = "class|struct|enum|trait|interface|impl|type|module|mod|object|protocol|namespace"
_FUNCTIONS = r"def|defp|fn|func|fun|function\*?|sub|proc"
_MODIFIERS = (
    r"(?:(?:export|default|pub(?:\([a-z ]+\))?|public|private|protected|internal|static|final|"
    r"abstract|sealed|open|data|async|unsafe|const|override|local|declare|suspend|inline) )*"
)
_NAME = r"(?P<name>[^\W\d][\w$.:]*(?<![.:])[?!]?)"
_DEFINITIONS = [
    rf"{_MODIFIERS}(?P<kind>{_CONTAINERS})(?:<[^>]*>)? (?:[\w:<>]+ for )?{_NAME}"
    r"(?=\s*(?:[{(:<\[=;]|$)| (?:extends|implements|struct|interface|where|do)\b)",
    rf"{_MODIFIERS}(?:{_FUNCTIONS}) (?:\([^)]*\) )?{_NAME}(?=\s*(?:[{{(<\[]|$)| do\b)",
    rf"{_MODIFIERS}(?:const|let|var) {_NAME}(?::[^=]+)? = (?:async )?"
    r"(?:function\b|\w+ =>|\((?:.*=>|[{]?$))",
]
# C, Java, shell, and methods in JavaScript: a name, its parameters, and a brace.
_SIGNATURE = (
    r"(?!(?:if|else|for|while|switch|catch|return|do|new|await|using|match|go|defer)\b)"
    rf"(?:[\w:<>\[\],]++[ *&]++)*{_NAME} ?\([^;=\"']*+(?<=\{{)$"
)
_GOES_ON = re.compile(r"[)\]}{>]|(?:end|where)\b")
_ASIDE = ("#", "//")
_DECORATION = ("@", "#[")


class Section(Struct):
    name: str  # with those of the sections around it, in code
    kind: str
    first: int
    last: int


def outline(name: str, text: str) -> list[Section]:
    return _headings(text) if name.lower().endswith(_MARKDOWN) else _definitions(text)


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


def _definitions(text: str) -> list[Section]:
    patterns = [re.compile(pattern) for pattern in (*_DEFINITIONS, _SIGNATURE)]
    sections: list[Section] = []
    opened: list[tuple[int, Section]] = []
    decorated_from = decorated_at = previous = 0
    for number, indent, code in _statements(text):
        while opened and _ends(opened[-1][0], indent, code):
            opened.pop()[1].last = previous
        if found := next(filter(None, (pattern.match(code) for pattern in patterns)), None):
            name = f"{opened[-1][1].name[-_MAX_LINE:]}.{found['name']}" if opened else found["name"]
            kind = found.groupdict().get("kind") or "function"
            sections.append(Section(name, kind, decorated_from or number, number))
            opened.append((indent, sections[-1]))
        if code.startswith(_DECORATION):
            decorated_from, decorated_at = decorated_from or number, indent
        elif found or _ends(decorated_at, indent, code):
            decorated_from = 0
        previous = number
    for _, section in opened:
        section.last = previous
    return sections


def _ends(opened_at: int, indent: int, code: str) -> bool:
    """Whether this line lies beyond what began at the indentation `opened_at`."""
    return indent < opened_at or (indent == opened_at and not _GOES_ON.match(code))


def _statements(text: str) -> Iterator[tuple[int, int, str]]:
    """The number, indentation and start of each line of code. A long string counts as indented."""
    lines = text.split("\n")
    in_string = False
    for number, line in enumerate(lines, 1):
        code = line.strip()[:_MAX_LINE]
        if in_string:
            yield number, len(text), ""
        elif code and (not code.startswith(_ASIDE) or code.startswith(_DECORATION)):
            brace_follows = number < len(lines) and lines[number].strip() == "{"
            yield number, len(line) - len(line.lstrip()), f"{code} {{" if brace_follows else code
        in_string ^= line.count('"""') % 2 == 1
