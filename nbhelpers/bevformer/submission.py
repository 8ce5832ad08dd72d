"""The way back: from the output of the detection head to boxes in the global frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..dataset.names import CLASS_RANGES
from ..geometry import Array, Boxes, boxes_from_rows, transform_boxes
from ..geometry.arrays import floats
from .config import CLASSES
from .frames import lidar_poses
from .infos import Info

# Quirk: the configs claim external data for a model that uses cameras alone.
RESULTS_META = {"use_lidar": False, "use_camera": True, "use_radar": False, "use_map": False, "use_external": True}

_VEHICLE, _CYCLE = ("vehicle.moving", "vehicle.parked"), ("cycle.with_rider", "cycle.without_rider")
_MOVING_OR_STILL = {
    **dict.fromkeys(("car", "truck", "trailer", "construction_vehicle"), _VEHICLE),
    **dict.fromkeys(("bicycle", "motorcycle"), _CYCLE),
    **dict.fromkeys(("barrier", "traffic_cone"), ("", "")),
    "bus": ("vehicle.moving", "vehicle.stopped"),
    "pedestrian": ("pedestrian.moving", "pedestrian.standing"),
}
_RANGE_OF_LABEL = np.array([CLASS_RANGES[name] for name in CLASSES])


class Detections(NamedTuple):
    boxes: Array  # (N, 9), in the form of the training boxes
    labels: Array  # (N,): places in CLASSES
    scores: Array  # (N,)


def encode(boxes: ArrayLike) -> Array:
    """What the head should output for training boxes (N, 9). (N, 10).

    The columns are x, y, log w, log l, z of the centre, log h, sin yaw′, cos yaw′, vx and vy.
    """
    x, y, bottom, width, length, height, yaw, vx, vy = floats(boxes, "Training boxes", 9).T
    z = bottom + height / 2
    return np.column_stack([x, y, np.log(width), np.log(length), z, np.log(height), np.sin(yaw), np.cos(yaw), vx, vy])


def decode(logits: ArrayLike, codes: ArrayLike, max_boxes: int = 300) -> Detections:
    """Keep the best (query, class) pairs of one frame, given class logits (queries, 10) and box codes (queries, 10).

    There is no threshold and no suppression, so a query may appear under several classes.
    """
    logits, codes = floats(logits, "Class logits", len(CLASSES)), floats(codes, "Box codes", 10)
    if logits.ndim != 2 or logits.shape != codes.shape:
        raise ValueError(
            f"Logits and codes must both be (queries, 10), not {logits.shape} and {codes.shape}. "
            "Take the last decoder layer and one item of the batch."
        )
    query, labels = np.divmod(np.argsort(-logits, axis=None, kind="stable")[:max_boxes], len(CLASSES))
    scores = np.exp(-np.logaddexp(0, -logits[query, labels]))  # the sigmoid
    x, y, log_width, log_length, z, log_height, sin, cos, vx, vy = codes[query].T
    width, length, height = np.exp([log_width, log_length, log_height])
    boxes = np.column_stack([x, y, z - height / 2, width, length, height, np.arctan2(sin, cos), vx, vy])
    kept = (np.abs(x) <= 61.2) & (np.abs(y) <= 61.2) & (np.abs(z) <= 10)
    return Detections(boxes[kept], labels[kept], scores[kept])


def guess_attributes(names: Sequence[str] | Array, speeds: ArrayLike, moving_speed: float = 0.2) -> list[str]:
    """BEVFormer predicts no attribute. It picks one from the class, and from whether the box is moving."""
    moving = np.asarray(speeds) > moving_speed
    return [_MOVING_OR_STILL[name][0 if moves else 1] for name, moves in zip(names, moving, strict=True)]


def global_boxes(info: Info, detections: Detections, moving_speed: float = 0.2) -> Boxes:
    """One frame's detections as they are submitted: global, within their class's range, and with attributes."""
    labels = np.asarray(detections.labels, dtype=int)
    boxes_lidar = boxes_from_rows(floats(detections.boxes, "Boxes", 9), "train_0x").replace(
        name=np.array(CLASSES, dtype=object)[labels], score=detections.scores, sample=info["token"]
    )
    ego_from_lidar, global_from_ego = lidar_poses(info)
    boxes_ego = transform_boxes(ego_from_lidar, boxes_lidar)
    in_range = np.hypot(*boxes_ego.center[:, :2].T) <= _RANGE_OF_LABEL[labels]
    boxes = transform_boxes(global_from_ego, boxes_ego[in_range])
    return boxes.replace(attribute=guess_attributes(boxes.name, np.hypot(*boxes.velocity[:, :2].T), moving_speed))
