"""Names that the package offers."""

from .camera import back_project, ground_points
from .rotations import angle_between, quaternion_from_axis_angle, tilt
