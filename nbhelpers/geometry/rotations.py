"""Rotations, as (w, x, y, z) quaternions and as 3×3 matrices. Every function takes one or a whole stack."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats


def _scaled_matrix(w: float, x: float, y: float, z: float) -> Array:
    """A quaternion's rotation matrix, times the square of its length."""
    return np.array(
        [
            [w * w + x * x - y * y - z * z, 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), w * w - x * x + y * y - z * z, 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), w * w - x * x - y * y + z * z],
        ]
    )


def _product_matrix(w: float, x: float, y: float, z: float) -> Array:
    """The matrix that multiplies another quaternion by this one, from the left."""
    return np.array([[w, -x, -y, -z], [x, w, -z, y], [y, z, w, -x], [z, -y, x, w]])


# Both formulas as tables of coefficients, so that one matrix product does a whole stack. The first is made of the 16
# products of two parts of the quaternion, and the second of its 4 parts.
_PER_PAIR = np.array(
    [(_scaled_matrix(*(a + b)) - _scaled_matrix(*(a - b))).ravel() / 4 for a in np.eye(4) for b in np.eye(4)]
)
_PER_PART = np.array([_product_matrix(*part).ravel() for part in np.eye(4)])


def unit_quaternion(quat_wxyz: ArrayLike) -> Array:
    """Scale quaternions (..., 4) to length 1."""
    quat = floats(quat_wxyz, "A quaternion", 4)
    length = np.sqrt(np.einsum("...i,...i", quat, quat))[..., None]
    if not length.all():
        raise ValueError("A quaternion of zero length is no rotation. For no turn at all, use (1, 0, 0, 0).")
    return quat / length


def rotation_matrix(quat_wxyz: ArrayLike) -> Array:
    """Turn quaternions (..., 4) into rotation matrices (..., 3, 3)."""
    quat = unit_quaternion(quat_wxyz)
    pairs = quat[..., :, None] * quat[..., None, :]
    return (pairs.reshape(-1, 16) @ _PER_PAIR).reshape(*quat.shape[:-1], 3, 3)


def quaternion_from_matrix(rotation: ArrayLike) -> Array:
    """Turn rotation matrices (..., 3, 3) into quaternions (..., 4), choosing the sign that makes w >= 0."""
    matrix = floats(rotation, "A rotation matrix", 3, 3)
    # The table run backwards gives four times the 16 products, so each row is a multiple of the quaternion.
    # The row of its largest part is the most exact.
    pairs = (matrix.reshape(-1, 9) @ _PER_PAIR.T).reshape(-1, 4, 4) + np.eye(4)
    row = pairs[np.arange(len(pairs)), pairs.diagonal(0, 1, 2).argmax(axis=1)]
    return unit_quaternion(np.where(row[:, :1] < 0, -row, row)).reshape(*matrix.shape[:-2], 4)


def quaternion_product(second_wxyz: ArrayLike, first_wxyz: ArrayLike) -> Array:
    """The rotation `first` followed by `second`, in the order of a matrix product. (..., 4)."""
    second, first = floats(second_wxyz, "A quaternion", 4), floats(first_wxyz, "A quaternion", 4)
    return np.einsum("...ij,...j->...i", (second @ _PER_PART).reshape(*second.shape, 4), first)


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
