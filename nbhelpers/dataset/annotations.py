"""From rows of `sample_annotation` to `Boxes`."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..geometry import Array, Boxes, velocity_by_differences
from .names import CLASS_OF_CATEGORY
from .rows import SampleAnnotation
from .tables import Tables


def class_name(category: str) -> str:
    """The detection class of a category, or the category itself if the benchmark leaves it out."""
    return CLASS_OF_CATEGORY.get(category) or category


def _vectors(values: Sequence[Sequence[float]], width: int) -> Array:
    return np.fromiter(chain.from_iterable(values), np.float64, len(values) * width).reshape(-1, width)


def annotation_boxes(tables: Tables, annotations: Sequence[SampleAnnotation]) -> Boxes:
    """The annotations as boxes in the global frame. Velocities use the neighbours that are among `annotations`."""
    row_of = {row.token: index for index, row in enumerate(annotations)}
    instances, samples = {row.instance_token for row in annotations}, {row.sample_token for row in annotations}
    name_of = {token: class_name(tables.category[tables.instance[token].category_token].name) for token in instances}
    # Scaling each timestamp before subtracting is how the devkit rounds.
    seconds_of = {token: 1e-6 * tables.sample[token].timestamp for token in samples}
    center = _vectors([row.translation for row in annotations], 3)
    velocity = velocity_by_differences(
        center,
        [seconds_of[row.sample_token] for row in annotations],
        before=[row_of.get(row.prev, -1) for row in annotations],
        after=[row_of.get(row.next, -1) for row in annotations],
    )
    attribute_of = {
        tokens: ",".join(tables.attribute[token].name for token in tokens)  # nuScenes has at most one; Lyft has more
        for tokens in {row.attribute_tokens for row in annotations}
    }
    return Boxes(
        center,
        _vectors([row.size for row in annotations], 3),
        _vectors([row.rotation for row in annotations], 4),
        velocity,
        name=np.array([name_of[row.instance_token] for row in annotations], dtype=object),
        attribute=np.array([attribute_of[row.attribute_tokens] for row in annotations], dtype=object),
        num_lidar_pts=np.array([row.num_lidar_pts for row in annotations]),
        num_radar_pts=np.array([row.num_radar_pts for row in annotations]),
        sample=np.array([row.sample_token for row in annotations], dtype=object),
        instance=np.array([row.instance_token for row in annotations], dtype=object),
        token=np.array([row.token for row in annotations], dtype=object),
    )
