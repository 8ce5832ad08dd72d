"""Views from above, drawn into matplotlib axes one layer at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ..geometry import Array, Boxes, corners
from .style import CLASS_COLORS, GREY, class_color

# The outline of the recording car in the ego frame, with a pointed nose.
EGO_OUTLINE = np.array([[-0.62, -0.86], [3.0, -0.86], [3.45, -0.5], [3.45, 0.5], [3.0, 0.86], [-0.62, 0.86]])
_AXIS_NAMES = {"ego": ("x, forward", "y, left"), "LiDAR": ("x, right", "y, forward")}


def top_axes(ax: Axes, frame: str, reach: float | None = None, center: Iterable[float] = (0, 0)) -> None:
    """Label axes that show the x and y of `frame` at equal scale, out to `reach` metres around `center`."""
    x_name, y_name = _AXIS_NAMES.get(frame, ("x", "y"))
    ax.set(xlabel=f"{frame} {x_name} (m)", ylabel=f"{frame} {y_name} (m)", aspect="equal")
    if reach is not None:
        x, y, *_ = center
        ax.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))


def top_cloud(ax: Axes, points: Array, color: str = "#666666", size: float = 1.0, label: str = "") -> None:
    """Draw points (N, 2 or more) as dots of one colour."""
    ax.plot(points[:, 0], points[:, 1], ".", color=color, markersize=size, markeredgewidth=0, label=label)


def footprints(boxes: Boxes) -> Array:
    """Each box's outline from above as one stroke, ending in a line from its front to its centre. (N, 7, 2)."""
    bottom = corners(boxes)[:, [2, 6, 7, 3], :2]
    front = bottom[:, [0, 3]].mean(axis=1, keepdims=True)
    return np.concatenate([front, bottom, front, bottom.mean(axis=1, keepdims=True)], axis=1)


def top_boxes(ax: Axes, boxes: Boxes, color: str = "", **style: Any) -> None:
    """Draw boxes in their class colours, or all in `color`. Other keywords go to matplotlib."""
    colors = color or [class_color(name) for name in boxes.name]
    ax.add_collection(
        LineCollection(list(footprints(boxes)), colors=colors, **{"linewidths": 1.3, "zorder": 3} | style)
    )


def top_ego(ax: Axes, frame_from_ego: Array | None = None, color: str = "#DDDDDD") -> None:
    """Draw the recording car."""
    outline = EGO_OUTLINE if frame_from_ego is None else EGO_OUTLINE @ frame_from_ego[:2, :2].T + frame_from_ego[:2, 3]
    ax.fill(*outline.T, facecolor=color, edgecolor="#555555", linewidth=0.8, zorder=2)


def colors_of(names: Iterable[str]) -> dict[str, str]:
    """The legend for boxes of these names: the classes among them, and one entry for all the rest."""
    present = set(names)
    rest = {"not evaluated": GREY} if present - set(CLASS_COLORS) else {}
    return {name: color for name, color in CLASS_COLORS.items() if name in present} | rest


def class_legend(ax: Axes, names: Iterable[str]) -> None:
    """Name the class colours, to the right of the axes."""
    handles = [Line2D([], [], color=color, label=name) for name, color in colors_of(names).items()]
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1))
