"""Accumulating sweeps, and converting boxes, beside the devkit."""

from dataclasses import replace

import numpy as np
from measuring import median_ms, options, report_ratio
from nuscenes.scripts.export_2d_annotations_as_json import post_process_coords
from nuscenes.utils.data_classes import Box, LidarPointCloud, RadarPointCloud
from nuscenes.utils.geometry_utils import view_points
from pyquaternion import Quaternion

from nbhelpers import course, dataset, geometry


def compare_lidar(data, keyframe):
    nusc = course.devkit(data)
    sample = nusc.get("sample", keyframe.token)

    def ours():
        lidar = data.capture(sample["data"]["LIDAR_TOP"])
        return dataset.accumulate_lidar([lidar, *data.neighbours(lidar, 9)])

    def theirs():
        return LidarPointCloud.from_file_multisweep(nusc, sample, "LIDAR_TOP", "LIDAR_TOP", 10)[0].points.T

    assert np.allclose(ours()[:, :4], theirs(), atol=1e-4)
    report_ratio(f"Ten LiDAR sweeps of {data.version}, from their files", median_ms(ours), median_ms(theirs), "ms", 2)


def compare_real_lidar(data):
    """An excerpt has few sweep files, so its one real cloud stands in for each of ten."""
    keyframe, nusc = data.keyframe("scene-0103", 2), course.devkit(data)
    lidar, real = keyframe["LIDAR_TOP"], data.keyframe("scene-0103")["LIDAR_TOP"].path
    captures = [replace(capture, path=real) for capture in (lidar, *data.neighbours(lidar, 9))]
    for capture in captures:
        nusc.get("sample_data", capture.token)["filename"] = str(real.absolute())
    sample = nusc.get("sample", keyframe.token)
    theirs = median_ms(lambda: LidarPointCloud.from_file_multisweep(nusc, sample, "LIDAR_TOP", "LIDAR_TOP", 10))
    ours = median_ms(lambda: dataset.accumulate_lidar(captures))
    report_ratio("Ten LiDAR sweeps, each a copy of one real cloud", ours, theirs, "ms", 2)


def compare_radar(data, keyframe):
    nusc = course.devkit(data)
    sample = nusc.get("sample", keyframe.token)

    def ours():
        radars = [keyframe[channel] for channel in dataset.RADARS]
        captures = [capture for radar in radars for capture in (radar, *data.neighbours(radar, 4))]
        return dataset.accumulate_radar(captures, keyframe["LIDAR_TOP"]).position

    def theirs():
        clouds = [RadarPointCloud.from_file_multisweep(nusc, sample, c, "LIDAR_TOP", 5, 0)[0] for c in dataset.RADARS]
        return np.hstack([cloud.points[:3] for cloud in clouds]).T

    assert np.allclose(ours(), theirs())
    report_ratio(f"Five sweeps of five radars of {data.version}", median_ms(ours), median_ms(theirs), "ms", 2)


def compare_boxes(data):
    keyframe = data.keyframe(next(iter(data.scene.values())).name)
    camera = keyframe["CAM_FRONT"]
    boxes = geometry.transform_boxes(camera.sensor_from_global, data.boxes(keyframe))
    boxes = boxes[(geometry.corners(boxes)[..., 2] > 0).all(axis=1)]
    their_boxes = list(map(Box, boxes.center, boxes.size_wlh, map(Quaternion, boxes.quat_wxyz)))

    def their_rectangles():
        return [post_process_coords(view_points(b.corners(), camera.intrinsic, True).T[:, :2]) for b in their_boxes]

    def their_rows():
        return [[*box.center, *box.wlh, -box.orientation.yaw_pitch_roll[0] - np.pi / 2] for box in their_boxes]

    ours = median_ms(lambda: geometry.image_boxes(boxes, camera.intrinsic, camera.size_wh))
    report_ratio(f"2D boxes of {len(boxes)} boxes of {data.version}", ours, median_ms(their_rectangles), "ms", 2)
    ours = median_ms(lambda: geometry.box_rows(boxes, "info_0x"))
    report_ratio(f"Info rows of {len(boxes)} boxes of {data.version}", ours, median_ms(their_rows), "ms", 1)


if __name__ == "__main__":
    args = options(__doc__)
    for data in [course.demo_data(), *([dataset.Dataset(args.dataroot)] if args.dataroot else [])]:
        keyframe = data.keyframe(next(iter(data.scene.values())).name, 2)
        for channels, count, compare in (([dataset.LIDAR], 9, compare_lidar), (dataset.RADARS, 4, compare_radar)):
            if all(sweep.path.is_file() for name in channels for sweep in data.neighbours(keyframe[name], count)):
                compare(data, keyframe)
        compare_boxes(data)
    if args.dataroot:
        compare_real_lidar(data)
