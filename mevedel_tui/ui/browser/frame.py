"""The whole screen as lines: the places on top, the list beside its preview, and the footer."""

from collections.abc import Hashable

from rich.segment import Segment

from ...resolver.addresses import is_address
from ...values.actions import ACTIONS, Keymap
from ...values.text import one_line
from ..text.chrome import hints_line, spread
from ..text.lines import Line, cells, hang, wrap
from ..text.palette import Palette
from ..text.scroll import Scroll
from .browser import Browser
from .items import TABS, Item, session_of, tab_name, tab_of
from .lists import list_sheet, place_title
from .notices import help_rows
from .pane import PaneContent, pane, tail
from .preview import PreviewPane
from .prompt import QueryPrompt

SIDE_BY_SIDE_FROM = 100  # columns; below this, an open text takes them all
SMALLEST = (40, 8)
MESSAGE_ROWS = 4

_WORDS = {action.name: action.hint for action in ACTIONS}
_PLACEHOLDERS = {
    "filter": "a few letters of a name",
    "search": "text, or /a regex/",
    "go": "a path, an address or a line",
}
_PROMPT_WORDS = {"filter": ("open", "keep"), "search": ("results", ""), "go": ("go", "complete")}
_INDENT = Segment("  ")


class Frame:
    """Draws the browser. It holds only the state of the view, such as how far a list scrolled."""

    def __init__(self, browser: Browser, keymap: Keymap, palette: Palette) -> None:
        self.preview = PreviewPane(browser, keymap, palette)
        self.prompt: QueryPrompt | None = None
        self.help: Scroll | None = None  # while it is open
        self.zoomed = False
        self.top = 1  # the screen row of the panes' first lines
        self.height = 22  # of their insides
        self.divide = 0  # the first column of the preview
        self._browser = browser
        self._keymap = keymap
        self._palette = palette
        self._list_tops: dict[Hashable, int] = {}

    @property
    def list_top(self) -> int:
        """The first entry in view. A list that is seen again is where it was left."""
        return self._list_tops.get(self._list_key, 0)

    def lines(self, width: int, height: int) -> list[Line]:
        width, height = max(width, SMALLEST[0]), max(height, SMALLEST[1])
        tabs = self._tabs()
        header = [tabs] if cells(tabs) <= width and height >= 20 else []
        last = self._footer(width)
        self.top, self.height = len(header) + 1, max(1, height - len(header) - len(last) - 2)
        return [
            *header,
            *(self._help(self.help, width) if self.help else self._panes(width)),
            *last,
        ]

    def scroll_list(self, rows: int) -> None:
        """Move the view and the cursor together."""
        self._list_tops[self._list_key] = self.list_top + rows
        self._browser.listing.move(rows)

    def open_help(self) -> None:
        self.help = Scroll([self._help_rows])

    def end_prompt(self) -> None:
        """Stop typing, and leave the results in the list."""
        if self.prompt:
            self.prompt.keep()
        self.prompt = None

    def tab_at(self, x: int) -> Item | None:
        for tab in TABS:
            if (x := x - len(_label(tab))) < 0:
                return tab
        return None

    def _tabs(self) -> Line:
        palette, here = self._palette, tab_of(self._browser.listing.place)
        current = palette.heading + palette.selection
        return [Segment(_label(tab), current if tab is here else palette.muted) for tab in TABS]

    @property
    def _list_key(self) -> Hashable:
        listing = self._browser.listing
        return listing.place.name, listing.place.target, listing.asked, listing.query

    def _footer(self, width: int) -> list[Line]:
        keymap, palette = self._keymap, self._palette
        message = _message(*self._browser.message, width, palette)
        if self.prompt:
            return [*message, _prompt(self.prompt, keymap, width, palette)]
        if self.help:
            pairs = [
                (keymap.label("browser.down"), "scroll"),
                (keymap.label("browser.cancel"), "back"),
            ]
            return [[_INDENT, *hints_line(pairs, width - 2, palette)]]
        return message or [_keys(self._browser, keymap, width, palette)]

    def _help_rows(self, width: int) -> list[Line]:
        return help_rows(self._keymap, width, self.height, self._palette)

    def _help(self, scroll: Scroll, width: int) -> list[Line]:
        scroll.forget()  # its columns depend on the height too
        rows, count = scroll.window(width - 2, self.height), len(self._help_rows(width - 2))
        extent = scroll.top[1] / count, (scroll.top[1] + self.height) / count
        sheet = PaneContent("Keys", rows, "more below" if scroll.below else "", extent)
        return pane(sheet, width - 2, self.height, True, self._palette)

    def _panes(self, width: int) -> list[Line]:
        listing, height, palette = self._browser.listing, self.height, self._palette
        self.divide = self._list_width(width)
        inner = width - self.divide - 2
        self.preview.follow(inner, height)
        right = pane(self.preview.sheet, inner, height, listing.inside, palette)
        if not self.divide:
            return right
        sheet, top = list_sheet(listing, self.list_top, self.divide - 2, height, palette)
        self._list_tops[self._list_key] = top
        left = pane(sheet, self.divide - 2, height, not listing.inside, palette)
        return [[*one, *other] for one, other in zip(left, right, strict=True)]

    def _list_width(self, width: int) -> int:
        """The width of the list's pane. Results are whole paths and lines, so they get more."""
        listing = self._browser.listing
        if listing.inside and self.zoomed != (width < SIDE_BY_SIDE_FROM):
            return 0
        if listing.asked in ("filter", "search"):
            return min(width * 9 // 20, 80)
        return min(max(28, width * 3 // 10), width // 2, 46)


def cancel_closes(browser: Browser) -> bool:
    """Whether Esc closes the browser. A text that a link opened is left in one step too."""
    listing = browser.listing
    if listing.reader and listing.reader.selection:
        return False
    return browser.at_the_link or not (listing.inside or listing.asked)


def _label(tab: Item) -> str:
    return f" {tab_name(tab)} "


def _message(text: str, level: str, width: int, palette: Palette) -> list[Line]:
    if not text:
        return []
    mark, ink = ("✗", palette.error) if level == "error" else ("·", palette.success)
    rows = wrap([Segment(one_line(text[: MESSAGE_ROWS * width]), ink)], width - 5)
    return hang(rows[:MESSAGE_ROWS], [Segment(f"  {mark} ", ink)])


def _keys(browser: Browser, keymap: Keymap, width: int, palette: Palette) -> Line:
    """The keys that are of most use here. Those that do not fit are left to the help."""
    leave = "close" if cancel_closes(browser) else "back"
    always = [(keymap.label("browser.help"), "help"), (keymap.label("browser.cancel"), leave)]
    names = (f"browser.{name}" for name in _useful(browser))
    right = [*hints_line(always, width, palette), _INDENT]
    pairs = [(keymap.label(name), _WORDS[name]) for name in names]
    # `hints_line` keeps its last hint longest, and here that is the least useful one.
    while pairs and cells(hints_line(pairs, 2 * width, palette)) + cells(right) + 4 > width:
        pairs.pop()
    return spread([_INDENT, *hints_line(pairs, width, palette)], right, width)


def _useful(browser: Browser) -> list[str]:
    """The most useful first."""
    listing, reader = browser.listing, browser.reader
    markdown = ["source"] if reader and reader.can_render else []
    saved = ["retag", "delete"] if listing.current and listing.current.reference else []
    saved += ["resume"] if listing.current and session_of(listing.current.target) else []
    if reader and reader.selection:
        return ["mention", "reference", "directive", "copy", "address", "edit"]
    if listing.inside and reader and reader.text:
        marks = ["next_mark"] if browser.marks_of(reader) else []
        own = [] if is_address(reader.target) else ["reference", "directive"]
        always = ["filter", "go", "edit", "copy"]
        return ["select", "mention", *saved, *marks, *own, *markdown, *always]
    if listing.inside:
        return ["mention", *saved, "address", "copy", "go"]
    return ["open", *saved, "filter", "search", "go", "mention", "address", "copy", "edit"]


def _prompt(prompt: QueryPrompt, keymap: Keymap, width: int, palette: Palette) -> Line:
    scope = tail(place_title(prompt.scope), width // 4)
    label = {"filter": "Find", "search": f"Search {scope}", "go": "Go to"}[prompt.asked]
    opening = [Segment(f"  {label} › ", palette.heading)]
    keys = map(keymap.label, ("picker.choose", "composer.complete", "picker.cancel"))
    words = (*_PROMPT_WORDS[prompt.asked], "cancel")
    hints = [(key, word) for key, word in zip(keys, words, strict=True) if word]
    typed = prompt.input.line(width - cells(opening), palette, _PLACEHOLDERS[prompt.asked])
    left = [*opening, *typed]
    right = hints_line(hints, width - cells(left) - 4, palette)
    return spread(left, [*right, _INDENT] if right else [], width)
