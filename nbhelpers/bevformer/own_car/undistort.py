"""Turning a real camera's images into those of a pinhole camera, which is all that `lidar2img` can describe."""

from collections.abc import Callable

import numpy as np

from ...geometry import Array
from .rig import Camera


def needs_undistorting(camera: Camera, size_wh: tuple[int, int]) -> bool:
    return camera.fisheye or any(camera.distortion) or camera.size_wh != size_wh


def _is_filled(camera: Camera, offsets_px: Array, focal: float) -> bool:
    """Whether the rays out to these pixels (N, 2) all land in the recorded image."""
    with np.errstate(all="ignore"):
        uv = camera.pixels(offsets_px / focal * np.linspace(0, 1, 24)[:, None, None])
    # Far from the axis a fitted polynomial turns back, and would show a mirrored copy of the middle.
    outward = np.diff(np.linalg.norm(uv - uv[0], axis=2), axis=0) > 0
    return bool(outward.all() and ((uv >= 0) & (uv <= np.subtract(camera.size_wh, 1))).all())


def pinhole_for(camera: Camera, size_wh: tuple[int, int]) -> Array:
    """K (3, 3) of the undistorted image: square pixels, and the widest view in which no pixel is empty."""
    if not needs_undistorting(camera, size_wh):
        return camera.intrinsic
    center = camera.intrinsic[:2, 2] * size_wh / camera.size_wh
    along = np.linspace(0, 1, 33)
    border = np.concatenate([np.column_stack([along, 0 * along + side]) for side in (0, 1)])
    offsets_px = np.concatenate([border, border[:, ::-1]]) * np.subtract(size_wh, 1) - center
    too_short, focal = size_wh[0] / 2 / np.tan(np.radians(camera.max_view_deg) / 2), 1e7
    for _ in range(24):
        middle = np.sqrt(too_short * focal)
        too_short, focal = (too_short, middle) if _is_filled(camera, offsets_px, middle) else (middle, focal)
    return np.array([[focal, 0, center[0]], [0, focal, center[1]], [0, 0, 1]])


def source_pixels(camera: Camera, intrinsic: Array, size_wh: tuple[int, int]) -> Array:
    """For each pixel of a pinhole image with this K, the place in the recorded image that shows its ray. (H, W, 2)."""
    x, y = ((np.arange(size_wh[axis]) - intrinsic[axis, 2]) / intrinsic[axis, axis] for axis in (0, 1))
    return camera.pixels(np.stack(np.meshgrid(x.astype(np.float32), y.astype(np.float32)), axis=-1))


def undistorter(camera: Camera, intrinsic: Array, size_wh: tuple[int, int]) -> Callable[[Array], Array]:
    """A function from a recorded image to the pinhole image with this K and size."""
    import cv2  # Late, because a rig without distortion does not need it.

    # Reading only every third pixel or so would turn fine patterns into moiré, so such images are averaged down first.
    shrink = max(1, int(camera.intrinsic[0, 0] / intrinsic[0, 0] * 0.75 + 0.5))
    places = (source_pixels(camera, intrinsic, size_wh) + 0.5) / shrink - 0.5

    def undistort(image: Array) -> Array:
        if shrink > 1:
            image = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        return cv2.remap(image, places, np.empty(0), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    return undistort
