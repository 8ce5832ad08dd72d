import shutil
from pathlib import Path

import pytest
from PIL import Image

from nbhelpers import demo


@pytest.fixture
def frozen(tmp_path):
    """The rig file of a small recording in format 1: due north at 10 m/s, with every sensor at 10 Hz for 2 s."""
    folder = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "mein Wägelchen")
    for name in ("front", "left", "right", "down", "clouds"):
        (folder / name).mkdir()
        for time_ms in range(100_500, 102_501, 100):
            if name == "clouds":
                (folder / name / f"{time_ms}.pcd.bin").touch()
            else:
                size = (128, 96) if name == "left" else (64, 48)
                Image.new("RGB", size, "red").save(folder / name / f"cam0_{time_ms + 10}.png")
    return folder / "rig.toml"


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """The rig file of the generated van. Tests must leave its folder as it is."""
    return demo.write_own_car(tmp_path_factory.mktemp("van"))


@pytest.fixture
def edit():
    def replace(path, old, new):
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")

    return replace
