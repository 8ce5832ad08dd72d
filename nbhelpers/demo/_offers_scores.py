"""Names that the package offers."""

from .detector import SimulatedDetector
