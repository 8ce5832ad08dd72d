"""An info: the dict in which BEVFormer keeps all that it knows about one keyframe."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..dataset import Capture
from ..dataset.rows import Sample
from ..geometry import (
    Array,
    Boxes,
    Transform,
    euler_yaw,
    invert,
    quaternion_from_matrix,
    rotation_matrix,
    transform,
    yaw_prime,
)
from ..geometry.arrays import floats

Info = dict[str, Any]


class Record(NamedTuple):
    """A capture with its poses as the tables store them. A matrix forgets a quaternion's sign, which the model sees."""

    token: str
    channel: str
    path: str
    timestamp_us: int
    sensor_quat_wxyz: Sequence[float]  # ego from sensor
    sensor_translation: Sequence[float]
    ego_quat_wxyz: Sequence[float]  # global from ego
    ego_translation: Sequence[float]
    intrinsic: ArrayLike


# The global frame, as a sensor that sits at its origin, so that one matrix product serves the boxes as well.
_GLOBAL = Record("", "", "", 0, (1, 0, 0, 0), (0, 0, 0), (1, 0, 0, 0), (0, 0, 0), ())


def _record(capture: Capture | Record) -> Record:
    if isinstance(capture, Record):
        return capture
    poses = []
    for matrix in (capture.ego_from_sensor, capture.global_from_ego):
        poses += [quaternion_from_matrix(matrix[:3, :3]).tolist(), matrix[:3, 3].tolist()]
    return Record._make(
        [capture.token, capture.channel, capture.path.as_posix(), int(capture.timestamp_us), *poses, capture.intrinsic]
    )


def sensor_to_lidar(
    ego_from_sensor: Array, global_from_ego: Array, ego_from_lidar: Transform, global_from_ego_at_lidar: Transform
) -> Array:
    """BEVFormer's `sensor2lidar`: from a sensor at its own time to the LiDAR at the keyframe's. (..., 4, 4)."""
    return invert(global_from_ego_at_lidar @ ego_from_lidar) @ global_from_ego @ ego_from_sensor


def _entry(record: Record, kind: str, lidar_from_sensor: Transform) -> dict[str, Any]:
    return {
        "data_path": record.path,
        "type": kind,
        "sample_data_token": record.token,
        "sensor2ego_translation": list(record.sensor_translation),
        "sensor2ego_rotation": list(record.sensor_quat_wxyz),
        "ego2global_translation": list(record.ego_translation),
        "ego2global_rotation": list(record.ego_quat_wxyz),
        "timestamp": record.timestamp_us,
        "sensor2lidar_rotation": lidar_from_sensor[:3, :3],
        "sensor2lidar_translation": lidar_from_sensor[:3, 3],
    }


def _labels(boxes_global: Boxes, lidar_from_global: Transform) -> dict[str, Array]:
    rotation, translation = lidar_from_global[:3, :3], lidar_from_global[:3, 3]
    # This is `box_rows(transform_boxes(...), "info_0x")` without the way through quaternions, which costs time.
    yaw = euler_yaw(rotation @ rotation_matrix(boxes_global.quat_wxyz))
    center = boxes_global.center @ rotation.T + translation
    lidar_points, radar_points = boxes_global.num_lidar_pts, boxes_global.num_radar_pts
    return {
        "gt_boxes": np.column_stack([center, boxes_global.size_wlh, yaw_prime(yaw)]),
        # Through lists, so that a keyframe without boxes has the original's empty float64 arrays.
        "gt_names": np.array(boxes_global.name.tolist()),
        "gt_velocity": boxes_global.velocity[:, :2] @ rotation[:2, :2].T,
        "num_lidar_pts": np.array(lidar_points.tolist()),
        "num_radar_pts": np.array(radar_points.tolist()),
        # Points that nobody counted (−1) are no reason to drop a box.
        "valid_flag": (lidar_points != 0) | (radar_points > 0),
    }


def make_info(
    sample: Sample,
    frame_idx: int,
    lidar: Capture | Record,
    cameras: Sequence[Capture | Record],
    sweeps: Sequence[Capture | Record] = (),
    can_bus: ArrayLike = (0,) * 18,
    boxes_global: Boxes | None = None,
) -> Info:
    """The info of one keyframe, with the original's keys in the original's order. It needs no tables.

    `cameras` are in the order of the tensors, and `sweeps` newest first. Without boxes it is an info of the test set.
    """
    key, *others = (_record(capture) for capture in (lidar, *cameras, *sweeps))
    records = [key, *others, _GLOBAL]
    ego_from_sensor, global_from_ego = transform(
        [[record.sensor_quat_wxyz for record in records], [record.ego_quat_wxyz for record in records]],
        [[record.sensor_translation for record in records], [record.ego_translation for record in records]],
    )
    _, *matrices, lidar_from_global = sensor_to_lidar(
        ego_from_sensor, global_from_ego, ego_from_sensor[0], global_from_ego[0]
    )
    placed = list(zip(others, matrices, strict=True))
    info = {
        "lidar_path": key.path,
        "token": sample.token,
        "prev": sample.prev,
        "next": sample.next,
        "can_bus": floats(can_bus, "can_bus", 18).copy(),
        "frame_idx": frame_idx,
        "sweeps": [_entry(record, "lidar", matrix) for record, matrix in placed[len(cameras) :]],
        "cams": {
            record.channel: _entry(record, record.channel, matrix)
            | {"cam_intrinsic": np.array(record.intrinsic, float)}
            for record, matrix in placed[: len(cameras)]
        },
        "scene_token": sample.scene_token,
        "lidar2ego_translation": list(key.sensor_translation),
        "lidar2ego_rotation": list(key.sensor_quat_wxyz),
        "ego2global_translation": list(key.ego_translation),
        "ego2global_rotation": list(key.ego_quat_wxyz),
        "timestamp": round(sample.timestamp),
    }
    return info if boxes_global is None else info | _labels(boxes_global, lidar_from_global)
