"""The lidarseg and panoptic files: what each LiDAR point lies on."""

from pathlib import Path

import numpy as np

from ...dataset import POINT_LABELS
from ...geometry import Array
from .rig import VERSION, Shot
from .world import Thing

LABEL_FILES = {"lidarseg": "bin", "panoptic": "npz"}


def label_file(shot: Shot, kind: str) -> str:
    return f"{kind}/{VERSION}/{shot.token}_{kind}.{LABEL_FILES[kind]}"


def write_labels(root: Path, shot: Shot, things: list[Thing], hit: Array, actors: list[Thing]) -> None:
    """`hit` (N,) holds each point's place in `things`. An actor keeps its number, from 1, for the whole scene."""
    number = {actor: place + 1 for place, actor in enumerate(actors)}
    panoptic = np.array([1000 * POINT_LABELS.index(thing.category) + number.get(thing, 0) for thing in things])[hit]
    for kind in LABEL_FILES:
        (root / label_file(shot, kind)).parent.mkdir(parents=True, exist_ok=True)
    (panoptic // 1000).astype(np.uint8).tofile(root / label_file(shot, "lidarseg"))
    np.savez_compressed(root / label_file(shot, "panoptic"), data=panoptic.astype(np.uint16))
