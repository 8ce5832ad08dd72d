"""The demo appears whole or not at all. A quick stand-in takes the place of the generator."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from nbhelpers.demo import build
from nbhelpers.errors import InputError


@pytest.fixture
def builds(monkeypatch):
    started = []

    def write(root):
        started.append(root)
        time.sleep(0.2)
        (root / "v1.0-demo").mkdir()

    monkeypatch.setattr(build, "write_everything", write)
    return started


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_two_at_once_build_it_once(tmp_path, builds):
    with ThreadPoolExecutor() as pool:
        roots = list(pool.map(build.write_demo, [tmp_path / "demo"] * 2))
    assert len(builds) == 1
    assert names(roots[0]) == names(roots[1]) == ["GENERATED.txt", "v1.0-demo"]


def test_ctrl_c_leaves_nothing(tmp_path, monkeypatch):
    def interrupted(root):
        (root / "v1.0-demo").mkdir()
        raise KeyboardInterrupt

    monkeypatch.setattr(build, "write_everything", interrupted)
    with pytest.raises(KeyboardInterrupt):
        build.write_demo(tmp_path / "demo")
    assert set(names(tmp_path)) <= {".demo.lock"}


def test_a_killed_build_leaves_no_root_and_the_next_one_finishes(tmp_path, builds):
    dies = "build.write_everything = lambda root: ((root / 'half').mkdir(), os._exit(9))"
    script = f"import os, sys; from nbhelpers.demo import build; {dies}; build.write_demo(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "demo"], capture_output=True).returncode == 9
    assert not (tmp_path / "demo").exists()
    assert names(build.write_demo(tmp_path / "demo")) == ["GENERATED.txt", "v1.0-demo"]


def test_an_empty_folder_is_filled_and_any_other_is_left_alone(tmp_path, builds):
    for name in ("empty", "mine"):
        (tmp_path / name).mkdir()
    (tmp_path / "mine" / "notes.txt").touch()
    assert names(build.write_demo(tmp_path / "empty")) == ["GENERATED.txt", "v1.0-demo"]
    with pytest.raises(InputError, match="not an empty folder"):
        build.write_demo(tmp_path / "mine")
    assert names(tmp_path / "mine") == ["notes.txt"]


def test_the_cached_demo_is_remade_when_its_generator_changes(tmp_path, builds, monkeypatch):
    monkeypatch.setenv("NBHELPERS_CACHE", str(tmp_path))
    first = build.cached_demo()
    assert (build.cached_demo(), len(builds)) == (first, 1)
    (tmp_path / "rig.json").write_text("{}")
    monkeypatch.setattr(build.shipped, "DATA", tmp_path)
    assert build.cached_demo() != first
    assert len(builds) == 2
