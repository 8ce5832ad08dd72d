"""From photographs to the tensor that the backbone reads."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry import Array
from .config import Config, as_config


def padded_size(height: int, width: int, scale: float) -> tuple[int, int]:
    """The height and width of an image after resizing by `scale` and padding to multiples of 32."""
    resized_height, resized_width = int(height * scale), int(width * scale)
    return -(-resized_height // 32) * 32, -(-resized_width // 32) * 32


def scale_lidar2img(lidar2img: ArrayLike, scale: float) -> Array:
    """`lidar2img` (..., 4, 4) for images that were resized by `scale`. Padding changes nothing."""
    return np.diag([scale, scale, 1.0, 1.0]) @ np.asarray(lidar2img)


def image_tensor(images_rgb: Sequence[Array], config: Config | str) -> Array:
    """Normalise, resize, pad and stack RGB images (H, W, 3) with values from 0 to 255. (cameras, 3, H′, W′) float32."""
    import cv2  # Late, because making info files does not need it.

    config = as_config(config)
    shapes = sorted({image.shape for image in images_rgb})
    if len(shapes) != 1 or shapes[0][2:] != (3,):
        raise InputError(
            f"The images must share one shape (H, W, 3), but have {shapes}. Resize them, and scale each K."
        )
    height, width, _ = shapes[0]
    rows, columns = int(height * config.scale), int(width * config.scale)
    tensor = np.zeros((len(images_rgb), 3, *padded_size(height, width, config.scale)), dtype=np.float32)
    for image, planes in zip(images_rgb, tensor, strict=True):
        channels = cv2.split(image)[:: 1 if config.to_rgb else -1]
        for channel, plane, mean, std in zip(channels, planes, config.mean, config.std, strict=True):
            # The original normalises first. Both steps are linear, so this order gives the same from fewer pixels.
            resized: Array = cv2.resize(channel.astype(np.float32, copy=False), (columns, rows))
            resized -= mean
            np.multiply(resized, 1 / std, out=plane[:rows, :columns])
    return tensor
