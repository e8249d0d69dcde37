"""A Markdown file's `---` header, read the way its author meant it.

Authors write things that YAML rejects, such as `description: Use when: x`. So the header is split
into fields first, and YAML is asked only about a value that uses its syntax. A value that YAML
rejects is taken as written, and a field that nobody asks for cannot fail.
"""

import re
from typing import Any

from msgspec import Struct

from ..values.errors import MevedelError

MAX_FIELD_LENGTH = 16_000

_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^---[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"""["']?([\w.-]+)["']?[ \t]*:(?!//)(.*)""")
_YAML_SYNTAX = tuple("\"'|>&!#")
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class FrontMatterError(MevedelError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


class _Field(Struct):
    line: int
    lines: list[str]  # the rest of its own line, and those that continue it


class MarkdownFile(Struct, frozen=True):
    fields: dict[str, _Field]
    body: str

    def data(self, key: str) -> Any:
        """The field's text, list or table, or None if it is absent or empty."""
        if not (text := self.text(key)):
            return None
        first, *rest = self.fields[key].lines
        if first.strip().startswith(("[", "{")) or not first.partition("#")[0].strip():
            value = _loaded("\n".join([first, *rest]))
            return value if value is not None else text.removeprefix("- ").replace(" - ", " ")
        return self.word(key)

    def text(self, key: str) -> str:
        """The field's value on one line, or "" without it."""
        if not (field := self.fields.get(key)):
            return ""
        written = "\n".join(field.lines)
        if len(written) > MAX_FIELD_LENGTH:
            raise self.fault(key, f"is over {MAX_FIELD_LENGTH:,} characters. Shorten it.")
        value = _scalar(written) if written.lstrip().startswith(_YAML_SYNTAX) else written
        return " ".join(value.split())

    def word(self, key: str) -> str:
        """The field's value without a `#` comment, for values that cannot hold a `#`."""
        return self.text(key).partition(" #")[0]

    def required(self, key: str) -> str:
        if not (value := self.text(key)):
            raise self.fault(key, "is missing. Add it between `---` lines at the top.")
        return value

    def flag(self, key: str, default: bool) -> bool:
        value = self.word(key).lower()
        if value and value not in _FLAGS:
            raise self.fault(key, f"is {value!r}. Write true or false.")
        return _FLAGS.get(value, default)

    def fault(self, key: str, cause: str) -> FrontMatterError:
        line = self.fields[key].line if key in self.fields else 1
        return FrontMatterError(line, f"`{key}` {cause}")


def parse_document(text: str) -> MarkdownFile:
    """Split text, whose lines end in `\\n`, into its fields and its body."""
    if not (opening := _OPENING.match(text)):
        return MarkdownFile({}, text.strip())
    line = opening[0].count("\n")
    if not (closing := _CLOSING.search(text, opening.end())):
        raise FrontMatterError(line, "the front matter never ends. Close it with a `---` line.")
    fields = _fields(text[opening.end() : closing.start()], line + 1)
    return MarkdownFile(fields, text[closing.end() :].strip())


def _fields(header: str, first: int) -> dict[str, _Field]:
    from textwrap import dedent

    fields: dict[str, _Field] = {}
    current = None
    for number, line in enumerate(dedent(header).split("\n"), first):
        if match := _FIELD.fullmatch(line):
            current = fields[match[1].lower().replace("_", "-")] = _Field(number, [match[2]])
        elif line.startswith("#") or not line.strip():
            continue
        elif current:
            current.lines.append(line)
        else:
            raise FrontMatterError(number, "this is not a field. Write `key: value`.")
    return fields


def parse_toml_document(text: str, body: str) -> MarkdownFile:
    """The texts of a TOML file as fields, and the one called `body` as the body."""
    import json
    import tomllib

    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise MevedelError(f"it is not valid TOML: {error}.") from error
    text = str(table.pop(body, "")).strip()
    lines = (f"{key}: {json.dumps(str(value), ensure_ascii=False)}" for key, value in table.items())
    return MarkdownFile(_fields("\n".join(lines), 1), text)


def _scalar(written: str) -> str:
    return value if isinstance(value := _loaded(written), str) else written


def _loaded(written: str) -> Any:
    import yaml

    try:
        return yaml.load(f"key: {written}", yaml.BaseLoader)["key"]  # its leaves are all text
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None
