"""The pinhole camera. Its frame has x to the right, y down and z forward; pixels count from the top left."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats
from .frames import rigid, transform_directions


class Projection(NamedTuple):
    """One entry for every point that went in."""

    uv: Array  # (..., 2) pixels; NaN for a point that is not in front of the camera
    depth: Array  # (...) metres along the optical axis
    visible: Array  # (...) deep enough, and inside the image if its size was given


def project(
    points_camera: ArrayLike, intrinsic: ArrayLike, size_wh: tuple[int, int] | None = None, min_depth: float = 0.0
) -> Projection:
    """Project points (..., 3) of the camera frame through the intrinsic matrix K (3, 3)."""
    scaled = floats(points_camera, "Points", 3) @ floats(intrinsic, "The intrinsic matrix", 3, 3).T
    depth = scaled[..., 2]
    uv = scaled[..., :2] / np.where(depth > 0, depth, np.nan)[..., None]
    visible = depth > min_depth
    if size_wh is not None:
        u, v = uv[..., 0], uv[..., 1]
        visible &= (u > 0) & (u < size_wh[0]) & (v > 0) & (v < size_wh[1])
    return Projection(uv, depth, visible)


def back_project(uv: ArrayLike, depth: ArrayLike, intrinsic: ArrayLike) -> Array:
    """The points (..., 3) of the camera frame that pixels (..., 2) show, given their depths (...) or one for all."""
    pixels = np.insert(floats(uv, "Pixels", 2), 2, 1, axis=-1)
    if np.shape(depth) not in ((), pixels.shape[:-1]):
        raise ValueError(f"Give one depth for each pixel, in shape {pixels.shape[:-1]}, not {np.shape(depth)}.")
    rays = pixels @ np.linalg.inv(floats(intrinsic, "The intrinsic matrix", 3, 3)).T  # each has depth 1
    return rays * np.asarray(depth)[..., None]


def ground_points(uv: ArrayLike, intrinsic: ArrayLike, ego_from_camera: ArrayLike) -> Array:
    """Where the rays of pixels (..., 2) meet the plane z = 0 of the ego frame; NaN if they never do. (..., 3)."""
    pinhole = rigid(ego_from_camera)[:3, 3]
    rays = transform_directions(ego_from_camera, back_project(uv, 1.0, intrinsic))
    depth = -pinhole[2] / np.where(rays[..., 2] * pinhole[2] < 0, rays[..., 2], np.nan)
    return pinhole + depth[..., None] * rays


def field_of_view(focal_px: float, width_px: float) -> float:
    """The angle between the left and right edges of an image whose principal point is in its middle."""
    return float(2 * np.arctan(width_px / 2 / focal_px))


def viewing_direction(rotation: ArrayLike) -> float:
    """Where a camera looks, seen from above, given its ego-from-camera rotation (3, 3). Left of ahead is positive."""
    optical_axis = floats(rotation, "A rotation matrix", 3, 3)[:, 2]
    return float(np.arctan2(optical_axis[1], optical_axis[0]))


def view_edges(direction: float, intrinsic: ArrayLike, width_px: float) -> Array:
    """The directions of the image's right and left edge, for a level camera that looks along `direction`. (2,)."""
    matrix = floats(intrinsic, "The intrinsic matrix", 3, 3)
    focal, center = matrix[0, 0], matrix[0, 2]
    return direction + np.arctan(np.array([center - width_px, center]) / focal)


def ring_overlaps(edges: ArrayLike) -> Array:
    """The angle that each camera shares, far away, with the next one; negative for a gap. (N,).

    `edges` (N, 2) holds the right and the left edge of each view. The cameras are listed counter-clockwise.
    """
    right, left = np.asarray(edges).T
    return (left - np.roll(right, -1) + np.pi) % (2 * np.pi) - np.pi


def project_segments(segments_camera: ArrayLike, intrinsic: ArrayLike, near: float = 0.1) -> Array:
    """Project straight segments (..., 2, 3) to pixels (..., 2, 2), cutting off what is less than `near` deep.

    A segment that is cut off altogether becomes NaN.
    """
    ends = floats(segments_camera, "Segments", 2, 3)
    others = ends[..., ::-1, :]
    depth, other_depth = ends[..., 2:], others[..., 2:]
    # An end that is too near slides along the segment until it is `near` deep.
    slide = (near - depth) / np.where(other_depth > np.maximum(depth, near), other_depth - depth, np.nan)
    return project(np.where(depth < near, ends + slide * (others - ends), ends), intrinsic).uv
