"""Names that the package offers."""

from .score_sketches import ap_area, box_pair, filtered_boxes, matching_steps, nds_bars, nds_comparison, quick_figure
from .scores import (
    MATCH_COLORS,
    class_curves,
    matches_from_above,
    matches_in_cameras,
    recall_axes,
    save_curves,
    top_matches,
)
