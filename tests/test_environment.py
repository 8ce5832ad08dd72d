import re

import tomli
import yaml


def test_conda_lists_the_same_packages_as_uv(pytestconfig):
    project = tomli.loads((pytestconfig.rootpath / "pyproject.toml").read_text(encoding="utf-8"))
    conda = yaml.safe_load((pytestconfig.rootpath / "environment.yml").read_text(encoding="utf-8"))
    *from_conda, pip = conda["dependencies"]
    wanted = {*project["project"]["dependencies"], *project["dependency-groups"]["test"]}
    wanted |= {"python" + project["project"]["requires-python"], "pip", "-e .", "-e ./tools/pytest_options"}
    listed = {re.sub(r"^matplotlib-base", "matplotlib", line) for line in from_conda + pip["pip"]}
    assert listed == wanted - {"nbhelpers-pytest-options"}
    assert conda["channels"] == ["conda-forge", "nodefaults"]
