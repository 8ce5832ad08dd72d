"""Which earlier frames the model remembers: a short queue in training, and the whole scene at inference."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..geometry import Array
from .augment import Seed
from .can_bus import relative_can_bus

Meta = dict[str, Any]


def queue_indices(index: int, length: int, rng: Seed) -> list[int]:
    """The `length` frames of a training item: all but one of the `length` before `index`, then `index` itself.

    Quirk: they are chosen by index, whatever their scene, and frame 0 stands in for those before it.
    """
    before = list(range(index - length, index))
    del before[np.random.default_rng(rng).integers(length)]
    return [max(frame, 0) for frame in (*before, index)]


@dataclass
class InferenceState:
    """What the detector keeps from frame to frame, apart from the BEV itself."""

    video_test_mode: bool = True  # off, no frame has a history
    scene_token: str | None = None
    can_bus: Array | None = None  # the previous frame's, absolute

    def step(self, meta: Meta) -> tuple[Array, bool]:
        """Take the next frame. Return its relative `can_bus`, and whether the previous BEV is used.

        Quirk: only the scene token is compared, so frames may be skipped or out of order unnoticed.
        """
        remembers = self.video_test_mode and meta["scene_token"] == self.scene_token
        relative = relative_can_bus(meta["can_bus"], self.can_bus if remembers else None)
        self.scene_token, self.can_bus = meta["scene_token"], np.array(meta["can_bus"])
        return relative, remembers


def queue_metas(metas: Sequence[Meta]) -> dict[int, Meta]:
    """The metadata of a training item by place in the queue, with relative `can_bus` and `prev_bev_exists`.

    Each frame gets an array of its own. In the original, repeats of frame 0 share one and corrupt it.
    """
    state = InferenceState()  # A queue is a drive that begins afresh.
    steps = [(meta, *state.step(meta)) for meta in metas]
    return dict(enumerate(meta | {"can_bus": can_bus, "prev_bev_exists": exists} for meta, can_bus, exists in steps))
