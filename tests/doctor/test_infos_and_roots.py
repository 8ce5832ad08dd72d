import copy
import json
import pickle
import shutil
from pathlib import Path

import pytest

from nbhelpers import bevformer, dataset, doctor, geometry


@pytest.fixture(scope="module")
def infos(demo_data):
    return [
        bevformer.make_info(
            demo_data.sample[keyframe.token],
            keyframe.index,
            keyframe[dataset.LIDAR],
            [keyframe[channel] for channel in dataset.CAMERAS],
            can_bus=range(18),
            boxes_global=demo_data.boxes(keyframe),
        )
        for scene in ("scene-9001", "scene-9002")
        for keyframe in demo_data.keyframes(scene)
    ]


def rows(change):
    return lambda info: info.update(gt_boxes=change(info["gt_boxes"]))


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        (lambda info: None, []),
        (lambda info: info.pop("gt_boxes"), []),
        (lambda info: info.pop("can_bus"), ["keys-missing"]),
        (lambda info: info["cams"]["CAM_BACK"].pop("cam_intrinsic"), ["keys-missing"]),
        (lambda info: info["can_bus"].fill(0), ["can-bus-empty"]),
        (rows(lambda r: geometry.convert_rows(r, "info_0x", "info_1x")), ["box-convention"]),
        (rows(lambda r: geometry.convert_rows(r, "info_0x", "train_0x")), ["z-origin"]),
        (rows(lambda r: r[:, [0, 1, 2, 4, 3, 5, 6]]), ["size-order"]),
        (rows(lambda r: geometry.convert_rows(r, "info_0x", "info_1x")[:, [0, 1, 2, 4, 3, 5, 6]]), ["yaw-offset"]),
    ],
)
def test_an_info_file_is_told_by_content(run, infos, tmp_path, change, codes):
    changed = copy.deepcopy(infos)
    for info in changed:
        change(info)
    (tmp_path / "infos").write_bytes(pickle.dumps({"infos": changed, "metadata": {"version": "v1.0-demo"}}))
    assert run(tmp_path / "infos") == codes


def test_the_real_info_files(reference):
    old = doctor.examine(reference / "info-files" / "mmdet3d_0x_mini_val.pkl")
    assert old.codes == ["keys-missing"] and "convention of 0.x" in old.notes[0]
    assert "`prev`, `next`, `scene_token`, `frame_idx` and `can_bus`" in old.findings[0].message
    new = doctor.examine(reference / "info-files" / "mmdet3d_1x_scene0061_frame0.pkl")
    assert new.codes == ["info-layout", "box-convention"]


def test_a_pickle_that_names_a_function_is_refused_and_not_run(run, tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "infos.pkl").write_bytes(pickle.dumps({"infos": [Touch()]}))
    assert "could run code" in run(tmp_path / "infos.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [3, [], {"car": []}, {"infos": [1]}, {"data_list": [{"instances": [{}]}]}])
def test_another_pickle_gets_a_message(run, tmp_path, content):
    (tmp_path / "other.pkl").write_bytes(pickle.dumps(content))
    assert "not an info file" in run(tmp_path / "other.pkl")


def test_the_demo_is_whole_and_serves_every_lesson(demo_data):
    report = doctor.examine(demo_data.root)
    assert report.codes == []
    assert "Expansions present: CAN bus (4 of 4 scenes), vector map, lidarseg and panoptic." in report.notes
    assert report.notes[-1].startswith("Lessons that find all they need in v1.0-demo: 00, 01, 02")


def test_real_tables_have_no_broken_link(mini):
    report = doctor.examine(mini.root, version=mini.version)
    assert set(report.codes) <= {"files-missing"}
    assert "v1.0-mini: 10 scenes, 404 keyframes, 18,538 annotations." in report.notes


def test_a_damaged_root(run, demo_data, tmp_path):
    tables = shutil.copytree(demo_data.root / demo_data.version, tmp_path / "root" / demo_data.version)
    report = doctor.examine(tables.parent)
    assert report.codes == ["maps-missing", "files-missing"]
    assert any(note.startswith("Lesson 02 uses the demo for") for note in report.notes)
    assert run(tables) == run(tmp_path) == ["not-a-data-root"]
    (tables / "ego_pose.json").write_text(json.dumps(json.loads((tables / "ego_pose.json").read_bytes())[3:]))
    assert "3 in sample_data.ego_pose_token" in doctor.examine(tables.parent).findings[0].message
    (tables / "instance.json").unlink()
    (tables.parent / "samples").symlink_to(tmp_path / "unplugged")
    report = doctor.examine(tables.parent)
    assert report.codes == ["dead-symlinks", "tables-unusable"] and "Missing: instance" in report.findings[1].message
