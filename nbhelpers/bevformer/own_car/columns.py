"""The numbers of an odometry CSV, by the names of their columns."""

import csv
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...geometry import Array
from .rig import MICROSECONDS

TIMES = tuple(f"time_{unit}" for unit in MICROSECONDS)
QUATERNION = ("qw", "qx", "qy", "qz")
ANGLES = tuple(f"{angle}_{unit}" for angle in ("yaw", "pitch", "roll") for unit in ("rad", "deg"))
_KNOWN = {*TIMES, "x", "y", "z", *QUATERNION, *ANGLES}
_HEADER = "time_s (or time_ms, time_us, time_ns), x_m, y_m, z_m, and then qw, qx, qy, qz or yaw_rad or yaw_deg"
_MAX_BYTES = 500_000_000


def _name(cell: str) -> str:
    """`Time (s)` is time_s, and `x_m` is x."""
    name = "_".join(re.findall(r"[a-z0-9]+", re.sub("[µμ]", "u", cell.lower())))
    return re.sub(r"(?<=^[xyz])_m$|(?<=^time)stamp|(?<=^q)_", "", name)


def _header(lines: Iterator[str], path: Path) -> tuple[int, str, list[str]]:
    """The header's line number, separator and names. Titles and comments may come before it."""
    for number, line in enumerate(islice(lines, 100), 1):
        for separator in ",;\t| ":
            cells = next(csv.reader([line.lstrip("# ")], delimiter=separator, skipinitialspace=True), [])
            names = [_name(cell) for cell in cells]
            if {"x", "y"} <= set(names) and any(name.startswith("time") for name in names):
                return number, separator, names
    raise InputError(f"{path} has no header that names {_HEADER}. Add that line, and save the file as CSV in UTF-8.")


def _check_names(names: list[str], path: Path) -> None:
    used = [name for name in names if name in _KNOWN]
    whole_quaternion = set(QUATERNION) <= set(used)
    # A z in millimetres or a pitch without a unit must not be passed over like a column that is none of our business.
    meant = r"z_[a-z]?m" if whole_quaternion else r"z_[a-z]?m|(yaw|pitch|roll)(_deg.+|_rad.+)?"
    problems = {
        "needs exactly one time column, with its unit": sum(name in TIMES for name in used) != 1,
        "names a column twice": len({re.sub("_(rad|deg)", "", name) for name in used}) < len(used),
        "has a column whose unit is missing or unknown": any(re.fullmatch(meant, name) for name in names),
        "lacks the car's orientation": not (whole_quaternion or {"yaw_rad", "yaw_deg"} & set(used)),
    }
    for problem in (problem for problem, found in problems.items() if found):
        raise InputError(f"The header of {path} {problem}. It has {', '.join(names)[:300]}, and should have {_HEADER}.")


def _numbers(lines: Iterator[str], path: Path) -> dict[str, Array]:
    start, separator, names = _header(lines, path)
    _check_names(names, path)
    places = {name: place for place, name in enumerate(names) if name in _KNOWN}
    rows, values = csv.reader(lines, delimiter=separator, skipinitialspace=True), array("d")
    point = comma = False
    for row in rows:
        line = start + rows.line_num
        if not (text := "".join(row).strip()) or text.startswith("#"):
            continue
        if len(row) <= max(places.values()) or "".join(row[len(names) :]).strip():
            raise InputError(f"{path}, line {line}, has {len(row)} cells under {len(names)} names. Mend or delete it.")
        values.append(line)
        for name, place in places.items():
            cell = row[place]
            point, comma = point or "." in cell, comma or "," in cell
            try:
                number = float(cell.replace(",", ".").replace("−", "-"))
            except ValueError:
                number = np.nan
            if not abs(number) < 1e20 or (point and comma):
                raise InputError(
                    f"{path}, line {line}: {name} is {cell[:40]!r}. Write a plain number, with one kind of decimal "
                    "mark throughout and no thousands separator, or delete the line."
                )
            values.append(number)
    return dict(zip(["line", *places], np.array(values).reshape(-1, len(places) + 1).T, strict=True))


def read_columns(path: Path) -> dict[str, Array]:
    """Each known column as floats (N,), and under "line" where each row stands in the file."""
    if not path.is_file():
        raise InputError(f"There is no odometry file {path}. Correct `file` under [odometry] in the rig file.")
    if path.stat().st_size > _MAX_BYTES:
        raise InputError(f"{path} is larger than 500 MB. Cut it down to the time of the images, or to 100 Hz.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        try:
            return _numbers((line.strip(" \n") for line in file), path)
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as CSV: {error}. Save it as CSV in UTF-8.") from None
