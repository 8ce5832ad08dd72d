"""Lines, dots and words on Pillow images, which redraw several times as fast as matplotlib's figures."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import matplotlib
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw, ImageFont

from ..geometry import Array
from .style import INK

_FRACTION_BITS = 4  # OpenCV takes fixed-point coordinates


@cache
def font(size: int = 13) -> ImageFont.FreeTypeFont:
    """The typeface of matplotlib's figures."""
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"), size)


def lines(pixels: Array, segments_uv: ArrayLike, color: str, width: int = 1) -> None:
    """Draw smooth segments (..., 2, 2) into an RGB array, skipping those with NaN."""
    segments = np.asarray(segments_uv).reshape(-1, 2, 2)
    segments = segments[(np.abs(segments) < 1e6).all(axis=(1, 2))]
    fixed = np.rint((segments - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(pixels, list(fixed), False, ImageColor.getrgb(color), width, cv2.LINE_AA, _FRACTION_BITS)


def dots(pixels: Array, uv: Array, colors: str | Array, size: int = 2) -> None:
    """Draw square dots at `uv` (N, 2) into an RGB array, in one colour or in RGB bytes (N, 3)."""
    height, width = pixels.shape[:2]
    corner = uv - (size - 1) / 2
    inside = ((corner >= 0) & (corner < (width - size + 1, height - size + 1))).all(axis=1)
    u, v = corner[inside].astype(int).T
    rgb = ImageColor.getrgb(colors) if isinstance(colors, str) else colors[inside]
    for down, right in np.ndindex(size, size):
        pixels[v + down, u + right] = rgb


def label(
    image: Image.Image, text: str, at: tuple[float, float] = (5, 4), color: str = INK, size: int = 13, swatch: str = ""
) -> None:
    """Write on a white tag, so that it reads on any photograph, after a square of the colour `swatch`."""
    pen, (x, y), indent = ImageDraw.Draw(image), at, size + 3 if swatch else 0
    pen.rectangle((x - 3, y - 2, x + indent + font(size).getlength(text) + 3, y + size + 4), fill="white")
    if swatch:
        pen.rectangle((x, y + 2, x + size - 2, y + size), fill=swatch)
    pen.text((x + indent, y), text, fill=color, font=font(size))


def grid(rows: Sequence[Sequence[Image.Image]], title: str = "", gap: int = 4) -> Image.Image:
    """Lay images out in rows on white, under a title."""
    top = 28 if title else 0
    widths = [sum(image.width + gap for image in row) - gap for row in rows]
    heights = [max(image.height for image in row) + gap for row in rows]
    sheet = Image.new("RGB", (max(widths), top + sum(heights) - gap), "white")
    ImageDraw.Draw(sheet).text((sheet.width / 2, 5), title, fill=INK, font=font(15), anchor="ma")
    for row, width, height in zip(rows, widths, heights, strict=True):
        left = (sheet.width - width) // 2
        for image in row:
            sheet.paste(image, (left, top))
            left += image.width + gap
        top += height
    return sheet


def legend(colors: dict[str, str], width: int) -> Image.Image:
    """A strip of coloured squares with their names, wrapped to `width` pixels."""
    places, left, top = [], 6.0, 4
    for name in colors:
        length = 32 + font().getlength(name)
        if left + length > width:
            left, top = 6, top + 20
        places.append((left, top))
        left += length
    strip = Image.new("RGB", (width, top + 20), "white")
    pen = ImageDraw.Draw(strip)
    for (name, color), (x, y) in zip(colors.items(), places, strict=True):
        pen.rectangle((x, y + 2, x + 11, y + 13), fill=color)
        pen.text((x + 16, y), name, fill=INK, font=font())
    return strip
