"""Writing the own-car form: an odometry file, and a piece of nuScenes as if it were one's own recording."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...dataset import CAMERAS, LIDAR, Capture, Dataset, Keyframe
from ...geometry import Trajectory, quaternion_from_matrix
from ...saving import whole_file, whole_folder


def write_odometry(path: Path, poses: Trajectory) -> None:
    rows = [
        ",".join([str(time_us), *(f"{metres:.4f}" for metres in position), *(f"{part:.7f}" for part in quat)])
        for time_us, quat, position in zip(*poses, strict=True)
    ]
    with whole_file(path) as file:
        file.write("\n".join(["time_us,x_m,y_m,z_m,qw,qx,qy,qz", *rows, ""]).encode())


def _section(title: str, capture: Capture, **keys: object) -> str:
    pose = capture.ego_from_sensor
    keys |= {"translation_m": pose[:3, 3].tolist(), "quat_wxyz": quaternion_from_matrix(pose[:3, :3]).tolist()}
    return f"[{title}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())


def export_drive(data: Dataset, keyframes: Sequence[Keyframe], folder: str | Path) -> Path:
    """Write keyframes of one scene to a new folder in the own-car form, and return the rig file.

    The poses of the scene's LiDAR sweeps are the odometry. The cameras' own poses are left behind.
    """
    first, lidar = keyframes[0], keyframes[0][LIDAR]
    sweeps = [*data.neighbours(lidar, 20)[::-1], lidar, *data.neighbours(lidar, 10 * len(keyframes) + 20, "next")]
    poses = np.array([sweep.global_from_ego for sweep in sweeps])
    times_us = np.array([sweep.timestamp_us for sweep in sweeps])
    head = f'format = 1\nname = {json.dumps(first.scene)}\ntime_unit = "us"\n\n[odometry]\nfile = "odometry.csv"\n'
    sections = [head, _section("lidar", lidar)]
    with whole_folder(Path(folder).expanduser(), last="rig.toml") as scratch:
        for name in CAMERAS:
            (scratch / name).mkdir()
            for capture in (keyframe[name] for keyframe in keyframes):
                shutil.copyfile(capture.path, scratch / name / f"{capture.timestamp_us}{capture.path.suffix}")
            intrinsic = first[name].intrinsic
            lens = {"focal_px": intrinsic.diagonal()[:2].tolist(), "principal_px": intrinsic[:2, 2].tolist()}
            sections.append(
                _section(f"cameras.{name}", first[name], images=name, size=first[name].size_wh, **lens, distortion=[])
            )
        path = Trajectory(times_us, quaternion_from_matrix(poses[:, :3, :3]), poses[:, :3, 3])
        write_odometry(scratch / "odometry.csv", path)
        (scratch / "rig.toml").write_text("\n".join(sections), encoding="utf-8")
    return Path(folder).expanduser() / "rig.toml"
