"""Names that the package offers."""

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
