"""Names that the package offers."""

from .labels import POINT_LABELS, SEGMENTATION_CLASSES, segmentation_classes
