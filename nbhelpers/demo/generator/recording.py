"""Writing the sensor files, and measuring each actor in them."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...dataset import CHANNELS, trusted_returns
from ...geometry import Array, Boxes, invert, points_in_boxes, transform_boxes
from .labels import write_labels
from .painter import photograph
from .rig import IMAGE_SIZE, Shot, modality, rig, shots
from .scenes import scenes
from .sensors import radar_file, scan_lidar, scan_radar


class Counts(NamedTuple):
    """What the sensors saw of each actor: arrays (actors,) for a keyframe, or (keyframes, actors) for a scene."""

    lidar_points: Array
    radar_points: Array
    pixels: Array
    unhidden_pixels: Array  # if nothing had stood in the way


def _count_points(shot: Shot, points_sensor: Array, boxes_global: Boxes) -> Array:
    boxes = transform_boxes(invert(shot.global_from_sensor), boxes_global)
    return points_in_boxes(points_sensor, boxes).sum(axis=1)


def _capture(root: Path, shot: Shot, boxes_global: Boxes) -> tuple[bytes, dict[str, Array]]:
    world, actors = shot.scene.world(shot.time), len(shot.scene.actors)
    if modality(shot.channel) == "lidar":
        cloud, things, hit = scan_lidar(shot, world)
        if shot.is_key_frame:
            write_labels(root, shot, things, hit, world.things[:actors])
        return cloud.tobytes(), {"lidar_points": _count_points(shot, cloud[:, :3], boxes_global)}
    if modality(shot.channel) == "radar":
        returns = scan_radar(shot, world)
        trusted = returns[trusted_returns(returns)]
        points = np.column_stack([trusted[axis] for axis in "xyz"])
        return radar_file(returns), {"radar_points": _count_points(shot, points, boxes_global)}
    image, shown, unhidden = photograph(
        world, shot.global_from_sensor, rig()[shot.channel].intrinsic, IMAGE_SIZE, actors
    )
    pixels = np.bincount(shown[shown >= 0], minlength=actors)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes(), {
        "pixels": pixels,
        "unhidden_pixels": unhidden,
    }


def record_keyframe(root: Path, scene_number: int, keyframe: int) -> Counts:
    """Write the files of one keyframe, and of the sweeps that lead up to it."""
    cv2.setNumThreads(1)  # Each core has a keyframe of its own.
    scene = scenes()[scene_number]
    boxes = Boxes.concatenate([actor.boxes(np.array([keyframe / 2])) for actor in scene.actors])
    counts = {name: np.zeros(len(boxes), dtype=int) for name in Counts._fields}
    for shot in (shot for channel in CHANNELS for shot in shots(scene, channel) if shot.keyframe == keyframe):
        content, measured = _capture(root, shot, boxes)
        (root / shot.filename).parent.mkdir(parents=True, exist_ok=True)
        (root / shot.filename).write_bytes(content)
        for name, values in measured.items():
            counts[name] += values * shot.is_key_frame
    return Counts(**counts)
