"""Names that the package offers."""

from .tracks import forecast, switch_cost, trails
