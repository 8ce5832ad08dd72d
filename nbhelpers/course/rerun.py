"""The process that runs one handed-in notebook: `python -m nbhelpers.course.rerun JOB LOG`.

After each cell it logs the state of the exercises, so that an endless cell costs only what comes after it.
"""

import json
import sys
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from . import checking
from .judging import Exercise, judge


class _Shell(InteractiveShell):
    def enable_gui(self, gui: str | None = None) -> None:
        """Let `%matplotlib inline` pass."""


def _status(exercise: Exercise, attempt: Any) -> str:
    if str(getattr(attempt, "__module__", "")).startswith("nbhelpers"):
        return "borrowed"  # the package's own function
    return judge(exercise, attempt).status


def rerun(job: Path, log_path: Path) -> None:
    lesson, cells = json.loads(job.read_bytes())
    exercises = checking.lesson_exercises(lesson)
    shell: Any = _Shell.instance()
    judged: dict[str, Any] = {}
    statuses, failed = {}, []
    with log_path.open("w", encoding="utf-8") as log:
        for number, cell in enumerate(cells, 1):
            if not shell.run_cell(cell).success:
                failed.append(number)
            for name, exercise in exercises.items():
                # The function last given to `check` counts or, if that line is gone, the one with the stub's name.
                attempt = checking.attempts.get(name, shell.user_ns.get(exercise.solution.__name__))
                if attempt is not None and attempt is not judged.get(name):
                    judged[name], statuses[name] = attempt, _status(exercise, attempt)
            print(json.dumps([statuses, failed, number]), file=log, flush=True)


if __name__ == "__main__":
    rerun(*map(Path, sys.argv[1:]))
