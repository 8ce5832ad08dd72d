"""From the ranked hits of one class to its curves over recall, and from each curve to one number."""

from typing import NamedTuple

import numpy as np

from ..geometry import Array

# Not arange(101) / 100, which differs in the last bit at ten places, and so in whether a recall of 0.7 reaches 0.7.
RECALL_GRID = np.linspace(0, 1, 101)


class Curve(NamedTuple):
    """One class at one matching distance, read at the 101 recalls of `RECALL_GRID`."""

    precision: Array  # (101,)
    confidence: Array  # (101,) the score at which each recall is reached; 0 if it never is
    errors: Array  # (101, 5) running means


def precision_recall(is_hit: Array, truths: int) -> tuple[Array, Array]:
    """Precision and recall after each of the ranked predictions (N,), given the number of ground truths."""
    hits = np.cumsum(is_hit)
    return hits / np.arange(1, len(hits) + 1), hits / truths


def on_recall_grid(recall: Array, values: Array) -> Array:
    """Read `values` (N,) at the 101 recalls, along straight lines. Beyond the last recall reached they are 0."""
    return np.interp(RECALL_GRID, recall, values, right=0)


def precision_on_grid(is_hit: Array, truths: int) -> Array:
    """The precision (101,) of ranked predictions (N,) at each recall of the grid."""
    if not is_hit.any():
        return np.zeros(101)
    precision, recall = precision_recall(is_hit, truths)
    return on_recall_grid(recall, precision)


def average_precision(precision: Array, min_recall: float = 0.1, min_precision: float = 0.1) -> float:
    """The mean of what `precision` (101,) has above `min_precision`, at recalls above `min_recall`, scaled to 1."""
    above = precision[round(100 * min_recall) + 1 :] - min_precision
    return float(np.maximum(above, 0).mean() / (1 - min_precision))


def running_mean(errors: Array) -> Array:
    """The mean of the errors (N,) so far, skipping NaN. It is 0 before the first number, and 1 if there is none."""
    known = np.cumsum(~np.isnan(errors))
    if not known.any():
        return np.ones(len(errors))
    return np.nancumsum(errors) / np.maximum(known, 1)


def error_curve(errors: Array, hit_scores: Array, confidence: Array) -> Array:
    """The running mean of the ranked hits' errors (N,), read at the scores `confidence` (101,)."""
    return np.interp(confidence, hit_scores[::-1], running_mean(errors)[::-1])


def class_error(error_on_grid: Array, confidence: Array, min_recall: float = 0.1) -> float:
    """The mean of an error curve from above `min_recall` to the last recall reached; 1 if there is no such recall."""
    first, last = round(100 * min_recall) + 1, np.flatnonzero(confidence).max(initial=0)
    return float(error_on_grid[first : last + 1].mean()) if last >= first else 1.0


def class_curve(is_hit: Array, scores: Array, hit_errors: Array, truths: int) -> Curve:
    """The curves of ranked predictions (N,), given the errors (H, 5) of the hits among them."""
    if not is_hit.any():
        return Curve(np.zeros(101), np.zeros(101), np.ones((101, 5)))
    precision, recall = precision_recall(is_hit, truths)
    confidence, hit_scores = on_recall_grid(recall, scores), scores[is_hit]
    errors = [error_curve(column, hit_scores, confidence) for column in hit_errors.T]
    return Curve(on_recall_grid(recall, precision), confidence, np.column_stack(errors))
