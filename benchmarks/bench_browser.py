"""From a key press on each lesson's sliders to the new picture, in JupyterLab in Chromium. Needs the `browser` group.

--large repeats it on a data root ten times the size of mini.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from measuring import generated, options, report

from nbhelpers import demo, shipped

sys.path.append(str(Path(__file__).parents[1] / "tools"))
from browsing import lab, run_all, tab

GOAL_MS = 300
MOVE = """(cell, key) => new Promise((done, fail) => {
    const start = performance.now();
    setTimeout(fail, 20000);
    cell.querySelector("img.widget-image").onload = () => done(performance.now() - start);
    cell.querySelector(".noUi-handle").dispatchEvent(new KeyboardEvent("keydown", {key}));
})"""


def slider_ms(cell) -> float:
    """The median of five steps of the cell's first slider, towards its farther end."""
    cell.locator("img.widget-image").scroll_into_view_if_needed()
    handle, times = cell.locator(".noUi-handle").first, []
    for _ in range(5):
        time.sleep(0.3)
        low, now, high = (float(handle.get_attribute(f"aria-value{end}")) for end in ("min", "now", "max"))
        if not times or now in (low, high):
            key = "ArrowRight" if high - now > now - low else "ArrowLeft"
        times.append(cell.evaluate(MOVE, key))
    return statistics.median(times)


def measure(lesson: Path, label: str) -> None:
    """Each lesson gets a server of its own, so that no earlier kernel is left."""
    with tempfile.TemporaryDirectory() as home, tab() as page, lab(Path(home)) as address:
        page.goto(address.replace("00_start_here", lesson.stem))
        run_all(page)
        page.locator("img.widget-image").nth(lesson.read_text("utf-8").count("<picture with controls") - 1).wait_for()
        page.get_by_text("| Idle").wait_for()
        times = [slider_ms(cell) for cell in page.locator(".jp-CodeCell", has=page.locator(".noUi-handle")).all()]
    measured = ", ".join(f"{ms:.0f}" for ms in times) + " ms"
    report(f"Lesson {lesson.name[:2]} in Chromium, {label}", measured, f"{GOAL_MS} ms", max(times) <= GOAL_MS)


if __name__ == "__main__":
    args = options(__doc__)
    demo.cached_demo()
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        with lab(Path(folder)):
            seconds = time.perf_counter() - start
        report("`nbhelpers lab`, until it gives its address", f"{seconds:.1f} s", "5 s", seconds < 5)
        roots = {"demo": "demo"} | ({"ten times mini": generated(folder, 10, "root") / "root"} if args.large else {})
        for lesson in sorted(shipped.NOTEBOOKS.glob(f"{os.environ.get('LESSON', '')}*.ipynb")):
            for label, root in roots.items():
                os.environ["NUSCENES"] = str(root)
                measure(lesson, label)
