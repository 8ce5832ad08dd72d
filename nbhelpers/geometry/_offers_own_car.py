"""Names that the package offers."""

from .lens import distort, distort_fisheye
from .motion import Trajectory, accelerometer, blend_rotations
