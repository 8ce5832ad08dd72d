"""`nbhelpers infos --rig` against a plain OpenCV loop that only undistorts, and how reading odometry grows."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import NBHELPERS, median_ms, options, process, report, report_ratio

from nbhelpers import geometry
from nbhelpers.bevformer import own_car
from nbhelpers.bevformer.own_car.export import write_odometry

START_US = 1_600_000_000_000_000
PLAIN_LOOP = """
import pathlib, sys, cv2, numpy as np
K, lens = np.array([[742.0, 0, 516], [0, 742, 285], [0, 0, 1]]), np.array([-0.29, 0.085, 0.0006, -0.0004])
for path in pathlib.Path(sys.argv[1]).glob("images/*/*.jpg"):
    cv2.imwrite(sys.argv[1] + "/plain.jpg", cv2.undistort(cv2.imread(str(path)), K, lens))
"""


def drive_in_circles(rig, seconds, rate):
    time = np.arange(-rate, (seconds + 1) * rate) / rate
    yaw = time / 10
    position = 100 * np.column_stack([np.sin(yaw), -np.cos(yaw), 0 * yaw])
    times_us = START_US + np.rint(time * 1e6).astype(int)
    write_odometry(rig.odometry, geometry.Trajectory(times_us, geometry.quaternion_from_yaw(yaw), position))


def lengthen(rig, keyframes):
    """Repeat each camera's first image."""
    for files in own_car.timed_files(rig):
        folder, content = files.paths[0].parent, files.paths[0].read_bytes()
        for path in files.paths:
            path.unlink()
        for index in range(keyframes):
            (folder / f"{START_US + 500_000 * index}.jpg").write_bytes(content)
    drive_in_circles(rig, keyframes // 2, 100)


if __name__ == "__main__":
    keyframes = 2400 if options(__doc__).large else 120
    with tempfile.TemporaryDirectory() as folder:
        seconds = process([NBHELPERS, "demo", "--own-car", folder]).seconds
        report("`nbhelpers demo --own-car`", f"{seconds:.1f} s", "5 s", seconds < 5)
        rig = own_car.read_rig(Path(folder, "rig.toml"))
        lengthen(rig, keyframes)
        first, again = (process([NBHELPERS, "infos", "--rig", rig.path]).seconds for _ in range(2))
        plain = process([sys.executable, "-c", PLAIN_LOOP, folder]).seconds
        case = f"`nbhelpers infos --rig`, {keyframes:,} keyframes of the generated van"
        report_ratio(case, first, plain, "s", 1, "plain OpenCV undistortion")
        report_ratio("The same again, reusing the undistorted images", again, first, "s", 3, "first run")
        drive_in_circles(rig, 3600, 100)
        seconds = median_ms(lambda: own_car.read_odometry(rig), repeats=1) / 1000
        report("Reading and checking an hour of odometry at 100 Hz", f"{seconds:.1f} s", "5 s", seconds < 5)
