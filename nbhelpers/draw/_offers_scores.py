"""Names that the package offers."""

from .scores import (
    MATCH_COLORS,
    class_curves,
    matches_from_above,
    matches_in_cameras,
    recall_axes,
    save_curves,
    top_matches,
)
