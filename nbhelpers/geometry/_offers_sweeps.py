"""Names that the package offers."""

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
from .rectangles import image_boxes
