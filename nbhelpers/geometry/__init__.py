"""Frames, cameras and boxes: arrays in, arrays out. Points are (..., 3), in metres, radians and seconds."""

from .arrays import Array, Transform
from .boxes import BOX_EDGES, CORNER_SIGNS, Boxes, corners, points_in_boxes, transform_boxes, velocity_by_differences
from .camera import (
    Projection,
    back_project,
    field_of_view,
    ground_points,
    project,
    project_segments,
    ring_overlaps,
    view_edges,
    viewing_direction,
)
from .clouds import clear_of_car, radial_speed, range_image, spherical
from .conventions import (
    CONVENTIONS,
    box_rows,
    boxes_from_rows,
    convert_rows,
    euler_yaw,
    kitti_rows,
    row_corners,
    swap_version,
    yaw_prime,
)
from .frames import invert, rigid, transform, transform_directions, transform_points
from .lens import distort, distort_fisheye
from .motion import Trajectory, accelerometer, blend_rotations
from .rectangles import image_boxes
from .rotations import (
    angle_between,
    heading,
    quaternion_from_axis_angle,
    quaternion_from_matrix,
    quaternion_from_yaw,
    quaternion_product,
    rotation_matrix,
    tilt,
    unit_quaternion,
    wrap_angle,
)
