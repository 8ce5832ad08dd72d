"""Names that the package offers."""

from .labels import POINT_LABELS, SEGMENTATION_CLASSES, panoptic_classes, segmentation_classes
from .raster import MapPatch, map_pixels, read_map_patch
from .signals import latest_message, message_rate
