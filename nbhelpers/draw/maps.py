"""The raster map, the vector map, and a drive across them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from ..dataset import MapPatch
from ..geometry import Array, Boxes, Transform
from .style import GREY, INK, RIGHT, WRONG, figure
from .top import top_axes, top_boxes, top_ego

# In the order in which they cover each other.
AREA_COLORS = {
    "drivable_area": "#DDDDDD",
    "walkway": "#EEEEBB",
    "lane": "#BBCCEE",
    "carpark_area": "#CCDDAA",
    "ped_crossing": "#FFCCCC",
    "stop_line": "#EE8866",
}
LINE_COLORS = {"road_divider": "#997700", "lane_divider": "#555555"}


def raster_map(ax: Axes, patch: MapPatch, step: int = 1) -> None:
    """Draw a piece of a raster map in the global frame, from every `step`-th pixel."""
    ax.imshow(patch.mask[::step, ::step], extent=patch.extent, cmap="Greys", vmin=0, vmax=4, interpolation="nearest")
    top_axes(ax, "global")


def vector_map(ax: Axes, devkit_map: Any, center: Array, reach: float) -> None:
    """Draw the layers of a `NuScenesMap` around a point. The devkit's own drawing of polygons fails on Shapely 2."""
    near = devkit_map.get_records_in_radius(*center[:2], 1.5 * reach, [*AREA_COLORS, *LINE_COLORS])
    for layer, color in AREA_COLORS.items():
        records = [devkit_map.get(layer, token) for token in near[layer]]
        tokens = [token for record in records for token in record.get("polygon_tokens") or [record["polygon_token"]]]
        for number, token in enumerate(tokens):
            polygon = devkit_map.extract_polygon(token).normalize()  # Now the holes run against the outline.
            rings = [Path(np.array(ring.coords), closed=True) for ring in (polygon.exterior, *polygon.interiors)]
            look: dict[str, Any] = {"facecolor": color, "edgecolor": "white", "linewidth": 0.4}
            ax.add_patch(PathPatch(Path.make_compound_path(*rings), label="" if number else layer, **look))
    for layer, color in LINE_COLORS.items():
        lines = [devkit_map.extract_line(devkit_map.get(layer, token)["line_token"]).coords for token in near[layer]]
        ax.add_collection(LineCollection(list(map(np.array, lines)), colors=color, linewidths=0.7, label=layer))
    top_axes(ax, "global", reach, center)


def map_masks(ax: Axes, masks: dict[str, Array], reach: float) -> None:
    """Draw the devkit's masks of the square around the car, whose rows run from right to left."""
    pixels = np.ones((*next(iter(masks.values())).shape, 3))
    for layer, mask in masks.items():
        pixels[mask > 0] = to_rgb(AREA_COLORS[layer])
    ax.imshow(pixels, origin="lower", extent=(-reach, reach, -reach, reach))
    top_ego(ax, color="white")
    top_axes(ax, "ego", reach)


def drive(
    patch: MapPatch,
    path: Array,
    boxes: Boxes,
    global_from_ego: Transform,
    signal: tuple[Array, Array],
    now: float,
    misread: tuple[Array, float] | None = None,
) -> Figure:
    """One keyframe on the map, beside the speed (seconds, m/s). `misread` is a wrong position and its time."""
    titles = ("The map, the car's path and the boxes", "Speed, from the CAN bus")
    fig, (left, right) = figure(*titles, size=(9, 4.3), margins=(0.07, 0.12, 0.98, 0.92))
    raster_map(left, patch, step=2)
    left.plot(*path[:, :2].T, color=INK, linewidth=0.8, linestyle=":")
    top_boxes(left, boxes, linewidths=1)
    top_ego(left, global_from_ego, "white")
    top_axes(left, "global", 24 if misread else 45, global_from_ego[:2, 3])
    right.plot(*signal, color=GREY)
    right.set(xlabel="time since the first keyframe (s)", ylabel="speed (m/s)", ylim=(0, 1.3 * signal[1].max() + 1))
    marks = [(global_from_ego[:2, 3], now, RIGHT, "at the keyframe")]
    if misread:
        marks.append((*misread, WRONG, "with the wrong clock"))
        left.set_title(f"The car is misplaced by {np.linalg.norm(misread[0][:2] - global_from_ego[:2, 3]):.2f} m")
    for position, time, color, name in marks:
        left.plot(*position[:2], "o", color=color, markeredgecolor="white", zorder=4)
        right.plot(time, np.interp(time, *signal), "o", color=color, label=name)
    right.legend(loc="upper right")
    return fig
