"""The chain from the LiDAR to a pixel, through two poses of the car, and the facts about frames that lessons quote."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from nbhelpers import course, dataset, demo, geometry
from nbhelpers.dataset import CAMERAS, LIDAR, RADARS

SCENES = {"v1.0-demo": ("scene-9001", "scene-9002"), "v1.0-mini": ("scene-0061", "scene-0103")}


def first_keyframes(data):
    return [data.keyframe(scene) for scene in SCENES[data.version]]


def projected(lidar, camera):
    points = geometry.transform_points(
        camera.sensor_from_global @ lidar.global_from_sensor, dataset.read_lidar(lidar)[:, :3]
    )
    return geometry.project(points, camera.intrinsic, camera.size_wh, min_depth=1)


@pytest.mark.parametrize("channel", CAMERAS)
def test_projections_equal_the_devkit(data, require, channel):
    for keyframe in first_keyframes(data):
        lidar, camera = keyframe[LIDAR], keyframe[channel]
        require(lidar, camera)
        uv, depth, visible = projected(lidar, camera)
        theirs, their_depth, image = course.devkit(data).explorer.map_pointcloud_to_image(lidar.token, camera.token)
        image.close()
        gap, rows = KDTree(uv[visible]).query(theirs[:2].T)
        # The devkit passes through the global frame in float32, whose steps are 0.12 mm at 1 to 2 km.
        assert np.abs(depth[visible][rows] - their_depth).max() < 2.5e-4
        assert (gap * their_depth / camera.intrinsic[0, 0]).max() < 2.5e-4
        # It keeps all of ours but those within a pixel of the border.
        dropped = np.delete(uv[visible], rows, axis=0)
        assert len(rows) > 1000
        assert (np.minimum(dropped, camera.size_wh - dropped).min(axis=1) < 1.1).all()


@pytest.mark.parametrize(
    ("channel", "pixels", "digits"), [("CAM_FRONT_LEFT", 41, 0), ("CAM_FRONT", 2, 0), ("CAM_BACK_LEFT", 0.2, 1)]
)
def test_what_one_pose_costs_ten_metres_down_the_axis(mini, channel, pixels, digits):
    keyframe = mini.keyframe("scene-0103")
    lidar, camera = keyframe[LIDAR], keyframe[channel]
    point_lidar = geometry.transform_points(lidar.sensor_from_global @ camera.global_from_sensor, [0, 0, 10])
    shortcut = geometry.invert(camera.ego_from_sensor) @ lidar.ego_from_sensor
    uv = geometry.project(geometry.transform_points(shortcut, point_lidar), camera.intrinsic).uv
    assert round(np.linalg.norm(uv - camera.intrinsic[:2, 2]), digits) == pixels


@pytest.mark.parametrize("channel", CAMERAS)
def test_projected_depth_is_the_true_depth(demo_data, channel):
    keyframe = demo_data.keyframe("scene-9001")
    uv, depth, visible = projected(keyframe[LIDAR], keyframe[channel])
    excess = depth[visible] - demo.true_depth(keyframe[channel], uv[visible])
    assert np.median(np.abs(excess)) < 0.01  # the LiDAR's noise
    assert np.mean(excess < -0.5) < 0.01  # Parallax hides points, but only a moving thing leaves one in the air.


def test_the_cameras_fire_clockwise_within_one_turn_of_the_lidar(data):
    clockwise = ["FRONT_LEFT", "FRONT", "FRONT_RIGHT", "BACK_RIGHT", "BACK", "BACK_LEFT"]
    for keyframe in first_keyframes(data):
        times_ms = [(keyframe[f"CAM_{name}"].timestamp_us - keyframe[LIDAR].timestamp_us) / 1000 for name in clockwise]
        assert times_ms == sorted(times_ms) and -45 < times_ms[0] < -40 and -1 < times_ms[-1] <= 0


def test_the_ego_origin_is_on_the_road(data, require):
    for keyframe in first_keyframes(data):
        require(keyframe[LIDAR])
        x, y, z = geometry.transform_points(
            keyframe[LIDAR].ego_from_sensor, dataset.read_lidar(keyframe[LIDAR])[:, :3]
        ).T
        assert abs(np.median(z[(abs(x) > 4) & (abs(x) < 8) & (abs(y) < 1)])) < 0.08


def test_ego_poses_have_no_height_but_do_tilt(mini):
    keyframes = mini.keyframes("scene-0103") + mini.keyframes("scene-0916")
    poses = np.array([keyframe[LIDAR].global_from_ego for keyframe in keyframes])
    assert not poses[:, 2, 3].any()
    assert np.degrees(geometry.tilt(poses[:, :3, :3]).max()).round(1) == 4.6


def test_the_lidar_is_tilted_and_so_are_the_boxes_in_its_frame(mini):
    for keyframe, tilt_deg in zip(first_keyframes(mini), (1.4, 2.7), strict=True):
        lidar = keyframe[LIDAR]
        assert np.degrees(geometry.tilt(lidar.ego_from_sensor[:3, :3])).round(1) == tilt_deg
        boxes = geometry.transform_boxes(lidar.sensor_from_global, mini.boxes(keyframe))
        assert np.degrees(geometry.tilt(geometry.rotation_matrix(boxes.quat_wxyz))).min() > 1


def test_each_radar_has_its_x_axis_where_it_looks(data):
    rotations = [first_keyframes(data)[0][channel].ego_from_sensor[:3, :3] for channel in RADARS]
    assert np.allclose(np.degrees(geometry.heading(rotations)), [0.2, 88.4, -91.0, 174.4, -176.1], atol=0.06)
