"""The demo's vector map, CAN files and point labels: the devkit reads them, and they are true to the world."""

from collections import defaultdict

import matplotlib
import numpy as np
import pytest
import shapely
from nuscenes.can_bus.can_bus_api import NuScenesCanBus
from nuscenes.eval.lidarseg.utils import LidarsegClassMapper
from nuscenes.utils.color_map import get_colormap
from nuscenes.utils.data_io import load_bin_file

from nbhelpers import course, dataset, demo, geometry
from nbhelpers.dataset import LIDAR, POINT_LABELS


@pytest.fixture(scope="module")
def town(demo_data):
    with matplotlib.rc_context():
        from nuscenes.map_expansion.map_api import NuScenesMap
    return NuScenesMap(str(demo_data.root), "boston-seaport")


def area(town, *layers):
    records = [record for layer in layers for record in getattr(town, layer)]
    tokens = [token for record in records for token in record.get("polygon_tokens") or [record["polygon_token"]]]
    return shapely.union_all([town.extract_polygon(token) for token in tokens])


def labels(data, keyframe, kind):
    return load_bin_file(str(data.root / course.devkit(data).get(kind, keyframe[LIDAR].token)["filename"]), kind)


def cloud_global(keyframe):
    return geometry.transform_points(keyframe[LIDAR].global_from_sensor, dataset.read_lidar(keyframe[LIDAR])[:, :3])


def test_the_map_has_each_record_once(town):
    junctions, stretches = 9, 24
    expected = {
        "road_segment": junctions + stretches,
        "road_divider": stretches,
        **dict.fromkeys(("lane", "road_block", "carpark_area", "lane_divider"), 2 * stretches),
        **dict.fromkeys(("ped_crossing", "stop_line"), 4 * junctions),
        "lane_connector": 12 * junctions,
    }
    assert {layer: len(getattr(town, layer)) for layer in expected} == expected
    assert all(town.extract_polygon(record["token"]).is_valid for record in town.polygon)
    assert area(town, "drivable_area").buffer(0.01).contains(area(town, "road_segment", "lane", "lane_connector"))


def test_centre_lines_stay_in_their_lanes_and_join_up(town):
    records = town.lane + town.lane_connector
    lines = town.discretize_lanes([record["token"] for record in records], 2.0)
    for record in records:
        line = np.array(lines[record["token"]])
        assert town.extract_polygon(record["polygon_token"]).buffer(0.01).contains(shapely.LineString(line[:, :2]))
        for following in town.get_outgoing_lane_ids(record["token"]):
            assert record["token"] in town.get_incoming_lane_ids(following)
            np.testing.assert_allclose(line[-1, :2], lines[following][0][:2], atol=1e-3)
            assert abs(geometry.wrap_angle(line[-1, 2] - lines[following][0][2])) < 1e-6


def test_the_car_drives_in_lanes_and_parked_cars_stand_in_bays(town, demo_data):
    poses = [k[LIDAR].global_from_ego for scene in demo_data.scene.values() for k in demo_data.keyframes(scene.name)]
    assert shapely.contains_xy(area(town, "lane", "lane_connector"), np.array(poses)[:, :2, 3]).all()
    x, y = poses[0][:2, 3]
    lane_yaw = town.get_arcline_path(town.get_closest_lane(x, y))[0]["start_pose"][2]
    assert lane_yaw == pytest.approx(geometry.heading(poses[0][:3, :3]), abs=0.01)
    boxes = demo_data.all_boxes
    parked = boxes[(boxes.name == "car") & (boxes.attribute == "vehicle.parked")]
    assert shapely.contains_xy(area(town, "carpark_area"), parked.center[:, :2]).all()


def test_the_devkit_makes_masks_of_the_map(town):
    masks = town.get_map_mask((290, 270, 60, 60), 25, ["drivable_area", "ped_crossing"], (300, 300))
    assert masks[0].mean() == pytest.approx((2 * 15 * 60 - 15**2) / 60**2, abs=0.02)
    assert masks[1].mean() == pytest.approx(4 * 15 * 3.5 / 60**2, abs=0.01)


@pytest.mark.parametrize("label, layer", [("flat.driveable_surface", "drivable_area"), ("flat.sidewalk", "walkway")])
def test_ground_points_lie_on_their_layer(town, demo_data, label, layer):
    keyframe = demo_data.keyframe("scene-9002", 7)
    points = cloud_global(keyframe)[labels(demo_data, keyframe, "lidarseg") == POINT_LABELS.index(label)]
    assert len(points) > 1000
    assert shapely.contains_xy(area(town, layer).buffer(0.1), points[:, :2]).all()


@pytest.mark.parametrize("scene", ["scene-9001", "scene-9004"])
def test_an_instance_is_one_annotated_object_throughout(demo_data, scene):
    owners = defaultdict(set)
    for keyframe in demo_data.keyframes(scene)[::3]:
        panoptic, boxes = labels(demo_data, keyframe, "panoptic"), demo_data.boxes(keyframe)
        assert panoptic.dtype == np.uint16
        np.testing.assert_array_equal(panoptic // 1000, labels(demo_data, keyframe, "lidarseg"))
        np.testing.assert_array_equal(panoptic % 1000 == 0, panoptic >= 24_000)
        points = cloud_global(keyframe)
        inside = geometry.points_in_boxes(points, boxes)
        for row in np.flatnonzero((boxes.num_lidar_pts > 15) & (boxes.name != "static_object.bicycle_rack")):
            label = np.bincount(panoptic[inside[row]]).argmax()
            assert dataset.class_name(POINT_LABELS[label // 1000]) == boxes.name[row]
            roomy = boxes[row].replace(size_wlh=boxes.size_wlh[row] + 0.1)  # Tyres reach below their box.
            assert geometry.points_in_boxes(points[panoptic == label], roomy).all()
            owners[label].add(boxes.instance[row])
    assert len(owners) == len(set.union(*owners.values())) > 8
    assert all(len(instances) == 1 for instances in owners.values())


def test_point_labels_turn_23_categories_into_32(demo_data, tmp_path):
    nusc = course.devkit(demo_data)
    assert len(nusc.lidarseg) == len(nusc.panoptic) == len(nusc.sample)
    assert tuple(nusc.lidarseg_idx2name_mapping.values()) == tuple(get_colormap()) == POINT_LABELS
    bare = course.devkit(dataset.Dataset(demo.write_tables(tmp_path, 2)))
    assert (len(bare.category), len(nusc.category), hasattr(bare, "lidarseg")) == (23, 32, False)


def test_the_16_classes_are_the_devkits(demo_data):
    mapper = LidarsegClassMapper(course.devkit(demo_data))
    assert mapper.coarse_name_2_coarse_idx_mapping == {name: i for i, name in enumerate(dataset.SEGMENTATION_CLASSES)}
    assert dict(enumerate(dataset.segmentation_classes(range(32)))) == mapper.fine_idx_2_coarse_idx_mapping


@pytest.mark.parametrize("message", dataset.CAN_MESSAGES)
def test_the_devkit_reads_every_can_file(demo_data, message):
    theirs = NuScenesCanBus(str(demo_data.root)).get_messages("scene-9003", message)
    assert theirs == dataset.read_can(demo_data, "scene-9003", message)
    assert len(theirs) >= 6
