import shutil

import pytest

from nbhelpers import bevformer, dataset


@pytest.fixture(scope="session")
def demo_infos(demo_data):
    return bevformer.build_infos(demo_data)


@pytest.fixture(scope="session")
def val_infos(mini):
    """mini_val in time order. Only the comparisons with the original's `can_bus` need the CAN download."""
    scenes = ["scene-0103", "scene-0916"]
    has_can = all(dataset.can_path(mini, scene, "pose").is_file() for scene in scenes)
    return bevformer.sort_infos(bevformer.build_infos(mini, scenes, can_bus=has_can))


@pytest.fixture(scope="session", params=["demo_infos", "val_infos"])
def infos(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def root(demo_data, tmp_path):
    """A copy of the demo's tables and CAN poses, to damage. It has no sensor files."""
    root = tmp_path / "données 1"
    shutil.copytree(demo_data.root / demo_data.version, root / demo_data.version)
    (root / "can_bus").mkdir()
    for path in (demo_data.root / "can_bus").glob("*_pose.json"):
        shutil.copy(path, root / "can_bus")
    return root
