"""From an odometry CSV to the car's path, checked against the way in which cars move."""

from itertools import pairwise

import numpy as np

from ...errors import InputError
from ...geometry import (
    Array,
    Trajectory,
    heading,
    invert,
    quaternion_from_matrix,
    quaternion_product,
    rotation_matrix,
    tilt,
    unit_quaternion,
)
from .columns import QUATERNION, TIMES, read_columns
from .mounts import quaternion_from_angles
from .rig import MICROSECONDS, Rig

MAX_GAP_US = 600_000  # no pose is guessed across a longer silence
_MAX_SPEED = 100.0  # m/s


def _in_time_order(columns: dict[str, Array], rig: Rig) -> tuple[Array, dict[str, Array]]:
    """The times in microseconds and their rows, without repeats."""
    (name,) = set(TIMES) & set(columns)
    times, first, group = np.unique(columns[name], return_index=True, return_inverse=True)
    for values in (values for key, values in columns.items() if key != "line"):
        if len(clashes := np.flatnonzero(values != values[first][group])):
            lines = columns["line"][[first[group[clashes[0]]], clashes[0]]].astype(int)
            raise InputError(
                f"{rig.odometry}, lines {lines[0]} and {lines[1]}, have the same time and different poses. If a "
                "spreadsheet has rounded the times, as in 1.6E+15, export them again with all their digits."
            )
    if len(times) < 2:
        raise InputError(f"{rig.odometry} has fewer than two poses. It must cover the time of the images.")
    steps = {unit: np.median(np.diff(times)) * factor for unit, factor in MICROSECONDS.items()}
    likely = [f"time_{unit}" for unit, step_us in steps.items() if MAX_GAP_US / 1000 < step_us <= MAX_GAP_US]
    if name not in likely:
        raise InputError(
            f"By {name}, the poses of {rig.odometry} are {steps[name[5:]] / 1e6:.3g} s apart. Odometry needs from 2 to "
            "1,000 poses a second." + "".join(f" If the unit is wrong, call the column {other}." for other in likely)
        )
    times_us = np.rint(times * MICROSECONDS[name[5:]])
    if np.abs(times_us).max() > 2**53:
        raise InputError(f"{rig.odometry} has a time of {np.abs(times).max():g}, centuries away. Delete that line.")
    times_us, kept = np.unique(times_us.astype(np.int64), return_index=True)
    return times_us, {key: values[first[kept]] for key, values in columns.items()}


def _orientations(columns: dict[str, Array], rig: Rig) -> dict[str, Array]:
    """The quaternions (N, 4) as the header describes them, under "", and as they would be after each known slip."""
    if set(QUATERNION) <= set(columns):
        quat = np.column_stack([columns[name] for name in QUATERNION])
        if (wrong := np.abs(np.linalg.norm(quat, axis=1) - 1) > 0.01).any():
            line = int(columns["line"][wrong.argmax()])
            raise InputError(f"{rig.odometry}, line {line}: the quaternion's length is not 1. Mend or delete the line.")
        quat = unit_quaternion(quat)
        return {
            "": quat,
            "the numbers were in the order x, y, z, w (name the columns qx, qy, qz, qw)": np.roll(quat, 1, axis=1),
            "the numbers were in the order w, x, y, z (name the columns qw, qx, qy, qz)": np.roll(quat, -1, axis=1),
            "the rotation were inverted (give global from ego)": quat * (1, -1, -1, -1),
        }
    zero = np.zeros_like(columns["x"])
    names = ("yaw", "pitch", "roll")
    angles = np.column_stack([columns.get(f"{n}_rad", zero) + np.radians(columns.get(f"{n}_deg", zero)) for n in names])
    readings = {
        "": angles,
        "the angles were in degrees (name the column yaw_deg)": np.radians(angles),
        "the angles were in radians (name the column yaw_rad)": np.degrees(angles),
        "the yaw were a compass bearing (give 90° minus it)": angles * (-1, 1, 1) + (np.pi / 2, 0, 0),
        "the yaw turned clockwise (change its sign)": angles * (-1, 1, 1),
    }
    return {slip: quaternion_from_angles(reading) for slip, reading in readings.items()}


def _misfit(path: Trajectory) -> float:
    """The share of the drive in which the car lies on its side, skids sideways, or (counted half) reverses."""
    times = path.timestamp_us
    # Chords of about a second, which are long enough for the noise in the positions not to matter.
    step = max(1, min(round(1e6 / np.median(np.diff(times))), len(times) - 1) // 2)
    rows = np.arange(step, len(times) - step, max(1, step // 5))
    travel = path.position[rows + step] - path.position[rows - step]
    moving = (np.linalg.norm(travel, axis=1) > 2) & (times[rows + step] - times[rows - step] < 2e6)
    rotation = rotation_matrix(path.quat_wxyz[rows[moving]])
    slip = np.arctan2(travel[moving, 1], travel[moving, 0]) - heading(rotation)
    wrong = (np.abs(np.sin(slip)) > np.sin(np.radians(10))) | (tilt(rotation) > np.radians(30))
    return float(np.maximum(wrong, 0.51 * (np.cos(slip) < 0)).mean()) if moving.any() else 0.0


def _check_motion(readings: dict[str, Trajectory], rig: Rig) -> None:
    path, believe = readings[""], "If it really is so, add unusual_pose = true under [odometry]."
    speeds = np.linalg.norm(np.diff(path.position, axis=0), axis=1) / np.diff(path.timestamp_us) * 1e6
    if (speed := np.quantile(speeds, 0.9, method="lower")) > _MAX_SPEED:
        raise InputError(
            f"By {rig.odometry}, the car reaches {speed:.0f} m/s. Are the positions in millimetres or centimetres? "
            f"Give them in metres. {believe}"
        )
    turned = np.ptp(np.unwrap(heading(rotation_matrix(path.quat_wxyz))))
    if turned > np.radians(20) and np.ptp(path.position[:, :2], axis=0).max() < 0.5:
        raise InputError(
            f"By {rig.odometry}, the car turns without moving. Are x and y degrees of longitude and latitude? "
            f"Give metres, in a flat frame such as UTM. {believe}"
        )
    if (misfit := _misfit(path)) > 0.05:
        slips = [slip for slip, other in readings.items() if slip and _misfit(other) < misfit / 5]
        if slips or misfit > 0.5:
            axes = "Give global from ego, with z up and the car's x forward, or the tracked sensor's pose on the car."
            cause = f"It would if {', or if '.join(slips)}." if slips else axes
            raise InputError(f"By {rig.odometry}, the car does not point the way that it goes. {cause} {believe}")


def read_odometry(rig: Rig) -> list[Trajectory]:
    """The path of the ego frame, cut into stretches wherever the odometry falls silent or jumps."""
    times_us, columns = _in_time_order(read_columns(rig.odometry), rig)
    position = np.column_stack([columns["x"], columns["y"], columns.get("z", np.zeros(len(times_us)))])
    tracked_from_ego, readings = invert(rig.ego_from_tracked), {}
    for slip, quat in _orientations(columns, rig).items():
        ego_quat = quaternion_product(quat, quaternion_from_matrix(tracked_from_ego[:3, :3]))
        readings[slip] = Trajectory(times_us, ego_quat, position + rotation_matrix(quat) @ tracked_from_ego[:3, 3])
    if not rig.unusual_odometry:
        _check_motion(readings, rig)
    path, steps_us = readings[""], np.diff(times_us)
    jumps = np.linalg.norm(np.diff(path.position, axis=0), axis=1) > 1 + _MAX_SPEED * steps_us / 1e6
    cuts = [0, *np.flatnonzero(jumps | (steps_us > MAX_GAP_US)) + 1, len(times_us)]
    stretches = [Trajectory(*(column[a:b] for column in path)) for a, b in pairwise(cuts) if b - a > 1]
    if not stretches:
        raise InputError(f"In {rig.odometry} the car jumps from each pose to the next. Give the positions in metres.")
    return stretches
