"""Examining a data root: its versions, the links between its tables, its files, and the lessons that it can serve."""

import os
from collections import Counter
from functools import cache
from pathlib import Path

from .. import shipped
from ..dataset import Dataset, Need, can_path, find_keyframe, lesson_needs, versions
from ..dataset.roots import choose_version
from ..errors import InputError
from .report import Report, listed

# For each table, the fields that the devkit and the lessons follow, and the table that each points into.
LINKS = {
    "scene": {"log_token": "log", "first_sample_token": "sample", "last_sample_token": "sample"},
    "sample": {"scene_token": "scene", "prev": "sample", "next": "sample"},
    "sample_data": {
        **{f"{table}_token": table for table in ("sample", "ego_pose", "calibrated_sensor")},
        **{"prev": "sample_data", "next": "sample_data"},
    },
    "calibrated_sensor": {"sensor_token": "sensor"},
    "sample_annotation": {
        **{f"{table}_token": table for table in ("sample", "instance", "visibility")},
        **{"attribute_tokens": "attribute", "prev": "sample_annotation", "next": "sample_annotation"},
    },
    "instance": {
        "category_token": "category",
        **{f"{end}_annotation_token": "sample_annotation" for end in ("first", "last")},
    },
}


def examine_root(root: Path, version: str | None = None) -> Report:
    found = versions(root)
    report = Report(f"A data root with {listed(found)}" if found else "A folder")
    folders = (root, root / "samples", root / "sweeps", root / "maps")
    if dead := [str(path.relative_to(root)) for f in folders for path in sorted(f.glob("*")) if not path.exists()]:
        report.add("dead-symlinks", f"These are symbolic links to nothing: {listed(dead)}.")
    if version and found and version not in found:
        choose_version(root, version)  # A mistake in the command, which this explains.
    for number, name in enumerate([version] if version else found or [None]):
        try:
            _examine_version(Dataset(root, name), report, with_lessons=number == 0)
        except InputError as error:
            report.add("tables-unusable" if found else "not-a-data-root", str(error))
    return report


def _examine_version(data: Dataset, report: Report, with_lessons: bool) -> None:
    report.notes.append(
        f"{data.version}: {len(data.scene):,} scenes, {len(data.sample):,} keyframes, "
        f"{len(data.sample_annotation):,} annotations."
    )
    if broken := _broken_links(data):
        report.add("broken-links", f"In {data.version}, tokens point to no row: {'; '.join(broken)}.")
    if maps := [row.filename for row in data.map.values() if not (data.root / row.filename).is_file()]:
        report.add("maps-missing", f"The devkit will not open {data.version} without {listed(maps, 4)}.")
    _count_files(data, report)
    with_can = sum(can_path(data, scene.name, "pose").is_file() for scene in data.scene.values())
    expansions = {
        f"CAN bus ({with_can:,} of {len(data.scene):,} scenes)" if with_can else "CAN bus": with_can > 0,
        "vector map": any((data.root / "maps" / "expansion").glob("*.json")),
        **{name: (data.root / name / data.version).is_dir() for name in ("lidarseg", "panoptic")},
    }
    for word, state in (("present", True), ("absent", False)):
        if names := [name for name, there in expansions.items() if there == state]:
            report.notes.append(f"Expansions {word}: {listed(names)}.")
    if with_lessons:
        _list_lessons(data, report)


def _broken_links(data: Dataset) -> list[str]:
    broken = []
    for table, links in LINKS.items():
        rows = getattr(data, table).values()
        for field, target in links.items():
            values = (getattr(row, field) for row in rows)
            tokens = {token for many in values for token in many} if field.endswith("tokens") else set(values)
            if dangling := tokens.difference(getattr(data, target), [""]):
                broken.append(f"{len(dangling):,} in {table}.{field} (such as {min(dangling)[:32]})")
    return broken


def _count_files(data: Dataset, report: Report) -> None:
    """Say which sensor files are there."""

    @cache
    def listing(folder: str) -> set[str]:  # One listing of a folder is far quicker than a question about each file.
        if not (data.root / folder).is_dir():
            return set()
        with os.scandir(data.root / folder) as entries:
            return {entry.name for entry in entries if entry.is_file()}

    counts: Counter[tuple[str, bool, bool]] = Counter()
    for row in data.sample_data.values():
        folder, _, name = row.filename.rpartition("/")
        counts[row.calibrated_sensor_token, row.is_key_frame, name in listing(folder)] += 1
    sensor_of = {
        t: data.sensor[r.sensor_token] for t, r in data.calibrated_sensor.items() if r.sensor_token in data.sensor
    }
    for is_key, kind in ((True, "Keyframe"), (False, "Sweep")):
        there, named = Counter[str](), Counter[str]()
        for (token, key_frame, exists), count in counts.items():
            if key_frame == is_key and token in sensor_of:
                named[sensor_of[token].modality] += count
                there[sensor_of[token].modality] += count * exists
        if named:
            tally = ", ".join(f"{modality} {there[modality]:,} of {named[modality]:,}" for modality in sorted(named))
            if is_key and there.total() < named.total():
                report.add("files-missing", f"Only some keyframe files of {data.version} are there: {tally}.")
            report.notes.append(f"{kind} files: {tally}.")


def _list_lessons(data: Dataset, report: Report) -> None:
    @cache
    def is_met(need: Need) -> bool:
        try:
            return bool(find_keyframe(data, need))
        except InputError:  # a broken link, which is reported already
            return False

    needs = lesson_needs()
    numbers = sorted(path.name[:2] for path in shipped.NOTEBOOKS.glob("[0-9][0-9]_*.ipynb"))
    unmet = {number: [need for need in needs.get(number, {}).values() if not is_met(need)] for number in numbers}
    if {"broken-links", "maps-missing"} & {*report.codes}:
        report.notes.append(
            "Lessons may fail on this version until the findings are mended. Its files suffice as follows."
        )
    if whole := [number for number in numbers if not unmet[number]]:
        report.notes.append(f"Lessons that find all they need in {data.version}: {listed(whole, 100)}.")
    for number, lacking in unmet.items():
        if lacking:
            archives = " ".join(dict.fromkeys(need.archive for need in lacking))
            about = "; ".join(need.about for need in lacking)
            report.notes.append(f"Lesson {number} uses the demo for {about} (nbhelpers fetch {archives}).")
