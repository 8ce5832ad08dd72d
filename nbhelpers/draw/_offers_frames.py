"""Names that the package offers."""

from .frames import five_frames, frame_axes, right_and_wrong_cloud, two_frames
from .projection import (
    ahead_and_behind,
    chain_of_frames,
    depth_image,
    marked_image,
    similar_triangles,
    trigger_times,
    window_on_boxes,
    with_depth_scale,
    with_legend,
)
from .space import view_3d
