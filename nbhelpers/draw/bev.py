"""Pictures of BEVFormer's grid, in Pillow so that sliders are quick. A BEV has row 0 behind the car."""

from collections.abc import Mapping, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw

from ..bevformer import REACH, camera_counts
from ..dataset import CAMERAS
from ..geometry import Array, Boxes
from . import canvas
from .style import GREY, INK, SENSOR_COLORS
from .top import EGO_OUTLINE, footprints

_LEFT, _TOP, _RIGHT, _BOTTOM = 52, 24, 10, 40  # margins, in pixels
_CAR = np.column_stack([-EGO_OUTLINE[:, 1], EGO_OUTLINE[:, 0] - 0.94])  # in the LiDAR frame


def _pixels(xy: Array, reach: float, size: int) -> Array:
    return (xy * (1, -1) + reach) * size / (2 * reach)


@cache
def _empty_axes(reach: float, size: int, ahead: float) -> Image.Image:
    sheet = Image.new("RGB", (_LEFT + size + _RIGHT, _TOP + size + _BOTTOM), "white")
    side = Image.new("RGB", (size, 16), "white")
    ImageDraw.Draw(side).text((size / 2, 0), "LiDAR y, forward (m)", INK, canvas.font(12), "ma")
    sheet.paste(side.rotate(90, expand=True), (2, _TOP))
    pen, bottom = ImageDraw.Draw(sheet), _TOP + size
    pen.rectangle((_LEFT - 1, _TOP - 1, _LEFT + size, bottom), outline=GREY)
    pen.text((_LEFT + size / 2, bottom + 22), "LiDAR x, right (m)", INK, canvas.font(12), "ma")
    step = 20 if reach > 40 else 10 if reach > 10 else 5
    for metres in range(-int((reach + abs(ahead)) // step) * step, int(reach + abs(ahead)) + 1, step):
        x, y = _pixels(np.array([metres, metres - ahead]), reach, size) + (_LEFT, _TOP)
        text = str(metres).replace("-", "−")
        if abs(metres) <= reach:
            pen.line((x, bottom, x, bottom + 4), GREY)
            pen.text((x, bottom + 6), text, INK, canvas.font(11), "ma")
        if abs(metres - ahead) <= reach:
            pen.line((_LEFT - 5, y, _LEFT - 1, y), GREY)
            pen.text((_LEFT - 7, y), text, INK, canvas.font(11), "rm")
    return sheet


def bev_panel(
    colors: Array,
    title: str,
    reach: float = REACH,
    size: int = 390,
    outlines: Mapping[str, Boxes] | None = None,
    mark_xy: ArrayLike | None = None,
    ahead: float = 0,
) -> Image.Image:
    """A BEV of RGB values (rows, columns, 3) from 0 to 255, whose middle is `ahead` metres in front of the LiDAR.

    `outlines` maps a colour to boxes in the LiDAR frame, and `mark_xy` is a place to ring.
    """
    large_cells = len(colors) < size * 0.55 and 2 * reach / len(colors) > 0.25
    how = cv2.INTER_NEAREST_EXACT if large_cells else cv2.INTER_LINEAR  # Large cells stay square.
    pixels = cv2.resize(colors[::-1].clip(0, 255).astype(np.uint8), (size, size), interpolation=how)
    car = np.rint(_pixels(_CAR - (0, ahead), reach, size) * 16 - 8).astype(np.int32)
    cv2.fillPoly(pixels, [car], (255, 255, 255), cv2.LINE_AA, 4)
    cv2.polylines(pixels, [car], True, ImageColor.getrgb(INK), 1, cv2.LINE_AA, 4)
    for color, boxes in (outlines or {}).items():
        stroke = _pixels(footprints(boxes) - (0, ahead), reach, size)
        canvas.lines(pixels, np.stack([stroke[:, :-2], stroke[:, 1:-1]], axis=2), color)
    sheet = _empty_axes(reach, size, ahead).copy()
    sheet.paste(Image.fromarray(pixels), (_LEFT, _TOP))
    pen = ImageDraw.Draw(sheet)
    pen.text((_LEFT + size / 2, 4), title, INK, canvas.font(), "ma")
    if mark_xy is not None:
        x, y = _pixels(np.subtract(mark_xy, (0, ahead)), reach, size) + (_LEFT, _TOP)
        pen.ellipse((x - 5, y - 5, x + 5, y + 5), "white", INK, 2)
    return sheet


def coverage_panel(
    mask: Array, title: str, size: int = 390, mark_xy: ArrayLike | None = None, cameras: Sequence[str] = CAMERAS
) -> Image.Image:
    """Each query in the colour of the camera that serves it: darker for several, black for none."""
    palette = np.array([ImageColor.getrgb(SENSOR_COLORS.get(camera, GREY)) for camera in cameras])
    counts, cells = camera_counts(mask)[:, None], round(mask.shape[1] ** 0.5)
    colors = mask.any(axis=2).T @ palette / np.maximum(counts, 1) * np.where(counts > 1, 0.55, 1)
    return bev_panel(colors.reshape(cells, cells, 3), title, size=size, mark_xy=mark_xy)


def two_times(previous: Array, present: Array) -> Array:
    """Two top views in one: what is bright only in the previous is orange, only in the present blue, in both white."""
    before, now = previous.mean(axis=2), present.mean(axis=2)
    both = (before > 0) & (now > 0)
    return np.dstack([before, (before + now) / 2, now]) * both[..., None] * 1.15


def occupancy(boxes_lidar: Boxes, cells: int) -> Array:
    """Boxes drawn into the grid: the share of each cell that they cover. (rows, columns)."""
    fine = np.zeros((cells * -(-600 // cells),) * 2, dtype=np.float32)
    for outline in (footprints(boxes_lidar)[:, 1:5] + REACH) * len(fine) / (2 * REACH):
        cv2.fillConvexPoly(fine, np.rint(outline * 16 - 8).astype(np.int32), (1.0,), shift=4)
    return cv2.resize(fine, (cells, cells), interpolation=cv2.INTER_AREA)
