"""The things that get a box."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import Array, Boxes, quaternion_from_yaw
from .mesh import Mesh
from .tracks import Track
from .world import Thing

# A box is a little wider and taller than its object, and clear of the ground.
_MARGIN = np.array([[-0.06, -0.06, 0.03], [0.06, 0.06, 0.06]])


@dataclass(frozen=True, eq=False)
class Actor:
    category: str
    mesh: Mesh
    track: Track
    attribute: str = ""
    extent: Array | None = None  # the box's two extreme corners, where it holds more than the mesh

    def at(self, time: float) -> Thing:
        return self._thing(time) if self.track.start_speed or self.track.acceleration else self._at_rest

    @cached_property
    def _at_rest(self) -> Thing:
        return self._thing(0)

    def _thing(self, time: float) -> Thing:
        track = self.track
        return Thing(self.category, self.mesh, track.position(time), float(track.yaw(time)), (*track.velocity(time),))

    def boxes(self, times: Array) -> Boxes:
        """Its box at each time, in the global frame, to the millimetre like the real annotations."""
        low, high = (self.mesh.bounds if self.extent is None else self.extent) + _MARGIN
        (forward, _, up), yaw = (low + high) / 2, self.track.yaw(times)
        offset = np.stack([forward * np.cos(yaw), forward * np.sin(yaw), np.full_like(yaw, up)], axis=1)
        center = self.track.position(times) + offset
        return Boxes(center.round(3), (high - low)[[1, 0, 2]].round(3), quaternion_from_yaw(yaw))
