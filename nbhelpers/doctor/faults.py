"""The known faults of an export. Each is written once, as a change that runs forwards (+1) or backwards (−1)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ..bevformer import CLASSES, guess_attributes
from ..dataset import DETECTION_CLASSES, Drive
from ..errors import InputError
from ..geometry import Array, Boxes, quaternion_from_matrix, quaternion_from_yaw, quaternion_product
from ..metrics.filters import places

Change = Callable[[Boxes, Drive, int], Boxes]


@dataclass(frozen=True)
class Fault:
    code: str
    what: str  # a sentence about the faulty boxes
    mend: str  # the repair, as the subject of a sentence
    change: Change

    def inject(self, boxes: Boxes, drive: Drive) -> Boxes:
        return self.change(boxes, drive, +1)

    def repair(self, boxes: Boxes, drive: Drive) -> Boxes:
        return self.change(boxes, drive, -1)


class _Poses(NamedTuple):
    """A rigid transform for each box."""

    quat_wxyz: Array
    matrix: Array
    rows: Array

    def turn(self, vectors: Array) -> Array:
        return np.einsum("nij,nj->ni", self.matrix[:, :3, :3][self.rows], vectors)


def _poses(frame: str, boxes: Boxes, drive: Drive, way: int) -> _Poses:
    """From the global frame into `frame`, or back."""
    global_from_lidar = drive.global_from_ego @ drive.ego_from_lidar
    matrix = {
        "global": np.broadcast_to(np.eye(4), global_from_lidar.shape),
        "ego": drive.global_from_ego,
        "LiDAR": global_from_lidar,
        "unmounted": global_from_lidar @ np.linalg.inv(drive.global_from_ego),
    }[frame]
    matrix, rows = np.linalg.inv(matrix) if way > 0 else matrix, places(boxes.sample, drive.samples)
    return _Poses(quaternion_from_matrix(matrix[:, :3, :3])[rows], matrix, rows)


def _reorder(column: str, order: tuple[int, ...], boxes: Boxes, drive: Drive, way: int) -> Boxes:
    return boxes.replace(**{column: getattr(boxes, column)[:, order if way > 0 else np.argsort(order)]})


def _leave_in(frame: str, columns: tuple[str, ...], boxes: Boxes, drive: Drive, way: int) -> Boxes:
    poses = _poses(frame, boxes, drive, way)
    moved: dict[str, Callable[[], Array]] = {
        "center": lambda: poses.turn(boxes.center) + poses.matrix[:, :3, 3][poses.rows],
        "quat_wxyz": lambda: quaternion_product(poses.quat_wxyz, boxes.quat_wxyz),
        "velocity": lambda: _turn_flat(poses, boxes.velocity, way),
    }
    return boxes.replace(**{column: moved[column]() for column in columns})


def _turn_flat(poses: _Poses, velocity: Array, way: int) -> Array:
    """A file keeps only vx and vy, so the way in must be the inverse of the way out on those two alone."""
    flat = poses.matrix[:, :2, :2] if way < 0 else np.linalg.inv(poses.matrix[:, :2, :2].transpose(0, 2, 1))
    return np.pad(np.einsum("nij,nj->ni", flat[poses.rows], velocity[:, :2]), ((0, 0), (0, 1)))


def _relative(boxes: Boxes, drive: Drive, way: int) -> Boxes:
    return boxes.replace(velocity=boxes.velocity - way * drive.velocity[places(boxes.sample, drive.samples)])


def _turn(frame: str, mirrored: bool, quarters: int, boxes: Boxes, drive: Drive, way: int) -> Boxes:
    """Turn each box about its own z. With a mirror first, in `frame`, the change is its own inverse."""
    quat = boxes.quat_wxyz
    if mirrored:
        local = quaternion_product(_poses(frame, boxes, drive, +1).quat_wxyz, quat) * (1, 1, -1, -1)
        quat = quaternion_product(_poses(frame, boxes, drive, -1).quat_wxyz, local)
    turn = quaternion_from_yaw(quarters * np.pi / 2 * (1 if mirrored else way))
    return boxes.replace(quat_wxyz=quaternion_product(quat, turn))


def _lower(heights: float, boxes: Boxes, drive: Drive, way: int) -> Boxes:
    return boxes.replace(center=boxes.center - way * heights * boxes.size_wlh[:, 2:] * (0, 0, 1))


def _rename(trained: tuple[str, ...], exported: tuple[str, ...], boxes: Boxes, drive: Drive, way: int) -> Boxes:
    source, target = (trained, exported)[::way]
    return boxes.replace(name=np.array(target, dtype=object)[places(boxes.name, source)])


def _drop_velocity(boxes: Boxes, drive: Drive, way: int) -> Boxes:
    return boxes.replace(velocity=(0, 0, 0)) if way > 0 else boxes  # What is lost cannot be put back.


def _drop_attributes(boxes: Boxes, drive: Drive, way: int) -> Boxes:
    speeds = np.hypot(*boxes.velocity[:, :2].T)
    return boxes.replace(attribute="" if way > 0 else guess_attributes(boxes.name, speeds))


def chained(*changes: Change) -> Change:
    """One change after another; backwards, in the opposite order."""

    def change(boxes: Boxes, drive: Drive, way: int) -> Boxes:
        for step in changes[::way]:
            boxes = step(boxes, drive, way)
        return boxes

    return change


def box_convention(size: Fault, yaw: Fault) -> Fault:
    """Wrong sizes and a wrong yaw as the one fault that they usually are."""
    what = f"{size.what} {yaw.what}"
    return Fault("box-convention", what, "Undoing both", chained(size.change, yaw.change))


_TURNS = {-1: " − π/2", 1: " + π/2", 2: " + π", 0: ""}
_PARTS = {
    ("center", "quat_wxyz", "velocity"): "The boxes",
    ("center", "quat_wxyz"): "Centres and rotations",
    ("center",): "The centres",
}
_LEFT = {
    "LiDAR": "are still in the LiDAR frame",
    "ego": "are still in the ego frame",
    "unmounted": "went from the LiDAR frame through the ego pose alone, without the LiDAR's calibration",
}
_CLASS_LISTS = {
    "BEVFormer": CLASSES,
    "mmdetection3d": tuple(CLASSES[label] for label in (0, 1, 4, 3, 2, 7, 6, 8, 9, 5)),
    "the devkit": DETECTION_CLASSES,
}

SIZES = [
    Fault("size-order", what, mend, partial(_reorder, "size_wlh", order))
    for order, what, mend in (
        ((1, 0, 2), "The sizes are in the order l, w, h.", "Swapping width and length"),
        ((2, 0, 1), "The sizes are in KITTI's order h, w, l.", "Reordering them"),
        ((1, 2, 0), "The sizes are in the order l, h, w of a camera box.", "Reordering them"),
    )
]
QUATERNIONS = [
    Fault("quaternion-order", what, "Putting w first", partial(_reorder, "quat_wxyz", order))
    for order, what in (
        ((1, 2, 3, 0), "The quaternions are in the order x, y, z, w, so the boxes do not stand upright."),
        ((3, 0, 1, 2), "The quaternions are in the order z, w, x, y, so the boxes do not stand upright."),
    )
]
# Each with whether it involves a quarter turn, as the mix of mmdetection3d's versions does.
YAWS = {
    Fault(
        "yaw-offset",
        f"Each heading is written as {'−' * mirrored}yaw{turn}"
        + (f" in the {frame} frame" if mirrored and not left else "")
        + (f" of the {left} frame, and not turned into the global one." if left else "."),
        "Undoing that",
        chained(partial(_turn, frame, mirrored, quarters), *[partial(_leave_in, left, ("quat_wxyz",))] * bool(left)),
    ): quarters % 2 == 1 and not left
    for frame, mirrored, left in (
        ("LiDAR", True, ""),
        ("global", False, ""),
        ("global", True, ""),
        ("LiDAR", False, "LiDAR"),
        ("LiDAR", True, "LiDAR"),
    )
    for quarters, turn in _TURNS.items()
    if mirrored or quarters or left
}
# For each frame, the whole box first.
FRAMES = [
    [
        Fault("sensor-frame", f"{who} {left}.", "Moving them to the global frame", partial(_leave_in, frame, columns))
        for columns, who in _PARTS.items()
    ]
    for frame, left in _LEFT.items()
]
VELOCITIES = [
    Fault(
        "velocity-frame",
        f"The velocities are {'relative to the car, ' * relative}in {frame} axes.",
        "Making them global" + " and over the ground" * relative,
        chained(*[_relative] * relative, partial(_leave_in, frame, ("velocity",))),
    )
    for relative in (False, True)
    for frame in ("LiDAR", "ego", "global")
    if relative or frame != "global"
]
HEIGHTS = [
    Fault("z-origin", what, mend, partial(_lower, heights))
    for heights, what, mend in (
        (0.5, "z is the bottom of each box, not its centre.", "Adding h/2"),
        (-0.5, "z is the top of each box: h/2 was added once too often.", "Subtracting h/2"),
        (1.0, "z is a whole height too low: h/2 was subtracted where it should be added.", "Adding h"),
    )
]
CLASS_ORDERS = [
    Fault(
        "class-order",
        f"The labels follow the class list of {trained}, but were named from that of {exported}.",
        "Renaming them",
        partial(_rename, _CLASS_LISTS[trained], _CLASS_LISTS[exported]),
    )
    for trained in _CLASS_LISTS
    for exported in _CLASS_LISTS
    if trained != exported
]
NO_VELOCITY = Fault("velocity-missing", "Every velocity is zero or NaN.", "", _drop_velocity)
NO_ATTRIBUTES = Fault(
    "attributes-missing",
    "The boxes have no attribute that their class can have.",
    "Guessing them from class and speed, as BEVFormer does,",
    _drop_attributes,
)

# The commonest form of each fault, in the order in which an export would commit them.
FAULTS = {
    fault.code: fault
    for fault in (
        CLASS_ORDERS[0],
        HEIGHTS[0],
        box_convention(SIZES[0], next(iter(YAWS))),
        SIZES[0],
        next(iter(YAWS)),
        VELOCITIES[0],
        FRAMES[0][0],
        NO_VELOCITY,
        NO_ATTRIBUTES,
        QUATERNIONS[0],
    )
}


def inject(boxes: Boxes, drive: Drive, *codes: str) -> Boxes:
    """Global predictions as an export with these faults would write them."""
    for code in set(codes) - FAULTS.keys():
        raise InputError(f"There is no fault {code!r} to inject. Choose from {', '.join(FAULTS)}.")
    return chained(*(fault.change for code, fault in FAULTS.items() if code in codes))(boxes, drive, +1)
