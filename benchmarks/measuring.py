"""Stopwatches shared by the benchmarks, and the row that each result prints."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

# Time imports as users meet them, from cached bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

NBHELPERS = Path(sys.executable).with_name("nbhelpers")


class Run(NamedTuple):
    seconds: float
    peak_mib: float  # of the largest single process


def options(description: str | None) -> argparse.Namespace:
    """The options that every benchmark takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--dataroot", type=Path, help="also measure on this real v1.0-mini")
    parser.add_argument("--reference", type=Path, help="the folder of reference outputs")
    parser.add_argument("--large", action="store_true", help="add the cases that take minutes")
    return parser.parse_args()


def median_ms(work: Callable[[], object], repeats: int = 21) -> float:
    """The median time of a call, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def process(command: Sequence[object], **environment: str) -> Run:
    """Run a whole process to its end (Linux)."""
    start = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)


def generated(scratch: str | Path, times: int, *parts: str) -> Path:
    """A folder with these parts of `inputs.py`. Another process makes it, as a child's peak memory starts from ours."""
    folder = Path(scratch, f"times-{times}")
    subprocess.run([sys.executable, Path(__file__).with_name("inputs.py"), folder, str(times), *parts], check=True)
    return folder


def report(case: str, measured: str, goal: str, met: bool) -> None:
    """Print one row of a Markdown table."""
    print(f"| {case} | {measured} | {goal}{'' if met else ' (**missed**)'} |", flush=True)


def report_ratio(case: str, ours: float, theirs: float, unit: str, goal: float, rival: str = "devkit") -> None:
    ratio = theirs / ours
    report(case, f"{ours:.3g} {unit}; {rival} {theirs:.3g} {unit}: {ratio:.1f}×", f"{goal:g}×", ratio >= goal)
