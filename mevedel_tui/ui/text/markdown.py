"""Markdown as styled lines. HTML stays text, and no link hides where it leads."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from ...values.text import one_line, printable
from . import highlighting
from .lines import (
    Fold,
    Line,
    Trim,
    cells,
    clip,
    fill,
    fold,
    fold_indented,
    hang,
    plain,
    shown,
    under,
    wrap,
)
from .links import link_style, linked, parse_link
from .markdown_blocks import DEFINITION, Block, split_blocks
from .palette import Palette
from .tables import Table, repaired, split_cells, table_lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_NESTING = 40  # a block that is nested deeper is shown as its source
MAX_COLUMNS = 50  # and so is a wider table
MAX_PROSE_WIDTH = 120  # longer lines are hard to read
MIN_WIDTH = 12  # nested blocks are not indented once only this much room is left

_EMPHASIS = {"em": Style(italic=True), "strong": Style(bold=True), "s": Style(strike=True)}


def is_loaded() -> bool:
    """Whether the parser is loaded. If not, drawing blocks until it is."""
    return bool(_parser.cache_info().currsize)


def load() -> None:
    _parser().parse("*a* [b](c)\n\n- d")


def warm() -> None:
    """Blocking: does the imports that the first reply would otherwise wait for."""
    load()
    highlighting.load("python")


def markdown_lines(text: str, width: int, palette: Palette) -> list[Line]:
    """A whole document, whose paragraphs flow whatever their line breaks. Blocking."""
    lines: list[Line] = []
    for block in split_blocks(text):
        lines += [[]] if block.gap and lines else []
        lines += block_lines(block, width, palette, flow=True)
    return lines


def block_lines(
    block: Block, width: int, palette: Palette, *, flow: bool = False, highlight: bool = True
) -> list[Line]:
    """One block, without its gap. Line breaks are kept unless it is to `flow`: models mean them."""
    indent = max(0, min(block.indent, width - MIN_WIDTH))
    width -= indent
    if block.kind == "code":
        lines = _fence(block, block.head if highlight else "", width, palette)
    else:
        lines = _Drawing(block, palette, flow).lines(width)
    return hang(lines, [Trim(" " * indent)]) if indent else lines


@cache
def _parser() -> "MarkdownIt":
    from .markdown_rules import Parser

    return Parser(MAX_NESTING)


def _is_slow_to_parse(source: str) -> bool:
    too_deep = "[" * MAX_NESTING in re.sub(r"[^\[\]]+", "", source)
    return too_deep or any(line.count("|") > MAX_COLUMNS + 1 for line in source.split("\n"))


def _with_breaks(cell: Sequence["Token"]) -> Sequence["Token"]:
    """Turn `<br>` into line breaks. In a table, `<br>` is the only way to break a line."""
    for token in cell:
        if token.type == "text":
            token.content = re.sub(r"<br ?/?>", "\n", token.content)
    return cell


def _fence(block: Block, language: str, width: int, palette: Palette) -> list[Line]:
    """Draw a code block. On a tinted ground, or beside a rule where the palette has none."""
    ground = palette.colours.surface
    text = block.text.removesuffix("\n")
    if block.inside:
        source = highlighting.highlight(f"{block.inside}\n{text}", language, palette)[1:]
    else:
        source = highlighting.highlight(text, language, palette)
    rows = [row for line in source for row in fold_indented(line, width - 2)]
    if not block.text.endswith("\n"):
        rows[-1] = [*rows[-1], Fold("")]
    if not block.continues and (ground or block.head):
        label = clip([Trim(block.head, palette.muted)], width - 2)
        rows.insert(0, [Trim(" " * (width - 2 - cells(label)) if ground else ""), *label, Fold("")])
    edge = Trim(" " if ground else "│ ", palette.faint)
    lines = [fill([edge, *row], width, palette.surface) for row in rows]
    foot = [Trim("▀" * width, Style(color=ground)), Fold("")]
    return [*lines, foot] if ground and block.last else lines


class _Drawing:
    """One walk over the tokens of a block."""

    def __init__(self, block: Block, palette: Palette, flow: bool) -> None:
        self._block = block
        self._palette = palette
        self._soft_break = " " if flow else "\n"
        self._tokens: Iterator[Token] = iter(())

    def lines(self, width: int) -> list[Line]:
        block = self._block
        parse = _parser().parseInline if block.kind == "run" else _parser().parse
        source = self._table_source() if block.kind == "table" else block.text.rstrip()
        if block.links:  # a definition is no use of its own label
            source = DEFINITION.sub(lambda line: line[0].replace("[", "\\[", 1), source)
        known = {"references": {label: {"href": to, "title": ""} for label, to in block.links}}
        tokens = [] if _is_slow_to_parse(source) else parse(printable(source), known)
        if not tokens or any(token.level >= MAX_NESTING - 1 for token in tokens):
            return wrap([Segment(shown(block.text).rstrip())], width)
        self._tokens = iter(tokens)
        return self._blocks(width, spaced=True)

    def _table_source(self) -> str:
        block = self._block
        rows = (block.head * block.continues + block.text).removesuffix("\n").split("\n")
        return "\n".join(repaired(row, len(split_cells(rows[0]))) for row in rows)

    def _children(self) -> Iterator["Token"]:
        """Up to the token that closes the container. The caller consumes each child's own."""
        while (token := next(self._tokens, None)) and token.nesting >= 0:
            yield token

    def _blocks(self, width: int, spaced: bool) -> list[Line]:
        lines: list[Line] = []
        for token in self._children():
            spaced = spaced and not token.hidden
            lines += [[]] if lines and spaced else []
            lines += self._draw(token, width)
        return lines

    def _draw(self, token: "Token", width: int) -> list[Line]:
        palette = self._palette
        measure = min(width, MAX_PROSE_WIDTH)
        match token.type:
            case "inline":
                return wrap(self._inline(token.children or ()), measure)
            case "heading_open":
                style = palette.heading if token.tag in ("h1", "h2") else palette.strong
                return [under(line, style) for line in self._blocks(width, spaced=False)]
            case "blockquote_open":
                return self._quote(measure)
            case "bullet_list_open" | "ordered_list_open":
                return self._list(token, measure)
            case "table_open":
                return table_lines(self._table(), width, palette)
            case "fence" | "code_block":
                head = shown("".join(token.info.split()[:1]))
                nested = Block("code", token.content, head)
                return _fence(nested, head if highlighting.is_loaded(head) else "", width, palette)
            case "hr":
                return [[Segment("─" * measure, palette.faint)]]
            case _:
                return self._blocks(width, spaced=False)

    def _quote(self, width: int) -> list[Line]:
        bar: Line = [Trim("▎ ", self._palette.faint)] if width > MIN_WIDTH else []
        lines = self._blocks(width - cells(bar), spaced=True) or [[]]
        return hang([under(line, self._palette.muted) for line in lines], bar, bar)

    def _list(self, token: "Token", width: int) -> list[Line]:
        lines: list[Line] = []
        sources = self._block.text.split("\n")
        for item in self._children():
            bullet = "◦ " if token.level or self._block.indent else "• "
            as_written = item.info or item.markup == "+"  # a plus may mean that a line was added
            text = f"{item.info}{item.markup} " if as_written else bullet
            if box := item.meta.get("box"):
                text = f"{text}{box} " if as_written else f"{box} "
            marker = Segment(text, self._palette.muted)
            lines += [[]] if lines and item.map and not sources[item.map[0] - 1].strip() else []
            if width - len(marker.text) < MIN_WIDTH:
                lines += [*fold([marker], width), *self._blocks(width, spaced=True)]
            else:
                lines += hang(self._blocks(width - len(marker.text), spaced=True) or [[]], [marker])
        return lines

    def _table(self) -> Table:
        rows: list[list[Line]] = []
        alignments = []
        while (token := next(self._tokens)).type != "table_close":
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "th_open":
                alignments.append(str(token.attrs.get("style", "")))
            elif token.type == "inline":
                rows[-1].append(self._inline(_with_breaks(token.children or ())))
        piece = self._block.kind == "table" and self._block.continues
        return Table(rows[0], rows[1:], alignments, self._block.widths, headless=piece)

    def _inline(self, tokens: Sequence["Token"]) -> Line:
        palette = self._palette
        line: Line = []
        styles = [palette.text]
        target, label_start = "", 0
        for token in tokens:
            if token.type == "link_open":
                target, label_start = str(token.attrs["href"]), len(line)
                link = parse_link(target)
                styles.append(styles[-1] + palette.link + (link_style(link) if link else None))
            elif token.nesting > 0:
                styles.append(styles[-1] + _EMPHASIS[token.tag])
            elif token.nesting < 0:
                styles.pop()
                if token.type == "link_close" and plain(line[label_start:]) != target:
                    line.append(Segment(f" ({one_line(target)})", palette.muted))
            else:
                line += self._leaf(token, styles[-1])
        return line

    def _leaf(self, token: "Token", style: Style) -> Line:
        match token.type:
            case "softbreak":
                return [Segment(self._soft_break)]
            case "hardbreak":
                return [Segment("\n")]
            case "code_inline":
                return linked(shown(token.content), style + self._palette.code, self._palette)
            case "image":
                text = f"[image: {token.content}] ({token.attrs['src']})"
                return [Segment(shown(text), self._palette.muted)]
            case _:
                return linked(shown(token.content), style, self._palette)
