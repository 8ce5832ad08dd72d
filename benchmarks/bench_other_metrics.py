"""The tracking, prediction, segmentation and panoptic scores against the devkit's."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from inputs import tracks
from measuring import median_ms, options, process, report_ratio
from nuscenes.eval.lidarseg.utils import ConfusionMatrix
from nuscenes.eval.panoptic.panoptic_seg_evaluator import PanopticEval
from nuscenes.eval.panoptic.panoptic_track_evaluator import PanopticTrackingEval
from nuscenes.eval.prediction.data_classes import Prediction
from nuscenes.eval.prediction.metrics import MinADEK, MinFDEK, MissRateTopK

from nbhelpers import course, dataset, demo
from nbhelpers.metrics import panoptic, prediction, segmentation

OURS = "import sys; from nbhelpers.metrics import tracking; tracking.evaluate_file(*sys.argv[1:4])"
THEIRS = """
import sys, tempfile
from nuscenes.eval.common.config import config_factory
from nuscenes.eval.tracking.evaluate import TrackingEval

path, root, split, version = sys.argv[1:]
with tempfile.TemporaryDirectory() as out:
    TrackingEval(config_factory("tracking_nips_2019"), path, split, out, version, root, verbose=False).evaluate()
"""


def time_tracking(case, path, data, split):
    ours, theirs = (
        process([sys.executable, "-c", code, path, data.root, split, data.version], TQDM_DISABLE="1")
        for code in (OURS, THEIRS)
    )
    report_ratio(f"AMOTA from a file, whole process, {case}", ours.seconds, theirs.seconds, "s", 1)


def generated_tracks(samples):
    with tempfile.TemporaryDirectory() as folder:
        data = dataset.Dataset(demo.write_tables(Path(folder, "root"), samples))
        tracks(Path(folder), 1)
        time_tracking(f"{samples} generated samples", Path(folder, "tracks.json"), data, "demo_val")


def forecasts(agents=9000):
    dice = np.random.default_rng(0)
    futures, modes, chances = (dice.random((agents, *shape)) for shape in ((12, 2), (25, 12, 2), (25,)))
    given = [Prediction("", "", *pair) for pair in zip(modes, chances, strict=True)]
    kinds = [kind([1, 5, 10], []) for kind in (MinADEK, MinFDEK, MissRateTopK)]
    ours = median_ms(lambda: [prediction.evaluate(futures, modes, chances, k) for k in (1, 5, 10)], 3)
    theirs = median_ms(lambda: [list(map(kind, futures, given)) for kind in kinds], 1)
    report_ratio(f"minADE, minFDE and miss rate at three k, {agents} agents", ours, theirs, "ms", 1)


def point_labels():
    data, dice = course.demo_data(), np.random.default_rng(0)
    files = sorted((data.root / "panoptic" / data.version).iterdir())[:16]
    truths = [dataset.panoptic_classes(np.load(file)["data"]) for file in files]
    guesses = [np.where(dice.random(len(true)) < 0.9, true, dice.permutation(true)).clip(1000) for true in truths]
    clouds = list(zip(truths, guesses, strict=True))
    classes = [(true // 1000, guess // 1000) for true, guess in clouds]

    def their_miou():
        matrix = ConfusionMatrix(17, 0)
        for pair in classes:
            matrix.update(*pair)
        return matrix.get_mean_iou()

    def their_pq():
        evaluator = PanopticEval(17, [0], min_points=15)
        for true, guess in clouds:
            evaluator.addBatchPanoptic(guess // 1000, guess, true // 1000, true)
        return evaluator.getPQ()

    def their_pat():
        evaluator = PanopticTrackingEval(17, 11, [0], min_points=15)
        for true, guess in clouds:
            evaluator.add_batch_panoptic("", *([None, array] for array in (guess // 1000, guess, true // 1000, true)))
        return evaluator.get_pat()

    miou = median_ms(lambda: segmentation.mean_iou(sum(segmentation.confusion_matrix(*pair) for pair in classes)), 5)
    both = median_ms(lambda: panoptic.evaluate([clouds]), 5)
    for name, ours, theirs in (("mIoU", miou, their_miou), ("PQ", both, their_pq), ("PAT", both, their_pat)):
        report_ratio(f"{name}, {len(clouds)} generated clouds", ours, median_ms(theirs, 3), "ms", 1)


if __name__ == "__main__":
    args = options(__doc__)
    forecasts()
    point_labels()
    generated_tracks(20)
    if args.large:
        generated_tracks(400)
    if args.large and args.dataroot and args.reference:
        results = args.reference / "tracking" / "results.json"
        time_tracking("a published tracker on mini_train", results, dataset.Dataset(args.dataroot), "mini_train")
