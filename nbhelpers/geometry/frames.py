"""Rigid transforms between frames: 4×4 arrays named `target_from_source`, composed with `@`."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, Transform, floats
from .rotations import rotation_matrix

_TOLERANCE = 3e-3  # admits a rotation typed with three decimals


def rigid(matrix: ArrayLike) -> Transform:
    """Return `matrix` (4, 4) as float64, or say why it is not a rotation followed by a translation."""
    matrix = np.asarray(matrix, dtype=np.float64)
    if matrix.shape != (4, 4):
        raise ValueError(f"A transform must have shape (4, 4), not {matrix.shape}.")
    # Every change of frame passes through here, and on 16 numbers plain floats are five times as quick as numpy.
    (a, b, c, _), (d, e, f, _), (g, h, i, _), last_row = matrix.tolist()
    if not math.dist(last_row, (0, 0, 0, 1)) < _TOLERANCE:
        raise ValueError(f"Not a rigid transform: its last row is {matrix[3]}, not [0 0 0 1]. Is it transposed?")
    lengths = math.hypot(a, d, g), math.hypot(b, e, h), math.hypot(c, f, i)
    dot_products = a * b + d * e + g * h, b * c + e * f + h * i, c * a + f * d + i * g
    if not math.dist(lengths + dot_products, (1, 1, 1, 0, 0, 0)) < _TOLERANCE:
        raise ValueError("Not a rigid transform: its 3×3 part stretches or shears. Does it include a camera's K?")
    if a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) < 0:
        raise ValueError("Not a rigid transform: its 3×3 part mirrors. Is one axis flipped, or are two swapped?")
    return matrix


def transform(quat_wxyz: ArrayLike, translation: ArrayLike) -> Transform:
    """Build the matrix that rotates, then translates. (..., 4) and (..., 3) give (..., 4, 4)."""
    rotation = rotation_matrix(quat_wxyz)
    matrix = np.zeros((*rotation.shape[:-2], 4, 4))
    matrix[..., :3, :3] = rotation
    matrix[..., :3, 3] = floats(translation, "A translation", 3)
    matrix[..., 3, 3] = 1
    return matrix


def invert(target_from_source: ArrayLike) -> Transform:
    """Return `source_from_target`. (4, 4)."""
    matrix = rigid(target_from_source)
    rotation, translation = matrix[:3, :3], matrix[:3, 3]
    inverse = np.eye(4)
    inverse[:3, :3] = rotation.T
    inverse[:3, 3] = -rotation.T @ translation
    return inverse


def transform_points(target_from_source: ArrayLike, points_source: ArrayLike) -> Array:
    """Express points (..., 3) in another frame: rotate, then translate."""
    matrix = rigid(target_from_source)
    return floats(points_source, "Points", 3) @ matrix[:3, :3].T + matrix[:3, 3]


def transform_directions(target_from_source: ArrayLike, directions_source: ArrayLike) -> Array:
    """Express directions or velocities (..., 3) in another frame: they rotate, and ignore the translation."""
    return floats(directions_source, "Directions", 3) @ rigid(target_from_source)[:3, :3].T
