"""An image as cells, two pixels to each. Without colour, it is drawn in shades."""

import io
from itertools import groupby
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from ..text.lines import Line, hang
from ..text.palette import Palette
from .pane import PaneContent
from .preview_state import Picture

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_CELLS = 5000  # each has colours of its own, and more would be slow to send

_SHADES = " ░▒▓█"
_LARGEST_SCALE = 4  # an icon is enlarged, but not into a poster


class PictureView:
    def __init__(self, picture: Picture, title: str, palette: Palette) -> None:
        self._picture = picture
        self._title = title
        self._palette = palette
        self._size = self._drawn_size = (0, 0)
        self._rows: list[Line] = []

    def fit(self, width: int, height: int) -> tuple[int, int] | None:
        self._size = width, height
        return None if self._size == self._drawn_size else self._size

    def prepare(self) -> None:
        width, height = self._size
        image = self._scaled(max(1, width - 2), height * 2)
        draw = _shades if self._palette.name == "plain" else _half_blocks
        rows = hang(draw(image), [Segment(" " * ((width - image.width) // 2))])
        above: list[Line] = [[]] * ((height - len(rows)) // 2)
        self._rows, self._drawn_size = above + rows, (width, height)

    def content(self) -> PaneContent:
        status = self._picture.note.rpartition(" is a ")[2].removesuffix(".")
        return PaneContent(self._title, self._rows, status)

    def _scaled(self, width: int, height: int) -> "Image":
        from PIL import Image

        with Image.open(io.BytesIO(self._picture.data)) as image:
            affordable = (2 * MAX_CELLS / (image.width * image.height)) ** 0.5
            scale = min(width / image.width, height / image.height, affordable, _LARGEST_SCALE)
            size = max(1, int(image.width * scale)), max(1, int(image.height * scale / 2)) * 2
            image.draft(None, size)
            method = Image.Resampling.NEAREST if scale >= 2 else Image.Resampling.BOX
            small = image.convert("RGBA").resize(size, method)
        ground = Image.new("RGBA", size, self._palette.colours.background or "grey")
        return Image.alpha_composite(ground, small).convert("RGB")


def _half_blocks(image: "Image") -> list[Line]:
    data = image.tobytes()
    pixels = [data[at : at + 3] for at in range(0, len(data), 3)]
    rows = [pixels[at : at + image.width] for at in range(0, len(pixels), image.width)]
    return [
        [
            Segment("▀" * len(list(run)), _cell(*pair))
            for pair, run in groupby(zip(upper, lower, strict=True))
        ]
        for upper, lower in zip(rows[::2], rows[1::2], strict=True)
    ]


def _cell(upper: bytes, lower: bytes) -> Style:
    return Style.from_color(Color.from_rgb(*upper), Color.from_rgb(*lower))


def _shades(image: "Image") -> list[Line]:
    greys = image.convert("L").resize((image.width, image.height // 2)).tobytes()
    text = "".join([_SHADES[grey * len(_SHADES) // 256] for grey in greys])
    return [[Segment(text[at : at + image.width])] for at in range(0, len(text), image.width)]
