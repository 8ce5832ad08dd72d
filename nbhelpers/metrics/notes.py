"""What the official score passes over in silence."""

from collections.abc import Iterator

import numpy as np

from ..geometry import Array, Boxes
from .filters import OUTCOMES


def notes_on_predictions(boxes: Boxes, outcome: Array, strays: int) -> Iterator[str]:
    """Given each box's outcome of the filters, and how many boxes name another sample than their own."""
    count = dict(zip(OUTCOMES, np.bincount(outcome, minlength=len(OUTCOMES)), strict=True))
    if strays:
        yield (
            f"{strays:,} boxes have a `sample_token` that differs from the key they are listed under. The official "
            "score matches them in the sample that they name, if there is one. Make the two equal."
        )
    if count["out of range"] > 0.95 * (len(boxes) - count["not evaluated"]):
        yield (
            f"{count['out of range']:,} of {len(boxes):,} boxes are out of range of the car. "
            "Are they still in the LiDAR or ego frame? They must be in the global frame."
        )
    if count["no points"]:
        yield f"{count['no points']:,} predictions say `num_pts: 0`, which removes them. Leave that field out."
    if unknown := np.count_nonzero(np.isnan(boxes.velocity[:, 0] + boxes.velocity[:, 1]) & (outcome == 0)):
        yield (
            f"{unknown:,} boxes have a NaN velocity. The official score, shown here, skips them, and counts no error "
            "at all before a class's first known velocity. So NaN can raise NDS above what the model has earned."
        )
    if len(boxes) and boxes.size_wlh.min() <= 0:
        yield "Some boxes have a size of 0 or less. The official evaluator fails as soon as one of them is matched."
    if len(boxes) and not 0 <= boxes.score.min() <= boxes.score.max() <= 1:
        yield f"The scores run from {boxes.score.min():g} to {boxes.score.max():g}. The format asks for 0 to 1."


def notes_on_classes(classes: tuple[str, ...], truths: Array) -> Iterator[str]:
    """Given the number of ground truths of each class."""
    if absent := [name for name, count in zip(classes, truths, strict=True) if not count]:
        yield (
            f"There is no ground truth of {', '.join(absent)}. Such a class counts with AP 0 and errors of 1, "
            f"so mAP cannot exceed {1 - len(absent) / len(classes):.2f}."
        )
