import csv

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from nbhelpers.course import grading
from nbhelpers.errors import InputError

START = "%matplotlib inline\nfrom nbhelpers import course"
SECONDS = """def seconds_between(earlier, later):
    return (later["timestamp"] - earlier["timestamp"]) / {}
course.check("01.seconds_between", seconds_between)"""
FOLLOW = """def follow(rows, token):
    return [token, *follow(rows, {row["token"]: row for row in rows}[token]["next"])] if token else []"""


def hand_in(path, *sources):
    """Every cell claims, in its stored output, to be right."""
    cells = [new_code_cell(source, outputs=[new_output("stream", text="Right.")]) for source in (START, *sources)]
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells), path)


def test_a_class(tmp_path):
    folder = tmp_path / "handed in"
    hand_in(folder / "Zoë" / "01.ipynb", SECONDS.format("1e6"), "1 / 0", FOLLOW, "open('litter.txt', 'w')")
    hand_in(folder / "Zoë" / ".ipynb_checkpoints" / "01-checkpoint.ipynb")
    borrow = 'from nbhelpers.course.exercises.lesson01 import follow\ncourse.check("01.follow", follow)'
    hand_in(
        folder / "=1+1.ipynb",
        SECONDS.format("1e3"),
        borrow,
        "def keyframe_files(*a):\n    raise NotImplementedError",
        "import os; os._exit(1)",
    )
    hand_in(folder / "other.ipynb", "print(1)")
    (folder / "torn.ipynb").write_text('{"cells": [')
    grading.grade(folder, tmp_path / "marks.csv")
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["student", "file", "right", "out of", "01.seconds_between", "01.follow", "01.keyframe_files", "note"],
            ["'=1+1", "'=1+1.ipynb", "0", "3", "wrong", "borrowed", "not tried", "the process ended in code cell 5"],
            ["Zoë", "Zoë/01.ipynb", "2", "3", "right", "right", "missing", "errors in code cells 3"],
            ["other", "other.ipynb", "0", "0", "", "", "", "not one of the lessons"],
            ["torn", "torn.ipynb", "0", "0", "", "", "", "cannot be read as a notebook"],
        ]
    assert not list(tmp_path.rglob("litter.txt"))


def test_an_endless_notebook_is_stopped(tmp_path):
    hand_in(tmp_path / "a.ipynb", "while True: pass", SECONDS.format("1e6"))
    (mark,) = grading.grade(tmp_path, tmp_path / "marks.csv", time_limit=2)
    assert mark.note.startswith("stopped after 2 s in code cell")
    assert set(mark.statuses.values()) == {"missing"}


def test_a_greedy_notebook_keeps_what_it_had_solved(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "MAX_MEMORY_GIB", 0.5)
    hand_in(tmp_path / "a.ipynb", SECONDS.format("1e6"), "import time; hoard = b'x' * 2**29; time.sleep(60)")
    (mark,) = grading.grade(tmp_path, tmp_path / "marks.csv")
    assert (mark.statuses["01.seconds_between"], mark.note) == ("right", "stopped at 0.5 GiB of memory in code cell 3")


def test_an_empty_folder_and_a_wrong_output_name(tmp_path):
    with pytest.raises(InputError, match="no notebooks"):
        grading.grade(tmp_path, tmp_path / "marks.csv")
    hand_in(tmp_path / "a.ipynb")
    with pytest.raises(InputError, match=r"end in \.csv"):
        grading.grade(tmp_path, tmp_path / "a.ipynb")
