"""Opening a data root, and reading its tables and files."""

from .annotations import annotation_boxes, class_name
from .can import can_path, read_can
from .captures import Capture, Keyframe
from .database import Dataset
from .drives import Drive, drive
from .files import parse_lidar, read_image, read_lidar, read_radar, trusted_returns
from .labels import POINT_LABELS, SEGMENTATION_CLASSES, panoptic_classes, segmentation_classes
from .names import ATTRIBUTES, CAMERAS, CAN_MESSAGES, CHANNELS, CLASS_OF_CATEGORY, DETECTION_CLASSES, LIDAR, RADARS
from .needs import Need, find_keyframe, lesson_needs, needed_files, present_captures, present_sweeps
from .parsing import read_json
from .pickles import read_pickle
from .raster import MapPatch, map_pixels, read_map_patch
from .results import Results, ResultsFile, read_results, write_results
from .roots import nearest_root, real_detections, versions
from .signals import latest_message, message_rate
from .splits import official_splits, split_scenes, splits
from .sweeps import RadarCloud, accumulate_lidar, accumulate_radar
from .tables import TABLES, Table, chain
from .truth import GroundTruth, ground_truth, scene_samples, split_samples, validation_samples
