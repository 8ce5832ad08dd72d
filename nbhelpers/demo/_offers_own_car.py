"""Names that the package offers."""

from .own_car import write_own_car
