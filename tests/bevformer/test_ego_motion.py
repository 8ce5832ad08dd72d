from itertools import pairwise

import numpy as np
import pytest

from nbhelpers import bevformer, dataset, geometry
from nbhelpers.bevformer.frames import lidar_poses
from nbhelpers.errors import InputError


def test_frames_equal_the_originals(mini, val_infos, reference, require):
    require(*(dataset.can_path(mini, scene.name, "pose") for scene in mini.scene.values()))
    theirs, state = np.load(reference / "bevformer" / "frames.npz"), bevformer.InferenceState()
    metas = [bevformer.frame_meta(info) for info in val_infos]
    relative, remembers = zip(*map(state.step, metas), strict=True)
    assert [meta["sample_idx"] for meta in metas] == theirs["token"].tolist()
    assert np.flatnonzero(~np.array(remembers)).tolist() == [0, 40]
    for key in ("lidar2img", "can_bus"):
        np.testing.assert_allclose([meta[key] for meta in metas], theirs[key], rtol=0, atol=1e-8)
    np.testing.assert_allclose(relative, theirs["can_bus_inference"], rtol=0, atol=1e-9)
    np.testing.assert_allclose([bevformer.bev_shift(row) for row in relative], theirs["shift"], rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", bevformer.CONFIGS)
def test_the_rotation_equals_the_originals(name, reference):
    theirs = np.load(reference / "bevformer" / "rotation.npz")
    ours = bevformer.rotation_sources(bevformer.CONFIGS[name].cells, float(theirs["angle_deg"]))
    assert (ours != theirs[f"{name}_source_cell"]).mean() <= 0.001


def landmark_errors(before, after, cells, **options):
    """In cells. Every cell of the previous BEV is a landmark on the road, whose feature is its own global position."""
    places = [
        geometry.transform_points(np.matmul(*lidar_poses(info)[::-1]), bevformer.road_points(info, cells))[..., :2]
        for info in (before, after)
    ]
    can_bus = bevformer.relative_can_bus(bevformer.frame_can_bus(after), bevformer.frame_can_bus(before))
    aligned = bevformer.align_bev(np.dstack([places[0], np.ones((cells, cells))]), can_bus, **options)
    remembered = aligned[..., 2] > 1 - 1e-6
    assert remembered.mean() > 0.25
    return np.linalg.norm(aligned[..., :2] - places[1], axis=2)[remembered] * cells / 102.4


@pytest.mark.parametrize("cells", [50, 150, 200])
def test_landmarks_stay_within_a_cell_after_the_corrected_alignment(infos, cells):
    for before, after in pairwise(infos):
        if after["prev"]:
            ahead = after["lidar2ego_translation"][0]
            assert landmark_errors(before, after, cells, center=cells / 2, lidar_ahead=ahead).max() < 1


def test_the_originals_centre_displaces_tiny_by_19_metres_in_a_turn_of_5_degrees():
    places = bevformer.cell_centers(50)
    right, wrong = bevformer.rotate_bev(places, 5, center=25), bevformer.rotate_bev(places, 5)
    both = right.any(axis=2) & wrong.any(axis=2)
    assert np.linalg.norm((right - wrong)[both].mean(axis=0)) == pytest.approx(19.0, abs=0.2)
    assert (bevformer.rotation_sources(50, 5) < 0).mean() == pytest.approx(0.24, abs=0.01)
    with pytest.raises(ValueError, match="Reshape"):
        bevformer.rotate_bev(np.zeros((2500, 256)), 5)


def test_driving_straight_shifts_forward_only():
    can_bus = np.zeros(18)
    can_bus[[0, 1, 16]] = 3.072, 4.096, np.arctan2(4, 3)
    np.testing.assert_allclose(bevformer.bev_shift(can_bus), [0, 0.05], atol=1e-12)
    bev = np.zeros((20, 20))
    bev[15, 4] = 1
    assert bevformer.align_bev(bev, can_bus)[14, 4] == pytest.approx(1)


@pytest.mark.parametrize(("time", "past", "future"), [(-5, 0, 0), (0, 0, 1), (25, 1, 2), (40, 2, 2), (99, 2, 2)])
def test_motion_comes_from_the_message_after_the_keyframe(time, past, future):
    messages = [bevformer.PoseMessage(20 * n, (n,) * 3, (n,) * 4, (n,) * 3, (n,) * 3, (n,) * 3) for n in range(3)]
    assert bevformer.stored_can_bus(messages, time).tolist() == [past] * 7 + [future] * 9 + [0, 0]
    assert bevformer.stored_can_bus(messages, time, causal=True).tolist() == [past] * 16 + [0, 0]


def test_w_comes_four_times_and_the_info_is_left_alone(demo_infos):
    info = demo_infos[0]
    stored = info["can_bus"].copy()
    assert bevformer.frame_can_bus(info)[3:7].tolist() == info["ego2global_rotation"][:1] * 4
    assert bevformer.frame_can_bus(info, whole_quaternion=True)[3:7].tolist() == info["ego2global_rotation"]
    assert np.array_equal(info["can_bus"], stored)


def test_the_angle_is_not_wrapped():
    now, before = np.full(18, 1.0), np.full(18, 359.0)
    assert bevformer.relative_can_bus(now, before)[16:].tolist() == [1, -358]
    assert bevformer.relative_can_bus(now, before, wrap=True)[17] == 2


def test_queues_drop_one_frame_at_random():
    assert {tuple(bevformer.queue_indices(9, 3, seed)) for seed in range(40)} == {(6, 7, 9), (6, 8, 9), (7, 8, 9)}
    assert bevformer.queue_indices(1, 4, 0) == [0, 0, 0, 1]


def test_a_queue_forgets_at_its_start_and_at_a_scene_border(demo_infos):
    metas = [bevformer.frame_meta(demo_infos[index]) for index in (14, 15, 16, 18)]
    queue = bevformer.queue_metas(metas)
    assert [queue[place]["prev_bev_exists"] for place in range(4)] == [False, True, False, True]
    assert not queue[2]["can_bus"][[0, 1, 2, 17]].any()
    np.testing.assert_allclose(queue[3]["can_bus"][:3], (metas[3]["can_bus"] - metas[2]["can_bus"])[:3])
    assert not bevformer.InferenceState(video_test_mode=False, scene_token=metas[0]["scene_token"]).step(metas[0])[1]


def test_a_training_item(demo_infos):
    item = bevformer.training_input(demo_infos, 1, "tiny", rng=5)
    assert item["img"].shape == (3, 6, 3, 480, 800) and item["img"].dtype == np.float32
    assert not np.array_equal(item["img"][0], item["img"][1])  # one frame, distorted twice
    assert np.array_equal(item["img"], bevformer.training_input(demo_infos, 1, "tiny", rng=5)["img"])
    assert np.array_equal(item["gt_bboxes_3d"], bevformer.training_targets(demo_infos[1]).boxes)
    metas = item["img_metas"]
    assert metas[2]["ori_shape"] == [(450, 800, 3)] * 6 and metas[2]["img_shape"] == [(480, 800, 3)] * 6
    assert not {"timestamp", "frame_idx", "cam_intrinsic"} & set(metas[2])
    # Repeats of frame 0 do not corrupt the differences, as they do in the original.
    assert [round(np.linalg.norm(meta["can_bus"][:3])) for meta in metas.values()] == [0, 0, 4]


def test_a_queue_with_an_empty_frame_is_replaced(demo_infos):
    empty = demo_infos[4] | {"valid_flag": demo_infos[4]["valid_flag"] & False}
    item = bevformer.training_input([*demo_infos[:4], empty], 4, distort=False)
    assert empty["token"] not in [meta["sample_idx"] for meta in item["img_metas"].values()]
    with pytest.raises(InputError, match="had a target"):
        bevformer.training_input([empty], 0)
    with pytest.raises(InputError, match="no item 48"):
        bevformer.training_input(demo_infos, 48)
