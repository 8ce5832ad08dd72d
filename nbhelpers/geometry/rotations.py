"""Rotations, as (w, x, y, z) quaternions and as 3×3 matrices. Every function takes one or a whole stack."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats


def _stack(rows: ArrayLike) -> Array:
    """Turn a matrix of arrays (m, n, ...) into an array of matrices (..., m, n)."""
    array = np.array(rows)
    return array.transpose(*range(2, array.ndim), 0, 1)


def _parts(quat_wxyz: Array) -> Array:
    """Put the last axis first, so that `w, x, y, z = ...` unpacks it."""
    return quat_wxyz.transpose(-1, *range(quat_wxyz.ndim - 1))


def unit_quaternion(quat_wxyz: ArrayLike) -> Array:
    """Scale quaternions (..., 4) to length 1."""
    quat = floats(quat_wxyz, "A quaternion", 4)
    length = np.sqrt(np.einsum("...i,...i", quat, quat))[..., None]
    if not length.all():
        raise ValueError("A quaternion of zero length is no rotation. For no turn at all, use (1, 0, 0, 0).")
    return np.asarray(quat / length)


def rotation_matrix(quat_wxyz: ArrayLike) -> Array:
    """Turn quaternions (..., 4) into rotation matrices (..., 3, 3)."""
    w, x, y, z = _parts(unit_quaternion(quat_wxyz))
    return _stack(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion_from_matrix(rotation: ArrayLike) -> Array:
    """Turn rotation matrices (..., 3, 3) into quaternions (..., 4), choosing the sign that makes w >= 0."""
    matrix = floats(rotation, "A rotation matrix", 3, 3)
    (a, b, c), (d, e, f), (g, h, i) = matrix.transpose(-2, -1, *range(matrix.ndim - 2))
    # Row k is the quaternion times four times its own part k. The row with the largest such factor is the most exact.
    rows = _stack(
        [
            [1 + a + e + i, h - f, c - g, d - b],
            [h - f, 1 + a - e - i, b + d, c + g],
            [c - g, b + d, 1 - a + e - i, f + h],
            [d - b, c + g, f + h, 1 - a - e + i],
        ]
    )
    best = np.arange(4) == rows.diagonal(0, -2, -1).argmax(-1)[..., None]
    quat = unit_quaternion(rows[best].reshape(rows.shape[:-1]))
    return np.where(quat[..., :1] < 0, -quat, quat)


def quaternion_product(second_wxyz: ArrayLike, first_wxyz: ArrayLike) -> Array:
    """The rotation `first` followed by `second`, in the order of a matrix product. (..., 4)."""
    w, x, y, z = _parts(floats(second_wxyz, "A quaternion", 4))
    second = _stack([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])
    return np.asarray(np.einsum("...ij,...j->...i", second, floats(first_wxyz, "A quaternion", 4)))


def quaternion_from_yaw(yaw: ArrayLike) -> Array:
    """Turns by `yaw` (...) about z, counter-clockwise seen from above, as quaternions (..., 4)."""
    half = np.asarray(yaw, dtype=np.float64) / 2
    zero = np.zeros_like(half)
    return np.stack([np.cos(half), zero, zero, np.sin(half)], axis=-1)


def quaternion_from_axis_angle(axis: ArrayLike, angle: ArrayLike) -> Array:
    """Right-handed turns by `angle` (...) about `axis` (..., 3), which may have any length, as quaternions (..., 4)."""
    axis, half = floats(axis, "An axis", 3), np.asarray(angle)[..., None] / 2
    length = np.linalg.norm(axis, axis=-1, keepdims=True)
    if not length.all():
        raise ValueError("An axis of zero length has no direction. For no turn at all, use any axis and the angle 0.")
    xyz = np.sin(half) * axis / length
    return np.insert(xyz, 0, np.cos(half[..., 0]), axis=-1)


def angle_between(first_wxyz: ArrayLike, second_wxyz: ArrayLike) -> Array:
    """The smallest turn, from 0 to π, that takes one rotation (..., 4) to the other. (...)."""
    cosine = np.sum(unit_quaternion(first_wxyz) * unit_quaternion(second_wxyz), axis=-1)
    return 2 * np.arccos(np.minimum(np.abs(cosine), 1))  # q and −q are one rotation, and rounding can exceed 1


def tilt(rotation: ArrayLike) -> Array:
    """The angle by which rotations (..., 3, 3) lean their z axis away from the frame's. (...)."""
    z_axis = floats(rotation, "A rotation matrix", 3, 3)[..., 2]
    return np.arctan2(np.hypot(z_axis[..., 0], z_axis[..., 1]), z_axis[..., 2])


def heading(rotation: ArrayLike) -> Array:
    """Where rotations (..., 3, 3) point their x axis, seen from above: an angle from +x towards +y. (...)."""
    matrix = floats(rotation, "A rotation matrix", 3, 3)
    return np.asarray(np.arctan2(matrix[..., 1, 0], matrix[..., 0, 0]))


def wrap_angle(angle: ArrayLike, period: float = 2 * np.pi) -> Array:
    """The same angle in [−period/2, period/2). Pass `period=360` for degrees."""
    return np.asarray((np.asarray(angle) + period / 2) % period - period / 2)
