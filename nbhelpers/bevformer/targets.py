"""The boxes that BEVFormer is trained to find."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry import Array, Boxes, boxes_from_rows, wrap_angle
from .config import CLASSES, REACH
from .infos import Info


class Targets(NamedTuple):
    boxes: Array  # (N, 9) float32 in the LiDAR frame: x, y, z of the bottom, w, l, h, yaw′, vx, vy
    labels: Array  # (N,) int64: places in CLASSES
    rows: Array  # (N,): which of the info's boxes they are


def info_boxes(info: Info) -> Boxes:
    """All the boxes of an info, upright in the LiDAR frame."""
    return boxes_from_rows(np.column_stack([info["gt_boxes"], info["gt_velocity"]]), "info_0x").replace(
        name=info["gt_names"]
    )


def training_boxes(gt_boxes: ArrayLike, gt_velocity: ArrayLike) -> Array:
    """Join info rows (N, 7) and velocities (N, 2) into training boxes. (N, 9) float32.

    z moves to the bottom of the box, yaw′ is wrapped into [−π, π), and an unknown velocity becomes 0.
    """
    boxes = np.column_stack([gt_boxes, np.nan_to_num(np.asarray(gt_velocity, dtype=float))])
    boxes[:, 2] -= boxes[:, 5] / 2
    boxes[:, 6] = wrap_angle(boxes[:, 6])
    return boxes.astype(np.float32)


def target_filters(info: Info) -> dict[str, Array]:
    """Which of an info's boxes pass each filter, in the order in which the filters run. (N,) booleans each."""
    if "gt_boxes" not in info:
        raise InputError(f"The info {info['token']} has no boxes, as in the test set. Train on infos with labels.")
    return {
        "has points": np.asarray(info["valid_flag"], dtype=bool),
        "on the grid": (np.abs(info["gt_boxes"][:, :2].astype(np.float32)) < np.float32(REACH)).all(axis=1),
        "one of the ten classes": np.array([name in CLASSES for name in info["gt_names"]], dtype=bool),
    }


def training_targets(info: Info) -> Targets:
    """The boxes of an info that pass all three filters, with their labels."""
    rows = np.flatnonzero(np.logical_and.reduce(list(target_filters(info).values())))
    labels = np.array([CLASSES.index(name) for name in info["gt_names"][rows]], dtype=np.int64)
    return Targets(training_boxes(info["gt_boxes"][rows], info["gt_velocity"][rows]), labels, rows)
