"""`Dataset`: the tables of a data root, joined into keyframes, captures and boxes."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geometry import Boxes, transform
from . import rows
from .annotations import annotation_boxes
from .captures import Capture, Keyframe
from .roots import choose_version
from .tables import Tables, linked, rows_by


class Dataset(Tables):
    """One version in a data root. It reads only what is asked for and writes nothing.

    Without `version` it opens the one that is there, and mini if there are several.
    """

    def __init__(self, root: str | Path, version: str | None = None) -> None:
        root = Path(root).expanduser()
        super().__init__(root, choose_version(root, version))

    def __repr__(self) -> str:
        return f"<Dataset {self.version}>"

    def scene_named(self, name: str) -> rows.Scene:
        """The row of the scene with this name."""
        for scene in self.scene.values():
            if scene.name == name:
                return scene
        names = [scene.name for scene in self.scene.values()]
        listed = ", ".join(names[:10]) + (", …" if len(names) > 10 else "")
        raise InputError(f"{self.version} has no scene {name!r}. It has {listed}.")

    def samples(self, scene: str) -> list[rows.Sample]:
        """The `sample` rows of the scene with this name, in time order."""
        return list(self._samples_by_scene[self.scene_named(scene).token])

    def keyframe(self, scene: str, index: int = 0) -> Keyframe:
        """Keyframe number `index` of the scene with this name; −1 is the last."""
        samples = self.samples(scene)
        if not -len(samples) <= index < len(samples):
            raise InputError(f"{scene} has {len(samples)} keyframes, numbered from 0, so there is no number {index}.")
        sample = samples[index]
        captures = {channel: self.capture(row.token) for channel, row in self.key_rows(sample).items()}
        return Keyframe(sample.token, scene, index % len(samples), round(sample.timestamp), captures)

    def keyframes(self, scene: str) -> list[Keyframe]:
        """All keyframes of the scene with this name, in time order."""
        return [self.keyframe(scene, index) for index in range(len(self.samples(scene)))]

    def key_rows(self, sample: rows.Sample) -> dict[str, rows.SampleData]:
        """The `sample_data` rows of a keyframe, by channel."""
        return {self.sensor_of(row.calibrated_sensor_token).channel: row for row in self._key_rows[sample.token]}

    def capture(self, token: str) -> Capture:
        """Join a `sample_data` row with its sensor, its calibration and its ego pose."""
        row = self.sample_data[token]
        calibration, pose = self.calibrated_sensor[row.calibrated_sensor_token], self.ego_pose[row.ego_pose_token]
        sensor = self.sensor_of(row.calibrated_sensor_token)
        return Capture(
            token=token,
            channel=sensor.channel,
            modality=sensor.modality,
            path=self.root / row.filename,
            timestamp_us=round(row.timestamp),
            is_key_frame=row.is_key_frame,
            ego_from_sensor=transform(calibration.rotation, calibration.translation),
            global_from_ego=transform(pose.rotation, pose.translation),
            intrinsic=np.array(calibration.camera_intrinsic),
            size_wh=(row.width, row.height),
        )

    def neighbours(self, capture: Capture, count: int, link: str = "prev") -> list[Capture]:
        """Up to `count` captures of the same sensor before ("prev") or after ("next") this one, nearest first."""
        return [self.capture(row.token) for row in linked(self.sample_data, capture.token, count, link)]

    @cached_property
    def all_boxes(self) -> Boxes:
        """Every annotation, in the global frame and in table order."""
        return annotation_boxes(self, list(self.sample_annotation.values()))

    def boxes(self, keyframe: Keyframe | rows.Sample) -> Boxes:
        """The annotations of one keyframe, in the global frame and in table order."""
        return self.all_boxes[np.array(self._box_rows[keyframe.token], dtype=int)]

    @cached_property
    def _samples_by_scene(self) -> dict[str, list[rows.Sample]]:
        # By time, not by links: in a cut-down dataset a scene's first sample may be missing.
        groups = defaultdict(list)
        for sample in sorted(self.sample.values(), key=lambda sample: sample.timestamp):
            groups[sample.scene_token].append(sample)
        return groups

    @cached_property
    def _key_rows(self) -> dict[str, list[rows.SampleData]]:
        groups = defaultdict(list)
        for row in self.sample_data.values():
            if row.is_key_frame:
                groups[row.sample_token].append(row)
        return groups

    @cached_property
    def _box_rows(self) -> dict[object, list[int]]:
        return rows_by(self.all_boxes.sample)
