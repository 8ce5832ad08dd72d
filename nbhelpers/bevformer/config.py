"""The settings of the three released models."""

from dataclasses import dataclass

from ..errors import InputError

# A label is a place in this list. The order is neither the devkit's nor mmdetection3d's.
CLASSES = (
    "car",
    "truck",
    "construction_vehicle",
    "bus",
    "trailer",
    "barrier",
    "motorcycle",
    "bicycle",
    "pedestrian",
    "traffic_cone",
)
REACH = 51.2  # metres from the LiDAR to each edge of the grid
Z_RANGE = (-5.0, 3.0)  # in the LiDAR frame


@dataclass(frozen=True)
class Config:
    """What differs between the models, as far as their input goes."""

    name: str
    to_rgb: bool  # otherwise the network sees BGR
    mean: tuple[float, float, float]  # in the network's channel order
    std: tuple[float, float, float]
    scale: float  # of the images
    queue_length: int
    cells: int  # along each side of the grid

    @property
    def cell_size(self) -> float:
        return 2 * REACH / self.cells


TINY = Config("tiny", True, (123.675, 116.28, 103.53), (58.395, 57.12, 57.375), scale=0.5, queue_length=3, cells=50)
SMALL = Config("small", False, (103.53, 116.28, 123.675), (1.0, 1.0, 1.0), scale=0.8, queue_length=3, cells=150)
BASE = Config("base", False, (103.53, 116.28, 123.675), (1.0, 1.0, 1.0), scale=1.0, queue_length=4, cells=200)
CONFIGS = {config.name: config for config in (TINY, SMALL, BASE)}


def as_config(config: Config | str) -> Config:
    """Accept a model's name in place of its settings."""
    if isinstance(config, Config):
        return config
    if config not in CONFIGS:
        raise InputError(f"There is no BEVFormer model {config!r}. Choose {', '.join(CONFIGS)}.")
    return CONFIGS[config]
