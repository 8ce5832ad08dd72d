from pathlib import Path

import numpy as np
import pytest

from nbhelpers import bevformer, geometry
from nbhelpers.bevformer import own_car
from nbhelpers.demo.generator.scenes import scenes
from nbhelpers.errors import InputError

TIME = np.arange(0, 8, 0.05)
QUAT, POSITION = scenes()[1].ego_pose(TIME)  # a sharp right turn
YAW = geometry.heading(geometry.rotation_matrix(QUAT))
BY_YAW, BY_QUAT = "time_s,x_m,y_m,z_m,yaw_rad", "time_s,x_m,y_m,z_m,qw,qx,qy,qz"


def table(header, *columns):
    return "\n".join([header, *(",".join(f"{value:.7f}" for value in row) for row in np.column_stack(columns))]) + "\n"


CLEAN = table(BY_QUAT, TIME, POSITION, QUAT)


@pytest.fixture
def read(tmp_path):
    def read(content, more=""):
        rig = (Path(__file__).parent / "format_1" / "rig.toml").read_text(encoding="utf-8")
        (tmp_path / "rig.toml").write_text(rig.replace("translation_m = [1.0, 0.0, 1.5]", more), encoding="utf-8")
        (tmp_path / "odometry.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return own_car.read_odometry(own_car.read_rig(tmp_path / "rig.toml"))

    return read


LINES = CLEAN.splitlines()
SAVED = {
    "clean": CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "German spreadsheet": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces under a comment": "# " + CLEAN.replace(",", "  "),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in LINES),
    "title and empty rows": "Fahrt nach Köln\n\n".encode("cp1252") + CLEAN.replace("\n", "\n,,,\n").encode(),
    "typed names": CLEAN.replace(BY_QUAT, "Timestamp (s), X [m], Y [m], Z [m], QW, QX, QY, QZ"),
    "newest first, with a repeat": "\n".join([LINES[0], *LINES[:0:-1], LINES[5]]),
    "index column": "\n".join(f"{row or ''},{line}" for row, line in enumerate(LINES)),
    "nanoseconds, w last": table("time_ns,x,y,z,qx,qy,qz,qw", TIME * 1e9, POSITION, np.roll(QUAT, -1, axis=1)),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_is_saved_it_means_the_same(read, way):
    (path,) = read(SAVED[way])
    assert np.array_equal(path.timestamp_us, np.arange(160) * 50_000)
    assert np.allclose(path.position, POSITION, atol=1e-6, rtol=0)
    assert np.allclose(path.quat_wxyz, QUAT, atol=1e-6)


FAULTS = {
    "millimetres": table(BY_QUAT, TIME, POSITION * 1000, QUAT),
    "longitude": table(BY_QUAT, TIME, POSITION / 111_000 + (11, 48, 0), QUAT),
    "in degrees": table(BY_YAW, TIME, POSITION, np.degrees(YAW)),
    "in radians": table(BY_YAW.replace("rad", "deg"), TIME, POSITION, YAW),
    "compass": table(BY_YAW, TIME, POSITION, np.pi / 2 - YAW),
    "order x, y, z, w": table(BY_QUAT, TIME, POSITION, np.roll(QUAT, -1, axis=1)),
    "inverted": table(BY_QUAT, TIME, POSITION, QUAT * (1, -1, -1, -1)),
    "the car's x forward": table(BY_YAW, TIME, POSITION, YAW + np.pi),
    "call the column time_s": CLEAN.replace("time_s", "time_us"),
    "call the column time_us": table(BY_QUAT, TIME * 1e6, POSITION, QUAT),
    "time column, with its unit": CLEAN.replace("time_s", "timestamp"),
    "unit is missing": table("time_s,x,y,z,yaw", TIME, POSITION, YAW),
    "unit is missing or unknown": CLEAN.replace("z_m", "z_mm"),
    "lines 2 and 3.*1.6E": table(BY_QUAT, TIME.round(), POSITION, QUAT),
    "line 162, has 2 cells": CLEAN + "8.0,1",
    "line 3: time_s is 'n/a'": CLEAN.replace("0.0500000", "n/a", 1),
    "line 3.*decimal mark": CLEAN.replace(",", ";").replace("0.0500000", "0,05", 1),
    "no header": "\n".join(LINES[1:]),
    "UTF-8": CLEAN.encode("utf-16"),
    "fewer than two": LINES[0],
}


@pytest.mark.parametrize("message", FAULTS)
def test_each_fault_is_named(read, message):
    with pytest.raises(InputError, match=message):
        read(FAULTS[message])


def test_noise_standing_and_some_reversing_are_no_faults(read):
    noise = np.random.default_rng(0).normal(0, 0.1, POSITION.shape)
    assert len(read(table(BY_QUAT, TIME, POSITION + noise, QUAT))) == 1
    assert len(read(table(BY_YAW, TIME, noise, 0 * YAW))) == 1
    assert len(read(table(BY_YAW, TIME, 3 * np.minimum(TIME, 6 - TIME), 0 * POSITION[:, 1:], 0 * YAW))) == 1
    assert len(read(table(BY_YAW, TIME, POSITION, YAW + np.pi), "unusual_pose = true")) == 1


def test_no_real_drive_is_accused(mini, read):
    for scene in mini.scene.values():
        if not bevformer.convert.can_path(mini, scene.name, "pose").is_file():
            pytest.skip("the data root lacks the CAN bus")
        rows = [(pose.utime, *pose.pos, *pose.orientation) for pose in bevformer.read_poses(mini, scene.name)]
        assert len(read(table(BY_QUAT.replace("time_s", "time_us"), rows))) == 1


def test_a_silence_and_a_jump_each_cut_the_path(read):
    kept = (TIME < 2) | (TIME > 3)
    stretches = read(table(BY_QUAT, TIME[kept], (POSITION + (TIME > 6.01)[:, None] * (30, 0, 0))[kept], QUAT[kept]))
    assert [stretch.timestamp_us[0] for stretch in stretches] == [0, 3_050_000, 6_050_000]


def test_the_poses_of_a_turned_sensor_give_those_of_the_car(read):
    tracked = geometry.transform(QUAT, POSITION) @ own_car.VIRTUAL_LIDAR
    content = table(BY_QUAT, TIME, tracked[:, :3, 3], geometry.quaternion_from_matrix(tracked[:, :3, :3]))
    (path,) = read(content, "translation_m = [0.94, 0, 1.84]\nyaw_pitch_roll_deg = [-90, 0, 0]")
    assert np.allclose(geometry.transform(*path[1:]), geometry.transform(QUAT, POSITION), atol=1e-5, rtol=0)
