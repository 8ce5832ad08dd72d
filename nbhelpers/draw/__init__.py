"""The pictures of the course. Figures come from matplotlib; photographs and fast sliders use Pillow."""

from ._offers_bev import *  # noqa: F403
from ._offers_clinic import *  # noqa: F403
from ._offers_expansions import *  # noqa: F403
from ._offers_frames import *  # noqa: F403
from ._offers_own_car import *  # noqa: F403
from ._offers_scores import *  # noqa: F403
from ._offers_sweeps import *  # noqa: F403
from ._offers_tracks import *  # noqa: F403
from .cameras import box_edges, camera, photo, six_cameras
from .canvas import dots, grid, label, legend, lines
from .output import Picture, jpeg, rasterize, use_course_style
from .overview import TopImage, overview, true_and_guessed
from .rig import blind_spots, pinhole, rig
from .style import AXIS_COLORS, CLASS_COLORS, GREY, INK, RIGHT, SENSOR_COLORS, WRONG, class_color, figure
from .tables import category_counts, schema, timeline
from .top import class_legend, footprints, top_axes, top_boxes, top_cloud, top_ego
