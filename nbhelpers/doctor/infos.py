"""Examining an info file: which box convention it is in, and what BEVFormer would miss."""

from pathlib import Path
from typing import Any

import numpy as np

from ..dataset import read_pickle
from ..errors import InputError
from ..geometry import Array, rotation_matrix, wrap_angle, yaw_prime
from .report import Report, listed

# What BEVFormer's dataset class reads.
KEYS = (
    *("token", "timestamp", "lidar_path", "sweeps", "cams", "ego2global_translation", "ego2global_rotation"),
    *("lidar2ego_translation", "lidar2ego_rotation", "prev", "next", "scene_token", "frame_idx", "can_bus"),
)
CAMERA_KEYS = ("data_path", "cam_intrinsic", "sensor2lidar_rotation", "sensor2lidar_translation")
LABEL_KEYS = ("gt_boxes", "gt_names", "gt_velocity", "valid_flag")
_VEHICLES = ("car", "truck", "bus")
_MEASURED_INFOS = 2000


def examine_infos(path: Path) -> Report:
    content = read_pickle(path)
    try:
        with np.errstate(all="ignore"):
            return _examine_1x(content) if "data_list" in content else _examine_0x(content)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(
            f"{path} is a pickle, but not an info file that the doctor knows ({type(error).__name__}: {error}). It "
            "expects a dict with `infos` (mmdetection3d 0.x, BEVFormer) or `data_list` (1.x), and boxes of 7 numbers."
        ) from None


def _some(infos: list[Any]) -> list[Any]:
    return infos[:: len(infos) // _MEASURED_INFOS + 1]


def _examine_0x(content: dict[str, Any]) -> Report:
    infos, version = content["infos"], content.get("metadata", {}).get("version")
    report = Report(f"An info file: {len(infos):,} keyframes of {version}, in the layout of mmdetection3d 0.x")
    labelled = [info for info in infos if "gt_boxes" in info]
    cameras = [camera for info in infos for camera in info.get("cams", {}).values()]
    lacking = [
        f"`{key}`"
        for keys, entries in ((KEYS, infos), (CAMERA_KEYS, cameras), (LABEL_KEYS, labelled))
        for key in keys
        if not all(key in entry for entry in entries)
    ]
    if lacking := lacking + ["`metadata['version']`"] * (version is None):
        report.add("keys-missing", f"BEVFormer reads {listed(lacking, 20)}, and would stop with a KeyError here.")
    if not cameras:
        report.add("keys-missing", "The file has no keyframe with a camera, so BEVFormer has nothing to look at.")
    if silent := sum(not np.any(info["can_bus"][7:16]) for info in infos if "can_bus" in info):
        message = f"Slots 7:16 of `can_bus` (acceleration, turn rate, velocity) are 0 in {silent:,} of {len(infos):,}."
        # Trainval has a few scenes without CAN data.
        report.add("can-bus-empty", message) if silent > 0.1 * len(infos) else report.notes.append(message)
    rows, velocity, ego_z = [np.empty((0, 7))], [np.empty((0, 2))], [np.empty(0)]
    for info in _some([info for info in labelled if len(info["gt_boxes"]) and "gt_names" in info]):
        chosen = np.isin(info["gt_names"], _VEHICLES)
        rows.append(boxes := np.asarray(info["gt_boxes"], dtype=float)[chosen, :7])
        velocity.append(np.asarray(info.get("gt_velocity", np.zeros((len(chosen), 2))), dtype=float)[chosen, :2])
        if {"lidar2ego_rotation", "lidar2ego_translation"} <= info.keys():
            near = boxes[np.hypot(*boxes[:, :2].T) < 25]
            up = rotation_matrix(info["lidar2ego_rotation"])[2]
            ego_z.append((near[:, :3] @ up + info["lidar2ego_translation"][2]) / near[:, 5])
    _check_convention(np.concatenate(rows), np.concatenate(velocity), report)
    if len(heights := np.concatenate(ego_z)) >= 50 and abs(np.median(heights)) < 0.15:
        report.add("z-origin", "The z of nearby vehicles is at road level. BEVFormer takes it for the centre.")
    return report


def _examine_1x(content: dict[str, Any]) -> Report:
    infos, about = content["data_list"], content.get("metainfo", {})
    report = Report(
        f"An info file: {len(infos):,} keyframes of {about.get('version')}, in the layout of mmdetection3d 1.x"
    )
    report.add(
        "info-layout",
        "BEVFormer reads `infos` and `metadata`, and this file has `data_list` and `metainfo`. It would also miss "
        f"{listed([f'`{key}`' for key in KEYS if not all(key in info for info in infos)] or ['nothing else'], 20)}.",
    )
    labels = [label for name, label in about.get("categories", {"car": 0}).items() if name in _VEHICLES]
    boxes = [box for info in _some(infos) for box in info.get("instances", ()) if box["bbox_label_3d"] in labels]
    rows = np.array([box["bbox_3d"][:7] for box in boxes], dtype=float).reshape(-1, 7)
    _check_convention(rows, np.array([box.get("velocity", (0, 0))[:2] for box in boxes], float).reshape(-1, 2), report)
    return report


def _check_convention(rows: Array, velocity: Array, report: Report) -> None:
    """Vehicles are longer than they are wide, and drive the way they point. That gives the convention away."""
    if len(rows) < 3:
        report.notes.append("There are too few labelled vehicles to tell the box convention from.")
        return
    first, second = np.median(rows[:, 3:5], axis=0)
    length_first = bool(first > second)
    sizes = f"The typical vehicle's first two sizes are {first:.1f} and {second:.1f} m"
    moving = np.hypot(*velocity.T) > 2
    course, angle = np.arctan2(velocity[moving, 1], velocity[moving, 0]), rows[moving, 6]
    plain, primed = (np.abs(wrap_angle(yaw - course)) < 0.3 for yaw in (angle, yaw_prime(angle)))
    votes = int((plain & ~primed).sum()), int((primed & ~plain).sum())
    if max(votes) >= 3 and max(votes) > 4 * min(votes):
        plain_yaw = votes[0] > votes[1]
        formula = "the stored angle" if plain_yaw else "−angle − π/2"
        angles = f"{max(votes):,} of {len(angle):,} moving vehicles drive along {formula}"
    else:
        plain_yaw, angles = length_first, "too few vehicles move to confirm the angle"
    evidence = f"{sizes}, and {angles}."
    if not length_first and not plain_yaw:
        report.notes.append(f"The boxes are in the convention of 0.x, which BEVFormer expects. {evidence}")
    elif length_first and plain_yaw:
        report.add("box-convention", f"The boxes are in the convention of 1.x, and BEVFormer expects 0.x. {evidence}")
    else:
        code = "size-order" if length_first else "yaw-offset"
        report.add(code, f"The boxes mix 0.x and 1.x. BEVFormer expects w, l, h and −yaw − π/2. {evidence}")
