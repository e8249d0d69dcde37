"""Help, made from the tables of actions and commands, so that it shows the user's own keys."""

from collections.abc import Collection, Iterable
from functools import partial

from rich.cells import cell_len
from rich.segment import Segment

from ...commands.table import COMMANDS
from ...values.actions import ACTIONS, Keymap, key_label
from ...values.text import one_line
from ..interface import Interface
from ..text.chrome import GAP, padded
from ..text.lines import Line, wrap
from ..text.palette import Palette
from .chapters import Chapter, ChapterScroll
from .pager import Pager

HelpRow = tuple[str, str]  # what to type, and what it does

SCOPES = {
    "app": "Main keys",
    "composer": "Composer",
    "transcript": "Transcript",
    "context": "Context",
    "browser": "Browser",
    "approval": "Approvals",
    "review": "Patch review",
    "picker": "Lists",
    "pager": "Views",
}
_WRITING = (
    ("@name", "Find a file or a folder, and attach it. Dropping one does the same"),
    ("@file:PATH#L10-20", "Attach some lines. A # after a file offers its functions and headings"),
    ("@symbol:NAME", "Attach a function or a class, wherever it is defined"),
    ("@src/**/*.py", "Attach each file that matches"),
    ("@git:diff, @git:REV", "Attach the uncommitted changes, a commit or a range"),
    ("@https://…", "Attach a page. It is fetched when you send"),
    ("@ref:N, @ref:{query}", "Attach a saved reference, or those whose tags match"),
    ("@mcp:SERVER:URI", "Attach an MCP server's resource"),
    ("@agent:NAME", "Ask for the work to go to an agent"),
    ("$skill", "Call a skill at the start of a message, or attach it anywhere else"),
    ("/command", "Run a command"),
    ("!command", "Run a shell line yourself. The model sees it with your next message"),
)
_WIDEST_KEYS = 30  # cells


class Help(Pager):
    def __init__(self, interface: Interface, palette: Palette, full_screen: bool) -> None:
        super().__init__("Help", interface, palette)
        scopes = [scope for scope in SCOPES if full_screen or scope != "transcript"]
        self.show(ChapterScroll(help_chapters(interface.keymap, palette, scopes), palette))


def help_chapters(
    keymap: Keymap, palette: Palette, scopes: Collection[str] = tuple(SCOPES)
) -> list[Chapter]:
    commands = [(f"/{name} {each.usage}", each.summary) for name, each in COMMANDS.items()]
    keys = [(SCOPES[scope], _keys(keymap, scope)) for scope in scopes]
    topics = [("In a message", _WRITING), *keys[:1], ("Commands", commands), *keys[1:]]
    return [_chapter(title, list(rows), palette) for title, rows in topics]


def _keys(keymap: Keymap, scope: str) -> Iterable[HelpRow]:
    return [
        (one_line(", ".join(map(key_label, keys))), action.help)
        for action in ACTIONS
        if action.scope == scope and (keys := keymap.keys(action.name))
    ]


def _chapter(title: str, rows: list[HelpRow], palette: Palette) -> Chapter:
    column = min(max((cell_len(typed) for typed, _ in rows), default=0), _WIDEST_KEYS)
    source = "\n".join(f"{typed:<{column}}  {does}" for typed, does in rows)
    return Chapter(title, [partial(_row, row, column, palette) for row in rows], source)


def _row(row: HelpRow, column: int, palette: Palette, width: int) -> list[Line]:
    column = min(column, width // 3)
    left = wrap([Segment(row[0].strip(), palette.accent)], column)
    right = wrap([Segment(row[1])], width - column - GAP)
    left, right = (
        [*side, *[[]] * (max(len(left), len(right)) - len(side))] for side in (left, right)
    )
    return [[*padded(one, column + GAP), *other] for one, other in zip(left, right, strict=True)]
