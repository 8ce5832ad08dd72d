"""A car's path: its pose between two measurements, and what its motion sensors would read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array
from .rotations import quaternion_product, rotation_matrix, unit_quaternion


def blend_rotations(first_wxyz: ArrayLike, second_wxyz: ArrayLike, share: ArrayLike) -> Array:
    """The rotation at `share` (...), from 0 to 1, of the short way between two that are close together. (..., 4)."""
    first, second, share = np.asarray(first_wxyz), np.asarray(second_wxyz), np.asarray(share)[..., None]
    second = np.where(np.sum(first * second, axis=-1, keepdims=True) < 0, -second, second)  # q and −q are one rotation
    return unit_quaternion((1 - share) * first + share * second)


def accelerometer(acceleration_global: ArrayLike, ego_quat_wxyz: ArrayLike) -> Array:
    """What an accelerometer in the ego frame reads. It feels the road's push against gravity too. (..., 3)."""
    felt_global = np.asarray(acceleration_global) + (0, 0, 9.81)
    return np.einsum("...ji,...j->...i", rotation_matrix(ego_quat_wxyz), felt_global)


class Trajectory(NamedTuple):
    """The car's `global_from_ego` at two or more rising times."""

    timestamp_us: Array  # (N,)
    quat_wxyz: Array  # (N, 4)
    position: Array  # (N, 3)

    def at(self, timestamp_us: ArrayLike) -> tuple[Array, Array]:
        """The quaternion (..., 4) and position (..., 3) at any times (...) from the first to the last."""
        times, wanted = self.timestamp_us, np.asarray(timestamp_us)
        if np.any((wanted < times[0]) | (wanted > times[-1])):
            raise ValueError(f"The poses run from {times[0]} to {times[-1]} µs, and cannot be guessed beyond that.")
        after = np.maximum(np.searchsorted(times, wanted), 1)
        before = after - 1
        share = (wanted - times[before]) / (times[after] - times[before])
        position = self.position[before] + share[..., None] * (self.position[after] - self.position[before])
        return blend_rotations(self.quat_wxyz[before], self.quat_wxyz[after], share), position

    def motion(self, timestamp_us: ArrayLike, step: float = 0.25) -> Array:
        """The accelerometer's reading, the rotation rate and the velocity, all in the ego frame. (..., 9).

        They are differences over `step` seconds to either side, because a shorter step magnifies the poses' noise.
        """
        first, last, wanted = self.timestamp_us[0], self.timestamp_us[-1], np.asarray(timestamp_us)
        step_us = min(round(step * 1e6), (last - first) // 2)
        middle, step = np.clip(wanted, first + step_us, last - step_us), step_us / 1e6
        (start, _, end), (before, here, after) = self.at([middle - step_us, middle, middle + step_us])
        acceleration = (before - 2 * here + after) / step**2
        velocity = (after - before) / (2 * step) + acceleration * (wanted - middle)[..., None] / 1e6
        turn = quaternion_product(start * (1, -1, -1, -1), end)  # about the car's own axes
        half_angle = np.arccos(np.minimum(np.abs(turn[..., :1]), 1))
        rotation_rate = np.sign(turn[..., :1]) * turn[..., 1:] / np.sinc(half_angle / np.pi) / step
        quat, _ = self.at(wanted)
        velocity_ego = np.einsum("...ji,...j->...i", rotation_matrix(quat), velocity)
        return np.concatenate([accelerometer(acceleration, quat), rotation_rate, velocity_ego], axis=-1)
