"""Scores: the layouts in which people paste them, and their fingerprints."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest

from nbhelpers import doctor, metrics
from nbhelpers.doctor import logs
from nbhelpers.errors import InputError

PETR, PUBLISHED = metrics.published_table("petr")
NAMES, VALUES = list(PUBLISHED), [str(value) for value in PUBLISHED.values()]
MEANS = "\n".join(f"{name}: {value}" for name, value in PUBLISHED.items())
ROWS = repr(PETR).partition("Per-class results:\n")[2]
FLAT = {
    f"pts_bbox_NuScenes/{key}": float(value)
    for name, ap, errors in zip(PETR.classes, PETR.ap, PETR.errors, strict=True)
    for key, value in [
        *((f"{name}_AP_dist_{d}", ap + step) for d, step in ((0.5, -0.03), (1.0, -0.01), (2.0, 0.01), (4.0, 0.03))),
        *((f"{name}_{key}", error) for key, error in zip(metrics.ERRORS.values(), errors, strict=True)),
    ]
} | {f"pts_bbox_NuScenes/{name}": PUBLISHED[name] for name in [*NAMES[1:], "mAP"]}
EARLIER = MEANS.replace("0.3778", "0.1").replace("0.2718", "0.9")
LAYOUTS = {
    "means": MEANS,
    "one line": MEANS.replace("\n", ", ").replace(": ", "="),
    "lower case and CRLF": MEANS.lower().replace("\n", "\r\n"),
    "decimal commas": MEANS.replace(".", ","),
    "logger": "\n".join(f"2023-05-01 10:00:01,123 - mmdet - INFO - {line}" for line in f"{MEANS}\n{ROWS}".split("\n")),
    "colours": MEANS.replace(": ", ": \x1b[1;32m"),
    "markdown pairs": "\n".join(f"| **{name}** | {value} |" for name, value in PUBLISHED.items()),
    "both": f"{MEANS}\nEval time: 80.1s\n\nPer-class results:\n{ROWS}",
    "rows with bars": f"{MEANS}\n" + ROWS.replace("\t", " | ").replace("nan", "-").replace("traffic_c", "Traffic C"),
    "columns reversed": "\n".join([MEANS, *(",".join(line.split("\t")[::-1]) for line in ROWS.split("\n"))]),
    "a row of another class": f"{MEANS}\n{ROWS}\nTotal\t3.7\t7.4\t2.7\t4.3\t7.2\t1.6",
    "rows without a header": f"{MEANS}\n" + ROWS.partition("\n")[2].expandtabs(),
    "header": f"{'  '.join(NAMES)}\n{'   '.join(VALUES)}",
    "csv": f"model,{','.join(NAMES)},notes\nPETR vov,{','.join(VALUES)},a fine run",
    "markdown": f"| Method | {'↓ | '.join(NAMES)} | FPS |\n|---|---|\n| PETR (ours) 2 | {' | '.join(VALUES)} | 9.1 |",
    "latex": f"Method & {' & '.join(NAMES)} \\\\\nPETR & {' & '.join(VALUES)} \\\\",
    "scores in per cent": MEANS.replace("0.3778", "37.78%").replace("0.4264", "42.64%"),
    "all in per cent": "\n".join(f"{name}: {100 * value:.2f}" for name, value in PUBLISHED.items()),
    "flat dict": str(FLAT),
    "flat JSON": json.dumps(FLAT, indent=1),
    "flat log": "Epoch(val) [24][753] " + ", ".join(f"{key}: {value:.4f}" for key, value in FLAT.items()),
    "two epochs": f"{EARLIER}\nloss: 0.3\n{MEANS}",
    "cut off at both ends": f"{EARLIER[25:]}\n{MEANS}\n{EARLIER[:25]}",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_healthy_score(layout):
    score = logs.read_score(LAYOUTS[layout])
    assert [score.means[key] for key in (*logs.COLUMNS, "NDS")] == pytest.approx(list(PUBLISHED.values()))
    assert bool(score.rows) == ("car" in LAYOUTS[layout])
    for name, ap, errors in zip(PETR.classes, PETR.ap, PETR.errors, strict=True) if score.rows else ():
        assert list(score.rows[name].values()) == pytest.approx([ap, *errors[~np.isnan(errors)]])
    assert doctor.examine_score(LAYOUTS[layout]).codes == []


def test_nds_is_recomputed_from_the_rows_alone():
    assert f"give NDS {PETR.nds:.4f}." in doctor.examine_score(ROWS).notes[0]


def test_the_published_tables():
    tiny, _ = metrics.published_table("bevformer_tiny")
    assert doctor.examine_score(PETR).codes == []
    assert doctor.examine_score(tiny).codes == ["absent-classes"]
    assert doctor.examine_score(repr(tiny).replace("nan", "1")).codes == ["absent-classes"]


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("score-logs/means-only.txt", ["box-convention"]),
        ("score-logs/with-classes.txt", ["box-convention"]),
        ("score-logs/all-zero.txt", ["nothing-matched"]),
        ("score-logs/per-cent-row.txt", []),
        ("score-logs/own-formula.txt", ["nds-mismatch"]),
        ("detections/lidar_metrics_summary.json", ["absent-classes"]),
    ],
)
def test_scores_that_people_published(run, reference, name, codes):
    assert run(reference / name) == codes


@pytest.mark.parametrize(
    "text", [MEANS.replace("0.4264", "0.5497"), f"{MEANS.replace('0.3778', '0.4778')}\n{ROWS}", "mAP: 0.6\nNDS: 0.2"]
)
def test_figures_that_do_not_add_up(text):
    assert doctor.examine_score(text).codes == ["nds-mismatch"]


@pytest.mark.parametrize("text", ["mAP: 0.38\nNDS: 0.43", MEANS.replace("0.4264", "0.43"), MEANS.replace("mAAE", "x")])
def test_rounding_and_omission_are_no_mismatch(text):
    assert doctor.examine_score(text).codes == []


@pytest.mark.parametrize("quality", ["good", "average", "weak", "hopeless"])
def test_a_weak_detector_is_not_accused(either_world, detector, quality):
    for seed in range(5):
        table = repr(metrics.evaluate(either_world.truth, detector(quality, seed).detect(either_world.truth)))
        for text in (table, *table.split("Per-class results:")):
            assert set(doctor.examine_score(text).codes) <= {"absent-classes"}, text


@pytest.mark.parametrize(
    ("fault", "codes"),
    {
        "box-convention": {"box-convention"},
        "size-order": {"size-order"},
        "yaw-offset": {"yaw-offset", "quaternion-order"},
        "quaternion-order": {"yaw-offset", "quaternion-order"},
        "sensor-frame": {"nothing-matched"},
        "attributes-missing": {"attributes-missing"},
        "velocity-missing": set(),
        "z-origin": set(),
    }.items(),
)
def test_the_fingerprint_of_each_fault(either_world, detector, tmp_path, fault, codes):
    boxes = doctor.inject(detector("average").detect(either_world.truth), either_world.drive, fault)
    result = metrics.evaluate(either_world.truth, boxes)
    metrics.save_evaluation(result, tmp_path)
    for report in (doctor.examine_score(result), doctor.examine(tmp_path / "metrics_summary.json")):
        assert set(report.codes) - {"absent-classes"} == codes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_log_as_windows_saves_it(encoding):
    content = f"Résultats\r\n{MEANS}".encode(encoding)
    assert "NDS 0.4264" in doctor.examine_log(io.BytesIO(content), "It").subject


@pytest.mark.parametrize("text", ["", "loss: 0.3", "the map of the car park", '{"label_tp_errors": {'])
def test_text_without_a_score_gets_a_message(text):
    with pytest.raises(InputError, match=r"no detection score|not a whole"):
        doctor.examine_score(text)


def test_a_score_on_standard_input():
    command = [sys.executable, "-c", "from nbhelpers.cli import main; main()", "doctor", "-", "--json"]
    done = subprocess.run(command, input=MEANS.encode(), capture_output=True, check=True)
    assert json.loads(done.stdout) == {"findings": []}


def test_the_display_keeps_users_text_as_text():
    report = doctor.Report("<i>", [doctor.Finding("refused", "<script>")], ["<u>"])
    assert not any(tag in report._repr_html_() for tag in ("<b><i>", "<script>", "<u>"))
    assert "lesson 12" in repr(report)
