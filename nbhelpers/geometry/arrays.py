"""The array types of the package, and the shape check at its doors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Transform = NDArray[np.float64]  # (4, 4), named target_from_source


def floats(values: ArrayLike, name: str, *last_axes: int) -> Array:
    """Return `values` as float64, or say that their shape does not end in `last_axes`."""
    array = np.asarray(values, dtype=np.float64)
    if array.shape[-len(last_axes) :] != last_axes:
        wanted = ", ".join(map(str, last_axes))
        transposed = array.ndim == 2 and array.shape[:1] == last_axes
        advice = " The devkit keeps one column per point: pass its `.T`." if transposed else ""
        raise ValueError(f"{name} must have shape (..., {wanted}), not {array.shape}.{advice}")
    return array
