"""Opening a data root, and reading its tables and files."""

from ._offers_clinic import *  # noqa: F403
from ._offers_expansions import *  # noqa: F403
from ._offers_frames import *  # noqa: F403
from ._offers_own_car import *  # noqa: F403
from ._offers_scores import *  # noqa: F403
from ._offers_sweeps import *  # noqa: F403
from .annotations import annotation_boxes, class_name
from .can import can_path, read_can
from .captures import Capture, Keyframe
from .database import Dataset
from .files import parse_lidar, read_image, read_lidar, read_radar, trusted_returns
from .names import ATTRIBUTES, CAMERAS, CAN_MESSAGES, CHANNELS, CLASS_OF_CATEGORY, DETECTION_CLASSES, LIDAR, RADARS
from .needs import Need, find_keyframe, lesson_needs, needed_files
from .roots import nearest_root, real_detections, versions
from .splits import official_splits, split_scenes, splits
from .tables import TABLES, Table, chain, read_json
