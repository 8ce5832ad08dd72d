"""Figures of the real v1.0-mini. They hold on an excerpt and on the official download alike."""

import numpy as np
import pytest
from nuscenes.utils.data_classes import LidarPointCloud, RadarPointCloud

from nbhelpers import dataset
from nbhelpers import geometry as g

# Counter-clockwise. Position, direction, f, principal point, field of view, and time before the LiDAR in ms.
CAMERAS = {
    "CAM_FRONT": (1.701, 0.016, 1.511, 0.3, 1266.4, 816.3, 491.5, 64.6, -35.5),
    "CAM_FRONT_LEFT": (1.524, 0.495, 1.509, 55.2, 1272.6, 826.6, 479.8, 64.3, -43.1),
    "CAM_BACK_LEFT": (1.036, 0.485, 1.591, 108.6, 1256.7, 792.1, 492.8, 65.0, -0.5),
    "CAM_BACK": (0.028, 0.003, 1.579, 179.9, 809.2, 829.2, 481.8, 89.3, -10.4),
    "CAM_BACK_RIGHT": (1.015, -0.481, 1.562, -110.8, 1259.5, 807.3, 501.2, 64.8, -20.1),
    "CAM_FRONT_RIGHT": (1.551, -0.493, 1.496, -56.4, 1260.8, 808.0, 495.3, 64.8, -27.6),
}
OTHERS = {
    "LIDAR_TOP": (0.944, 0, 1.840, -89.9),
    "RADAR_FRONT": (3.412, 0, 0.5, 0.2),
    "RADAR_FRONT_LEFT": (2.422, 0.8, 0.78, 88.4),
    "RADAR_FRONT_RIGHT": (2.422, -0.8, 0.77, -91.0),
    "RADAR_BACK_LEFT": (-0.562, 0.628, 0.53, 174.4),
    "RADAR_BACK_RIGHT": (-0.562, -0.618, 0.53, -176.1),
}


@pytest.fixture
def rig(data):
    """The demo has the rig of scene-0061."""
    return data.keyframe("scene-0061" if data.version == "v1.0-mini" else "scene-9001")


def test_the_calibration_table(rig):
    for channel, row in (CAMERAS | OTHERS).items():
        capture = rig[channel]
        rotation, focal = capture.ego_from_sensor[:3, :3], capture.intrinsic.flat[:1]
        if channel in CAMERAS:
            view, delay = np.degrees(g.field_of_view(*focal, 1600)), (capture.timestamp_us - rig.timestamp_us) / 1000
            rest = [np.degrees(g.viewing_direction(rotation)), *focal, *capture.intrinsic[:2, 2], view, delay]
        else:
            rest = [np.degrees(g.heading(rotation))]
        np.testing.assert_allclose(capture.ego_from_sensor[:3, 3], row[:3], rtol=0, atol=0.00051)
        np.testing.assert_allclose(rest, row[3:], rtol=0, atol=0.051)
    assert np.degrees(np.arccos(rig["LIDAR_TOP"].ego_from_sensor[2, 2])).round(1) == 1.4


def test_the_overlaps(rig):
    edges = [g.view_edges(g.viewing_direction(rig[c].ego_from_sensor[:3, :3]), rig[c].intrinsic, 1600) for c in CAMERAS]
    assert np.degrees(g.ring_overlaps(edges)).round(1).tolist() == [9.3, 12.3, 4.6, 8.5, 10.4, 7.7]


def test_the_size_of_mini(mini):
    assert [len(table) for table in (mini.scene, mini.sample, mini.instance, mini.all_boxes)] == [10, 404, 911, 18538]
    keyframes = {split: sum(len(mini.samples(s)) for s in scenes) for split, scenes in dataset.splits(mini).items()}
    assert keyframes == {"mini_train": 323, "mini_val": 81}


def test_recounting_gives_num_lidar_pts(mini, require):
    counted, stored = [], []
    for keyframe in (mini.keyframe("scene-0061"), mini.keyframe("scene-0103"), mini.keyframe("scene-0103", 18)):
        lidar = keyframe["LIDAR_TOP"]
        require(lidar)
        cloud, boxes = dataset.read_lidar(lidar), g.transform_boxes(lidar.sensor_from_global, mini.boxes(keyframe))
        np.testing.assert_array_equal(cloud[:, :4], LidarPointCloud.from_file(str(lidar.path)).points.T)
        counted += g.points_in_boxes(cloud[:, :3], boxes).sum(axis=1).tolist()
        stored += boxes.num_lidar_pts.tolist()
    assert counted == stored
    assert len(counted) == 147


def test_the_real_radar_file(mini, require):
    radar = mini.keyframe("scene-0103")["RADAR_BACK_LEFT"]
    require(radar)
    for filtered, states, count in ((True, None, 71), (False, range(18), 125)):
        ours = dataset.read_radar(radar, filtered)
        np.testing.assert_array_equal(ours.tolist(), RadarPointCloud.from_file(str(radar.path), *[states] * 3).points.T)
        assert len(ours) == count


def test_t4_loads(reference):
    data = dataset.Dataset(reference / "other-datasets" / "t4")
    keyframe = data.keyframe("minimal_test_scene")
    assert (data.version, len(data.all_boxes)) == ("annotation", 4)
    assert data.boxes(keyframe).name[0] == "car"
    np.testing.assert_allclose(data.boxes(keyframe).velocity[0], [2, 0.2, 0])
    assert dataset.read_lidar(keyframe["LIDAR_TOP"]).shape == (8, 5)


def test_lyft_loads_with_float_times_and_dangling_links(reference):
    data = dataset.Dataset(reference / "other-datasets" / "lyft")
    (keyframe,) = data.keyframes(next(iter(data.scene.values())).name)
    assert (data.version, keyframe.timestamp_us, len(keyframe.captures)) == ("v1.01-train", 1556675185903083, 10)
    assert data.neighbours(keyframe["LIDAR_TOP"], 5) == []
    assert len(list(dataset.chain(data.sample, keyframe.token))) == 1
    assert g.corners(data.boxes(keyframe)).shape == (4, 8, 3)
    assert np.isnan(data.boxes(keyframe).velocity).all()
