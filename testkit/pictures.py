"""Turns a Textual screenshot into a PNG, to look at. Needs `rsvg-convert` and Fira Code."""

import re
import subprocess
from html import unescape
from pathlib import Path

from rich.cells import cell_len, split_graphemes

CELL_WIDTH, CELL_HEIGHT, ASCENT = 12.2, 24.4, 18.5  # in the SVG that rich exports
_BLOCKS = {"█": (0, 1), "▀": (0, 0.5), "▄": (0.5, 0.5)}  # top and height; a font leaves seams
_RUN = re.compile(r'<text class="([^"]+)" x="([\d.]+)" y="([\d.]+)" textLength[^>]*>([^<]*)</text>')


def write_png(svg, path):
    """Write the picture of `App.export_screenshot()`, and return its path."""
    command = ["rsvg-convert", "--output", str(path)]
    subprocess.run(command, input=_RUN.sub(_on_the_grid, svg).encode(), check=True, timeout=60)
    return Path(path)


def _on_the_grid(run):
    """librsvg ignores `textLength` and joins ligatures, so each character is placed by itself."""
    style, x, y, text = run[1], float(run[2]), run[3], unescape(run[4])
    placed = []
    for start, end, _ in split_graphemes(text)[0]:
        glyph = text[start:end]
        if glyph in _BLOCKS:
            top, height = (CELL_HEIGHT * share for share in _BLOCKS[glyph])
            box = f'x="{x:.1f}" y="{float(y) - ASCENT + top:.1f}" height="{height + 0.3:.1f}"'
            placed.append(f'<rect class="{style}" {box} width="13" shape-rendering="crispEdges"/>')
        elif not glyph.isspace():
            entities = "".join(f"&#{ord(character)};" for character in glyph)
            placed.append(f'<text class="{style}" x="{x:.1f}" y="{y}">{entities}</text>')
        x += cell_len(glyph) * CELL_WIDTH
    return "".join(placed)
