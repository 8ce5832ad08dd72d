import io

import pytest
from PIL import Image

from nbhelpers import course


def swatch(width=20, height=5, color="red", scale=1.0):
    return Image.new("RGB", (int(width / scale), height), color)


def size(explorer):
    return Image.open(io.BytesIO(explorer.image.value)).size


def test_controls_start_at_the_defaults_and_redraw():
    explorer = course.explore(swatch, width=(10, 30, 5), height=range(1, 9), color=["blue", "red"], scale=(0, 2, 0.5))
    assert [control.value for control in explorer.controls.values()] == [20, 5, "red", 1.0]
    explorer.controls["width"].value, explorer.controls["height"].value = 30, 8
    assert size(explorer) == (30, 8)


def test_a_failed_redraw_is_reported_under_the_picture():
    explorer = course.explore(swatch, scale=(0, 2, 0.5))
    with pytest.raises(ZeroDivisionError):
        explorer.controls["scale"].value = 0
    assert "ZeroDivisionError" in explorer.problem.value
    explorer.controls["scale"].value = 2
    assert (explorer.problem.value, size(explorer)) == ("", (10, 5))
