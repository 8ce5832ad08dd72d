"""What one sensor recorded at one moment, and the keyframes that bundle those recordings."""

from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..geometry import Array, Transform, invert


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """A `sample_data` row, joined with its calibration and with the car's pose at that moment."""

    token: str
    channel: str
    modality: str  # "camera", "lidar" or "radar"
    path: Path
    timestamp_us: int
    is_key_frame: bool
    ego_from_sensor: Transform
    global_from_ego: Transform
    intrinsic: Array  # K (3, 3); empty unless this is a camera
    size_wh: tuple[int, int]  # of the image, in pixels

    @property
    def global_from_sensor(self) -> Transform:
        return self.global_from_ego @ self.ego_from_sensor

    @property
    def sensor_from_global(self) -> Transform:
        return invert(self.global_from_sensor)

    def __repr__(self) -> str:
        return f"<Capture {self.channel} at {self.timestamp_us} µs>"


@dataclass(frozen=True, eq=False, repr=False)
class Keyframe:
    """A `sample` row with one capture per channel: `keyframe["CAM_FRONT"]`."""

    token: str
    scene: str
    index: int  # its place in the scene, from 0
    timestamp_us: int
    captures: dict[str, Capture]

    def __getitem__(self, channel: str) -> Capture:
        if channel not in self.captures:
            raise InputError(f"{self} has no channel {channel!r}. It has {', '.join(sorted(self.captures))}.")
        return self.captures[channel]

    def __repr__(self) -> str:
        return f"<Keyframe {self.index} of {self.scene}>"
