"""How things move: along a street, with at most one smooth turn, at a speed that changes steadily."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import Array
from . import town

_STEP = 0.01  # metres between the points that a turn is summed from


@dataclass(frozen=True)
class Track:
    """It is described in plan coordinates, and answers in the global frame for times (...) in seconds."""

    x: float
    y: float
    yaw_deg: float = 0
    start_speed: float = 0
    acceleration: float = 0
    turn_deg: float = 0  # left is positive
    corner: float = 0  # the distance from the start to where the straight lines before and after the turn meet
    turn_length: float = 22

    def speed(self, time: ArrayLike) -> Array:
        return self.start_speed + self.acceleration * np.asarray(time)

    def distance(self, time: ArrayLike) -> Array:
        return (self.start_speed + self.speed(time)) / 2 * np.asarray(time)

    def _turned(self, along_turn: Array) -> Array:
        share = np.clip(along_turn / self.turn_length, 0, 1)
        return np.radians(self.turn_deg) * share**2 * (3 - 2 * share)

    @cached_property
    def _turn(self) -> tuple[float, Array, Array]:
        """The distance at which the turn begins, and how far it has led off the straight line (as x + iy) by where."""
        along = np.linspace(0, self.turn_length, round(self.turn_length / _STEP) + 1)
        curve = np.concatenate([[0], np.cumsum(np.exp(1j * self._turned(along[:-1] + _STEP / 2))) * _STEP])
        return self.corner - curve[-1].real / (1 + np.cos(np.radians(self.turn_deg))), along, curve - along

    def yaw(self, time: ArrayLike) -> Array:
        turned = self._turned(self.distance(time) - self._turn[0]) if self.turn_deg else np.zeros(np.shape(time))
        return town.YAW + np.radians(self.yaw_deg) + turned

    def yaw_rate(self, time: ArrayLike) -> Array:
        return (self.yaw(np.add(time, 1e-4)) - self.yaw(np.subtract(time, 1e-4))) / 2e-4

    def position(self, time: ArrayLike) -> Array:
        travel = self.distance(time) + 0j
        if self.turn_deg:
            begin, along, off_line = self._turn
            beyond = np.maximum(travel.real - begin - self.turn_length, 0)
            travel += np.interp(travel.real - begin, along, off_line) + beyond * np.expm1(
                1j * np.radians(self.turn_deg)
            )
        spot = self.x + 1j * self.y + travel * np.exp(1j * np.radians(self.yaw_deg))
        flat = np.stack([spot.real, spot.imag], axis=-1)
        return town.to_global(np.concatenate([flat, town.height(flat)[..., None]], axis=-1))

    def velocity(self, time: ArrayLike) -> Array:
        yaw = self.yaw(time)
        return self.speed(time)[..., None] * np.stack([np.cos(yaw), np.sin(yaw), np.zeros_like(yaw)], axis=-1)
