"""What LiDAR and radar measure: a range along a ray, and a speed along it."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats


def spherical(points: ArrayLike) -> Array:
    """Points (..., 3) as range, azimuth (from +x towards +y) and elevation (up from the xy plane). (..., 3)."""
    x, y, z = np.moveaxis(floats(points, "Points", 3), -1, 0)
    level = np.hypot(x, y)
    return np.stack([np.hypot(level, z), np.arctan2(y, x), np.arctan2(z, level)], axis=-1)


def range_image(cloud: ArrayLike, columns: int = 1024, rings: int = 32) -> Array:
    """The nearest range in each direction of a cloud (N, 5); NaN where there is no point. (rings, columns).

    The top row is the highest ring. Columns turn clockwise from −y, so a nuScenes LiDAR has forward in the middle.
    """
    cloud = floats(cloud, "A cloud of x, y, z, intensity and ring", 5)
    distance, azimuth, _ = spherical(cloud[:, :3]).T
    ring = cloud[:, 4].astype(int)
    if not ((ring == cloud[:, 4]) & (ring >= 0) & (ring < rings)).all():
        raise ValueError(f"The last column must be a ring from 0 to {rings - 1}. Accumulated sweeps have no rings.")
    column = np.floor((0.75 - azimuth / (2 * np.pi)) * columns).astype(int) % columns
    image = np.full((rings, columns), np.nan)
    np.fmin.at(image, (rings - 1 - ring, column), distance)
    return image


def clear_of_car(cloud: Array, min_distance: float = 1.0) -> Array:
    """Which points (N, 2 or more) lie outside the square around the sensor that the devkit cuts out. (N,) booleans."""
    return (np.abs(cloud[:, 0]) >= min_distance) | (np.abs(cloud[:, 1]) >= min_distance)


def radial_speed(positions: ArrayLike, velocities: ArrayLike) -> Array:
    """The part of each velocity that leads away from a sensor at the origin. (N, 2) or (N, 3) give (N,)."""
    rays = np.asarray(positions) / np.linalg.norm(np.asarray(positions), axis=-1, keepdims=True)
    return np.sum(rays * np.asarray(velocities), axis=-1)
