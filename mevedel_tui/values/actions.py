"""The one table of named actions. The footer, the palette, help and `[keys]` all read it.

Keys are spelt as Textual spells them. A name is `scope.action`.
"""

from collections.abc import Mapping

from msgspec import Struct


class Action(Struct, frozen=True):
    name: str
    keys: tuple[str, ...]
    help: str
    hint: str = ""  # its word in a footer, if it is shown there

    @property
    def scope(self) -> str:
        return self.name.partition(".")[0]


def _scope(scope: str, *rows: tuple[str, ...]) -> tuple[Action, ...]:
    return tuple(
        Action(f"{scope}.{name}", tuple(keys.split()), *rest) for name, keys, *rest in rows
    )


ACTIONS = (
    *_scope(
        "app",
        ("browse", "ctrl+o", "Browse everything that the model can reach", "browse"),
        ("preview", "ctrl+t", "Preview the exact request", "preview"),
        ("palette", "ctrl+p", "Find a command or an action", "commands"),
        ("help", "f1", "Show keys and commands", "help"),
        ("cycle_mode", "shift+tab", "Change the permission mode"),
        ("grant", "alt+g", "Grant the mentioned files that need permission"),
        ("transcript", "ctrl+up", "Move through the transcript"),
        ("search", "ctrl+s", "Search the transcript"),
        ("page_up", "pageup", "Scroll the transcript up"),
        ("page_down", "pagedown", "Scroll the transcript down"),
        ("edit_queued", "alt+up", "Take the last waiting message back to edit or delete it"),
        ("interrupt", "escape", "Interrupt the running turn"),
        ("cancel", "ctrl+c", "Copy the selection, set the draft aside, interrupt, or quit"),
        ("quit", "ctrl+q", "Quit"),
    ),
    *_scope(
        "composer",
        ("send", "enter", "Send, or steer the running turn"),
        ("queue", "alt+q", "Queue a follow-up for after the running turn"),
        ("newline", "ctrl+j shift+enter alt+enter ctrl+enter", "Insert a newline"),
        ("complete", "tab", "Take the completion"),
    ),
    *_scope(
        "transcript",
        ("previous", "up k", "Go to the previous block", "move"),
        ("next", "down j", "Go to the next block"),
        ("top", "home g", "Go to the start"),
        ("bottom", "end G", "Go to the end, and follow the reply"),
        ("toggle", "enter space", "Expand or collapse a row", "expand"),
        ("copy", "y c", "Copy the block's source", "copy"),
        ("copy_message", "Y C", "Copy the whole message's source"),
        ("next_link", "tab", "Select the next address or path:line in the block", "link"),
        ("open", "o", "Open the address, path:line or agent in the browser", "open"),
        ("search", "slash", "Search", "search"),
        ("next_match", "n", "Go to the next older match"),
        ("previous_match", "N", "Go to the next newer match"),
        ("leave", "escape i ctrl+down", "Return to the composer", "back"),
    ),
    *_scope(
        "review",
        ("previous", "up k", "Go to the previous hunk", "move"),
        ("next", "down j", "Go to the next hunk"),
        ("previous_file", "left h", "Go to the previous file"),
        ("next_file", "right l", "Go to the next file"),
        ("accept", "y", "Accept this hunk", "accept"),
        ("reject", "n", "Reject this hunk", "reject"),
        ("explain", "w", "Reject this hunk and say why", "say why"),
        ("apply", "enter", "Apply the accepted hunks", "apply"),
        ("apply_always", "a", "Apply, and accept edits for the rest of the session", "always"),
        ("reject_all", "escape", "Reject the whole patch", "reject all"),
    ),
)

_KEY_LABELS = {
    "escape": "Esc",
    "slash": "/",
    "question_mark": "?",
    "colon": ":",
    "underscore": "_",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "PgUp",
    "pagedown": "PgDn",
}


def key_label(key: str) -> str:
    """`ctrl+o` as people write it, `Ctrl+O`."""
    if len(key) == 1:
        return key
    return "+".join(_KEY_LABELS.get(part, part.capitalize()) for part in key.split("+"))


class Keymap:
    """The table with the user's keys in it. A key that the user assigns loses its old job."""

    def __init__(self, overrides: Mapping[str, tuple[str, ...]] | None = None) -> None:
        overrides = overrides or {}
        taken = {(name.partition(".")[0], key) for name, keys in overrides.items() for key in keys}
        self._keys = {
            action.name: overrides.get(
                action.name, tuple(key for key in action.keys if (action.scope, key) not in taken)
            )
            for action in ACTIONS
        }
        self._actions = {
            (action.scope, key): action.name.partition(".")[2]
            for action in ACTIONS
            for key in self._keys[action.name]
        }

    def action(self, scope: str, key: str) -> str | None:
        """The action that a key asks for, without its scope."""
        return self._actions.get((scope, key))

    def keys(self, name: str) -> tuple[str, ...]:
        return self._keys[name]

    def label(self, name: str) -> str:
        """The first key of an action, or nothing if it has none."""
        return next(map(key_label, self._keys[name]), "")

    def hints(self, scope: str) -> list[tuple[str, str]]:
        """The (key, word) pairs of a footer."""
        shown = (action for action in ACTIONS if action.scope == scope and action.hint)
        return [(self.label(each.name), each.hint) for each in shown if self._keys[each.name]]
