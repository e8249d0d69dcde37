"""The commands that people bring from other clients. A skill of the same name comes first."""

from msgspec import Struct


class Alias(Struct, frozen=True):
    names: str
    means: str = ""  # one of our commands, with any argument
    instead: str = ""  # or else a sentence on what to use


TABLE = (
    Alias("clear reset", "new"),
    Alias("exit q", "quit"),
    Alias("continue history", "resume"),
    Alias("session", "sessions"),
    Alias("branch clone", "fork"),
    Alias("name title", "rename"),
    Alias("checkpoint timeline tree", "rewind"),
    Alias("redo", "rewind undo"),
    Alias("summarize", "compact"),
    Alias("models scoped-models", "model"),
    Alias("reasoning thinking variants", "effort"),
    Alias("connect auth", "login"),
    Alias("approvals", "mode"),
    Alias("allowed-tools", "permissions"),
    Alias("usage stats", "cost"),
    Alias("agent subagents", "agents"),
    Alias("bashes ps tasks", "jobs"),
    Alias("mcps", "mcp"),
    Alias("themes", "theme"),
    Alias("hotkeys keybindings keymap", "help"),
    Alias("add-dir", instead="Start mevedel with --add-dir PATH to work in another folder too."),
    Alias(
        "config settings",
        instead="Settings are in ~/.config/mevedel/config.toml (on macOS, under "
        "~/Library/Application Support), and in a project's .mevedel/config.toml.",
    ),
    Alias("details", instead="Click a row to expand it, or press Ctrl+↑ and then Enter."),
    Alias("doctor", instead="Run `mevedel doctor` in a shell, or `!mevedel doctor` here."),
    Alias("editor", instead="Ctrl+G opens the draft in your editor."),
    Alias("hooks", instead="Hooks are set under [[hooks]] in config.toml."),
    Alias(
        "memory", instead="/context lists the instructions and memory, and /remember adds a fact."
    ),
    Alias("mention", instead="Type @ and part of a file's name to attach it."),
    Alias("sandbox", instead="/permissions shows what the sandbox and the rules allow."),
    Alias("share", instead="Nothing is uploaded from here, but /export writes a file to share."),
    Alias("terminal-setup", instead="Ctrl+J inserts a newline in every terminal."),
    Alias("todos", instead="The model's checklist shows above the composer while it has one."),
    Alias("vim", instead="For vi keys, set `vi = true` in config.toml."),
)
ALIASES = {name: alias for alias in TABLE for name in alias.names.split()}
