"""Grading a folder of handed-in notebooks, each in a process and a folder of its own."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event

import joblib
import msgspec
import psutil
from tqdm import tqdm

from .. import demo
from ..dataset import read_json
from ..errors import InputError
from ..saving import whole_file
from .checking import lesson_exercises

MAX_MEMORY_GIB, MAX_NOTEBOOK_MB = 4, 100
_ENVIRONMENT = {"NUSCENES": "demo", "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str]


class _Notebook(msgspec.Struct):
    cells: list[_Cell]  # Stored outputs are never read.


@dataclass(frozen=True)
class Mark:
    """The result of one notebook."""

    file: Path  # within the folder that was graded
    lesson: str = ""
    statuses: dict[str, str] = field(default_factory=dict)  # by exercise: right, wrong, not tried, borrowed or missing
    note: str = ""

    @property
    def student(self) -> str:
        """The folder that the notebook is in or, if it is in none, its own name."""
        return self.file.parts[0] if len(self.file.parts) > 1 else self.file.stem


def grade(folder: str | Path, out: str | Path, time_limit: float = 120) -> list[Mark]:
    """Run every notebook in or below `folder` on the demo, and write a CSV with a row for each.

    This runs the students' code with the caller's rights. It is no sandbox.
    """
    folder, out = Path(folder).expanduser(), Path(out).expanduser()
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.suffix.lower() == ".ipynb")
    files = [file for file in files if not any(part.startswith((".", "__MACOSX")) for part in file.parts)]
    if not files:
        raise InputError(
            f"There are no notebooks in {folder}. Give the folder of .ipynb files, unpacked if it was a zip."
        )
    if out.suffix.lower() != ".csv":
        raise InputError(f"The marks are written as CSV, so the name should end in .csv, unlike {out}.")
    demo.cached_demo()
    stop = Event()
    with whole_file(out) as table, ThreadPoolExecutor(min(joblib.cpu_count(), 8)) as pool:
        try:
            results = pool.map(lambda file: _grade_one(folder, file, time_limit, stop), files)
            marks = list(tqdm(results, "Grading", len(files), unit="notebook", leave=False, disable=None))
        finally:
            stop.set()
        table.write(_csv(marks).encode("utf-8-sig"))  # Excel needs the mark to read accents.
    return marks


def _grade_one(folder: Path, file: Path, time_limit: float, stop: Event) -> Mark:
    try:
        if (folder / file).stat().st_size > MAX_NOTEBOOK_MB * 1e6:
            return Mark(file, note=f"larger than {MAX_NOTEBOOK_MB} MB")
        cells = ["".join(cell.source) for cell in read_json(folder / file, _Notebook).cells if cell.cell_type == "code"]
    except (InputError, OSError):
        return Mark(file, note="cannot be read as a notebook")
    found = re.search(r"""\b(?:begin|check)\(\s*["'](\d\d)""", "\n".join(cells))
    if not found or not lesson_exercises(found[1]):
        return Mark(file, note="not one of the lessons")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        job, log, workplace = Path(scratch, "job.json"), Path(scratch, "log.jsonl"), Path(scratch, "work")
        job.write_bytes(msgspec.json.encode([found[1], cells]))
        log.touch()
        workplace.mkdir()
        command = [sys.executable, "-m", f"{__package__}.rerun", str(job), str(log)]
        cut_short = _run(command, workplace, time_limit, stop)
        states = log.read_text(encoding="utf-8").split("\n")[:-1] if log.exists() else []
    statuses, failed, cells_done = json.loads(states[-1] if states else "[{}, [], 0]")
    notes = [f"errors in code cells {', '.join(map(str, failed))}"] if failed else []
    if cells_done < len(cells):
        notes.append(f"{cut_short or 'the process ended'} in code cell {cells_done + 1}")
    statuses = {name: statuses.get(name, "missing") for name in lesson_exercises(found[1])}
    return Mark(file, found[1], statuses, "; ".join(notes))


def _run(command: list[str], workplace: Path, time_limit: float, stop: Event) -> str:
    """Run a process within the limits, end whatever it started, and say which limit it met."""
    quiet = subprocess.DEVNULL
    environment = os.environ | _ENVIRONMENT | {"IPYTHONDIR": str(workplace.parent)}
    child = psutil.Popen(command, cwd=workplace, env=environment, stdin=quiet, stdout=quiet, stderr=quiet)
    deadline, family = time.monotonic() + time_limit, {psutil.Process(child.pid)}
    try:
        while child.poll() is None and not stop.wait(0.1):
            if time.monotonic() > deadline:
                return f"stopped after {time_limit:g} s"
            with contextlib.suppress(psutil.Error):
                family.update(child.children(recursive=True))
                if child.memory_info().rss > MAX_MEMORY_GIB * 2**30:
                    return f"stopped at {MAX_MEMORY_GIB} GiB of memory"
        return ""
    finally:
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        child.wait()


def _as_text(name: str) -> str:
    """Keep a spreadsheet from taking a name for a formula, a number or a date."""
    return name if name[:1].isalpha() else f"'{name}"


def _csv(marks: list[Mark]) -> str:
    lessons = sorted({mark.lesson for mark in marks})
    exercises = [name for lesson in lessons for name in lesson_exercises(lesson)]
    text = io.StringIO()
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(["student", "file", "right", "out of", *exercises, "note"])
    for mark in marks:
        score = list(mark.statuses.values()).count("right"), len(mark.statuses)
        statuses = [mark.statuses.get(name, "") for name in exercises]
        table.writerow([_as_text(mark.student), _as_text(mark.file.as_posix()), *score, *statuses, mark.note])
    return text.getvalue()
