"""Frames, cameras and boxes: arrays in, arrays out. Points are (..., 3), in metres, radians and seconds."""

from ._offers_frames import *  # noqa: F403
from ._offers_own_car import *  # noqa: F403
from ._offers_sweeps import *  # noqa: F403
from .arrays import Array, Transform
from .boxes import BOX_EDGES, CORNER_SIGNS, Boxes, corners, points_in_boxes, transform_boxes, velocity_by_differences
from .camera import Projection, field_of_view, project, project_segments, ring_overlaps, view_edges, viewing_direction
from .frames import invert, rigid, transform, transform_directions, transform_points
from .rotations import (
    heading,
    quaternion_from_matrix,
    quaternion_from_yaw,
    quaternion_product,
    rotation_matrix,
    unit_quaternion,
    wrap_angle,
)
