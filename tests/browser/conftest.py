"""Chromium, for `pytest -m browser`. Screenshots go to the folder named by SCREENSHOTS, if it is set."""

import os
from pathlib import Path

import pytest
from browsing import tab


@pytest.fixture
def page(request):
    with tab() as page:
        yield page
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{request.node.name}.png"))
