"""A command line as the simple commands in it, each with the folders that it may run in.

Nothing is guessed. Where the grammar and bash could read the text differently, the script is
`opaque`; where it has variables or loops that could change what its commands do, it is `stateful`.
A `for` over a lower-case variable changes only arguments, so the script merely `loops`.
"""

import os
import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec import Struct

from .shell_words import UNKNOWN, Word, read_word
from .wrappers import Words, candidates, inline_script, unwrapped

if TYPE_CHECKING:
    from tree_sitter import Language, Node

MAX_NESTING = 100
MAX_WORDS = 5_000
MAX_FOLDERS = 8

_PLAIN = frozenset(
    """program list pipeline subshell redirected_statement negated_command if_statement elif_clause
    else_clause command command_name command_substitution process_substitution file_redirect
    herestring_redirect heredoc_redirect heredoc_start heredoc_end file_descriptor comment word
    number string string_content raw_string ansi_c_string concatenation simple_expansion
    variable_name special_variable_name brace_expression""".split()
)
_LITERAL = frozenset(("raw_string", "ansi_c_string", "comment"))
# The forms of `[ … ]` and `[[ … ]]` that mean the same as `test …`.
_TEST = r"\[ ([^;&|<>#\n]+) \]|\[\[ ((?:! )?-[a-z] [^;&|<>#\s]+) \]\]"
_SUBSTITUTES = r"`|\$[(\[]|\$\{(?!\w+\})"
# Bash has only three blanks, and joins `a\<newline>b`; the grammar disagrees on both.
_MISREAD = r"[\x00\r\v\f]|([^ \t\n]|\\[ \t])\\\n[^ \t\n]"
# What the grammar may leave between the children of a node.
_BLANKS = rb"(\\\n|[ \t\n])*"
_GAPS = {
    **dict.fromkeys(("program", "list", "pipeline", "subshell", "command_substitution"), _BLANKS),
    **dict.fromkeys(("command", "file_redirect", "herestring_redirect"), rb"(\\\n|[ \t])*"),
    "concatenation": rb"",
    "redirected_statement": rb"(\\\n|[ \t])*",
}
_TOKENS = {
    "word": r"(?s)(\\.|[^ \t\n\\])*\\?",
    "file_descriptor": r"\d+",
    "simple_expansion": r"\s*\$(\w+|[@*#?$!-])",
}


class SimpleCommand(Struct, frozen=True):
    words: Words
    folders: tuple[str, ...]


class Redirect(Struct, frozen=True):
    target: Word
    write: bool
    folders: tuple[str, ...]
    appends: bool = False


class Script:
    """It depends on nothing but its arguments, and never changes once it is made."""

    def __init__(self, command: str, cwd: str, home: str) -> None:
        self.parts: list[SimpleCommand] = []
        self.redirects: list[Redirect] = []
        self.opaque = False
        self.stateful = False
        self.loops = False
        self._home = home
        self._folders: tuple[str, ...] = (cwd,)  # where the next command may run
        self._visited: tuple[str, ...] = (cwd,)  # the same, if any `cd` may have failed
        self._moves = self._words = 0
        self._parse(command, depth=0)
        self.stateful |= self.loops and self._moves > 0

    def _parse(self, command: str, depth: int) -> None:
        from tree_sitter import Parser

        source = command.encode(errors="replace")
        root = Parser(_bash()).parse(source).root_node
        skipped = (source[: root.start_byte] + source[root.end_byte :]).strip()
        self.opaque |= bool(root.has_error or skipped or re.search(_MISREAD, command))
        self._visit(root, depth)

    def _visit(self, node: "Node", depth: int) -> None:
        if depth > MAX_NESTING or self._words > MAX_WORDS:
            self.opaque = True
        elif node.type == "command":
            self._command(node, depth)
        elif node.type == "heredoc_body":
            self._heredoc(node, depth)
        elif node.type == "test_command" and (test := re.fullmatch(_TEST, _text(node))):
            self._parse(f"test {test[1] or test[2]}", depth + 1)
        else:
            self._inspect(node)
            self._children(node, depth)

    def _children(self, node: "Node", depth: int) -> None:
        """Visit each child. Only `&&` promises that a `cd` succeeded, and in this very shell."""
        chained = node.type == "redirected_statement" or any(
            child.type == "&&" for child in node.children if node.type == "list"
        )
        for child in node.named_children:
            moves = self._moves
            self._visit(child, depth + 1)
            # The grammar hangs a redirection on the whole list, though it may precede its `cd`.
            early = node.type == "redirected_statement" and _may_move_last(child)
            if self._moves > moves and (early or not chained):
                self._folders = self._visited

    def _inspect(self, node: "Node") -> None:
        text = _text(node)
        if node.type == "file_redirect":
            self._redirect(node)
        elif node.type == "heredoc_redirect":
            self.opaque |= bool(node.children_by_field_name("argument"))
            if any(child.type == "||" for child in node.children):
                self._folders = self._visited
        elif node.type == "command_substitution":
            self.opaque |= text.endswith("`") and bool(re.search(r"[\\`]", text[1:-1]))
        elif not node.children and node.type not in _LITERAL:
            self.opaque |= bool(re.search(_SUBSTITUTES, re.sub(r"(?s)\\.", "", text)))
        plain = node.type in _PLAIN or re.fullmatch(r"(?s)\s*\$\{\w+\}|\{\s.*", text)
        loop = node.type in ("do_group", "for_statement") and re.match(r"do|for [a-z_]+ in ", text)
        self.loops |= bool(loop)
        self.stateful |= not (plain or loop)
        self.opaque |= not _faithful(node)

    def _heredoc(self, body: "Node", depth: int) -> None:
        start = next(node for node in _siblings(body) if node.type in ("heredoc_start", body.type))
        if not re.search(r"""['"\\]""", _text(start)) or start == body:
            self.opaque |= bool(re.search(_SUBSTITUTES, _text(body)))
            for child in body.named_children:
                if child.type == "command_substitution":
                    self._visit(child, depth + 1)

    def _redirect(self, node: "Node") -> None:
        operator = next((child.type for child in node.children if not child.is_named), "")
        targets = [self._word(each) for each in node.children_by_field_name("destination")]
        # The grammar takes the arguments after a redirection for more of its targets.
        self.opaque |= len(targets) > 1 or (bool(targets) and operator.endswith("-"))
        for index, target in enumerate(targets):
            if not (operator.endswith("&") and re.fullmatch(r"\d+-?|-", target.text)):
                write = ">" in operator and not index
                self.redirects.append(Redirect(target, write, self._folders, ">>" in operator))

    def _command(self, node: "Node", depth: int) -> None:
        folders = self._folders
        self.opaque |= not _faithful(node) or node.child_count > MAX_WORDS
        children = node.children[:MAX_WORDS]
        for child in (each for each in children if each.is_named):
            for inner in child.named_children if child.type == "variable_assignment" else [child]:
                self._visit(inner, depth + 1)
                self._folders = folders
        spelt = [child for child in children if not child.type.endswith("_redirect")]
        if words := unwrapped([self._word(child) for child in spelt]):
            self.stateful |= words[0].text == "cd" and len(words) < len(spelt)  # `env cd` stays put
            self._add(words, depth)

    def _add(self, words: Words, depth: int) -> None:
        self.parts.append(SimpleCommand(words, self._folders))
        self._words += len(words)
        program = next(candidates(words), words)[0]
        self.opaque |= not program.known or bool(program.pattern)
        self.opaque |= program.text in ("{", "!")  # after `time`, the grammar takes these for words
        for script in filter(None, map(inline_script, candidates(words))):
            self.opaque |= not script.known or self._words > MAX_WORDS
            if self._words <= MAX_WORDS:
                self._parse(script.text, depth + MAX_NESTING // 4)
        if program.text in ("cd", "pushd", "popd"):
            self._move([word for word in words[1:] if word.text != "--"] or [Word(self._home)])

    def _move(self, arguments: Words) -> None:
        target = arguments[0] if len(arguments) == 1 and not arguments[0].pattern else UNKNOWN
        if not target.known or target.text[:1] in "+-" or len(self._visited) > MAX_FOLDERS:
            self.stateful = True
            return
        reached = (os.path.normpath(os.path.join(each, target.text)) for each in self._folders)
        self._folders, self._moves = tuple(dict.fromkeys(reached)), self._moves + 1
        self._visited = tuple(dict.fromkeys(self._visited + self._folders))

    def _word(self, node: "Node") -> Word:
        return read_word(_text(node), self._home)


parsed = lru_cache(8)(Script)  # a command is judged several times on its way


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _siblings(node: "Node") -> list["Node"]:
    return node.parent.children if node.parent else [node]


def _may_move_last(node: "Node") -> bool:
    while node.type == "list":
        node = node.children[-1]
    return bool(re.search("cd|pushd", _text(node)))


def _faithful(node: "Node") -> bool:
    """Whether the grammar kept all of this text, and ended its words where bash would."""
    if node.type in _TOKENS:
        return re.fullmatch(_TOKENS[node.type], _text(node)) is not None
    if node.type not in _GAPS:
        return True
    source, start = node.text or b"", node.start_byte
    for left, right in pairwise([None, *node.children, None]):
        end = right.start_byte - start if right else None
        gap = source[left.end_byte - start if left else 0 : end]
        redirect = right is not None and right.type.endswith("_redirect")
        if right and right.type == "heredoc_redirect" and gap == b" - ":
            continue  # the grammar drops the `-` of `python - <<END`
        touching = node.type == "command" and left and right and not (gap or redirect)
        if touching or not re.fullmatch(_GAPS[node.type], gap):
            return False
    return True
