"""The two random changes to images in training. `rng` is a numpy `Generator`, or a seed for one."""

import numpy as np

from ..geometry import Array

Seed = np.random.Generator | int


def photometric_distortion(image_rgb: Array, rng: Seed) -> Array:
    """Change brightness, contrast, saturation, hue and channel order, each with probability ½. (H, W, 3) float32.

    Nothing is clipped, so values may leave the range from 0 to 255.
    """
    import cv2  # Late, because making info files does not need it.

    random = np.random.default_rng(rng)

    def maybe(low: float, high: float, otherwise: float) -> float:
        return float(random.uniform(low, high)) if random.integers(2) else otherwise

    brightness, contrast, saturation, hue = maybe(-32, 32, 0), maybe(0.5, 1.5, 1), maybe(0.5, 1.5, 1), maybe(-18, 18, 0)
    contrast_before, contrast_after = (contrast, 1.0) if random.integers(2) else (1.0, contrast)
    order = random.permutation(3) if random.integers(2) else np.arange(3)
    hsv: Array = cv2.cvtColor((image_rgb.astype(np.float32) + brightness) * contrast_before, cv2.COLOR_RGB2HSV)
    hsv[..., 1] *= saturation
    hsv[..., 0] += hue
    hsv[..., 0] -= 360 * np.floor(hsv[..., 0] / 360)
    return (cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB) * contrast_after)[..., order]


def _stripes(length: int, period: int, offset: int) -> Array:
    """The original draws whole periods on a canvas 1.5 times as large, and keeps its middle. (length,) booleans."""
    canvas = int(1.5 * length)
    stripe, within = np.divmod(np.arange(length) + (canvas - length) // 2 - offset, period)
    return (stripe >= 0) & (stripe < canvas // period) & (within < min((period + 1) // 2, period - 1))


def grid_mask(tensor: Array, rng: Seed, probability: float = 0.7) -> Array:
    """With some probability, zero one regular grid of squares in all images (..., H, W) of a frame."""
    random = np.random.default_rng(rng)
    if random.random() >= probability:
        return tensor.copy()
    height, width = tensor.shape[-2:]
    period = int(random.integers(2, height))
    rows, columns = (_stripes(length, period, int(random.integers(period))) for length in (height, width))
    return tensor * (rows[:, None] | columns)
