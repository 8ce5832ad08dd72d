"""The bird's-eye-view grid, its reference points, and where the cameras see them.

Columns run to the car's right and rows forward, so row 0 is behind it. Query `row * cells + column` owns a cell.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Array
from ..geometry.arrays import floats
from .config import REACH, Z_RANGE
from .frames import lidar_poses
from .infos import Info

_MIN_DEPTH = 1e-5


def cell_centers(cells: int, reach: float = REACH) -> Array:
    """The LiDAR-frame x and y of each cell, in a grid that ends `reach` metres away. (rows, columns, 2)."""
    along = (np.arange(cells) + 0.5) * 2 * reach / cells - reach
    x, y = np.meshgrid(along, along)
    return np.stack([x, y], axis=-1)


def pillars(cells: int) -> Array:
    """The four reference points of each query, in metres in the LiDAR frame. (queries, 4, 3)."""
    points = np.empty((cells * cells, 4, 3))
    points[..., :2] = cell_centers(cells).reshape(-1, 1, 2)
    points[..., 2] = np.linspace(Z_RANGE[0] + 0.5, Z_RANGE[1] - 0.5, 4)
    return points


def reference_points(cells: int) -> Array:
    """The pillars as the model holds them: height first, and scaled to run from 0 to 1. (4, queries, 3) float32."""
    low, high = np.array([[-REACH, -REACH, Z_RANGE[0]], [REACH, REACH, Z_RANGE[1]]])
    return ((pillars(cells) - low) / (high - low)).transpose(1, 0, 2).astype(np.float32)


def reference_points_2d(cells: int) -> Array:
    """Where each query looks in the previous BEV, before the shift: x and y from 0 to 1. (queries, 2)."""
    return cell_centers(cells, reach=0.5).reshape(-1, 2) + 0.5


def road_points(info: Info, cells: int, reach: float = REACH, height: float = 0.0) -> Array:
    """Each cell's point `height` above the plane under the car's wheels, in the LiDAR frame. (rows, columns, 3).

    The LiDAR is mounted with a tilt, so the road has no single z in its frame.
    """
    ego_z = lidar_poses(info)[0][2]  # the row of ego_from_lidar that gives a point's height above the road
    xy = cell_centers(cells, reach)
    return np.dstack([xy, (height - xy @ ego_z[:2] - ego_z[3]) / ego_z[2]])


def project_to_cameras(points_lidar: ArrayLike, lidar2img: ArrayLike, size_hw: Sequence[int]) -> tuple[Array, Array]:
    """Where each camera sees points (..., 3), as fractions of the image, and whether it does.

    The shapes are (cameras, ..., 2) and (cameras, ...). The model passes the padded size, so it "sees" the padding too.
    """
    points = floats(points_lidar, "Points", 3).astype(np.float32)
    matrices = floats(lidar2img, "lidar2img", 4, 4).reshape(-1, 4, 4).astype(np.float32)
    scaled = matrices[:, :3, :3] @ points.reshape(-1, 3).T + matrices[:, :3, 3:]
    depth = scaled[:, 2]
    u, v = (scaled[:, axis] / np.maximum(depth, _MIN_DEPTH) / size_hw[1 - axis] for axis in (0, 1))
    mask = (depth > _MIN_DEPTH) & (u > 0) & (u < 1) & (v > 0) & (v < 1)
    shape = (len(matrices), *points.shape[:-1])
    return np.stack([u, v], axis=-1).reshape(*shape, 2), mask.reshape(shape)


def camera_counts(mask: ArrayLike) -> Array:
    """How many cameras serve each query, given the mask (cameras, queries, heights). One visible height is enough."""
    return np.asarray(mask).any(axis=2).sum(axis=0)


def _neighbours(place: Array, length: int) -> Iterator[tuple[Array, Array]]:
    """The cell on either side of each place along one axis, with its share, which is 0 outside the map."""
    for cell in (np.floor(place), np.floor(place) + 1):
        share = (1 - np.abs(place - cell)) * ((cell >= 0) & (cell < length))
        yield cell.clip(0, length - 1).astype(int), share.astype(np.float32)


def sample(features: Array, xy: ArrayLike) -> Array:
    """Read a map (H, W, C) between its cells, at places (..., 2) that run from 0 to 1 across it. (..., C) float32.

    This is the bilinear sampling of deformable attention. Outside the map there are zeros.
    """
    height, width = features.shape[:2]
    xy, cells = floats(xy, "Places", 2), features.reshape(height * width, -1)
    x, y = xy[..., 0] * width - 0.5, xy[..., 1] * height - 0.5

    result = np.zeros((*x.shape, cells.shape[1]), dtype=np.float32)
    columns = list(_neighbours(x, width))
    for row, row_share in _neighbours(y, height):
        for column, column_share in columns:
            values = cells.take(row * width + column, axis=0).astype(np.float32, copy=False)
            values *= (row_share * column_share)[..., None]
            result += values
    return result.reshape(x.shape + features.shape[2:])


def top_view(images: Sequence[Array], lidar2img: ArrayLike, points_lidar: ArrayLike) -> Array:
    """Give each point (..., 3) the mean colour of the images (H, W, C) that show it, or 0. (..., C) float32.

    This is spatial cross-attention with pixels for features, and with nothing learnt.
    """
    uv, mask = project_to_cameras(points_lidar, lidar2img, images[0].shape[:2])
    total = np.zeros((*mask.shape[1:], images[0].shape[2]), dtype=np.float32)
    for image, places, seen in zip(images, uv, mask, strict=True):
        total[seen] += sample(image, places[seen])
    return total / np.maximum(mask.sum(axis=0, dtype=np.float32), 1)[..., None]
