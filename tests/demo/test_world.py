"""The generated world is physically sound, and its sensors agree about it."""

import itertools

import numpy as np
import pytest
from shapely import STRtree, polygons

from nbhelpers import demo, geometry
from nbhelpers.dataset import LIDAR, RADARS, read_lidar, read_radar
from nbhelpers.demo.generator import painter, rays
from nbhelpers.demo.generator.mesh import rectangle
from nbhelpers.demo.generator.scenes import scenes
from nbhelpers.draw.top import EGO_OUTLINE
from nbhelpers.errors import InputError


@pytest.mark.parametrize("scene", scenes(), ids=lambda scene: scene.name)
def test_nothing_runs_into_anything(scene):
    crashes = set()
    for time in np.arange(0, scene.keyframes / 2 - 0.4, 0.25):
        things = scene.world(time).things
        outlines = [rectangle(*thing.mesh.bounds.T[:2], 0) @ thing.rotation.T + thing.position for thing in things]
        ego = geometry.transform_points(
            geometry.transform(*scene.ego_pose(time)), np.pad(EGO_OUTLINE, ((0, 0), (0, 1)))
        )
        shapes = np.array([*polygons(outlines), polygons(ego)])
        names = [f"{index} {thing.category}" for index, thing in enumerate(things)] + ["ego"]
        for a, b in STRtree(shapes).query(shapes, "intersects").T:
            if a < b and shapes[a].intersection(shapes[b]).area > 1e-6:
                crashes.add((names[a], names[b]))
    assert not crashes


@pytest.mark.parametrize("number, index", [(0, 0), (0, 5), (1, 7), (2, 3)])
def test_the_painter_hides_what_a_ray_cannot_reach(demo_data, number, index):
    scene = scenes()[number]
    uv = np.array(list(itertools.product(range(5, 1600, 10), range(305, 800, 10))))
    for channel in ("CAM_FRONT", "CAM_BACK_LEFT"):
        camera = demo_data.keyframe(scene.name, index)[channel]
        world, pose = scene.world((camera.timestamp_us - scene.start_us) / 1e6), camera.global_from_sensor
        painted = painter.photograph(world, pose, camera.intrinsic, camera.size_wh, len(scene.actors))[1]
        directions = np.insert(uv + 0.25, 2, 1, axis=1) @ np.linalg.inv(camera.intrinsic).T @ pose[:3, :3].T
        hit = rays.cast(world.things, pose[:3, 3], directions)[1]
        expected = np.where(hit < len(scene.actors), hit, -1)
        assert (painted[uv[:, 1], uv[:, 0]] == expected).mean() > 0.99


def test_lidar_points_lie_at_the_true_depth(demo_data):
    keyframe = demo_data.keyframe("scene-9001")
    lidar, camera = keyframe[LIDAR], keyframe["CAM_FRONT_RIGHT"]
    points = geometry.transform_points(camera.sensor_from_global @ lidar.global_from_sensor, read_lidar(lidar)[:, :3])
    uv, depth, visible = geometry.project(points, camera.intrinsic, camera.size_wh)
    assert visible.sum() > 2000
    assert np.median(np.abs(demo.true_depth(camera, uv[visible]) - depth[visible])) < 0.02


@pytest.mark.parametrize("channel", RADARS)
def test_radar_measures_the_true_speed_along_the_ray(demo_data, channel):
    radar = demo_data.keyframe("scene-9002", 6)[channel]
    returns = read_radar(radar)
    points = np.column_stack([returns[axis] for axis in "xyz"])
    ray = points / np.linalg.norm(points, axis=1, keepdims=True)
    true = demo.true_velocity(radar, geometry.transform_points(radar.global_from_sensor, points))
    along = (geometry.transform_directions(radar.sensor_from_global, true) * ray).sum(axis=1)
    assert len(returns) > 15
    np.testing.assert_allclose(returns["vx_comp"] * ray[:, 0] + returns["vy_comp"] * ray[:, 1], along, atol=0.15)


def test_real_data_has_no_known_truth(mini):
    with pytest.raises(InputError, match="not from the demo"):
        demo.true_depth(mini.keyframe("scene-0061")["CAM_FRONT"], [[800, 450]])
