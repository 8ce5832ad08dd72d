"""Names that the package offers."""

from .needs import present_captures, present_sweeps
from .pickles import read_pickle
from .sweeps import RadarCloud, accumulate_lidar, accumulate_radar
