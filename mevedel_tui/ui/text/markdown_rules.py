"""Where our Markdown departs from CommonMark, so that a reply reads as it was written.

Models write sums, paths, globs and generics outside code spans, and CommonMark eats their marks.
Here a mark is syntax only where it plainly is one. In doubt it is shown, which loses nothing.
"""

import re
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline.state_inline import Delimiter, StateInline

_RUN = re.compile(r"\*+|_+")
_WORD_REACH = 256  # characters looked at on either side of a backslash
_TYPE_REACH = 32  # and before a star
_AS_TEXT = re.compile(
    r"""__+  # `__init__.py`: models write bold with stars
    |\*_+  # `*_test.go`
    |_(?=[a-z]\w{0,256}+(?<!_))  # `_private`
    |(?<![^\s(\["'])\*\*/(?:\*+|[^*\n]{0,256}/\*\*)  # `**/*.py` and `**/build/**`
    |<(?!https?://)  # `vector<std::string>` is no link
    |(?<=[A-Za-z0-9_\])])\[(?=[^\[\]\n]{0,256}\]\((?!https?://))  # nor is `handlers[name](event)`
    """,
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:[*_`|#]|\[[^\]\n]{1,200}\]: )")
_PATH_OR_PATTERN = re.compile(r"[A-Za-z]:\\|\\[^*_`|#\[]|\\\*\.|^[^\\]*[\w.%]\\_")
_POINTEE = re.compile(r"[\s(<](?:char|int|void|float|double|bool|FILE|[fiu]\d+|\w+_t)\Z")
_BOXES = {"[ ] ": "☐", "[x] ": "☑", "[X] ": "☑"}
_BEFORE_OPENING = "([{\"'*_~>-"
_AFTER_CLOSING = ".,;:!?)]}\"'*_~<-"


class Parser(MarkdownIt):
    def __init__(self, max_nesting: int) -> None:
        super().__init__("js-default", {"maxNesting": max_nesting})
        # Definitions stay in view, for a use that was printed before they came.
        self.disable(["reference", "entity"])
        self.core.ruler.before("inline", "task_boxes", _task_boxes)
        self.inline.ruler.before("escape", "as_text", _as_text)
        self.inline.ruler.at("emphasis", _emphasis)

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


def _task_boxes(state: StateCore) -> None:
    """Move the box that begins an item of a task list from its text to `meta["box"]`."""
    tokens = state.tokens
    for item, first, text in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_item = item.type == "list_item_open" and first.type == "paragraph_open"
        if is_item and (box := _BOXES.get(text.content[:4])):
            item.meta["box"], text.content = box, text.content[4:].lstrip(" ")


def _as_text(state: StateInline, silent: bool) -> bool:
    if found := _AS_TEXT.match(state.src, state.pos, state.posMax):
        text = found[0]
    elif state.src[state.pos] == "\\" and not _is_escape(state.src, state.pos):
        text = "\\"
    else:
        return False
    state.pending += "" if silent else text
    state.pos += len(text)
    return True


def _is_escape(source: str, at: int) -> bool:
    """Whether a backslash escapes.

    Only before a mark that may need one, and not in `C:\\out\\_build` or `\\d\\*`.
    """
    if not _ESCAPE.match(source, at):
        return False
    before = re.split(r"\s", source[max(at - _WORD_REACH, 0) : at])[-1]
    return not _PATH_OR_PATTERN.search(before + source[at : at + _WORD_REACH].split()[0])


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Says which runs of marks may open and close. markdown-it pairs them afterwards."""
    if silent or not (run := _RUN.match(state.src, state.pos, state.posMax)):
        return False
    before = state.src[run.start() - 1] if run.start() else " "
    after = state.src[run.end() : min(run.end() + 2, state.posMax)].ljust(2)
    marks = run[0]
    opens, closes = _bold_sides(before, after[0]) if marks[1:] else _italic_sides(before, after)
    quoted = before == after[0] and before in "\"'"
    pointer = _POINTEE.search(state.src, max(run.start() - _TYPE_REACH, 0), run.start())
    for mark in marks:
        state.push("text", "", 0).content = mark
        if not (quoted or (pointer and re.match(r" [a-z_]", after))):  # `char* name`
            token = len(state.tokens) - 1
            state.delimiters.append(Delimiter(ord(mark), len(marks), token, -1, opens, closes))
    state.pos = run.end()
    return True


def _bold_sides(before: str, after: str) -> tuple[bool, bool]:
    """Whether `**` may open and close here.

    Not in `2**10` or `src/**/a.py`. CJK text has no spaces, so there a mark may be anywhere.
    """
    wide = _is_wide(before) or _is_wide(after)
    in_glob = before in "/\\" and not (after.isalnum() or after in "`[")
    opens = wide or not (before.isalnum() or before in ")]" or in_glob)
    closes = wide or not (after.isdigit() or before in "([{" or before == after == "/")
    return opens and not after.isspace(), closes and not before.isspace()


def _italic_sides(before: str, after: str) -> tuple[bool, bool]:
    """Whether a single mark may open and close here.

    Only around whole words: not in `24*60*60`, `*.py`, `test_*` or `/* … */`.
    """
    opens = _is_gap(before, _BEFORE_OPENING) and not (after[0].isspace() or after[0] in "./\\_,;)=")
    extension = after[0] == "." and after[1].isalnum()
    closes = _is_gap(after[0], _AFTER_CLOSING) and not (before.isspace() or before in "/\\_([,=-")
    return opens, closes and not extension


def _is_gap(character: str, marks: str) -> bool:
    return (
        character.isspace()
        or character in marks
        or not (character.isascii() or character.isalnum())
    )


def _is_wide(character: str) -> bool:
    return east_asian_width(character) in "WF"
