"""Names that the package offers."""

from .box_forms import best_camera, box_anatomy, box_close_ups, boxes_and_rectangles, top_and_side, two_angles
from .sweeps import doppler, laser_fan, range_panorama, sweeps_from_above, top_arrows, top_sweeps
