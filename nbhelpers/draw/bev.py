"""Pictures of BEVFormer's grid, in Pillow so that sliders are quick. A BEV has row 0 behind the car."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw, ImageOps

from ..bevformer import REACH, camera_counts
from ..dataset import CAMERAS
from ..geometry import Array, Boxes
from . import canvas
from .style import GREY, INK, SENSOR_COLORS
from .top import EGO_OUTLINE, footprints

_CAR = np.column_stack([-EGO_OUTLINE[:, 1], EGO_OUTLINE[:, 0] - 0.94])  # in the LiDAR frame


def _pixels(xy: Array, reach: float, size: int) -> Array:
    return (xy * (1, -1) + reach) * size / (2 * reach)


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
        canvas.strokes(pixels, _pixels(footprints(boxes)[:, :-1] - (0, ahead), reach, size), color)
    plot = Image.fromarray(pixels)
    if mark_xy is not None:
        x, y = _pixels(np.subtract(mark_xy, (0, ahead)), reach, size)
        ImageDraw.Draw(plot).ellipse((x - 5, y - 5, x + 5, y + 5), "white", INK, 2)
    marks = np.arange(-200, 201, 20 if reach > 40 else 10 if reach > 10 else 5)
    places = _pixels(np.column_stack([marks, marks - ahead]), reach, size)
    columns, rows = (canvas.ticks(along, marks, size) for along in places.T)
    panel = canvas.with_axes(plot, "LiDAR x, right (m)", "LiDAR y, forward (m)", columns, rows)
    left, top = 4 + canvas.AXES_LEFT, 24
    sheet = ImageOps.expand(panel, (4, top, 10, 0), "white")
    pen = ImageDraw.Draw(sheet)
    pen.rectangle((left - 1, top - 1, left + size, top + size), outline=GREY)
    pen.text((left + size / 2, 4), title, INK, canvas.font(), "ma")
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
