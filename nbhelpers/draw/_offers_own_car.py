"""Names that the package offers."""

from .own_car import clocks, rig_coverage, rig_images, road_rings
