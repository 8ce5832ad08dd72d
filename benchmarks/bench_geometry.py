"""Boxes and points of one keyframe, beside the devkit."""

import numpy as np
from measuring import median_ms, options, report_ratio
from nuscenes.utils.data_classes import Box
from nuscenes.utils.geometry_utils import points_in_box, view_points
from pyquaternion import Quaternion

from nbhelpers import course, dataset, geometry


def measure(label: str, data: dataset.Dataset, keyframe: dataset.Keyframe, copies: int = 1) -> None:
    boxes = geometry.Boxes.concatenate([data.boxes(keyframe)] * copies)
    camera, lidar = keyframe["CAM_FRONT"], keyframe["LIDAR_TOP"]
    row = data.sample_data[camera.token]
    steps = (data.ego_pose[row.ego_pose_token], data.calibrated_sensor[row.calibrated_sensor_token])

    def devkit_boxes(some: geometry.Boxes) -> list[Box]:
        return [
            Box(*row[:2], Quaternion(row[2])) for row in zip(some.center, some.size_wlh, some.quat_wxyz, strict=True)
        ]

    def ours() -> None:
        geometry.project(geometry.corners(geometry.transform_boxes(camera.sensor_from_global, boxes)), camera.intrinsic)

    def theirs() -> None:  # the steps of `get_sample_data` and `Box.render`
        for box in devkit_boxes(boxes):
            for step in steps:
                box.translate(-np.array(step.translation))
                box.rotate(Quaternion(step.rotation).inverse)
            view_points(box.corners(), camera.intrinsic, normalize=True)

    report_ratio(f"Move and project {len(boxes)} boxes, {label}", median_ms(ours, 201), median_ms(theirs), "ms", 20)

    points = np.tile(dataset.read_lidar(lidar)[:, :3], (copies, 1))
    in_lidar = geometry.transform_boxes(lidar.sensor_from_global, boxes)
    columns, their_boxes = points.T.copy(), devkit_boxes(in_lidar)
    fast = median_ms(lambda: geometry.points_in_boxes(points, in_lidar))
    slow = median_ms(lambda: [points_in_box(box, columns) for box in their_boxes], 21 // copies)
    report_ratio(f"{len(points):,} points in {len(boxes)} boxes, {label}", fast, slow, "ms", 3)


if __name__ == "__main__":
    args, demo = options(__doc__), course.demo_data()
    measure("demo", demo, demo.keyframe("scene-9001"))
    measure("demo ×10", demo, demo.keyframe("scene-9001"), copies=10)
    if args.dataroot:
        real = dataset.Dataset(args.dataroot)
        for scene in ("scene-0061", "scene-0103"):
            measure(scene, real, real.keyframe(scene))
