"""Reading a signal that keeps its own clock at the moments of the keyframes."""

import numpy as np

from ..geometry import Array


def message_rate(utime: Array) -> float:
    """Messages a second, from their times (N,) in microseconds."""
    return float((len(utime) - 1) / (utime[-1] - utime[0]) * 1e6)


def latest_message(utime: Array, timestamps_us: Array) -> Array:
    """For each timestamp (K,), the index of the last message at or before it, or −1 if there is none yet. (K,)."""
    return np.searchsorted(utime, timestamps_us, side="right") - 1
