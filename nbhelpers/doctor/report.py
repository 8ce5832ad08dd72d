"""What the doctor says: findings, each with its evidence, its remedy and its lesson."""

import html
import json
import textwrap
from dataclasses import dataclass, field
from typing import Any

# For each code, the lesson that explains it and the remedy.
ADVICE = {
    "box-convention": (
        "06",
        "mmdetection3d 0.x stores (w, l, h) and −yaw − π/2, and 1.x stores (l, w, h) and the yaw. Make the info files "
        "again with the code that trains and exports, and use a checkpoint of that same version.",
    ),
    "size-order": ("06", "Write `size` as width, length, height. The length is the side along the heading."),
    "yaw-offset": (
        "06",
        "The yaw runs counter-clockwise from +x to the box's front. Undo the model's own angle in the LiDAR frame "
        "(for mmdetection3d 0.x, yaw = −angle − π/2), and then turn the box into the global frame.",
    ),
    "quaternion-order": ("03", "Write `rotation` as (w, x, y, z). SciPy and ROS give (x, y, z, w)."),
    "sensor-frame": (
        "12",
        "Move each box by the LiDAR's calibration, and then by the ego pose of the LIDAR_TOP keyframe.",
    ),
    "velocity-frame": (
        "12",
        "Write the velocity over the ground in global axes: turn it with the box, and neither shift it nor subtract "
        "the car's own.",
    ),
    "velocity-missing": (
        "11",
        "If the model predicts velocities, export them. If it does not, nothing is broken, and this is what it costs.",
    ),
    "attributes-missing": ("12", "If the model predicts none, derive `attribute_name` from the class and the speed."),
    "z-origin": (
        "06",
        "Give the z of the box's centre. mmdetection3d holds the bottom, and `gravity_center` adds h/2.",
    ),
    "z-offset": ("03", "Check that z goes through the same transforms as x and y. The LiDAR is about 1.84 m up."),
    "class-order": ("12", "Turn labels into names with the class list of the config that trained the model."),
    "sample-mismatch": ("12", "List exactly the samples of one split, each box under its own token, [] for none."),
    "absent-classes": ("11", "Compare scores only on the same split. Use mini to check that a pipeline runs."),
    "nothing-matched": (
        "12",
        "Check that the checkpoint was loaded, that boxes are moved to the global frame, and that results are paired "
        "with the infos in time order.",
    ),
    "nds-mismatch": ("11", "NDS is (5 mAP + the sum of max(0, 1 − error) over five errors) / 10. Compare no other."),
    "refused": ("12", "Correct that in the export, and run the doctor again."),
    "info-layout": ("07", "Make BEVFormer's own info files: nbhelpers infos --dataroot DIR --out-dir DIR."),
    "keys-missing": ("07", "Make BEVFormer's own info files: nbhelpers infos --dataroot DIR --out-dir DIR."),
    "can-bus-empty": ("09", "Get the CAN bus expansion (nbhelpers fetch can_bus), and make the info files again."),
    "not-a-data-root": ("01", "Give the folder that holds the folder of tables, samples/ and maps/."),
    "tables-unusable": ("01", "Until then neither the devkit nor the lessons can open this version."),
    "broken-links": ("01", "Unpack all tables again from one archive. In tables of your own, add the missing rows."),
    "dead-symlinks": ("01", "Mount the disk that they point to, or make the links again."),
    "files-missing": ("01", "Unpack the remaining archives here. Scoring needs no sensor file, but training does."),
    "maps-missing": ("14", "Unpack maps/ from the archive that the tables came from."),
}


@dataclass(frozen=True)
class Finding:
    code: str  # a key of ADVICE
    message: str  # the evidence

    @property
    def lesson(self) -> str:
        return ADVICE[self.code][0]

    @property
    def remedy(self) -> str:
        return ADVICE[self.code][1]


@dataclass(repr=False)
class Report:
    """Notes describe the input, or say what it leaves open. Only findings claim that something is amiss."""

    subject: str
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    repaired: Any = None  # of predictions: the `Boxes` after all repairs

    def add(self, code: str, message: str) -> None:
        self.findings.append(Finding(code, message))

    @property
    def codes(self) -> list[str]:
        return [finding.code for finding in self.findings]

    def to_json(self) -> str:
        keys = ("code", "message", "remedy", "lesson")
        return json.dumps({"findings": [{key: getattr(f, key) for key in keys} for f in self.findings]}, indent=2)

    def __repr__(self) -> str:
        def wrapped(text: str, first: str = "  ") -> str:
            indents = {"initial_indent": first, "subsequent_indent": "  "}
            return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False, **indents)  # type: ignore[arg-type]

        head = "\n".join([self.subject, *(wrapped(note, "- ") for note in self.notes)])
        findings = [
            f"{f.code} (lesson {f.lesson})\n{wrapped(f.message)}\n{wrapped(f'Remedy: {f.remedy}')}"
            for f in self.findings
        ]
        return "\n\n".join([head, *(findings or ["No known fault was found."])])

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        findings = "".join(
            '<p style="border-left: 4px solid #D55E00; padding-left: 0.8em">'
            f"<b><code>{f.code}</code></b> (lesson {f.lesson})<br>{html.escape(f.message)}<br>"
            f"<i>Remedy:</i> {html.escape(f.remedy)}</p>"
            for f in self.findings
        )
        return (
            f"<p><b>{html.escape(self.subject)}</b></p><ul>{notes}</ul>{findings or '<p>No known fault was found.</p>'}"
        )


def listed(names: Any, limit: int = 10) -> str:
    """Names as running text: "a, b and c"."""
    *most, last = [*map(str, names)] if len(names) <= limit else [*map(str, [*names][:limit]), "others"]
    return f"{', '.join(most)} and {last}" if most else last
