"""Pictures of an evaluation: who matched whom, and the curves over recall."""

import re
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from ..dataset import LIDAR, Keyframe
from ..geometry import Boxes, Transform, invert, transform_boxes
from ..metrics import ERRORS, RECALL_GRID, Evaluation, Matches
from ..saving import whole_file
from . import canvas
from .cameras import CAMERA_LAYOUT, box_edges, photo
from .style import GREY, INK, RIGHT, WRONG, figure
from .top import top_axes, top_boxes, top_ego

MATCH_COLORS = {"object found": GREY, "miss": "#E6B800", "false alarm": WRONG, "hit": RIGHT}
LINE_COLORS = ("#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9")
_DISTANCE_COLORS = ("#BBBBBB", "#8C8C8C", "#5A5A5A", "#000000")  # The hues belong to the errors.
_UNITS = ("m", "1 − IoU", "rad", "m/s", "1 − accuracy")


def _layers(matches: Matches, target_from_global: Transform) -> list[tuple[Boxes, str]]:
    kinds = (matches.found, matches.misses, matches.false_alarms, matches.hits)
    return [(transform_boxes(target_from_global, b), c) for b, c in zip(kinds, MATCH_COLORS.values(), strict=True)]


def top_matches(ax: Axes, matches: Matches, keyframe: Keyframe, reach: float = 52) -> None:
    """Draw one keyframe's hits, false alarms and misses from above, in its ego frame."""
    layers = _layers(matches, invert(keyframe[LIDAR].global_from_ego))
    for boxes, color in layers:
        top_boxes(ax, boxes, color)
    links = np.stack([layers[0][0].center[:, :2], layers[-1][0].center[:, :2]], axis=1)
    ax.add_collection(LineCollection(list(links), colors=INK, linewidths=1, zorder=4))
    top_ego(ax)
    top_axes(ax, "ego", reach)
    handles = [
        Line2D([], [], color=color, label=f"{name} ({len(boxes)})")
        for name, (boxes, color) in zip(MATCH_COLORS, layers, strict=True)
    ]
    ax.legend(handles=handles[::-1], loc="upper left", bbox_to_anchor=(1, 1))


def matches_from_above(
    result: Evaluation, keyframe: Keyframe, threshold: float | None = None, min_score: float = -np.inf
) -> Figure:
    """The matches of one keyframe from above, by default at 2 m."""
    fig, (ax,) = figure("\n".join([*result.caption, f"Keyframe {keyframe.index} of {keyframe.scene}"]), size=(9, 7))
    top_matches(ax, result.matches(threshold, keyframe.token, min_score=min_score), keyframe)
    return fig


def matches_in_cameras(
    result: Evaluation, keyframe: Keyframe, threshold: float | None = None, min_score: float = -np.inf
) -> Image.Image:
    """The hits, false alarms and misses of one keyframe in its six images."""
    matches = result.matches(threshold, keyframe.token, min_score=min_score)

    def view(channel: str) -> Image.Image:
        pixels = photo(keyframe[channel], 4) // 2 + 110  # paler, so that the boxes stand out
        for boxes, color in _layers(matches, keyframe[channel].sensor_from_global)[1:]:
            box_edges(pixels, boxes, keyframe[channel].intrinsic, 4, color)
        image = Image.fromarray(pixels)
        canvas.label(image, channel, size=12)
        return image

    sheet = canvas.grid([[view(channel) for channel in row] for row in CAMERA_LAYOUT], ". ".join(result.caption))
    return canvas.grid([[sheet], [canvas.legend(dict(list(MATCH_COLORS.items())[:0:-1]), sheet.width)]])


def recall_axes(ax: Axes, min_recall: float = 0.1, min_precision: float = 0.1) -> None:
    """Label the axes of a precision–recall plot, and shade the two strips that AP leaves out."""
    ax.axvspan(0, min_recall, color="#EEEEEE", zorder=0)
    ax.axhspan(0, min_precision, color="#EEEEEE", zorder=0)
    ax.set(xlim=(0, 1.01), ylim=(0, 1.04), xlabel="recall", ylabel="precision")


def class_curves(result: Evaluation, name: str) -> Figure:
    """One class's precision at each matching distance, and its errors, over recall."""
    config, row = result.config, result.classes.index(name)
    fig, (left, right) = figure(f"{name}: precision", f"{name}: running mean of the errors", size=(11, 3.9))
    fig.suptitle("\n".join(result.caption), fontsize=10, wrap=True)
    left.set_prop_cycle(color=_DISTANCE_COLORS)
    right.set_prop_cycle(color=LINE_COLORS)
    for threshold, ap in zip(dict.fromkeys(config.dist_ths), result.label_aps[row], strict=True):
        left.plot(RECALL_GRID, result.curves[name, threshold].precision, label=f"{threshold:g} m: AP {ap:.3f}")
    recall_axes(left, config.min_recall, config.min_precision)
    curve = result.curves[name, config.dist_th_tp]
    reached = curve.confidence != 0
    for error, unit, value, column in zip(ERRORS, _UNITS, result.errors[row], curve.errors.T, strict=True):
        shown, label = (reached, f"{value:.3f} ({unit})") if not np.isnan(value) else (slice(0), "left out")
        right.plot(RECALL_GRID[shown], column[shown], label=f"{error} {label}")
    right.axvspan(0, config.min_recall, color="#EEEEEE", zorder=0)
    right.set(xlim=(0, 1.01), ylim=(0, None), xlabel="recall", ylabel="error, in its own unit")
    for ax in (left, right):
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return fig


def save_curves(result: Evaluation, folder: Path) -> None:
    """Write each class's curves into `folder`, as `car.png` and so on."""
    for name in result.classes:
        stem = re.sub(r"[^\w.-]", "_", name)
        with whole_file(folder / f"{stem}.png") as file:
            class_curves(result, name).savefig(file, format="png")
