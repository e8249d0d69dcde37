"""The dialog in which the user accepts or rejects each hunk of a patch, and can say why."""

from rich.segment import Segment
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widgets import Input, Static

from ..controller.review import Review
from ..rendering.lines import Line
from ..rendering.palette import Palette
from ..values.actions import Keymap
from ..values.approvals import Answer, Approval
from ..values.entries import ROOT
from ..values.text import counted, one_line
from .guard import GuardedScreen
from .review_pages import counts, language
from .review_views import DiffView, FileList, Moved

FILE_LIST_FROM = 120  # columns


class ReviewScreen(GuardedScreen[Answer]):
    DEFAULT_CSS = """
    ReviewScreen {
        background: $background;
        overflow: hidden;
        #frame {
            border: round $accent;
            border-title-color: $foreground;
            border-subtitle-color: $text-muted;
        }
        #reason { margin: 0 1 1 1; max-height: 3; color: $text-muted; }
        FileList { width: 25%; max-width: 48; height: 1fr; border-right: solid $border-blurred; }
        DiffView { width: 1fr; height: 1fr; padding: 0 1; }
        Input, Input:focus {
            display: none;
            border: round $accent;
            border-title-color: $foreground;
            background: $background;
            background-tint: $background 0%;
            padding: 0 1;
        }
        #hints { height: 1; padding: 0 2; }
    }
    """

    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette) -> None:
        super().__init__()
        self.review = Review(approval)
        self._approval = approval
        self._keymap = keymap
        self._palette = palette
        self._of_whole = False  # whether the reason being typed is for the whole patch
        self._frame = Vertical(id="frame")
        self._files = FileList(self.review, palette)
        self._diff = DiffView(self.review, palette)
        self._why = Input(select_on_focus=False)
        self._why.cursor_blink = False
        self._hints = Static(id="hints")

    def compose(self) -> ComposeResult:
        self._frame.border_title = self._title()
        self._size_up(self.app.size.width)
        with self._frame:
            if self._approval.reason:
                yield Static(
                    Text(one_line(f"Asking because {self._approval.reason}.")), id="reason"
                )
            yield Horizontal(self._files, self._diff)
        yield self._why
        yield self._hints

    def on_resize(self, event: events.Resize) -> None:
        self._size_up(event.size.width)

    def guard_changed(self) -> None:
        self._show_hints()

    def on_moved(self, _: Moved) -> None:
        self._draw()

    def on_key(self, event: events.Key) -> None:
        if self._why.display:
            handled = self._explaining_key(event)
        else:
            handled = self._perform(self._keymap.action("review", event.key) or self._app(event))
        if handled:
            event.stop().prevent_default()
            self._draw()

    def _app(self, event: events.Key) -> str | None:
        return self._keymap.action("app", event.key)

    def _perform(self, action: str | None) -> bool:
        review = self.review
        match action:
            case "previous" | "next":
                self._diff.step(1 if action == "next" else -1)
            case "previous_file" | "next_file":
                review.move_file(1 if action == "next_file" else -1)
            case "page_up" | "page_down":
                self._diff.page(1 if action == "page_down" else -1)
            case "accept":
                review.accept()
            case "reject":
                review.reject()
            case "explain":
                self._open_explanation()
            case "apply" | "apply_always":
                self.dismiss(review.answer(always=action == "apply_always"))
            case "reject_all":
                self.dismiss(review.refusal())
            case _:
                return False
        return True

    def _explaining_key(self, event: events.Key) -> bool:
        if event.key == "escape":
            self._close_explanation()
        elif event.key == "tab":
            self._ask_why(not self._of_whole)
        elif event.key == "enter" and self._of_whole:
            self.dismiss(self.review.refusal(self._why.value))
        elif event.key == "enter":
            self.review.reject(self._why.value)
            self._close_explanation()
        elif event.is_printable:  # typed before the field had the focus
            self._why.insert_text_at_cursor(event.character or "")
        else:
            return False
        return True

    def _open_explanation(self) -> None:
        self._why.value = self.review.why
        self._why.cursor_position = len(self._why.value)
        self._why.display = True
        self._ask_why(of_whole=False)
        self.set_focus(self._why, scroll_visible=False)

    def _ask_why(self, of_whole: bool) -> None:
        self._of_whole = of_whole
        self._why.border_title = f"Why reject {'the whole patch' if of_whole else 'this hunk'}?"

    def _close_explanation(self) -> None:
        self.set_focus(None)
        self._why.display = False

    def _size_up(self, width: int) -> None:
        self._files.display = width >= FILE_LIST_FROM and len(self.review.diffs) > 1

    def _draw(self) -> None:
        self._diff.follow()
        self._files.follow()
        self._frame.border_subtitle = self._status()
        self._show_hints()

    def _title(self) -> Text:
        diffs, conversation = self.review.diffs, self._approval.conversation
        author = "" if conversation == ROOT else f" from {one_line(conversation)}"
        title = Segment(f"Review patch{author}", self._palette.heading)
        total = counts(tuple(hunk for diff in diffs for hunk in diff.hunks), self._palette)
        text = _text([title, Segment(f"  {counted(len(diffs), 'file')}  "), *total])
        text.rstrip()
        return text

    def _status(self) -> Text:
        review = self.review
        parts = (
            "more below" if self._diff.more_below else "",
            f"hunk {review.cursor + 1:,} of {len(review):,}",
            f"{len(review.rejected)} rejected" if review.rejected else "",
            one_line(language(review.diff(review.cursor))),
        )
        return Text(" · ".join(filter(None, parts)))

    def _show_hints(self) -> None:
        palette = self._palette
        if self.guarded and self.typing:
            hints = Text("Your keys still go to the draft. Pause to review.", palette.warning)
        else:
            pairs = (
                Text.assemble((key, palette.accent), " ", (word, palette.muted))
                for key, word in self._hint_pairs()
            )
            hints = Text("  ").join(pairs)
        if hints != self._hints.content:
            self._hints.update(hints, layout=False)

    def _hint_pairs(self) -> list[tuple[str, str]]:
        if not self._why.display:
            return self._keymap.hints("review")
        other = "reject only this hunk" if self._of_whole else "reject the whole patch"
        return [("Enter", "confirm"), ("Tab", other), ("Esc", "back")]


def _text(line: Line) -> Text:
    return Text.assemble(*((segment.text, segment.style or "") for segment in line))
