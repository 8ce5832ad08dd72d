"""From the tables of a data root to BEVFormer's info files."""

import os
import pickle
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ..dataset import CAMERAS, LIDAR, Dataset, Table, can_path, read_json, rows, splits
from ..dataset.names import SCENES_WITHOUT_CAN
from ..dataset.tables import linked
from ..errors import InputError
from ..geometry import Array
from ..saving import whole_file
from .can_bus import PoseMessage, stored_can_bus
from .infos import Info, Record, make_info

MAX_SWEEPS = 10
_CHANNELS = (LIDAR, *CAMERAS)


class Conversion(NamedTuple):
    """What `write_infos` did."""

    counts: dict[Path, int]  # the infos in each file
    missing: list[str]  # the keyframes' images and LiDAR files that the data root lacks


def read_poses(data: Dataset, scene: str) -> list[PoseMessage]:
    """The CAN `pose` messages of the scene with this name, in time order."""
    path = can_path(data, scene, "pose")
    if not path.is_file():
        raise InputError(
            f"The CAN {f'file {path}' if path.parent.is_dir() else f'folder {path.parent}'} is missing. "
            f"It is a download of its own: unpack can_bus.zip in {data.root} or beside it. To do without, pass "
            "--no-can-bus (in Python, can_bus=False): acceleration, rotation rate and speed are then zero."
        )
    messages: list[PoseMessage] = read_json(path, list[PoseMessage])
    if not messages:
        raise InputError(f"The CAN file {path} holds no messages. Unpack can_bus.zip again.")
    return sorted(messages, key=attrgetter("utime"))


def _can_numbers(data: Dataset, samples: Sequence[rows.Sample]) -> dict[str, Array]:
    by_scene = defaultdict(list)
    for sample in samples:
        by_scene[data.scene[sample.scene_token].name].append(sample)
    numbers: dict[str, Array] = {}
    for scene in [scene for scene in by_scene if scene not in SCENES_WITHOUT_CAN]:
        messages = read_poses(data, scene)
        numbers |= {sample.token: stored_can_bus(messages, sample.timestamp) for sample in by_scene[scene]}
    return numbers


def _read_only_what_infos_use(data: Dataset) -> None:
    """Three quarters of the rows are camera sweeps and radar. Dropping them saves gigabytes on trainval."""

    def is_used(row: rows.SampleData) -> bool:
        channel = data.sensor_of(row.calibrated_sensor_token).channel
        return channel == LIDAR or (row.is_key_frame and channel in CAMERAS)

    data.sample_data = Table(data.table_path("sample_data"), filter(is_used, data.read("sample_data", rows.SampleData)))
    used = {row.ego_pose_token for row in data.sample_data.values()}
    poses = (pose for pose in data.read("ego_pose", rows.EgoPose) if pose.token in used)
    data.ego_pose = Table(data.table_path("ego_pose"), poses)


def _samples(data: Dataset, scenes: Collection[str] | None) -> list[rows.Sample]:
    tokens = data.scene if scenes is None else {data.scene_named(name).token for name in scenes}
    return [sample for sample in data.sample.values() if data.scene[sample.scene_token].token in tokens]


def _infos(data: Dataset, samples: Sequence[rows.Sample], can: Mapping[str, Array], labels: bool) -> Iterator[Info]:
    root = data.root.as_posix().rstrip("/") + "/"
    # Quirk: every path but `lidar_path` loses a leading working directory.
    short_root = root.removeprefix(Path.cwd().as_posix() + "/")

    def record(row: rows.SampleData, folder: str = short_root) -> Record:
        mount, pose = data.calibrated_sensor[row.calibrated_sensor_token], data.ego_pose[row.ego_pose_token]
        about = row.token, data.sensor_of(mount.token).channel, folder + row.filename, round(row.timestamp)
        return Record(
            *about, mount.rotation, mount.translation, pose.rotation, pose.translation, mount.camera_intrinsic
        )

    frame_idx = 0
    for sample in samples:
        key_rows = data.key_rows(sample)
        if absent := [channel for channel in _CHANNELS if channel not in key_rows]:
            raise InputError(
                f"{data.table_path('sample_data')} has no keyframe of {', '.join(absent)} for the sample "
                f"{sample.token}. BEVFormer's infos need {LIDAR} and nuScenes' six cameras: add the rows."
            )
        lidar, *cameras = (key_rows[channel] for channel in _CHANNELS)
        yield make_info(
            sample,
            frame_idx,
            record(lidar, root),
            [record(row) for row in cameras],
            [record(row) for row in linked(data.sample_data, lidar.token, MAX_SWEEPS, "prev")],
            can.get(sample.token, np.zeros(18)),
            data.boxes(sample) if labels else None,
        )
        frame_idx = frame_idx + 1 if sample.next else 0


def _has_labels(data: Dataset) -> bool:
    return not data.version.endswith("test")


def build_infos(data: Dataset, scenes: Collection[str] | str | None = None, can_bus: bool = True) -> list[Info]:
    """The infos of all scenes, or of the named ones, in the order of the `sample` table.

    With `can_bus=False` no CAN file is read, and the stored 18 numbers are zero.
    """
    samples = _samples(data, [scenes] if isinstance(scenes, str) else scenes)
    return list(_infos(data, samples, _can_numbers(data, samples) if can_bus else {}, _has_labels(data)))


def _part_of_scene(data: Dataset) -> dict[str, str]:
    """Quirk: whatever is not for training is "val", listed or not. The test version loses its unlisted scenes."""
    known, first = splits(data), "train" if _has_labels(data) else "test"
    if not known:
        raise InputError(
            f"{data.version} is not an official version, so it needs a list of its training scenes. "
            f'Write {data.table_path("splits")}, as in {{"train": ["scene-0001"], "val": ["scene-0002"]}}.'
        )
    official = [name for name in ("mini_train", first) if name in known][:1]
    names = official or [name for name in known if first in name.lower() and "val" not in name.lower()]
    listed = {scene for name in names for scene in known[name]}
    parts = {token: first if scene.name in listed else "val" for token, scene in data.scene.items()}
    return {token: part for token, part in parts.items() if _has_labels(data) or part == "test"}


def info_path(out_dir: str | Path, part: str, version: str) -> Path:
    """All versions share their file names, so mini's files could replace those of trainval unnoticed."""
    path = Path(out_dir).expanduser() / f"nuscenes_infos_temporal_{part}.pkl"
    if path.is_file():
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 256, 0))  # The metadata comes last.
            if version.encode() not in file.read():
                raise InputError(f"{path} exists and is not of {version}. Move it away, or choose another --out-dir.")
    return path


def save_infos(parts: Mapping[str, Sequence[Info]], version: str, out_dir: str | Path) -> dict[Path, int]:
    """Write a file for each part ("train", "val" or "test"), all or none. Return how many infos each holds."""
    files = {info_path(out_dir, part, version): list(infos) for part, infos in parts.items()}
    with ExitStack() as stack:
        for path, infos in files.items():
            content = {"infos": infos, "metadata": {"version": version}}
            pickle.dump(content, stack.enter_context(whole_file(path)), protocol=4)  # which Python 3.4 and later read
    return {path: len(infos) for path, infos in files.items()}


def write_infos(
    dataroot: str | Path, out_dir: str | Path, version: str | None = None, can_bus: bool = True
) -> Conversion:
    """Write `nuscenes_infos_temporal_train.pkl` and `_val.pkl`, or `_test.pkl`, as BEVFormer's converter does."""
    data = Dataset(dataroot, version)
    part_of, version = _part_of_scene(data), data.version
    parts: dict[str, list[Info]] = {"train": [], "val": []} if _has_labels(data) else {"test": []}
    # What can be refused quickly comes before the large tables.
    for part in parts:
        info_path(out_dir, part, version)
    samples = [sample for sample in _samples(data, None) if sample.scene_token in part_of]
    can = _can_numbers(data, samples) if can_bus else {}
    _read_only_what_infos_use(data)
    infos, paths = _infos(data, samples, can, _has_labels(data)), []
    for info in tqdm(infos, "Making infos", len(samples), unit="keyframe", leave=False, disable=None):
        parts[part_of[info["scene_token"]]].append(info)
        paths += [info["lidar_path"], *(camera["data_path"] for camera in info["cams"].values())]
    del data  # Pickling needs the memory.
    missing = [path for path in paths if not os.path.isfile(path)]  # noqa: PTH113 (Path is three times as slow)
    return Conversion(save_infos(parts, version, out_dir), missing)
