"""The generated dataset, v1.0-demo."""

from ._offers_clinic import *  # noqa: F403
from ._offers_own_car import *  # noqa: F403
from ._offers_scores import *  # noqa: F403
from ._offers_tracks import *  # noqa: F403
from .build import cached_demo, write_demo
from .generator.writing import write_tables
from .truth import true_depth, true_velocity
