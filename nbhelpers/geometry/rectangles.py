"""From 3D boxes to 2D boxes in an image."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, floats
from .boxes import BOX_EDGES, Boxes, corners
from .camera import project
from .rotations import rotation_matrix


def image_boxes(boxes_camera: Boxes, intrinsic: ArrayLike, size_wh: tuple[int, int]) -> Array:
    """The left, top, right and bottom, in pixels, of the part of each box that is in view; NaN if none is. (N, 4).

    A box that reaches behind the camera is clipped. The devkit's export drops those corners, and comes out too small.
    """
    matrix, (width, height) = floats(intrinsic, "The intrinsic matrix", 3, 3), size_wh
    # The view is a pyramid. The outermost pixels lie on the box's edges inside it, or at corners of the image.
    inward_normals = np.array([[1, 0, 0], [-1, 0, width], [0, 1, 0], [0, -1, height]]) @ matrix
    edges_uv = project(_clip(corners(boxes_camera)[:, BOX_EDGES], inward_normals), matrix).uv
    image_corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
    covered = _hit(image_corners @ np.linalg.inv(matrix).T, boxes_camera)
    candidates = [edges_uv[:, :, 0], edges_uv[:, :, 1], np.where(covered[..., None], image_corners[:, :2], np.nan)]
    uv = np.clip(np.concatenate(candidates, axis=1), 0, size_wh)
    return np.column_stack([np.fmin.reduce(uv, axis=1), np.fmax.reduce(uv, axis=1)])


def _clip(segments: Array, normals: Array) -> Array:
    """Cut segments (..., 2, 3) to the inner side of planes through the origin. NaN where nothing is left."""
    start, end = segments[..., :1, :], segments[..., 1:, :]
    before, after = start @ normals.T, end @ normals.T
    crossing = before / np.where((before < 0) != (after < 0), before - after, np.nan)
    enters, leaves = np.where(before < 0, crossing, 0).max(axis=-1), np.where(after < 0, crossing, 1).min(axis=-1)
    shares = np.where(enters <= leaves, np.concatenate([enters, leaves], axis=-1), np.nan)
    return start + shares[..., None] * (end - start)


def _hit(rays: Array, boxes: Boxes) -> Array:
    """Which rays (R, 3) from the origin pass through which box. (N, R) booleans."""
    rotation, half_lwh = rotation_matrix(boxes.quat_wxyz), boxes.size_wlh[:, None, [1, 0, 2]] / 2
    rays_box, center_box = rays @ rotation, boxes.center[:, None] @ rotation
    with np.errstate(divide="ignore", invalid="ignore"):  # A ray may run along a face.
        faces = np.stack([center_box - half_lwh, center_box + half_lwh]) / rays_box
    return faces.min(axis=0).max(axis=-1).clip(min=0) < faces.max(axis=0).min(axis=-1)
