"""Boxes as rows of seven numbers, in the conventions of mmdetection3d (which BEVFormer is built on) and of KITTI.

θ is the heading in the LiDAR frame, counter-clockwise from +x, and yaw′ = −θ − π/2.

    "info_0x"    x, y, z of the centre    w, l, h    yaw′    an info file of 0.x, and so of BEVFormer
    "train_0x"   x, y, z of the bottom    w, l, h    yaw′    `LiDARInstance3DBoxes` of 0.x
    "info_1x"    x, y, z of the centre    l, w, h    θ       an info file of 1.x
    "train_1x"   x, y, z of the bottom    l, w, h    θ       `LiDARInstance3DBoxes` of 1.x
    "kitti"      h, w, l    x, y, z of the bottom    rotation_y    a label file; in a camera frame
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats
from .boxes import Boxes, corners, transform_boxes
from .frames import invert
from .rotations import quaternion_from_yaw, quaternion_product, rotation_matrix

CONVENTIONS = ("info_0x", "train_0x", "info_1x", "train_1x", "kitti")

# The devkit's number of each corner of `LiDARInstance3DBoxes.corners`.
_CORNER_ORDER = {"0x": [2, 1, 5, 6, 3, 0, 4, 7], "1x": [6, 5, 4, 7, 2, 1, 0, 3]}
_UPRIGHT_IN_CAMERA = (np.sqrt(0.5), np.sqrt(0.5), 0, 0)  # turns a box's z, which is up, to a camera's −y


def yaw_prime(yaw: ArrayLike) -> Array:
    """The angle that mmdetection3d 0.x stores for a heading θ, not wrapped. Applied twice, it gives θ back."""
    return np.asarray(-np.asarray(yaw) - np.pi / 2)


def euler_yaw(rotation: ArrayLike) -> Array:
    """The θ that converters take from rotations (..., 3, 3): pyquaternion's `yaw_pitch_roll[0]`. (...).

    Quirk: for a tilted box this is not quite `heading`.
    """
    matrix = floats(rotation, "A rotation matrix", 3, 3)
    return np.asarray(np.arctan2(-matrix[..., 0, 1], matrix[..., 0, 0]))


def swap_version(rows: ArrayLike) -> Array:
    """Turn rows (N, 7 or more) of mmdetection3d 0.x into rows of 1.x, or the other way round."""
    swapped = copy_of_rows(rows)
    swapped[:, [3, 4]] = swapped[:, [4, 3]]
    swapped[:, 6] = yaw_prime(swapped[:, 6])
    return swapped


def kitti_rows(boxes_camera: Boxes) -> Array:
    """Boxes in a camera frame as KITTI's h, w, l, x, y, z and rotation_y. (N, 7)."""
    width, length, height = boxes_camera.size_wlh.T
    x, y, z = boxes_camera.center.T
    forward = rotation_matrix(boxes_camera.quat_wxyz)[:, :, 0]
    rotation_y = -np.arctan2(forward[:, 2], forward[:, 0])
    return np.column_stack([height, width, length, x, y + height / 2, z, rotation_y])


def box_rows(boxes: Boxes, convention: str) -> Array:
    """Write boxes as rows (N, 7), which keep no tilt. The boxes are in the LiDAR frame; for "kitti", a camera frame."""
    if _known(convention) == "kitti":
        return kitti_rows(boxes)
    yaw = euler_yaw(rotation_matrix(boxes.quat_wxyz))
    return convert_rows(np.column_stack([boxes.center, boxes.size_wlh[:, [1, 0, 2]], yaw]), "info_1x", convention)


def boxes_from_rows(rows: ArrayLike, convention: str) -> Boxes:
    """Read rows (N, 7) as upright boxes in the rows' own frame. Rows (N, 9) of mmdetection3d end in vx and vy."""
    if _known(convention) == "kitti":
        height, width, length, x, y, z, rotation_y = floats(copy_of_rows(rows), "KITTI rows", 7).T
        about_y = quaternion_from_yaw(rotation_y)[:, [0, 1, 3, 2]]
        center, size_wlh = np.column_stack([x, y - height / 2, z]), np.column_stack([width, length, height])
        return Boxes(center, size_wlh, quaternion_product(about_y, _UPRIGHT_IN_CAMERA))
    plain = convert_rows(rows, convention, "info_1x")
    boxes = Boxes(plain[:, :3], plain[:, [4, 3, 5]], quaternion_from_yaw(plain[:, 6]))
    return boxes.replace(velocity=np.pad(plain[:, 7:], ((0, 0), (0, 1)))) if plain.shape[1] == 9 else boxes


def convert_rows(rows: ArrayLike, source: str, target: str, camera_from_lidar: ArrayLike | None = None) -> Array:
    """Rewrite rows (N, 7) in another convention. Angles are not wrapped.

    Among mmdetection3d's conventions, further columns such as vx and vy are kept. To or from "kitti" the frame
    changes, which needs `camera_from_lidar` (4, 4), and the tilt between the two frames is lost.
    """
    converted = copy_of_rows(rows)
    if _known(source) == _known(target):
        return converted
    if "kitti" in (source, target):
        if camera_from_lidar is None:
            raise ValueError("KITTI's boxes are in a camera frame and the others are not. Pass `camera_from_lidar`.")
        target_from_source = camera_from_lidar if target == "kitti" else invert(camera_from_lidar)
        return box_rows(transform_boxes(target_from_source, boxes_from_rows(converted, source)), target)
    (source_kind, source_version), (target_kind, target_version) = source.split("_"), target.split("_")
    if source_kind != target_kind:
        converted[:, 2] += converted[:, 5] / (2 if target_kind == "info" else -2)
    return converted if source_version == target_version else swap_version(converted)


def row_corners(rows: ArrayLike, convention: str) -> Array:
    """The corners of rows (N, 7), numbered as that version of mmdetection3d does; KITTI's as the devkit. (N, 8, 3)."""
    in_devkit_order = corners(boxes_from_rows(rows, convention))
    return in_devkit_order if convention == "kitti" else in_devkit_order[:, _CORNER_ORDER[convention[-2:]]]


def _known(convention: str) -> str:
    if convention not in CONVENTIONS:
        raise ValueError(f"There is no box convention {convention!r}. Choose from {', '.join(CONVENTIONS)}.")
    return convention


def copy_of_rows(rows: ArrayLike) -> Array:
    """A float64 copy of `rows`, or an error if they are not (N, 7) or wider."""
    array = np.array(rows, dtype=np.float64)
    if array.shape == (0,):
        return array.reshape(0, 7)
    if array.ndim != 2 or array.shape[1] < 7:
        raise ValueError(f"Box rows must have shape (N, 7) or wider, not {array.shape}. For one box, pass [row].")
    return array
