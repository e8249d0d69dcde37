"""A small app around the transcript, and entries to fill it with."""

from textual.widgets import Input

from mevedel_tui.ui.text import markdown
from mevedel_tui.ui.text.palette import palette_for
from mevedel_tui.ui.transcript.timeline import Timeline
from mevedel_tui.values.actions import Keymap
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.entries import Prompt, Reply, ToolResult
from mevedel_tui.values.messages import AssistantMessage
from mevedel_tui.widgets.textual_fixes.app import FixedApp
from mevedel_tui.widgets.theme import textual_theme
from mevedel_tui.widgets.transcript import TranscriptView


def prompt(text):
    return Prompt(Draft(text), text)


def reply(text, reasoning="", **fields):
    return Reply(AssistantMessage(text, reasoning), **fields)


def result(tool, title, text="", call_id="call", **fields):
    return ToolResult(call_id, tool, title, text, **fields)


class Host(FixedApp):
    CSS = "Input { height: 1; border: none; } Input:focus { border: none; }"
    AUTO_FOCUS = "Input"

    def __init__(self, entries=(), palette=None, keymap=None, welcome=None):
        palette = palette or palette_for("dark")
        super().__init__(ansi_color=palette.name == "plain" or None)
        self.register_theme(theme := textual_theme(palette))
        self.theme = theme.name
        self.transcript = TranscriptView(keymap or Keymap(), palette, self.write, welcome)
        markdown.load()
        self.transcript.load(Timeline(entries))
        self.opened, self.copied = [], []

    def compose(self):
        yield self.transcript
        yield Input()

    def on_transcript_view_open(self, message):
        self.opened.append((message.target, message.line))

    def on_transcript_view_copy(self, message):
        self.copied.append(message.text)

    def write(self):
        self.screen.set_focus(self.query_one(Input))

    def rows(self):
        """The transcript's lines as they were last drawn."""
        lines = range(self.transcript.size.height)
        return [self.transcript.render_line(y).text.rstrip(" ▐") for y in lines]

    def text(self):
        return "\n".join(self.rows())

    def spot(self, word):
        """Where a word is on screen, if all before it on its line is one cell wide."""
        return next((row.index(word), y) for y, row in enumerate(self.rows()) if word in row)
