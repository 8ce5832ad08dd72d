"""JupyterLab and a Chromium that reaches nothing but this machine, for the browser tests and the browser benchmark."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_OFFLINE = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
_QUIET_LAB = "--LabApp.news_url=None --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"


@contextmanager
def tab() -> Iterator[Any]:
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE.split())
        page = browser.new_page(viewport={"width": 1400, "height": 1100})
        page.set_default_timeout(120_000)
        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        yield page


@contextmanager
def lab(home: Path) -> Iterator[str]:
    """Run `nbhelpers lab` in the empty folder `home`, and give the address that it prints, with its token."""
    private = {f"JUPYTER_{name}_DIR": str(home / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    settings = home / "CONFIG" / "lab" / "user-settings" / "@jupyterlab" / "notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text(json.dumps({"windowingMode": "none"}))  # draws every cell
    command = [shutil.which("nbhelpers", path=Path(sys.executable).parent), "lab", "--no-browser", "--allow-root"]
    command += ["--port=18888", *_QUIET_LAB.split()]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=home, env=os.environ | private, stdout=log, stderr=log)
    try:
        for _ in range(1200):
            if found := re.search(r"http://127\.0\.0\.1:\d+/\S+token=\w+", (home / "log").read_text()):
                break
            time.sleep(0.1)
        assert found, (home / "log").read_text()
        yield found[0]
    finally:
        server.terminate()
        server.wait(60)


def run_all(page: Any) -> None:
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()
