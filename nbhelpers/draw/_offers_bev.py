"""Names that the package offers."""

from .bev import bev_panel, coverage_panel, occupancy, two_times
from .model_input import as_image, camera_sheet, flow, info_overlay, lidar2img_boxes, pillar_in_cameras
