"""Names that the package offers."""

from .labels import SEGMENTATION_COLORS, classes_and_instances, compare_labels, labelled_cloud
from .maps import drive, map_masks, raster_map, vector_map
