"""What each section of each lesson reads, as data (`data/needs/NN.json`), and where a data root has it."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from .. import shipped
from .can import can_path
from .captures import Capture, Keyframe
from .database import Dataset
from .parsing import read_json


class Need(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A run of keyframes with certain files. Data roots are often partial, so lessons ask instead of naming one."""

    about: str  # what is needed, in words that complete "This data root lacks ..."
    archive: str = "mini"  # the download that has it
    prefer: tuple[str, ...] = ("scene-0061", "scene-0103")  # scenes to try first
    channels: tuple[str, ...] = ()  # whose files every keyframe of the run must have
    keyframes: int = 1  # the length of the run
    sweeps_before: int = 0  # further captures of each channel, before and after the run's first keyframe
    sweeps_after: int = 0
    optional_channels: tuple[str, ...] = ()  # whose files of the run's first keyframe are read where they exist
    optional_sweeps_before: int = 0  # how far to look for `present_sweeps` of each of `channels`
    optional_sweeps_after: int = 0
    min_optional: int = 0  # how many of all those optional files must exist
    can: tuple[str, ...] = ()  # CAN messages of the scene
    paths: tuple[str, ...] = ()  # other files; {version}, {location}, {map} and {lidar} (a token) are filled in
    visibility: bool = False  # the annotations must have a visibility level


def lesson_needs() -> dict[str, dict[str, Need]]:
    """The needs of every lesson, by its number ("02") and the name of the section."""
    return {path.stem: read_json(path, dict[str, Need]) for path in sorted((shipped.DATA / "needs").glob("*.json"))}


def present_sweeps(data: Dataset, capture: Capture, count: int, link: str = "prev") -> list[Capture]:
    """Of the `count` captures before ("prev") or after ("next") this one, the sweeps whose files exist."""
    return [sweep for sweep in data.neighbours(capture, count, link) if not sweep.is_key_frame and sweep.path.is_file()]


def present_captures(keyframe: Keyframe, channels: Iterable[str]) -> list[Capture]:
    """The keyframe's captures of those `channels` whose files exist."""
    return [keyframe[name] for name in channels if name in keyframe.captures and keyframe[name].path.is_file()]


def needed_files(data: Dataset, need: Need, first: Keyframe) -> list[Path] | None:
    """The files that meet `need` from the keyframe `first` on, with the optional ones that exist.

    None if the tables do not list enough, or if too few optional files exist.
    """
    if first.index + need.keyframes > len(data.samples(first.scene)):
        return None
    run = [first, *(data.keyframe(first.scene, first.index + step) for step in range(1, need.keyframes))]
    if not all(channel in keyframe.captures for keyframe in run for channel in need.channels):
        return None
    captures = [keyframe[channel] for keyframe in run for channel in need.channels]
    for channel in need.channels:
        for count, link in ((need.sweeps_before, "prev"), (need.sweeps_after, "next")):
            sweeps = data.neighbours(first[channel], count, link)
            if len(sweeps) < count:
                return None
            captures += sweeps
    optional = _optional_captures(data, need, first)
    if len(optional) < need.min_optional:
        return None
    return list(dict.fromkeys(capture.path for capture in captures + optional)) + _scene_files(data, need, first)


def _optional_captures(data: Dataset, need: Need, first: Keyframe) -> list[Capture]:
    captures = present_captures(first, need.optional_channels)
    for channel in need.channels:
        captures += present_sweeps(data, first[channel], need.optional_sweeps_before, "prev")
        captures += present_sweeps(data, first[channel], need.optional_sweeps_after, "next")
    return captures


def _scene_files(data: Dataset, need: Need, first: Keyframe) -> list[Path]:
    log = data.log[data.scene_named(first.scene).log_token]
    fields = {
        "version": data.version,
        "location": log.location,
        "map": next((row.filename for row in data.map.values() if log.token in row.log_tokens), ""),
        "lidar": next((capture.token for capture in first.captures.values() if capture.modality == "lidar"), ""),
    }
    paths = [data.root / path.format(**fields) for path in need.paths]
    return paths + [can_path(data, first.scene, message) for message in need.can]


def find_keyframe(data: Dataset, need: Need) -> Keyframe | None:
    """The first keyframe from which `need` is met, trying the preferred scenes first. None if there is none."""
    if need.visibility and not any(row.visibility_token for row in data.sample_annotation.values()):
        return None
    names = [scene.name for scene in data.scene.values()]
    for scene in dict.fromkeys([*(name for name in need.prefer if name in names), *names]):
        if not all(can_path(data, scene, message).is_file() for message in need.can):
            continue
        for index in range(len(data.samples(scene))):
            keyframe = data.keyframe(scene, index)
            files = needed_files(data, need, keyframe)
            if files is not None and all(path.is_file() for path in files):
                return keyframe
    return None
