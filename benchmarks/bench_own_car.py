"""`nbhelpers infos --rig` against a plain OpenCV loop that only undistorts, and how reading odometry grows."""

import sys
import tempfile
from pathlib import Path

from inputs import drive_in_circles, van
from measuring import NBHELPERS, median_ms, options, process, report, report_ratio

from nbhelpers.bevformer import own_car

PLAIN_LOOP = """
import pathlib, sys, cv2, numpy as np
K, lens = np.array([[742.0, 0, 516], [0, 742, 285], [0, 0, 1]]), np.array([-0.29, 0.085, 0.0006, -0.0004])
for path in pathlib.Path(sys.argv[1]).glob("images/*/*.jpg"):
    cv2.imwrite(sys.argv[1] + "/plain.jpg", cv2.undistort(cv2.imread(str(path)), K, lens))
"""


if __name__ == "__main__":
    options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        seconds = process([NBHELPERS, "demo", "--own-car", Path(scratch, "example")]).seconds
        report("`nbhelpers demo --own-car`", f"{seconds:.1f} s", "5 s", seconds < 5)
        van(Path(scratch), 1)
        rig = own_car.read_rig(Path(scratch, "van", "rig.toml"))
        first, again = (process([NBHELPERS, "infos", "--rig", rig.path]).seconds for _ in range(2))
        plain = process([sys.executable, "-c", PLAIN_LOOP, rig.path.parent]).seconds
        case = "`nbhelpers infos --rig`, 120 keyframes of the generated van"
        report_ratio(case, first, plain, "s", 1, "plain OpenCV undistortion")
        report_ratio("The same again, reusing the undistorted images", again, first, "s", 3, "first run")
        drive_in_circles(rig, 3600)
        seconds = median_ms(lambda: own_car.read_odometry(rig), repeats=1) / 1000
        report("Reading and checking an hour of odometry at 100 Hz", f"{seconds:.1f} s", "5 s", seconds < 5)
