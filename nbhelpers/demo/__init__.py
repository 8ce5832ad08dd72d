"""The generated dataset, v1.0-demo."""

from .build import cached_demo, write_demo
from .detector import SimulatedDetector
from .generator.writing import write_tables
from .own_car import write_own_car
from .truth import true_depth, true_velocity
