"""All that scoring needs from the tables, read without the fields and rows that it does not need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import msgspec
import numpy as np

from ..errors import InputError
from ..geometry import Array, Boxes, rotation_matrix, transform, view_edges, viewing_direction
from . import rows
from .annotations import annotation_boxes
from .names import DETECTION_CLASSES, LIDAR
from .splits import split_scenes, splits
from .tables import Table, Tables


@dataclass(frozen=True, eq=False, repr=False)
class GroundTruth:
    """The annotations of S samples, and where the car was. For data of your own, the first three fields are enough."""

    boxes: Boxes  # in the global frame and unfiltered, with racks and other categories that are not evaluated
    samples: Sequence[str]
    global_from_ego: Array  # (S, 4, 4), at the time of the LiDAR keyframe
    scenes: Sequence[str] = ()  # the scene's name for each sample
    category: Sequence[str] = ()  # for each box
    # For each camera (S, 4): its x and y, and the bearings of its image's right and left edge, in the ego frame.
    views: dict[str, Array] = field(default_factory=dict)

    def __post_init__(self) -> None:
        wanted, given = (len(self.samples), 4, 4), np.shape(self.global_from_ego)
        if given != wanted:
            raise ValueError(f"GroundTruth: global_from_ego must have shape {wanted}, not {given}.")

    def __repr__(self) -> str:
        return f"<GroundTruth: {len(self.boxes):,} annotations in {len(self.samples):,} samples>"


class _Capture(msgspec.Struct, gc=False):
    sample_token: str
    ego_pose_token: str
    calibrated_sensor_token: str
    is_key_frame: bool
    width: int = 0


def scene_samples(tables: Tables, scenes: Iterable[str]) -> list[str]:
    """The tokens of all samples in the scenes with these names, in table order."""
    names = set(scenes)
    return [row.token for row in tables.sample.values() if tables.scene[row.scene_token].name in names]


def split_samples(tables: Tables, split: str) -> list[str]:
    """The tokens of a split's samples, in table order."""
    return scene_samples(tables, split_scenes(tables, split))


def validation_samples(tables: Tables, scenes: int = 2) -> list[str]:
    """The samples of the first few validation scenes, which on mini is all of mini_val. Other scenes fill in."""
    validation = {name for split, names in splits(tables).items() if split.endswith("val") for name in names}
    names = sorted((scene.name for scene in tables.scene.values()), key=lambda name: (name not in validation, name))
    return scene_samples(tables, names[:scenes])


def ground_truth(tables: Tables, samples: str | Iterable[str]) -> GroundTruth:
    """The ground truth of a split, given its name, or of the samples with these tokens."""
    tokens = split_samples(tables, samples) if isinstance(samples, str) else list(dict.fromkeys(samples))
    if not tokens:
        raise InputError(f"There is no sample to score: {tables.version} holds none of those that were asked for.")
    scenes = [tables.scene[tables.sample[token].scene_token].name for token in tokens]
    captures = key_captures(tables, tokens)
    views = {
        channel: _views(tables, [by_sample[token] for token in tokens])
        for channel, by_sample in captures.items()
        if len(by_sample) == len(tokens) and _is_camera(tables, by_sample[tokens[0]])
    }
    poses = _poses(tables, tokens, captures.get(LIDAR, {}))
    boxes, category = _annotations(tables, tokens, scenes)
    return GroundTruth(boxes, tokens, poses, scenes, category, views)


def key_captures(tables: Tables, tokens: Iterable[str]) -> dict[str, dict[str, _Capture]]:
    """The keyframe captures by channel and sample."""
    wanted = set(tokens)
    found: dict[str, dict[str, _Capture]] = {}
    for row in tables.read("sample_data", _Capture):
        if row.is_key_frame and row.sample_token in wanted:
            channel = tables.sensor_of(row.calibrated_sensor_token).channel
            found.setdefault(channel, {})[row.sample_token] = row
    return found


def _poses(tables: Tables, tokens: list[str], lidar: dict[str, _Capture]) -> Array:
    if lacking := [token for token in tokens if token not in lidar]:
        raise InputError(
            f"Sample {lacking[0]} has no {LIDAR} keyframe in {tables.table_path('sample_data')}. Ranges are measured "
            "from that row's ego pose, so add one for each sample; its file need not exist."
        )
    wanted = {row.ego_pose_token for row in lidar.values()}
    table = Table(
        tables.table_path("ego_pose"), (r for r in tables.read("ego_pose", rows.EgoPose) if r.token in wanted)
    )
    poses = [table[lidar[token].ego_pose_token] for token in tokens]
    return transform([pose.rotation for pose in poses], [pose.translation for pose in poses])


def _is_camera(tables: Tables, capture: _Capture) -> bool:
    return bool(capture.width and tables.calibrated_sensor[capture.calibrated_sensor_token].camera_intrinsic)


def _views(tables: Tables, captures: list[_Capture]) -> Array:
    widths = {capture.calibrated_sensor_token: capture.width for capture in captures}
    cameras = [tables.calibrated_sensor[token] for token in widths]
    views = np.array(
        [
            [*camera.translation[:2], *view_edges(viewing_direction(rotation), camera.camera_intrinsic, width)]
            for camera, rotation, width in zip(
                cameras, rotation_matrix([c.rotation for c in cameras]), widths.values(), strict=True
            )
        ]
    )
    row_of = {token: row for row, token in enumerate(widths)}
    return views[[row_of[capture.calibrated_sensor_token] for capture in captures]]


def _annotations(tables: Tables, tokens: list[str], scenes: list[str]) -> tuple[Boxes, list[str]]:
    # A velocity needs the neighbouring keyframes, so whole scenes are converted.
    nearby, wanted = set(scene_samples(tables, scenes)), set(tokens)
    annotations = [row for row in tables.read("sample_annotation", rows.SampleAnnotation) if row.sample_token in nearby]
    boxes = annotation_boxes(tables, annotations)
    if nearby != wanted:
        boxes = boxes[np.array([row.sample_token in wanted for row in annotations], dtype=bool)]
    for row in [row for row in annotations if len(row.attribute_tokens) > 1]:
        if np.isin(boxes.name[boxes.token == row.token], DETECTION_CLASSES).any():
            raise InputError(
                f"Annotation {row.token} of sample {row.sample_token} has {len(row.attribute_tokens)} attributes, "
                f"and the benchmark allows one. Keep one in {tables.table_path('sample_annotation')}."
            )
    category_of = {token: tables.category[tables.instance[token].category_token].name for token in set(boxes.instance)}
    # The devkit adds the two counts even if one is −1, for "not counted".
    boxes = boxes.replace(num_lidar_pts=boxes.num_lidar_pts + np.minimum(boxes.num_radar_pts, 0))
    return boxes, [category_of[token] for token in boxes.instance]
