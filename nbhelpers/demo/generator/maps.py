"""The raster map of the town."""

from pathlib import Path

import cv2
import numpy as np

from . import town
from .mesh import rectangle
from .schema import MAP_FILE

SIDE_M, _PX_PER_METRE = 560, 10
_SIDE_PX = SIDE_M * _PX_PER_METRE


def write_raster_map(root: Path) -> None:
    """A mask of roads and pavements at 10 cm a pixel, with the global origin at its bottom left."""
    mask = np.zeros((_SIDE_PX, _SIDE_PX), np.uint8)
    along = (-town.EXTENT, town.EXTENT)
    for street in town.STREETS:
        across = (street - town.FRONTS, street + town.FRONTS)
        for strip in (rectangle(along, across, 0), rectangle(across, along, 0)):
            pixels = town.to_global(strip)[:, :2] * (_PX_PER_METRE, -_PX_PER_METRE) + (0, _SIDE_PX)
            cv2.fillConvexPoly(mask, np.rint(pixels).astype(np.int32), (255,))
    (root / MAP_FILE).parent.mkdir(exist_ok=True)
    (root / MAP_FILE).write_bytes(cv2.imencode(".png", mask)[1].tobytes())
