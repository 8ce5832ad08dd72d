"""The doctor on a score, and on results with 300 boxes a sample and three faults. --large adds val's size."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import NBHELPERS, options, process, report

FAULTS = ("sensor-frame", "box-convention", "z-origin")


def prepare(folder: Path, samples: int) -> None:
    from bench_metrics import CASES
    from bench_metrics import prepare as prepare_healthy

    from nbhelpers import dataset, doctor, metrics

    prepare_healthy(next(name for name, case in CASES.items() if case[0] == samples), folder)
    data = dataset.Dataset(folder / "root")
    truth, boxes = dataset.ground_truth(data, "demo_val"), dataset.read_results(folder / "results.json").boxes
    faulty = doctor.inject(boxes, dataset.drive(data, truth), *FAULTS)
    dataset.write_results(folder / "faulty.json", faulty, truth.samples)
    (folder / "log.txt").write_text(repr(metrics.evaluate(truth, boxes)), encoding="utf-8")


def measure(case: str, goal: float, *words: object, repeats: int = 3) -> None:
    run = sorted(process([NBHELPERS, "doctor", *words]) for _ in range(repeats))[repeats // 2]
    report(
        f"`nbhelpers doctor`, {case}", f"{run.seconds:.3g} s, {run.peak_mib:.0f} MiB", f"{goal:g} s", run.seconds < goal
    )


def main() -> None:
    args = options(__doc__)
    for samples, goal, repeats in [(81, 3, 3), (6019, 60, 1)][: 1 + args.large]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            # In a process of its own, because a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, __file__, "prepare", folder, str(samples)], check=True)
            words = [folder / "faulty.json", "--dataroot", folder / "root", "--fix", folder / "fixed.json"]
            if samples == 81:
                measure("a score", 0.5, folder / "log.txt", repeats=7)
                answer = subprocess.run([NBHELPERS, "doctor", "--json", *words], capture_output=True, check=True)
                if {finding["code"] for finding in json.loads(answer.stdout)["findings"]} != set(FAULTS):
                    raise SystemExit(f"The diagnosis is wrong: {answer.stdout}")
            measure(f"{samples:,} samples, three faults, with `--fix`", goal, *words, repeats=repeats)
    if args.dataroot and args.reference:
        path = args.reference / "detections" / "camera_results.json"
        measure("real results for mini_val", 3, path, "--dataroot", args.dataroot)


if __name__ == "__main__":
    if sys.argv[1:2] == ["prepare"]:
        prepare(Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main()
