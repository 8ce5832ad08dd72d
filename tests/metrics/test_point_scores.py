"""mIoU, PQ and PAT."""

import numpy as np
import pytest
from nuscenes.eval.lidarseg.utils import ConfusionMatrix
from nuscenes.eval.panoptic.panoptic_seg_evaluator import PanopticEval
from nuscenes.eval.panoptic.panoptic_track_evaluator import PanopticTrackingEval

from nbhelpers import dataset
from nbhelpers.errors import InputError
from nbhelpers.metrics import panoptic, segmentation


def assert_same_as_devkit(scenes):
    single, tracked = PanopticEval(17, [0], min_points=15), PanopticTrackingEval(17, 11, [0], min_points=15)
    for number, scene in enumerate(scenes):
        for truth, predicted in scene:
            arrays = (predicted // 1000, predicted, truth // 1000, truth)
            single.addBatch(*arrays)
            tracked.add_batch(str(number), *([None, array] for array in arrays))  # PAT needs no previous cloud.
    ours, (pat, _, tq) = panoptic.evaluate(scenes), tracked.get_pat()
    assert (ours.pq, ours.tq, ours.pat) == pytest.approx((single.getPQ()[0], float(tq), pat), abs=1e-12)
    np.testing.assert_allclose(ours.class_pq, single.getPQ()[3][1:], atol=1e-12, rtol=0)
    return ours


def test_miou_by_hand_skips_ignored_points_and_absent_classes():
    confusion = segmentation.confusion_matrix([4, 4, 4, 11, 11, 0], [4, 4, 11, 11, 11, 7])
    assert segmentation.mean_iou(confusion) == pytest.approx(2 / 3)
    assert np.isnan(segmentation.class_iou(confusion)).sum() == 14


@pytest.mark.parametrize("seed", range(5))
def test_random_miou_against_the_devkit(seed):
    dice, ours, theirs = np.random.default_rng(seed), 0, ConfusionMatrix(17, 0)
    for _ in range(3):
        truth = dice.integers(0, 13, 500, dtype=np.uint8)
        predicted = np.where((dice.random(500) < 0.6) & (truth > 0), truth, dice.integers(1, 15, 500, dtype=np.uint8))
        ours += segmentation.confusion_matrix(truth, predicted)
        theirs.update(truth, predicted)
    np.testing.assert_allclose(segmentation.class_iou(ours), theirs.get_per_class_iou()[1:], atol=1e-12, rtol=0)
    assert segmentation.mean_iou(ours) == pytest.approx(theirs.get_mean_iou(), abs=1e-12)


def test_one_change_of_id_by_hand():
    score = assert_same_as_devkit([[(np.full(20, 4001), np.full(20, label)) for label in (4001, 4001, 4002, 4002)]])
    assert (score.class_pq[3], score.pq) == (1, 1 / 16)
    assert score.tq == pytest.approx(0.577350, abs=5e-7)
    assert panoptic.harmonic_mean(score.class_pq[3], score.tq) == pytest.approx(0.732051, abs=5e-7)


@pytest.mark.parametrize("points, pq, tq", [(14, 1, 1), (15, 2 / 3, 1), (16, 2 / 3, 0.5)])
def test_how_large_a_missed_segment_must_be(points, pq, tq):
    cloud = (np.repeat([4001, 4002], [20, points]), np.repeat([4001, 0], [20, points]))
    score = assert_same_as_devkit([[cloud]])
    assert (score.class_pq[3], score.tq) == pytest.approx((pq, tq))


def test_an_iou_of_exactly_a_half_is_no_match():
    score = panoptic.evaluate([[(np.full(40, 4001), np.repeat([4001, 4002], 20))]])
    assert score[:3] == (0, 0, 0)


@pytest.mark.parametrize("seed", range(12))
def test_random_scenes_against_the_devkit(seed):
    """Segments near 15 points, IoUs near 0.5, and partners of another class, of stuff, or of class 0."""
    dice = np.random.default_rng(seed)
    labels = np.array([0, 7, 1001, *range(4001, 4013), 7001, 7002, 10003, 11000, 16000])

    def cloud():
        segment = np.repeat(np.arange(len(labels)), dice.integers(0, 40, len(labels)))
        guess = np.where(dice.random(len(labels)) < 0.8, labels, dice.choice(labels, len(labels)))
        return labels[segment], np.where(
            dice.random(len(segment)) < 0.8, guess[segment], dice.choice(labels, len(segment))
        )

    assert 0 < assert_same_as_devkit([[cloud() for _ in range(5)] for _ in range(2)]).pat < 1


def test_the_labels_of_a_file_become_classes():
    labels = np.array([17_003, 3_004, 24_000, 31_000], dtype=np.uint16)
    assert dataset.panoptic_classes(labels).tolist() == [4003, 7004, 11000, 0]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: segmentation.confusion_matrix([4, 24], [4, 11]), "0 to 16, but point 1 has 24.*segmentation_classes"),
        (lambda: segmentation.confusion_matrix([4, 4], [0, 3]), "1 to 16, but point 0 has 0.*count from 1"),
        (lambda: segmentation.confusion_matrix([4, 4], [4]), "2 true labels and 1 predicted"),
        (lambda: segmentation.confusion_matrix([4], [4.0]), "whole number for each point"),
        (lambda: segmentation.confusion_matrix([4, 4], [[4], [4]]), r"not int\d+ \(2, 1\)"),
        (lambda: panoptic.evaluate([[([4001], [4001]), ([17001], [4001])]]), "cloud 1 .* 17001.*panoptic_classes"),
        (lambda: panoptic.evaluate([[([4001], [-1])]]), "Predicted labels must be from 0"),
        (lambda: panoptic.evaluate([([4001] * 3, [4001] * 3)]), "not a pair"),
        (lambda: dataset.segmentation_classes([17001]), "labels // 1000"),
        (lambda: dataset.panoptic_classes([32000]), "0 to 31999"),
    ],
)
def test_bad_labels_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
