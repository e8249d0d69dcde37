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
        ("context", "f2 alt+c", "See all that the model holds, and pin or drop it"),
        ("sessions", "f3 alt+s", "Switch between the open sessions"),
        ("palette", "ctrl+p", "Find a command or an action", "commands"),
        ("help", "f1", "Show keys and commands", "help"),
        ("cycle_mode", "shift+tab", "Go to the next mode: ask, edits or Plan"),
        ("grant", "alt+g", "Grant the mentioned files that need permission"),
        ("transcript", "ctrl+up", "Move through the transcript"),
        ("search", "ctrl+s", "Search the transcript"),
        ("page_up", "pageup", "Scroll the transcript up"),
        ("page_down", "pagedown", "Scroll the transcript down"),
        ("edit_queued", "alt+up", "Take the last waiting message back to edit or delete it"),
        ("interrupt", "escape", "Interrupt the running turn"),
        ("cancel", "ctrl+c", "Copy the selection, set the draft aside, interrupt, or quit"),
        ("quit", "ctrl+q", "Quit. If work is running, it asks first"),
    ),
    *_scope(
        "composer",
        ("send", "enter", "Send, or steer the running turn"),
        ("queue", "alt+q", "Queue a follow-up for after the running turn"),
        ("newline", "ctrl+j shift+enter alt+enter ctrl+enter", "Insert a newline"),
        ("complete", "tab", "Take the completion"),
        ("dismiss", "escape", "Close the menu or the history search"),
        ("up", "up", "Go up a row, or to the previous prompt"),
        ("down", "down ctrl+n", "Go down a row, or to the next prompt"),
        ("search_history", "ctrl+r", "Search earlier prompts"),
        ("left", "left ctrl+b", "Go left"),
        ("right", "right ctrl+f", "Go right"),
        ("word_left", "ctrl+left alt+left alt+b", "Go a word left"),
        ("word_right", "ctrl+right alt+right alt+f", "Go a word right"),
        ("line_start", "home ctrl+a", "Go to the start of the line"),
        ("line_end", "end ctrl+e", "Go to the end of the line"),
        ("start", "ctrl+home", "Go to the start of the draft"),
        ("end", "ctrl+end", "Go to the end of the draft"),
        ("select_left", "shift+left", "Select to the left"),
        ("select_right", "shift+right", "Select to the right"),
        ("select_up", "shift+up", "Select a row up"),
        ("select_down", "shift+down", "Select a row down"),
        ("select_word_left", "ctrl+shift+left alt+shift+left", "Select a word left"),
        ("select_word_right", "ctrl+shift+right alt+shift+right", "Select a word right"),
        ("select_line_start", "shift+home", "Select to the start of the line"),
        ("select_line_end", "shift+end", "Select to the end of the line"),
        ("select_start", "ctrl+shift+home", "Select to the start of the draft"),
        ("select_end", "ctrl+shift+end", "Select to the end of the draft"),
        ("select_all", "alt+a super+a", "Select the whole draft"),
        ("delete_left", "backspace shift+backspace ctrl+h", "Delete to the left"),
        ("delete_right", "delete", "Delete to the right"),
        ("delete_or_quit", "ctrl+d", "Delete to the right, or quit if the draft is empty"),
        ("kill_token_left", "ctrl+w", "Kill back to the previous space"),
        ("kill_word_left", "alt+backspace ctrl+backspace", "Kill a word left"),
        ("kill_word_right", "alt+d ctrl+delete alt+delete", "Kill a word right"),
        ("kill_line_start", "ctrl+u", "Kill to the start of the line"),
        ("kill_line_end", "ctrl+k", "Kill to the end of the line"),
        ("yank", "ctrl+y", "Insert what was last killed"),
        ("yank_older", "alt+y", "Swap what was just yanked for an older kill"),
        ("transpose", "alt+t", "Swap the characters around the cursor"),
        ("undo", "ctrl+z ctrl+underscore ctrl+slash ctrl+shift+minus super+z", "Undo"),
        ("redo", "alt+z ctrl+shift+z shift+super+z", "Redo"),
        ("copy", "alt+w super+c", "Copy the selection, or the whole draft"),
        ("cut", "ctrl+x super+x", "Cut the selection"),
        ("paste", "ctrl+v alt+v", "Paste the clipboard's image, or else its text"),
        ("unfold", "alt+o", "Open the nearest folded paste"),
        ("edit_externally", "ctrl+g", "Edit the draft in $EDITOR"),
    ),
    *_scope(
        "transcript",
        ("previous", "up k", "Go to the previous block"),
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
        ("edit", "e ctrl+g", "Edit this hunk's new lines in $EDITOR", "edit"),
        ("open", "o", "Open the file at this hunk", "open file"),
        ("apply", "enter", "Apply every hunk that is not rejected", "apply"),
        (
            "apply_always",
            "a",
            "Apply, and accept edits for the rest of the session",
            "apply, and accept edits this session",
        ),
        ("reject_all", "escape", "Reject the whole patch", "reject all"),
    ),
    *_scope(
        "approval",
        ("once", "y", "Allow this once", "once"),
        ("session", "s", "Allow for the rest of the session", "session"),
        ("always", "a", "Allow, and save the rule for later sessions too", "always"),
        ("edit_rule", "e", "Edit the rule before it is kept", "edit rule"),
        ("deny", "n escape", "Deny", "deny"),
        ("explain", "w", "Deny and say why", "say why"),
        ("escalate", "u", "Run the command this once, outside the sandbox"),
        ("scroll_up", "up k", "Scroll the request up"),
        ("scroll_down", "down j", "Scroll the request down"),
    ),
    *_scope(
        "picker",
        ("previous", "up ctrl+p", "Go to the previous choice", "move"),
        ("next", "down ctrl+n", "Go to the next choice"),
        ("page_up", "pageup", "Go up a page"),
        ("page_down", "pagedown", "Go down a page"),
        ("scroll_up", "shift+up", "Scroll the details up"),
        ("scroll_down", "shift+down", "Scroll the details down"),
        ("choose", "enter", "Take this choice", "choose"),
        ("cancel", "escape ctrl+c", "Close without choosing", "cancel"),
    ),
    *_scope(
        "pager",
        ("up", "up k", "Go up in the list, or scroll the text up"),
        ("down", "down j", "Go down in the list, or scroll the text down"),
        ("page_up", "pageup b", "Go up a page"),
        ("page_down", "pagedown space", "Go down a page"),
        ("top", "home g", "Go to the start"),
        ("bottom", "end G", "Go to the end"),
        ("read", "enter right l", "Move from the list into the text"),
        ("list", "left h", "Move from the text to the list"),
        ("previous_section", "shift+tab p", "Go to the previous section, file, agent or job"),
        ("next_section", "tab", "Go to the next section, file, agent or job"),
        ("previous_hunk", "left_square_bracket", "Go to the previous hunk of a diff"),
        ("next_hunk", "right_square_bracket", "Go to the next hunk of a diff"),
        ("search", "slash", "Search"),
        ("next_match", "n", "Go to the next match or, with no search, to the next section"),
        ("previous_match", "N", "Go to the previous match"),
        ("open", "o", "Open the changed file at this hunk"),
        ("stop", "x", "Stop the agent or the job"),
        ("raw", "r", "Show the request as raw JSON, or expand an agent's rows"),
        ("copy", "y c", "Copy the section's text"),
        ("close", "escape q", "Clear the search, go back to the list, or close"),
    ),
    *_scope(
        "context",
        ("pin", "p", "Pin the item, so that it is never folded or summarised; or unpin it", "pin"),
        ("drop", "d x delete", "Drop the item from the context, or bring it back", "drop"),
        ("restore", "u", "Restore a dropped, folded or pinned item", "restore"),
        ("refresh", "r", "Replace a file's lines by what they are now", "refresh"),
        ("open", "enter space", "Give the content the whole view", "read"),
        ("filter", "slash", "Find items by label, kind or state", "find"),
        ("sort", "s", "Sort by size, or by the order of the request", "sort"),
        ("beside", "b", "Keep the list beside the transcript, or take it away", "beside"),
        ("up", "up k", "Go up"),
        ("down", "down j", "Go down"),
        ("page_up", "pageup", "Go up a page"),
        ("page_down", "pagedown", "Go down a page"),
        ("top", "home g", "Go to the first item"),
        ("bottom", "end G", "Go to the last item"),
        ("scroll_up", "shift+up K", "Scroll the content up"),
        ("scroll_down", "shift+down J", "Scroll the content down"),
        ("close", "escape q", "Leave the content, clear the filter, or close", "close"),
    ),
    *_scope(
        "browser",
        ("filter", "slash", "Find by name; in a text, search it", "find"),
        ("search", "s ctrl+s", "Search the contents of what is listed", "search"),
        ("go", "colon", "Go to an address, a path or a line", "go to"),
        ("select", "v space", "Start or drop a selection of lines", "select"),
        ("select_up", "shift+up K", "Select a line up"),
        ("select_down", "shift+down J", "Select a line down"),
        ("mention", "m at", "Insert the mention of the item or the lines", "mention"),
        ("address", "a", "Insert the address", "address"),
        ("copy", "y c", "Copy the selected lines, or else the address", "copy"),
        ("edit", "e", "Open in $EDITOR", "edit"),
        ("reference", "r", "Save the lines or the file as a reference", "reference"),
        ("directive", "d", "Write a directive on the lines or the file", "directive"),
        ("retag", "t", "Change a reference's tags", "retag"),
        ("delete", "x delete", "Delete a reference", "delete"),
        ("source", "p", "Switch Markdown between rendered and source", "source"),
        ("next_mark", "n", "Go to the next marked lines of the file", "marks"),
        ("previous_mark", "N", "Go to the previous marked lines"),
        ("resume", "R", "Resume the saved session", "resume"),
        ("zoom", "z", "Give the text the whole width"),
        ("open", "enter right l", "Open the folder, or move into the text", "open"),
        ("leave", "left h backspace", "Go out to the list, or to the folder above"),
        ("switch", "tab shift+tab", "Switch between the list and the text"),
        ("home", "tilde", "Go to the files"),
        ("previous_tab", "less_than_sign", "Go to the previous tab"),
        ("next_tab", "greater_than_sign", "Go to the next tab"),
        ("back", "left_square_bracket alt+left", "Go back"),
        ("forward", "right_square_bracket alt+right", "Go forward"),
        ("up", "up k", "Go up"),
        ("down", "down j", "Go down"),
        ("page_up", "pageup ctrl+u", "Go up a page"),
        ("page_down", "pagedown ctrl+d", "Go down a page"),
        ("top", "home g", "Go to the start"),
        ("bottom", "end G", "Go to the end"),
        ("refresh", "ctrl+r", "Read everything again"),
        ("help", "question_mark f1", "Show these keys", "help"),
        ("cancel", "escape ctrl+c", "Drop the selection or the results, or close", "close"),
        ("close", "q ctrl+o", "Close the browser"),
    ),
)

_KEY_LABELS = {
    "escape": "Esc",
    "slash": "/",
    "question_mark": "?",
    "colon": ":",
    "underscore": "_",
    "at": "@",
    "tilde": "~",
    "less_than_sign": "<",
    "greater_than_sign": ">",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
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
        return [(self._hinted(each), each.hint) for each in shown if self._keys[each.name]]

    def _hinted(self, action: Action) -> str:
        """An action's key. Moving takes two, so both are named."""
        label = self.label(action.name)
        if action.hint != "move":
            return label
        other = self.label(f"{action.scope}.next")
        return label + other if len(label + other) <= 2 else f"{label}/{other}"
