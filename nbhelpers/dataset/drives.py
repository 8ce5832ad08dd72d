"""Where the car and its LiDAR were at each of many keyframes."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from ..geometry import Array, transform
from .names import LIDAR
from .tables import Tables, read_json
from .truth import GroundTruth


class Drive(NamedTuple):
    samples: Sequence[str]
    global_from_ego: Array  # (S, 4, 4)
    ego_from_lidar: Array  # (S, 4, 4)
    velocity: Array  # (S, 3) of the car, in global axes, by differences; 0 for a scene's only sample


class _Mounted(msgspec.Struct, gc=False):
    sample_token: str
    calibrated_sensor_token: str
    is_key_frame: bool


def drive(tables: Tables, truth: GroundTruth) -> Drive:
    """The poses at the samples of `truth`, which lead from the LiDAR frame to the global one."""
    lidars = {t: row for t, row in tables.calibrated_sensor.items() if tables.sensor[row.sensor_token].channel == LIDAR}
    mount_of = {
        row.sample_token: lidars[row.calibrated_sensor_token]
        for row in read_json(tables.table_path("sample_data"), list[_Mounted])
        if row.is_key_frame and row.calibrated_sensor_token in lidars
    }
    mounts = [mount_of[token] for token in truth.samples]
    ego_from_lidar = transform([mount.rotation for mount in mounts], [mount.translation for mount in mounts])
    times = np.array([tables.sample[token].timestamp for token in truth.samples]) / 1e6
    scenes, velocity = np.array(truth.scenes), np.zeros((len(times), 3))
    for scene in set(truth.scenes):
        rows = np.flatnonzero(scenes == scene)
        rows = rows[np.unique(times[rows], return_index=True)[1]]
        if len(rows) > 1:
            velocity[rows] = np.gradient(truth.global_from_ego[rows, :3, 3], times[rows], axis=0)
    return Drive(truth.samples, truth.global_from_ego, ego_from_lidar, velocity)
