"""The five errors of a matched pair."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Array, Boxes, heading, rotation_matrix, wrap_angle


def scale_error(true_wlh: Array, predicted_wlh: Array) -> Array:
    """1 − the IoU of two boxes that share their centre and heading. Sizes (..., 3) give (...)."""
    shared = np.minimum(true_wlh, predicted_wlh).prod(axis=-1)
    return 1 - shared / (true_wlh.prod(axis=-1) + predicted_wlh.prod(axis=-1) - shared)


def orientation_error(true_yaw: Array, predicted_yaw: Array, period: float = 2 * np.pi) -> Array:
    """The smallest turn from one yaw to the other. The period is π for a barrier, whose two sides look alike."""
    return np.abs(wrap_angle(true_yaw - predicted_yaw, period))


def _yaw(quat_wxyz: Array) -> Array:
    # The devkit reads a quaternion of zeros as yaw 0.
    is_zero = (quat_wxyz**2).sum(axis=1, keepdims=True) == 0
    return heading(rotation_matrix(np.where(is_zero, (1, 0, 0, 0), quat_wxyz)))


def _length_xy(vectors: ArrayLike) -> Array:
    x, y, _ = np.transpose(vectors)
    return np.sqrt(x * x + y * y)


def pair_errors(truth: Boxes, predicted: Boxes) -> Array:
    """The translation, scale, orientation, velocity and attribute error of each pair of rows. (N, 5).

    The last two are NaN where a velocity is unknown, or the ground truth has no attribute.
    """
    yaws = _yaw(truth.quat_wxyz), _yaw(predicted.quat_wxyz)
    return np.column_stack(
        [
            _length_xy(predicted.center - truth.center),
            scale_error(truth.size_wlh, predicted.size_wlh),
            np.where(truth.name == "barrier", orientation_error(*yaws, np.pi), orientation_error(*yaws)),
            _length_xy(predicted.velocity - truth.velocity),
            np.where(truth.attribute == "", np.nan, predicted.attribute != truth.attribute),
        ]
    )
