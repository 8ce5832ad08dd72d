"""Pictures of faulty predictions, and of what each fault does to a score."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from ..dataset import Capture
from ..geometry import Array, Boxes, transform_boxes
from ..metrics import ScoreTable
from . import canvas
from .cameras import box_edges, photo
from .style import INK, RIGHT, WRONG, figure
from .top import EGO_OUTLINE, footprints

_PANEL_WH = (533, 220)  # as wide as a third of an image
_PIXELS_PER_M = 9


def _from_above(capture: Capture, boxes_global: Boxes, reference: Boxes, color: str) -> Image.Image:
    """The road ahead, with the car at the left edge, and a line from each box to where it will be in a second."""
    width, height = _PANEL_WH
    pixels = np.full((height, width, 3), 245, np.uint8)

    def strokes(points: Array, color: str, thickness: int) -> None:
        uv = (points[..., :2] * (1, -1) * _PIXELS_PER_M + (60, height / 2)).clip(-1e4, 1e4)
        canvas.lines(pixels, np.stack([uv[:, :-1], uv[:, 1:]], axis=2), color, thickness)

    ego_from_global = np.linalg.inv(capture.global_from_ego)
    strokes(np.vstack([EGO_OUTLINE, EGO_OUTLINE[:1]])[None], INK, 1)
    strokes(footprints(transform_boxes(ego_from_global, reference)), "#BBBBBB", 1)
    boxes = transform_boxes(ego_from_global, boxes_global)
    strokes(footprints(boxes), color, 2)
    strokes(np.stack([boxes.center, boxes.center + boxes.velocity], axis=1), INK, 1)
    image = Image.fromarray(pixels)
    canvas.label(image, f"from above, {width / _PIXELS_PER_M:.0f} m across; black: one second of motion", size=11)
    return image


def right_and_wrong(capture: Capture, right: Boxes, wrong: Boxes, titles: tuple[str, str]) -> Image.Image:
    """Two sets of global boxes side by side, in one camera and from above."""
    photos = []
    for boxes, title, color in ((right, titles[0], RIGHT), (wrong, titles[1], WRONG)):
        pixels = photo(capture, 3) // 2 + 100  # paler, so that the boxes stand out
        box_edges(pixels, transform_boxes(capture.sensor_from_global, boxes), capture.intrinsic, 3, color)
        photos.append(Image.fromarray(pixels))
        canvas.label(photos[-1], title, swatch=color)
    return canvas.grid([photos, [_from_above(capture, right, right, RIGHT), _from_above(capture, wrong, right, WRONG)]])


def fingerprints(tables: Mapping[str, ScoreTable], title: str) -> Figure:
    """The headline figures of each table, shaded by how much worse they are than those of the first."""
    names = list(next(iter(tables.values())).means)
    values = np.array([list(table.means.values()) for table in tables.values()])
    # Errors by what they gain, and scores by the share that they lose.
    harm = np.where(np.isin(names, ["mAP", "NDS"]), 1 - values / values[0].clip(1e-9), values - values[0])
    fig, (ax,) = figure(title, size=(8, 1 + 0.33 * len(tables)))
    ax.pcolormesh(np.nan_to_num(harm), cmap="Oranges", vmin=0, vmax=0.8, edgecolors="white", linewidth=2)
    for (row, column), value in np.ndenumerate(values):
        color = "white" if harm[row, column] > 0.5 else INK
        ax.text(column + 0.5, row + 0.5, f"{value:.3f}", ha="center", va="center", color=color)
    ax.set_xticks(np.arange(len(names)) + 0.5, names)
    ax.set_yticks(np.arange(len(tables)) + 0.5, list(tables))
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.set_title(title, pad=24)  # above the names of the columns
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)
    return fig
