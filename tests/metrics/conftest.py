"""A results file to spoil, and the devkit's verdict on it."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from nuscenes.eval.common.config import config_factory
from nuscenes.eval.detection.evaluate import DetectionEval

from nbhelpers import cli, course, dataset, demo, metrics


def assert_same(ours, theirs, where=""):
    """Two JSON values have the same keys, and numbers within 1e-12."""
    if isinstance(theirs, dict):
        assert ours.keys() - {"unofficial"} == theirs.keys(), where
        for key in theirs.keys() - {"eval_time"}:
            assert_same(ours[key], theirs[key], f"{where}/{key}")
    elif isinstance(theirs, float | list):
        assert np.shape(ours) == np.shape(theirs), where
        assert np.allclose(ours, theirs, rtol=0, atol=1e-12, equal_nan=True), where
    else:
        assert ours == theirs, where


@pytest.fixture
def agree(tmp_path):
    """Score a file with both evaluators, compare every number of both output files, and return our result."""

    def compare(path, data, split, config=metrics.OFFICIAL, devkit_config=None, nusc=None):
        settings = devkit_config or config_factory("detection_cvpr_2019")
        theirs, ours = tmp_path / "theirs", tmp_path / "ours"
        with np.errstate(all="ignore"):
            DetectionEval(nusc or course.devkit(data), settings, str(path), split, str(theirs), False).main(0, False)
        result = metrics.evaluate_file(path, data, split=split, config=config)
        metrics.save_evaluation(result, ours)
        for name in ("metrics_summary.json", "metrics_details.json"):
            assert_same(*(json.loads((folder / name).read_bytes()) for folder in (ours, theirs)))
        return result

    return compare


@pytest.fixture(scope="session")
def truth(demo_data):
    return dataset.ground_truth(demo_data, "demo_val")


@pytest.fixture(scope="session")
def predictions(truth):
    return demo.SimulatedDetector().detect(truth)


@pytest.fixture(scope="session")
def results_path(tmp_path_factory, truth, predictions):
    return dataset.write_results(tmp_path_factory.mktemp("results") / "results.json", predictions, truth.samples)


@pytest.fixture
def file(results_path, tmp_path):
    """The simulated results as plain JSON values: change them, then call `save()`."""
    content = json.loads(results_path.read_bytes())
    samples = list(content["results"])

    def save():
        (tmp_path / "results.json").write_text(json.dumps(content), encoding="utf-8")
        return tmp_path / "results.json"

    boxes = [box for sample in samples for box in content["results"][sample]]
    return SimpleNamespace(content=content, results=content["results"], samples=samples, boxes=boxes, save=save)


@pytest.fixture
def run(monkeypatch, capsys):
    """Run `nbhelpers eval`, and return its exit status or message, and what it printed."""

    def run_eval(*words):
        monkeypatch.setattr(sys, "argv", ["nbhelpers", "eval", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, capsys.readouterr().out

    return run_eval
