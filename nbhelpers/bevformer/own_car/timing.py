"""When each file was recorded, and which files make a keyframe."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...geometry import Array, Trajectory
from .rig import MICROSECONDS, Rig

_IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")
_CLOUDS = (".bin", ".pcd", ".ply", ".npy", ".las", ".laz")


class Files(NamedTuple):
    """One sensor's files, in time order."""

    timestamp_us: Array
    paths: list[Path]


class Moment(NamedTuple):
    """A keyframe to be."""

    stretch: int  # of the odometry
    timestamp_us: int
    rows: Array  # which of each sensor's files


def _files(folder: Path, endings: tuple[str, ...], rig: Rig, offset_us: int = 0) -> Files:
    found: dict[int, Path] = {}
    factor = Decimal(str(MICROSECONDS[rig.time_unit]))
    for path in sorted(folder.iterdir(), key=str) if folder.is_dir() else ():
        if path.suffix.lower() in endings and not path.name.startswith("."):  # macOS leaves ._ twins about
            number = max(reversed(re.findall(r"[0-9]+(?:\.[0-9]+)?", path.stem)), key=len, default="")
            if not number:
                raise InputError(f"The name of {path} holds no time. Name it as in 1600000000.25.jpg, or move it away.")
            time_us = round(Decimal(number) * factor) + offset_us
            if time_us >= 2**62 or found.setdefault(time_us, path) != path:
                problem = f"has the same time as {found[time_us].name}" if time_us in found else "is millennia away"
                dates = [unit for unit, size in MICROSECONDS.items() if 1e15 < float(number) * size < 4e15]
                other = [f'It would fit with time_unit = "{unit}"' for unit in dates if unit != rig.time_unit]
                raise InputError(
                    f'{path} {problem}, if the longest number in its name is in time_unit = "{rig.time_unit}". '
                    f"{other[0] if other else 'Move the file away, or correct time_unit'} in {rig.path}."
                )
    if not found:
        problem = f"holds no {', '.join(endings)} file" if folder.is_dir() else "does not exist"
        raise InputError(f"The folder {folder} {problem}. Correct its path in {rig.path}, starting from that file.")
    times_us = sorted(found)
    return Files(np.array(times_us), [found[time_us] for time_us in times_us])


def timed_files(rig: Rig) -> list[Files]:
    """The files of each camera in the rig's order, and then those of the LiDAR if it is a real one."""
    images = [_files(camera.images, _IMAGES, rig, camera.clock_offset_us) for camera in rig.cameras.values()]
    return [*images, _files(rig.clouds, _CLOUDS, rig)] if rig.clouds else images


def _nearest(times: Array, wanted: Array) -> Array:
    """Which of the rising `times` is nearest to each wanted one."""
    return np.searchsorted(times[:-1] + np.diff(times) // 2, wanted)


def _stretch_of(times_us: Array, stretches: Sequence[Trajectory]) -> Array:
    """Which stretch of the odometry covers each time, or −1."""
    starts, ends = np.array([stretch.timestamp_us[[0, -1]] for stretch in stretches]).T
    index = np.searchsorted(starts, times_us, side="right") - 1
    return np.where(times_us <= ends[index], index, -1)


def _check_clock(files: Files, stretches: Sequence[Trajectory], rig: Rig, offset_us: int) -> None:
    times_us = files.timestamp_us
    if (_stretch_of(times_us, stretches) >= 0).any():
        return
    advice = "If the two clocks differ, give each camera a clock_offset_s, which is added to its times."
    for unit, factor in MICROSECONDS.items():
        as_unit = (times_us - offset_us) * (factor / MICROSECONDS[rig.time_unit]) + offset_us
        if (_stretch_of(as_unit, stretches) >= 0).mean() > 0.3:
            advice = f'They would fit with time_unit = "{unit}" in {rig.path}, in place of "{rig.time_unit}".'
    first, last = stretches[0].timestamp_us[0], stretches[-1].timestamp_us[-1]
    raise InputError(
        f"All files in {files.paths[0].parent} lie outside the odometry: they run from {times_us[0] / 1e6:.3f} to "
        f"{times_us[-1] / 1e6:.3f} s, and the poses from {first / 1e6:.3f} to {last / 1e6:.3f} s. {advice}"
    )


def _thinned(times_us: Array, interval_us: int) -> list[int]:
    """The first of the times, and from then on the one nearest to an interval after the last, but never much sooner."""
    following = np.maximum(
        _nearest(times_us, times_us + interval_us), np.searchsorted(times_us, times_us + interval_us * 7 // 10)
    )
    chosen = [0]
    while following[chosen[-1]] < len(times_us):
        chosen.append(following[chosen[-1]])
    return chosen


def _left_out(reasons: Mapping[str, Array], leader: Files) -> list[str]:
    return [
        f"Left out {out.sum():,} of {len(out):,} moments, from {leader.paths[out.argmax()].name} on: {reason}."
        for reason, out in reasons.items()
        if out.any()
    ]


def choose_scenes(
    rig: Rig, sensors: Sequence[Files], stretches: Sequence[Trajectory]
) -> tuple[list[list[Moment]], list[str]]:
    """The keyframes of each scene, and notes on what was left out. A real LiDAR sets the pace, or the first camera."""
    for files, camera in zip(sensors, [*rig.cameras.values(), None], strict=False):
        _check_clock(files, stretches, rig, camera.clock_offset_us if camera else 0)
    leader = sensors[-1 if rig.clouds else 0]
    rows = np.array([_nearest(files.timestamp_us, leader.timestamp_us) for files in sensors])
    times_us = np.array([files.timestamp_us[row] for files, row in zip(sensors, rows, strict=True)])
    stretch, late = _stretch_of(times_us, stretches), np.abs(times_us - leader.timestamp_us) > rig.max_skew_us
    uncovered = ~late.any(axis=0) & ((stretch < 0) | (stretch != stretch[0])).any(axis=0)
    missing = {
        f"{name} has no image within max_skew_s = {rig.max_skew_us / 1e6:g}": row
        for name, row in zip(rig.cameras, late, strict=False)
    }
    notes = _left_out({"an image lies outside the odometry": uncovered} | missing, leader)
    usable = np.flatnonzero(~uncovered & ~late.any(axis=0))
    if not len(usable):
        raise InputError(f"{rig.path} gives no keyframe. {' '.join(notes)} Check each camera's clock_offset_s.")
    # A break begins a new scene, so that BEVFormer forgets its previous BEV.
    breaks = (np.diff(stretch[0, usable]) != 0) | (
        np.diff(leader.timestamp_us[usable]) > 2.5 * rig.keyframe_interval_us
    )
    scenes = []
    for run in np.split(usable, np.flatnonzero(breaks) + 1):
        chosen = run[_thinned(leader.timestamp_us[run], rig.keyframe_interval_us)]
        scenes.append([Moment(stretch[0, i], int(leader.timestamp_us[i]), rows[:, i]) for i in chosen])
    if len(scenes) > 1:
        notes.append(f"Gaps in the images, or gaps or jumps in the odometry, cut the drive into {len(scenes)} scenes.")
    return scenes, notes
