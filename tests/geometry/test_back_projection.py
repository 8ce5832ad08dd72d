"""From pixels back to points."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nuscenes.utils.geometry_utils import view_points

from nbhelpers import demo, geometry

K = np.array([[1000.0, 0, 800], [0, 1000, 450], [0, 0, 1]])
EGO_FROM_CAMERA = geometry.transform([0.5, -0.5, 0.5, -0.5], [1.5, 0, 1.5])  # level, and looking ahead


def test_by_hand():
    assert np.allclose(geometry.back_project([1000, 550], 10, K), [2, 1, 10])
    assert np.allclose(geometry.back_project([[800, 450], [0, 0]], [3, 10], K), [[0, 0, 3], [-8, -4.5, 10]])


@given(u=st.floats(-500, 2000), v=st.floats(-500, 2000), depth=st.floats(0.1, 200), skew=st.floats(-5, 5))
def test_the_devkit_projects_the_point_to_the_same_pixel(u, v, depth, skew):
    intrinsic = np.array([[1266.4, skew, 816.3], [0, 1250.0, 491.5], [0, 0, 1]])
    point = geometry.back_project([u, v], depth, intrinsic)
    assert np.allclose(view_points(point[:, None], intrinsic, normalize=True)[:2, 0], [u, v], atol=1e-9)
    assert point[2] == pytest.approx(depth)


def test_a_whole_depth_image_keeps_its_shape():
    uv = np.stack(np.meshgrid(np.arange(4), np.arange(3)), axis=-1)
    depth = np.arange(1, 13).reshape(3, 4)
    back = geometry.project(geometry.back_project(uv, depth, K), K)
    assert np.allclose(back.uv, uv) and np.allclose(back.depth, depth)


def test_no_pixels_give_no_points():
    assert geometry.back_project(np.empty((0, 2)), [], K).shape == (0, 3)
    assert geometry.ground_points(np.empty((0, 2)), K, EGO_FROM_CAMERA).shape == (0, 3)


def test_a_column_of_depths_is_refused_and_not_broadcast():
    with pytest.raises(ValueError, match=r"one depth for each pixel, in shape \(5,\), not \(5, 1\)"):
        geometry.back_project(np.ones((5, 2)), np.ones((5, 1)), K)


def test_ground_points_by_hand():
    below, aside, horizon, sky = geometry.ground_points(
        [[800, 600], [1000, 750], [800, 450], [0, 0]], K, EGO_FROM_CAMERA
    )
    assert np.allclose([below, aside], [[11.5, 0, 0], [6.5, -1, 0]])
    assert np.isnan([horizon, sky]).all()


def test_ground_points_meet_the_true_road(demo_data):
    camera = demo_data.keyframe("scene-9001")["CAM_FRONT"]
    uv = np.array([[700, 880], [800, 800], [900, 750]])
    road = geometry.transform_points(
        camera.global_from_sensor, geometry.back_project(uv, demo.true_depth(camera, uv), camera.intrinsic)
    )
    assert np.allclose(geometry.ground_points(uv, camera.intrinsic, camera.global_from_sensor), road, atol=1e-6)
