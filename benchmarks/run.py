"""Run every benchmark and print one table. It takes the options of a single one: see `bench_geometry.py --help`."""

import subprocess
import sys
from pathlib import Path

print("| Case | Measured | Goal |\n|---|---|---|", flush=True)
for benchmark in sorted(Path(__file__).parent.glob("bench_*.py")):
    subprocess.run([sys.executable, benchmark, *sys.argv[1:]], check=True)
