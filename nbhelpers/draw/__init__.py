"""The pictures of the course. Figures come from matplotlib; photographs and fast sliders use Pillow."""

from .bev import bev_panel, coverage_panel, occupancy, two_times
from .box_forms import best_camera, box_anatomy, box_close_ups, boxes_and_rectangles, top_and_side, two_angles
from .cameras import box_edges, camera, photo, six_cameras
from .canvas import dots, grid, label, legend, lines
from .clinic import fingerprints, right_and_wrong
from .frames import five_frames, frame_axes, right_and_wrong_cloud, two_frames
from .labels import SEGMENTATION_COLORS, classes_and_instances, compare_labels, labelled_cloud
from .maps import drive, map_masks, raster_map, vector_map
from .model_input import as_image, camera_sheet, flow, info_overlay, lidar2img_boxes, pillar_in_cameras
from .output import Picture, jpeg, rasterize, use_course_style
from .overview import TopImage, overview, true_and_guessed
from .own_car import clocks, rig_coverage, rig_images, road_rings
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
from .rig import blind_spots, pinhole, rig
from .score_sketches import (
    OUTCOME_COLORS,
    ap_area,
    box_pair,
    filtered_boxes,
    matching_steps,
    nds_bars,
    nds_comparison,
    quick_figure,
)
from .scores import (
    MATCH_COLORS,
    class_curves,
    matches_from_above,
    matches_in_cameras,
    recall_axes,
    save_curves,
    top_matches,
)
from .space import view_3d
from .style import AXIS_COLORS, CLASS_COLORS, GREY, INK, RIGHT, SENSOR_COLORS, WRONG, class_color, figure
from .sweeps import doppler, laser_fan, range_panorama, sweeps_from_above, top_arrows, top_sweeps
from .tables import category_counts, schema, timeline
from .top import class_legend, footprints, top_axes, top_boxes, top_cloud, top_ego
from .tracks import forecast, switch_cost, trails
