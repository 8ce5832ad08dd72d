"""The detection benchmark: filters, matching, curves, AP, the five errors and NDS."""

from .config import ERRORS, LEFT_OUT, OFFICIAL, Config
from .curves import (
    RECALL_GRID,
    Curve,
    average_precision,
    class_error,
    error_curve,
    on_recall_grid,
    precision_on_grid,
    precision_recall,
    running_mean,
)
from .evaluation import Evaluation, Matches, evaluate, evaluate_boxes
from .files import evaluate_file, published_table, read_config, save_evaluation
from .filters import filter_outcomes, passes_filters
from .matching import center_distances, match, rank
from .pairs import orientation_error, pair_errors, scale_error
from .subsets import Subset
from .table import ScoreTable, mean_errors, nds
