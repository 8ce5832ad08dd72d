"""Each command and each function on an input of the usual size and on one of ten times that, with peak memory.

A command's memory is that of its process. A function's is what the call adds, as `tracemalloc` sees it.
"""

import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import NBHELPERS, Run, generated, median_ms, options, process, report

# F stands for the folder of inputs.
COMMANDS = {
    "`eval`, 81 samples": "eval F/results.json --dataroot F/root --output-dir F/scores",
    "`eval` of one camera, with plots": "eval F/results.json --dataroot F/root --output-dir F/scores --plots "
    "--camera CAM_FRONT",
    "`doctor --fix`, 81 samples with three faults": "doctor F/faulty.json --dataroot F/root --fix F/fixed.json",
    "`doctor`, a training log of 5 MB": "doctor F/log.txt",
    "`doctor`, a data root of 404 keyframes": "doctor F/root",
    "`infos`, 404 keyframes": "infos --dataroot F/root --out-dir F/infos",
    "`doctor`, an info file of 323 keyframes": "doctor F/infos/nuscenes_infos_temporal_train.pkl",
    "`infos --rig`, 120 keyframes": "infos --rig F/van/rig.toml",
}


def functions(folder: Path, times: int) -> Iterator[tuple[str, Callable[[], object]]]:
    # Only now, because a command's peak memory starts from that of this process.
    import numpy as np

    from nbhelpers import bevformer, course, dataset, doctor, geometry, metrics
    from nbhelpers.bevformer import own_car
    from nbhelpers.metrics import panoptic, prediction, segmentation, tracking

    data, dice = dataset.Dataset(folder / "root"), np.random.default_rng(1)
    truth, results = dataset.ground_truth(data, "demo_val"), dataset.read_results(folder / "results.json")
    drive, faulty = dataset.drive(data, truth), dataset.read_results(folder / "faulty.json").boxes
    yield "`Dataset.keyframe`, the first call", lambda: dataset.Dataset(data.root).keyframe("scene-9001")
    yield "`ground_truth`, 81 samples", lambda: dataset.ground_truth(data, "demo_val")
    yield "`read_results`, 81 samples", lambda: dataset.read_results(folder / "results.json")
    yield "`write_results`, 81 samples", lambda: dataset.write_results(folder / "x.json", results.boxes, truth.samples)
    yield "`evaluate`, 81 samples", lambda: metrics.evaluate(truth, results)
    yield "`examine_boxes`, 81 samples", lambda: doctor.examine_boxes(truth, faulty, drive)
    yield "`tracking.evaluate_file`, 81 samples", lambda: tracking.evaluate_file(folder / "tracks.json", data)

    infos = bevformer.sort_infos(bevformer.build_infos(data))
    heads = dice.normal(-3, 1, (900, 10)), dice.normal(0, 1, (900, 10)) * (20, 20, *[0.5] * 8)
    yield "`build_infos`, 404 keyframes", lambda: bevformer.build_infos(data)
    yield (
        "`decode` and `write_submission`, 404 keyframes",
        lambda: bevformer.write_submission(folder / "x.json", infos, [bevformer.decode(*heads) for _ in infos]),
    )
    filmed = bevformer.build_infos(course.demo_data(), "scene-9002")
    yield "`inference_input`, 1 frame", lambda: [bevformer.inference_input(info) for info in filmed[:times]]
    yield "`training_input`, 1 item", lambda: [bevformer.training_input(filmed, 5 + k) for k in range(times)]
    meta, cells = bevformer.frame_meta(filmed[0]), round(200 * times**0.5)
    images, road = list(map(dataset.read_image, meta["img_filename"])), bevformer.road_points(filmed[0], cells)
    yield "`top_view`, 40,000 cells", lambda: bevformer.top_view(images, meta["lidar2img"], road)
    features, turn = dice.random((cells, cells, 256), np.float32), np.full(18, 2.0)
    yield "`align_bev`, 40,000 cells of 256 features", lambda: bevformer.align_bev(features, turn, cells / 2)
    rig = own_car.read_rig(folder / "van" / "rig.toml")
    yield "`read_odometry`, 1 minute at 100 Hz", lambda: own_car.read_odometry(rig)

    keyframe = data.keyframe("scene-9001", 2)
    lidar, camera = keyframe["LIDAR_TOP"], keyframe["CAM_FRONT"]
    sweeps = [lidar, *data.neighbours(lidar, 9)] * times
    scans = [scan for name in dataset.RADARS for scan in data.neighbours(keyframe[name], 5)] * times
    yield "`accumulate_lidar`, 10 sweeps", lambda: dataset.accumulate_lidar(sweeps)
    yield "`accumulate_radar`, 25 sweeps", lambda: dataset.accumulate_radar(scans)
    cloud = np.tile(dataset.read_lidar(lidar), (times, 1))
    camera_from_lidar = camera.sensor_from_global @ lidar.global_from_sensor
    yield (
        "Moving and projecting 1 cloud",
        lambda: geometry.project(geometry.transform_points(camera_from_lidar, cloud[:, :3]), camera.intrinsic),
    )
    yield "`range_image`, 1 cloud", lambda: geometry.range_image(cloud)
    boxes = geometry.transform_boxes(camera.sensor_from_global, data.all_boxes[: 1000 * times])
    yield "`image_boxes`, 1,000 boxes", lambda: geometry.image_boxes(boxes, camera.intrinsic, camera.size_wh)
    rows = geometry.box_rows(boxes, "info_0x")
    yield "`convert_rows` to KITTI, 1,000 boxes", lambda: geometry.convert_rows(rows, "info_0x", "kitti", np.eye(4))

    forecasts = [dice.random((9000 * times, *shape)) for shape in ((12, 2), (25, 12, 2), (25,))]
    yield "`prediction.evaluate`, 9,000 agents", lambda: prediction.evaluate(*forecasts, 5)
    labels = np.load(data.root / "panoptic" / data.version / f"{lidar.token}_panoptic.npz")["data"]
    true = dataset.panoptic_classes(labels)
    clouds = [(true, np.where(dice.random(len(true)) < 0.9, true, 4001).clip(1000)) for _ in range(81 * times)]
    yield "mIoU, 81 clouds", lambda: sum(segmentation.confusion_matrix(a // 1000, b // 1000) for a, b in clouds)
    yield "`panoptic.evaluate`, 81 clouds", lambda: panoptic.evaluate([clouds])


def call(work: Callable[[], object]) -> Run:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return Run(median_ms(work, 3) / 1000, peak / 2**20)


def report_growth(case: str, usual: Run, large: Run) -> None:
    def figures(run: Run) -> str:
        time = f"{run.seconds:.2f} s" if run.seconds > 0.1 else f"{1000 * run.seconds:.1f} ms"
        return f"{time}, {run.peak_mib:.0f} MiB"

    # Caches serve the small input better, so somewhat more than ten times is still in proportion.
    met = large.seconds < 15 * usual.seconds and large.peak_mib < 15 * usual.peak_mib
    report(case, f"{figures(usual)}; ten times: {figures(large)}", "in proportion", met)


if __name__ == "__main__":
    options(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        folders = {times: generated(scratch, times, "root", "results", "tracks", "van") for times in (1, 10)}
        for case, words in COMMANDS.items():
            commands = ([word.replace("F/", f"{folder}/") for word in words.split()] for folder in folders.values())
            report_growth(case, *(process([NBHELPERS, *command]) for command in commands))
        for (case, usual), (_, large) in zip(*(functions(folders[times], times) for times in folders), strict=True):
            report_growth(case, call(usual), call(large))
