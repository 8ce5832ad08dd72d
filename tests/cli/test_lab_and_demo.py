import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from jupyterlab.labapp import LabApp

from nbhelpers import shipped
from nbhelpers.cli import commands


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Run `nbhelpers lab` up to the start of JupyterLab, and return the options that it would get."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NUSCENES", "demo")

    def run(*words):
        launched = []
        monkeypatch.setattr(LabApp, "launch_instance", launched.append)
        CliRunner().invoke(commands, ["lab", *words], catch_exceptions=False)
        return launched[0]

    return run


def test_a_second_run_keeps_edits_and_restores_what_was_deleted(lab, tmp_path):
    lab()
    edited, deleted = sorted((tmp_path / "my-lessons").iterdir())[:2]
    edited.write_text("my work")
    deleted.unlink()
    lab()
    assert edited.read_text() == "my work"
    assert deleted.read_bytes() == (shipped.NOTEBOOKS / deleted.name).read_bytes()


def test_other_options_go_to_jupyter_and_its_defaults_stay(lab, tmp_path):
    assert lab("--port", "8899", "mes leçons", "--no-browser", "--log-level", "WARN") == [
        f"--ServerApp.root_dir={tmp_path / 'mes leçons'}",
        "--LabApp.default_url=/lab/tree/00_start_here.ipynb",
        *["--log-level", "WARN", "--no-browser", "--port=8899"],
    ]


def test_a_relative_data_root_still_holds_in_the_lessons_folder(lab, tmp_path, monkeypatch, demo_data):
    monkeypatch.setenv("NUSCENES", os.path.relpath(demo_data.root, tmp_path))
    lab()
    assert (tmp_path / "my-lessons" / os.environ["NUSCENES"]).samefile(demo_data.root)


@pytest.mark.parametrize("words, problem", [(["lab"], "does not exist"), (["demo", "."], "not an empty folder")])
def test_a_mistake_gets_one_line_and_no_traceback(tmp_path, words, problem):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "notes.txt").touch()
    command = [sys.executable, "-c", "from nbhelpers.cli import main; main()", *words]
    done = subprocess.run(
        command, cwd=tmp_path / "here", env=os.environ | {"NUSCENES": "typo"}, capture_output=True, text=True
    )
    (line,) = done.stderr.splitlines()
    assert problem in line
    assert (done.returncode, done.stdout) == (1, "")
