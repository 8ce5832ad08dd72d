"""3D boxes as columns of arrays, with the devkit's conventions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats
from .frames import rigid
from .rotations import heading, quaternion_from_matrix, quaternion_product, rotation_matrix

# A box's own axes: x forward along its length, y left along its width, z up. Corners 0 to 3 are its front face.
CORNER_SIGNS = np.array(
    [[1, 1, 1], [1, -1, 1], [1, -1, -1], [1, 1, -1], [-1, 1, 1], [-1, -1, 1], [-1, -1, -1], [-1, 1, -1]]
)
BOX_EDGES = np.array([[0, 1], [1, 2], [2, 3], [3, 0], [4, 5], [5, 6], [6, 7], [7, 4], [0, 4], [1, 5], [2, 6], [3, 7]])

_VECTORS = {"center": 3, "size_wlh": 3, "quat_wxyz": 4, "velocity": 3}
_DTYPES = {"score": np.float64, "num_lidar_pts": np.int64, "num_radar_pts": np.int64}  # the other columns are text


def _every_row(value: Any) -> Any:
    return field(default_factory=lambda: value)


@dataclass(frozen=True, eq=False, repr=False)
class Boxes:
    """N boxes in one frame. Each field is an array with a row per box; a single value given stands for every row.

    `boxes[boxes.name == "car"]`, `boxes[:3]` and `boxes[0]` are `Boxes` again. `boxes.replace(...)` changes columns.
    """

    center: Array  # (N, 3), the geometric centre
    size_wlh: Array  # (N, 3): width, length, height
    quat_wxyz: Array  # (N, 4), from the box's own axes to the frame's
    velocity: Array = _every_row((np.nan,) * 3)  # (N, 3), over the ground; NaN if unknown
    name: Array = _every_row("")  # detection class, or the category if it has none
    attribute: Array = _every_row("")
    score: Array = _every_row(np.nan)  # of a prediction
    num_lidar_pts: Array = _every_row(-1)  # −1 if not counted
    num_radar_pts: Array = _every_row(-1)
    sample: Array = _every_row("")  # token of the keyframe
    instance: Array = _every_row("")  # token of the object, or a track's id
    token: Array = _every_row("")  # of the annotation

    def __post_init__(self) -> None:
        self._set(np.size(self.center) and len(np.atleast_2d(self.center)), vars(self))

    def _set(self, count: int, columns: dict[str, Any]) -> None:
        for name, given in columns.items():
            row = (_VECTORS[name],) if name in _VECTORS else ()
            column = np.asarray(given, dtype=np.float64 if row else _DTYPES.get(name, object))
            if column.shape != (count, *row):
                if column.shape != row and (count or column.size):
                    raise ValueError(f"Boxes: {name} must have shape {(count, *row)}, not {column.shape}.")
                column = np.broadcast_to(column if count else np.empty(row, column.dtype), (count, *row))
            object.__setattr__(self, name, column)

    def __len__(self) -> int:
        return len(self.center)

    def __repr__(self) -> str:
        return f"<Boxes: {len(self)}>"

    def __getitem__(self, rows: int | slice | ArrayLike) -> "Boxes":
        index: Any = [rows] if isinstance(rows, int | np.integer) else rows
        return Boxes(**{name: column[index] for name, column in vars(self).items()})

    def replace(self, **columns: Any) -> "Boxes":
        """A copy with some columns changed."""
        if unknown := columns.keys() - vars(self).keys():
            raise ValueError(f"Boxes have no column {unknown.pop()}. They have {', '.join(vars(self))}.")
        changed = object.__new__(Boxes)  # Only the new columns need checking.
        vars(changed).update(vars(self))
        changed._set(len(self), columns)
        return changed

    @staticmethod
    def concatenate(parts: Sequence["Boxes"]) -> "Boxes":
        """The rows of all `parts`, in order."""
        if not parts:
            return Boxes(np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 4)))
        return Boxes(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])})

    @property
    def yaw(self) -> Array:
        """Each box's heading about the frame's z axis. (N,). It means nothing in a camera frame, whose z is not up."""
        return heading(rotation_matrix(self.quat_wxyz))


def transform_boxes(target_from_source: ArrayLike, boxes: Boxes) -> Boxes:
    """Express boxes in another frame. Centres move, orientations and velocities turn, and sizes stay."""
    matrix = rigid(target_from_source)
    rotation, translation = matrix[:3, :3], matrix[:3, 3]
    return boxes.replace(
        center=boxes.center @ rotation.T + translation,
        quat_wxyz=quaternion_product(quaternion_from_matrix(rotation), boxes.quat_wxyz),
        velocity=boxes.velocity @ rotation.T,
    )


def corners(boxes: Boxes) -> Array:
    """The eight corners of each box, in the devkit's order. (N, 8, 3)."""
    half_lwh = boxes.size_wlh[:, [1, 0, 2]] / 2
    corners_box = CORNER_SIGNS * half_lwh[:, None, :]
    return np.asarray(corners_box @ rotation_matrix(boxes.quat_wxyz).transpose(0, 2, 1) + boxes.center[:, None, :])


def points_in_boxes(points: ArrayLike, boxes: Boxes) -> Array:
    """Which of the points (P, 3) lie in which box, faces included. Both are in one frame. (N, P) booleans."""
    points = floats(points, "Points", 3).reshape(-1, 3)
    rotation, half_lwh = rotation_matrix(boxes.quat_wxyz), boxes.size_wlh[:, [1, 0, 2]] / 2
    # A box is small, so only the few points within its reach along x and y need the exact test.
    reach = (np.abs(rotation) @ half_lwh[:, :, None])[:, :, 0] + 1e-6
    low, high, strips = boxes.center - reach, boxes.center + reach, _strip(points[:, 0])
    order = np.argsort(strips, kind="stable")
    strips, y = strips[order], points[:, 1][order]
    starts, stops = np.searchsorted(strips, _strip(low[:, 0])), np.searchsorted(strips, _strip(high[:, 0]), "right")
    inside = np.zeros((len(boxes), len(points)), dtype=bool)
    for i, rows in enumerate(map(slice, starts.tolist(), stops.tolist())):
        near = order[rows][(y[rows] >= low[i, 1]) & (y[rows] <= high[i, 1])]
        near_box = rotation[i].T @ (points.take(near, axis=0) - boxes.center[i]).T
        inside[i, near] = (np.abs(near_box) <= half_lwh[i, :, None]).all(axis=0)
    return inside


def _strip(x: Array) -> Array:
    """Number the half metres along x. Small integers sort ten times as fast as floats."""
    return np.fmin(np.fmax(2 * x, -32000), 32000).astype(np.int16)


def velocity_by_differences(center: ArrayLike, time: ArrayLike, before: ArrayLike, after: ArrayLike) -> Array:
    """The devkit's velocity of each box, from centres (N, 3) and times (N,) in seconds. (N, 3).

    `before` and `after` (N,) hold the row of the same object's previous and next box, or −1.
    The velocity is NaN with no neighbour, or if the neighbours are over 1.5 s away on average.
    """
    center, time = floats(center, "Centres", 3), np.asarray(time)
    before, after, itself = np.asarray(before, dtype=int), np.asarray(after, dtype=int), np.arange(len(center))
    first, last = np.where(before < 0, itself, before), np.where(after < 0, itself, after)
    neighbours = (before >= 0).astype(int) + (after >= 0)
    elapsed = time[last] - time[first]
    known = (elapsed != 0) & (elapsed <= 1.5 * neighbours)
    return np.asarray((center[last] - center[first]) / np.where(known, elapsed, np.nan)[:, None])
