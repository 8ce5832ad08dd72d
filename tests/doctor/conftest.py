import json
import sys
from types import SimpleNamespace

import pytest

from nbhelpers import cli, dataset, demo


def world_of(data, split):
    truth = dataset.ground_truth(data, split)
    return SimpleNamespace(data=data, truth=truth, drive=dataset.drive(data, truth))


@pytest.fixture(scope="session")
def world(demo_data):
    return world_of(demo_data, "demo_val")


@pytest.fixture(scope="session")
def mini_val(mini):
    return world_of(mini, "mini_val")


@pytest.fixture(scope="session", params=["world", "mini_val"])
def either_world(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def detector():
    """`detector("weak", seed)` is a simulated detector of that quality."""
    knobs = ("position_m", "size", "yaw_rad", "velocity_mps", "flipped", "wrong_attribute", "missed", "wrong_class")
    qualities = {
        "good": (0.15, 0.05, 0.05, 0.15, 0.01, 0.05, 0.05, 0.01),
        "average": (0.45, 0.12, 0.25, 0.5, 0.05, 0.15, 0.15, 0.02),
        "weak": (1.0, 0.25, 0.7, 1.5, 0.2, 0.4, 0.5, 0.1),
        "hopeless": (1.8, 0.45, 1.2, 4.0, 0.3, 0.7, 0.7, 0.3),
    }
    return lambda quality, seed=0: demo.SimulatedDetector(
        **dict(zip(knobs, qualities[quality], strict=True)), seed=seed
    )


@pytest.fixture
def run(monkeypatch, capsys):
    """Run `nbhelpers doctor --json`. Gives the codes that were found, or the message with which it stopped."""

    def run_doctor(*words):
        monkeypatch.delenv("NUSCENES", raising=False)
        monkeypatch.setattr(sys, "argv", ["nbhelpers", "doctor", "--json", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code or [finding["code"] for finding in json.loads(capsys.readouterr().out)["findings"]]

    return run_doctor
