"""Results: every fault is named and repaired, and nobody is accused falsely."""

import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner
from pyquaternion import Quaternion

from nbhelpers import cli, dataset, doctor, geometry, metrics
from nbhelpers.doctor import faults

LOSSY = {"velocity-missing", "attributes-missing"}
FORMS = [
    *(*faults.SIZES, *faults.QUATERNIONS, *faults.YAWS, *itertools.chain(*faults.FRAMES)),
    *(*faults.VELOCITIES, *faults.HEIGHTS, *faults.CLASS_ORDERS),
]


def check(world, healthy, faulty, codes):
    report = doctor.examine_boxes(world.truth, faulty, world.drive)
    assert set(report.codes) - {"absent-classes"} == set(codes)
    if not LOSSY & set(codes):
        ours, theirs = (metrics.evaluate(world.truth, boxes).means for boxes in (report.repaired, healthy))
        assert ours == pytest.approx(theirs, abs=2e-3)
    return report


@pytest.fixture(scope="module")
def healthy(world, detector):
    return detector("average").detect(world.truth)


@pytest.mark.parametrize("quality", ["good", "average", "weak", "hopeless"])
def test_a_weak_detector_is_not_accused(either_world, detector, quality):
    for seed in range(3):
        boxes = detector(quality, seed).detect(either_world.truth)
        assert check(either_world, boxes, boxes, []).repaired is boxes


def test_odd_but_honest_detectors_are_not_accused(either_world, healthy, detector):
    boxes = detector("average").detect(either_world.truth)
    dice = np.random.default_rng(0)
    for odd in (
        boxes.replace(velocity=dice.normal(size=(len(boxes), 3)) * (0.3, 0.3, 0)),  # one frame: velocity is a guess
        boxes.replace(quat_wxyz=geometry.quaternion_from_yaw(boxes.yaw + np.pi * dice.integers(2, size=len(boxes)))),
        boxes.replace(quat_wxyz=geometry.quaternion_from_yaw(dice.uniform(0, 7, len(boxes)))),
        boxes.replace(size_wlh=boxes.size_wlh * 1.2, center=boxes.center - (0, 0, 0.2)),
        boxes[boxes.name == "pedestrian"],
    ):
        check(either_world, odd, odd, [])


@pytest.mark.parametrize("code", doctor.FAULTS)
def test_each_fault_is_named_and_repaired(world, detector, code):
    for seed, quality in enumerate(["good", "average", "weak"]):
        boxes = detector(quality, seed).detect(world.truth)
        check(world, boxes, doctor.inject(boxes, world.drive, code), [code])


@pytest.mark.parametrize("fault", FORMS, ids=lambda fault: fault.what)
def test_each_form_of_a_fault(world, healthy, fault):
    faulty = fault.inject(healthy, world.drive)
    back = fault.repair(faulty, world.drive)
    assert np.allclose(geometry.corners(back), geometry.corners(healthy))
    assert np.allclose(back.velocity, healthy.velocity) and (back.name == healthy.name).all()
    check(world, healthy, faulty, [fault.code])


@pytest.mark.parametrize(
    "codes",
    [
        ("sensor-frame", "box-convention"),
        ("sensor-frame", "quaternion-order"),
        ("sensor-frame", "class-order"),
        ("size-order", "z-origin"),
        ("size-order", "quaternion-order"),
        ("yaw-offset", "velocity-frame"),
        ("velocity-missing", "attributes-missing"),
        ("box-convention", "z-origin", "velocity-frame", "quaternion-order"),
    ],
)
def test_several_faults_at_once(world, healthy, codes):
    check(world, healthy, doctor.inject(healthy, world.drive, *codes), codes)


def test_an_export_for_the_wrong_version_written_with_pyquaternion(world, healthy):
    """The fault is made as a real export makes it, and not by the doctor's own code."""
    row_of = {token: row for row, token in enumerate(world.drive.samples)}
    mounts = [Quaternion(matrix=m[:3, :3]) for m in world.drive.global_from_ego @ world.drive.ego_from_lidar]
    quats = []
    for token, quat in zip(healthy.sample, healthy.quat_wxyz, strict=True):
        mount = mounts[row_of[token]]
        yaw = (mount.inverse * Quaternion(quat)).yaw_pitch_roll[0]
        quats.append((mount * Quaternion(axis=[0, 0, 1], radians=-yaw - np.pi / 2)).elements)
    faulty = healthy.replace(quat_wxyz=quats, size_wlh=healthy.size_wlh[:, [1, 0, 2]])
    assert "raises NDS from" in check(world, healthy, faulty, ["box-convention"]).findings[0].message


def test_a_constant_height_is_not_taken_for_the_bottom(world, healthy):
    low = healthy.replace(center=healthy.center - (0, 0, 1.84))
    check(world, low, low, ["z-offset"])


@pytest.mark.parametrize(("name", "own"), [("lidar", "z-origin"), ("camera", "velocity-missing")])
def test_the_real_files(run, reference, mini_val, name, own):
    path = reference / "detections" / f"{name}_results.json"
    assert run(path, "--dataroot", mini_val.data.root) == [own, "absent-classes"]
    boxes = dataset.read_results(path).boxes
    # The camera file has no velocity to turn, and the classes that the LiDAR file finds keep their labels.
    for code in doctor.FAULTS.keys() - {"velocity-frame" if name == "camera" else "class-order"}:
        report = check(mini_val, boxes, doctor.inject(boxes, mini_val.drive, code), {own, code})
        if code not in LOSSY:
            scores = [metrics.evaluate(mini_val.truth, b).nds for b in (report.repaired, boxes)]
            assert scores[0] == pytest.approx(scores[1], abs=1e-6)


@pytest.fixture
def path(world, healthy, tmp_path):
    boxes = doctor.inject(healthy, world.drive, "size-order", "z-origin")
    return dataset.write_results(tmp_path / "my résultats.txt", boxes, world.truth.samples, {"use_camera": True})


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content["results"])
    path.write_text(json.dumps(content, indent=1), encoding="utf-8-sig")


def test_fix_writes_a_copy_that_restores_the_score(run, world, healthy, path):
    before, out = path.read_bytes(), path.with_name("fixed.json")
    assert run(path, "--dataroot", world.data.root, "--fix", out) == ["size-order", "z-origin"]
    assert metrics.evaluate_file(out, world.data).nds == pytest.approx(metrics.evaluate(world.truth, healthy).nds)
    assert np.allclose(dataset.read_results(out).boxes.center, healthy.center)
    assert dataset.read_results(out).meta["use_camera"]
    assert run(out, "--dataroot", world.data.root) == []
    assert path.read_bytes() == before


def test_fix_never_writes_over_the_input(run, world, path):
    before, alias = path.read_bytes(), path.with_name("alias.json")
    alias.hardlink_to(path)
    for out in (path, alias):
        assert "is the input" in run(path, "--dataroot", world.data.root, "--fix", out)
    assert path.read_bytes() == before


def test_missing_and_extra_samples_are_counted_and_mended(world, path):
    edit(path, lambda results: results.update(stranger=results.pop(world.truth.samples[0])))
    report = doctor.examine(path, world.data, fix=path.with_name("fixed.json"))
    assert report.codes == ["sample-mismatch", "size-order", "z-origin"]
    assert "1 missing" in report.findings[0].message and "1 extra" in report.findings[0].message
    assert not metrics.evaluate_file(path.with_name("fixed.json"), world.data).unofficial


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        (lambda results: results.clear(), ["sample-mismatch"]),
        (lambda results: [boxes.clear() for boxes in results.values()], ["nothing-matched"]),
        (lambda results: [b.update(translation=[9e4, 0, 0]) for s in results.values() for b in s], ["nothing-matched"]),
        (lambda results: next(iter(results.values()))[0].update(detection_name="van"), ["refused"]),
        (lambda results: next(iter(results.values()))[0].update(sample_token="x"), ["sample-mismatch", "size-order"]),
        (lambda results: [b.update(rotation=[0] * 4) for s in results.values() for b in s], ["size-order"]),
    ],
)
def test_a_file_that_can_be_read_gets_findings(run, world, path, change, codes):
    edit(path, change)
    assert run(path, "--dataroot", world.data.root)[: len(codes)] == codes


def test_mistakes_in_the_command_get_a_message(run, world, path, tmp_path):
    assert "Add --dataroot" in run(path)
    assert "No nuScenes tables" in run(path, "--dataroot", tmp_path)
    assert "no split 'vall'" in run(path, "--dataroot", world.data.root, "--eval-set", "vall")
    assert "does not exist" in run(tmp_path / "absent")
    assert "Only a results file" in run(world.data.root, "--fix", tmp_path / "out.json")
    path.write_bytes(path.read_bytes()[:5000])
    assert "cut off" in run(path, "--dataroot", world.data.root)


def test_eval_points_to_the_doctor_only_at_a_fingerprint(world, healthy, path):
    def printed():
        return CliRunner().invoke(cli.commands, ["eval", str(path), "--dataroot", str(world.data.root)]).stdout

    assert "(size-order)" in printed() and "nbhelpers doctor" in printed()
    dataset.write_results(path, healthy, world.truth.samples)
    assert "NDS" in printed() and "doctor" not in printed()


def test_a_real_detector_with_poor_velocities_still_shows_their_frame(reference, mini_val):
    boxes = dataset.read_results(reference / "detections" / "lidar_results.json").boxes
    for fault in (*faults.VELOCITIES, *faults.FRAMES[1]):
        check(mini_val, boxes, fault.inject(boxes, mini_val.drive), [fault.code, "z-origin"])
