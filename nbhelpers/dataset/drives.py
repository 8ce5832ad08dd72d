"""Where the car and its LiDAR were at each of many keyframes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..geometry import Array, transform
from .names import LIDAR
from .tables import Tables, rows_by
from .truth import GroundTruth, key_captures


class Drive(NamedTuple):
    samples: Sequence[str]
    global_from_ego: Array  # (S, 4, 4)
    ego_from_lidar: Array  # (S, 4, 4)
    velocity: Array  # (S, 3) of the car, in global axes, by differences; 0 for a scene's only sample


def drive(tables: Tables, truth: GroundTruth) -> Drive:
    """The poses at the samples of `truth`, which lead from the LiDAR frame to the global one."""
    lidar = key_captures(tables, truth.samples)[LIDAR]
    mounts = [tables.calibrated_sensor[lidar[token].calibrated_sensor_token] for token in truth.samples]
    ego_from_lidar = transform([mount.rotation for mount in mounts], [mount.translation for mount in mounts])
    times = np.array([tables.sample[token].timestamp for token in truth.samples]) / 1e6
    velocity = np.zeros((len(times), 3))
    for rows in map(np.array, rows_by(truth.scenes).values()):
        rows = rows[np.unique(times[rows], return_index=True)[1]]
        if len(rows) > 1:
            velocity[rows] = np.gradient(truth.global_from_ego[rows, :3, 3], times[rows], axis=0)
    return Drive(truth.samples, truth.global_from_ego, ego_from_lidar, velocity)
