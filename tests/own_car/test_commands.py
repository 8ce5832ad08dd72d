import subprocess
import sys

import pytest
from click.testing import CliRunner

from nbhelpers import demo
from nbhelpers.cli import commands
from nbhelpers.dataset.pickles import read_pickle


def test_infos_from_a_rig_file_alone(frozen, monkeypatch):
    monkeypatch.chdir(frozen.parent)
    result = CliRunner().invoke(commands, ["infos", "--rig", "rig.toml"])
    assert result.exit_code == 0 and "Wrote 5 infos" in result.output and "num_cams=4" in result.output
    infos = read_pickle("infos/nuscenes_infos_temporal_test.pkl")["infos"]
    assert all((frozen.parent / camera["data_path"]).is_file() for info in infos for camera in info["cams"].values())


def test_a_slip_gives_one_line_and_no_traceback(frozen, edit):
    edit(frozen, "[2.0, 0.0, 1.5]", "[2000, 0, 1500]")
    command = [sys.executable, "-c", "from nbhelpers.cli import main; main()", "infos", "--rig", frozen]
    result = subprocess.run(command, capture_output=True)
    assert result.returncode == 1 and b"millimetres" in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("arguments", [[], ["--dataroot", "d"], ["--rig", "r", "--dataroot", "d"]])
def test_it_needs_one_source(arguments):
    result = CliRunner().invoke(commands, ["infos", *arguments])
    assert result.exit_code == 2 and "--rig" in result.output


def test_the_example_is_written_to_my_car_by_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo.own_car, "_film", lambda *_: None)  # Other tests look at the pictures.
    assert CliRunner().invoke(commands, ["demo", "--own-car"]).exit_code == 0
    assert sorted(path.name for path in (tmp_path / "my-car").iterdir()) == ["odometry.csv", "rig.toml"]
