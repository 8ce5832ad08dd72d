"""Run this project's pytest set-up on small lessons, of which all but one are faulty."""

import re
import shutil
import subprocess
import sys

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output

SOURCE = """from PIL import Image
from nbhelpers import course
explorer = course.explore(lambda x=2: Image.new("RGB", ({width}, 4)), x=(1, 3, 1))
print(course.lesson.real_root(__import__("pathlib").Path.cwd()), 6 * 7)"""


def test_a_changed_number_an_unexecuted_lesson_and_a_broken_slider_fail(tmp_path, pytestconfig):
    for name in ("conftest.py", "pyproject.toml", "tests/lessons/try_controls.py"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(pytestconfig.rootpath / name, tmp_path / name)
    (tmp_path / "data" / "nuscenes").mkdir(parents=True)  # must not be chosen, so "None" is printed
    (tmp_path / "notebooks").mkdir()
    lessons = {"good": ("x", 42), "changed": ("x", 43), "unexecuted": ("x", None), "slider": ("4 // (3 - x)", 42)}
    for name, (width, number) in lessons.items():
        cell = new_code_cell(SOURCE.format(width=width))
        if number:
            cell.update(execution_count=1, outputs=[new_output("stream", text=f"None {number}\n")])
        nbformat.write(new_notebook(cells=[cell]), tmp_path / "notebooks" / f"{name}.ipynb")
    done = subprocess.run([sys.executable, "-m", "pytest", "-n0"], cwd=tmp_path, capture_output=True, text=True)
    failed = set(re.findall(r"FAILED notebooks.(\w+)\.ipynb::(Cell 0|controls|recorded)", done.stdout))
    assert failed == {("changed", "Cell 0"), ("unexecuted", "recorded"), ("slider", "controls")}, done.stdout
