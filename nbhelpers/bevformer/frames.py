"""What BEVFormer's dataset class makes of an info, before any image is opened."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Array, Transform, invert, transform
from .can_bus import frame_can_bus
from .infos import Info


def sort_infos(infos: Iterable[Info], load_interval: int = 1) -> list[Info]:
    """The dataset's order: by time, keeping every `load_interval`-th. The file is in the order of the sample table."""
    return sorted(infos, key=lambda info: info["timestamp"])[::load_interval]


def lidar_poses(info: Info) -> tuple[Transform, Transform]:
    """`ego_from_lidar` and `global_from_ego` at the keyframe."""
    ego_from_lidar = transform(info["lidar2ego_rotation"], info["lidar2ego_translation"])
    return ego_from_lidar, transform(info["ego2global_rotation"], info["ego2global_translation"])


def lidar_to_image(rotation: ArrayLike, translation: ArrayLike, intrinsic: ArrayLike) -> Array:
    """BEVFormer's `lidar2img` (4, 4), from a camera's `sensor2lidar` and its K (3, 3).

    It takes (x, y, z, 1) in the LiDAR frame to (u·d, v·d, d, 1), where d is the depth.
    """
    lidar_from_camera, image_from_camera = np.eye(4), np.eye(4)
    lidar_from_camera[:3, :3], lidar_from_camera[:3, 3] = rotation, translation
    image_from_camera[:3, :3] = intrinsic
    return image_from_camera @ invert(lidar_from_camera)


def frame_meta(info: Info) -> dict[str, Any]:
    """The original's description of one frame, with lists in the order of the cameras. `info` is left as it is."""
    cameras = list(info["cams"].values())
    mounts = [(camera["sensor2lidar_rotation"], camera["sensor2lidar_translation"]) for camera in cameras]
    intrinsics = [camera["cam_intrinsic"] for camera in cameras]
    return {
        "sample_idx": info["token"],
        "pts_filename": info["lidar_path"],
        "sweeps": info["sweeps"],
        "ego2global_translation": info["ego2global_translation"],
        "ego2global_rotation": info["ego2global_rotation"],
        "prev_idx": info["prev"],
        "next_idx": info["next"],
        "scene_token": info["scene_token"],
        "can_bus": frame_can_bus(info),
        "frame_idx": info["frame_idx"],
        "timestamp": info["timestamp"] / 1e6,
        "img_filename": [camera["data_path"] for camera in cameras],
        "lidar2img": [lidar_to_image(*mount, intrinsic) for mount, intrinsic in zip(mounts, intrinsics, strict=True)],
        # The two factors of `lidar2img`, each with the other left out.
        "cam_intrinsic": [lidar_to_image(np.eye(3), np.zeros(3), intrinsic) for intrinsic in intrinsics],
        "lidar2cam": [lidar_to_image(*mount, np.eye(3)) for mount in mounts],
    }
