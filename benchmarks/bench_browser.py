"""From a key press on a slider to the new picture, in JupyterLab in Chromium. It needs the `browser` group."""

import os
import secrets
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import NBHELPERS, options, report
from playwright.sync_api import sync_playwright

from nbhelpers import demo

# A lesson, the function behind one of its sliders, and what draws it.
SLIDERS = [("00_start_here", "show_moment", "Pillow"), ("02_sensors_and_calibration", "change_a_camera", "matplotlib")]
TOKEN = os.environ["JUPYTER_TOKEN"] = secrets.token_hex()
OFFLINE = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
MOVE = """cell => new Promise(done => {
    const start = performance.now();
    cell.querySelector("img.widget-image").onload = () => done(performance.now() - start);
    cell.querySelector(".noUi-handle").dispatchEvent(new KeyboardEvent("keydown", {key: "ArrowRight"}));
})"""


def measure(page, address, lesson, function):
    page.goto(f"{address}/doc/tree/{lesson}.ipynb?token={TOKEN}&reset")
    page.get_by_text("| Idle").wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu-item[data-command="runmenu:run-all"]').click()
    cell = page.locator(".jp-CodeCell", has_text=f"def {function}")
    cell.locator("img.widget-image").scroll_into_view_if_needed()
    page.get_by_text("| Idle").wait_for()
    times = []
    for _ in range(7):
        time.sleep(0.5)
        times.append(cell.evaluate(MOVE))
    return statistics.median(times)


if __name__ == "__main__":
    options(__doc__)
    demo.cached_demo()
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        settings = Path(home, "settings", "@jupyterlab", "notebook-extension")
        settings.mkdir(parents=True)
        (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}', encoding="utf-8")
        flags = "--no-browser --allow-root --port=18899 --LabApp.news_url=None"
        private = [f"--LabApp.user_settings_dir={home}/settings", f"--LabApp.workspaces_dir={home}/workspaces"]
        server = subprocess.Popen(
            [NBHELPERS, "lab", home, *flags.split(), *private], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        try:
            next(line for line in server.stdout if b"is running at" in line)
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE.split())
            for lesson, function, library in SLIDERS:
                ms = measure(browser.new_page(), "http://127.0.0.1:18899", lesson, function)
                report(
                    f"Lesson {lesson[:2]}'s first slider ({library}), from key to picture in Chromium",
                    f"{ms:.0f} ms",
                    "none",
                    True,
                )
        finally:
            server.terminate()
            server.communicate()
