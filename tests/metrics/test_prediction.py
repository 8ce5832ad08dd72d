"""minADE, minFDE and the miss rate."""

import numpy as np
import pytest
from nuscenes.eval.prediction.data_classes import Prediction
from nuscenes.eval.prediction.metrics import MinADEK, MinFDEK, MissRateTopK, RowMean

from nbhelpers.errors import InputError
from nbhelpers.metrics import prediction

STRAIGHT = np.column_stack([np.arange(1.0, 13), np.zeros(12)])


def devkit_score(futures, modes, probabilities, k):
    agents = [(future, Prediction("", "", *rest)) for future, *rest in zip(futures, modes, probabilities, strict=True)]
    metrics = [metric([k], [RowMean()]) for metric in (MinADEK, MinFDEK, MissRateTopK)]
    return [np.mean([metric(*agent) for agent in agents]) for metric in metrics]


@pytest.mark.parametrize("aside, missed", [(2.0, 1), (1.999, 0)])
def test_an_excursion_in_the_middle_is_a_miss_though_the_end_is_right(aside, missed):
    mode = STRAIGHT.copy()
    mode[5, 1] = aside
    case = (STRAIGHT[None], mode[None, None], np.ones((1, 1)), 1)
    assert prediction.evaluate(*case) == pytest.approx((aside / 12, 0, missed))
    assert prediction.evaluate(*case) == pytest.approx(devkit_score(*case), abs=1e-9)


def test_the_later_of_two_equally_probable_modes_goes_first():
    assert prediction.evaluate([STRAIGHT], [[STRAIGHT, STRAIGHT + (0, 3)]], [[0.5, 0.5]], 1) == (3, 3, 1)


@pytest.mark.parametrize("count", [1, 3, 10, 25])
@pytest.mark.parametrize("k", [1, 5, 10])
def test_random_forecasts_against_the_devkit(count, k):
    dice = np.random.default_rng(count)
    futures = 1000 + dice.normal(size=(30, 12, 2)).cumsum(axis=1)
    modes = futures[:, None] + dice.normal(0, 0.6, (30, count, 12, 2)).cumsum(axis=2)
    case = (futures, modes, dice.random((30, count)), k)
    assert prediction.evaluate(*case) == pytest.approx(devkit_score(*case), abs=1e-9)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"modes": np.zeros((4, 12, 2))}, r"\(4, 12, 2\) and \(4, 3\) do not fit"),
        ({"modes": np.zeros((4, 3, 12, 1))}, "do not fit"),
        ({"futures": np.zeros((1, 12, 2))}, "do not fit"),
        ({"futures": np.zeros((4, 11, 2))}, "do not fit"),
        ({"probabilities": np.ones(3)}, "do not fit"),
        ({"futures": [STRAIGHT, STRAIGHT[:5]]}, "differ in length"),
        ({"modes": np.zeros((4, 26, 12, 2)), "probabilities": np.ones((4, 26))}, "limit is 25"),
        ({"probabilities": [[1, 1, 1]] * 3 + [[1, np.nan, 1]]}, "`probabilities` holds NaN or infinity for agent 3"),
        ({"k": 0}, "whole number from 1"),
    ],
)
def test_bad_forecasts_are_refused(change, message):
    good = {"futures": np.zeros((4, 12, 2)), "modes": np.zeros((4, 3, 12, 2)), "probabilities": np.ones((4, 3)), "k": 1}
    with pytest.raises(InputError, match=message):
        prediction.evaluate(**good | change)
