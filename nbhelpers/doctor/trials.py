"""Diagnosis by experiment: try each known repair on the predictions, and keep those that clearly help.

NDS cannot choose the repairs. It is blind to height and to any mean error above 1, and luck moves it a little. So a
repair is judged on the matched pairs, by the one error that it is meant to cure, and then everything is scored again.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ..dataset import ATTRIBUTES, Drive, GroundTruth
from ..geometry import Array, Boxes
from ..metrics import Evaluation, evaluate, mean_errors, pair_errors
from ..metrics.filters import places
from . import faults
from .faults import Fault
from .report import Report, listed

TRIAL_SAMPLES = 200  # Repairs are chosen on this many samples, and proved on all.
TRIAL_PAIRS = 3000
MIN_PAIRS = 10
MOVING_MPS = 1.0
_ATTRIBUTE_KINDS = {
    "pedestrian": "pedestrian",
    "bicycle": "cycle",
    "motorcycle": "cycle",
    "traffic_cone": "",
    "barrier": "",
}
_CURES = {
    "box-convention": ("mASE", "mAOE"),
    "size-order": ("mASE",),
    "yaw-offset": ("mAOE",),
    "quaternion-order": ("mAOE",),
    "sensor-frame": ("mAP",),
    "class-order": ("mAP",),
    "velocity-frame": ("mAVE",),
    "attributes-missing": ("mAAE",),
}


def examine_boxes(truth: GroundTruth, predictions: Boxes, drive: Drive) -> Report:
    """Examine predictions that ought to be global. The report's `repaired` holds them after all repairs."""
    with np.errstate(all="ignore"):  # A file may hold Infinity, or quaternions of zeros.
        case = _Case(truth, predictions, drive)
        first = case.result
        case.apply(case.quaternion_order())
        case.apply(case.frame())
        case.apply(case.class_order())
        case.check_pairs()
        case.check_attributes()
    report, last = case.report, case.result
    report.repaired = case.boxes
    report.notes.append(f"As given: mAP {first.mean_ap:.4f}, NDS {first.nds:.4f}.")
    if last is not first:
        report.notes.append(f"After all repairs: mAP {last.mean_ap:.4f}, NDS {last.nds:.4f}.")
    if absent := [name for name, count in zip(last.classes, last.matching.truths, strict=True) if not count]:
        report.add(
            "absent-classes",
            f"These samples have no ground truth of {listed(absent)}. The boxes are not to blame, but such a class "
            f"counts with AP 0 and errors of 1, so mAP cannot exceed {1 - len(absent) / len(last.classes):.2f}.",
        )
    return report


def clearly_better(before: Array, after: Array, share: float, floor: float = 0) -> bool:
    """Whether the errors (N,) of the same pairs fall by `share` of their mean, by `floor`, and by more than luck."""
    gain = before - after
    if len(gain) < MIN_PAIRS:
        return False
    return bool(gain.mean() > max(share * before.mean(), floor, 4 * gain.std() / np.sqrt(len(gain))))


def _spread(count: int, limit: int) -> Array:
    return np.unique(np.linspace(0, count - 1, min(count, limit)).astype(int))


def _tilt(boxes: Boxes) -> float:
    """0 if all boxes are upright, and 1 if all are upside down."""
    squares = boxes.quat_wxyz**2
    return float(np.nan_to_num(squares[:, 1:3].sum(axis=1) / squares.sum(axis=1)).mean())


def _typical_errors(result: Evaluation) -> Array:
    """The mean errors (5,) of the classes that are found, undiluted by the 1s of the others."""
    return mean_errors(result.errors[result.ap > 0])


class _Case:
    """The predictions as repaired so far, their score, and the findings."""

    def __init__(self, truth: GroundTruth, boxes: Boxes, drive: Drive) -> None:
        self.truth, self.boxes, self.drive = truth, boxes, drive
        self.result = evaluate(truth, boxes)
        self.report = Report(f"{len(boxes):,} predictions in {len(truth.samples):,} samples")
        chosen = [truth.samples[row] for row in _spread(len(truth.samples), TRIAL_SAMPLES)]
        self._few_rows = np.flatnonzero(places(boxes.sample, chosen) >= 0)
        self._few_truth = replace(truth, boxes=truth.boxes[places(truth.boxes.sample, chosen) >= 0], category=())

    def trial(self, fault: Fault | None = None) -> Evaluation:
        few = self.boxes[self._few_rows]
        return evaluate(self._few_truth, fault.repair(few, self.drive) if fault else few)

    def apply(self, fault: Fault | None, evidence: str = "") -> None:
        """Repair all boxes, score them again, and report the difference."""
        if fault is None:
            return
        before, self.boxes = self.result, fault.repair(self.boxes, self.drive)
        after = self.result = evaluate(self.truth, self.boxes)
        keys = [key for key in _CURES.get(fault.code, ()) if abs(before.means[key] - after.means[key]) > 5e-4]
        cured = " and ".join(f"{key} from {before.means[key]:.3f} to {after.means[key]:.3f}" for key in keys)
        if abs(after.nds - before.nds) < 5e-4:
            effect = f"leaves NDS at {after.nds:.3f}"
        else:
            effect = f"{'raises' if after.nds > before.nds else 'moves'} NDS from {before.nds:.3f} to {after.nds:.3f}"
        message = f"{fault.what} {fault.mend} {effect}{f', and takes {cured}' if cured else ''}. {evidence}"
        self.report.add(fault.code, message.strip())

    def quaternion_order(self) -> Fault | None:
        few = self.boxes[_spread(len(self.boxes), TRIAL_PAIRS)]
        if not len(few):
            return None
        best = min(faults.QUATERNIONS, key=lambda fault: _tilt(fault.repair(few, self.drive)))
        return best if _tilt(few) > 0.005 + 10 * _tilt(best.repair(few, self.drive)) else None

    def frame(self) -> Fault | None:
        if self.result.mean_ap > 1 / 3:
            return None
        now, trials = self.trial(), {forms[0]: self.trial(forms[0]) for forms in faults.FRAMES}
        whole, but_velocity, center_only = max(
            faults.FRAMES, key=lambda forms: (trials[forms[0]].mean_ap, _hits(trials[forms[0]]))
        )
        best = trials[whole]
        comes_into_range = len(best.matching.ranked) > 20 * len(now.matching.ranked) and _hits(best) >= MIN_PAIRS
        if not comes_into_range and best.mean_ap < 3 * now.mean_ap + 0.01:
            return None
        # Some exports do turn the rotation or the velocity, which must then not be turned a second time.
        *_, yaw_kept, velocity_kept, _ = _typical_errors(self.trial(center_only)) / _typical_errors(best)
        return center_only if yaw_kept < 0.5 else but_velocity if velocity_kept < 0.95 else whole

    def class_order(self) -> Fault | None:
        mean_aps = {fault: self.trial(fault).mean_ap for fault in faults.CLASS_ORDERS}
        best = max(mean_aps, key=mean_aps.__getitem__)
        return best if mean_aps[best] > 1.15 * self.trial().mean_ap + 0.02 else None

    def check_pairs(self) -> None:
        """Sizes, headings, heights and velocities. None of their repairs changes who matches whom."""
        m = self.result.matching
        partner = m.partners(m.config.dist_th_tp)
        rows, true_rows = m.ranked[partner >= 0], partner[partner >= 0]
        if len(rows) < MIN_PAIRS or self.result.mean_ap < 0.001:
            self.report.notes.append("Too little is matched to judge sizes, headings, heights and velocities.")
            if self.result.mean_ap < 0.001:
                self.report.add(
                    "nothing-matched",
                    f"mAP is 0, and no known change of frame helps. Of {len(self.boxes):,} boxes, {len(m.ranked):,} "
                    f"are within range of the car, and {len(rows):,} within 2 m of an object of their class.",
                )
            return
        some = _spread(len(rows), TRIAL_PAIRS)
        self._check_shapes(rows[some], m.truth[true_rows[some]])
        self._check_heights(rows[some], m.truth[true_rows[some]])
        self._check_velocities(rows, true_rows)

    def _best(self, forms: Iterable[Fault], rows: Array, error: Callable[[Boxes], Array]) -> tuple[Fault, Array, Array]:
        """The repair that leaves the least error in these rows, with the errors before and after it."""
        hits = self.boxes[rows]
        errors = {fault: error(fault.repair(hits, self.drive)) for fault in forms}
        best = min(errors, key=lambda fault: errors[fault].mean())
        return best, error(hits), errors[best]

    def _check_shapes(self, rows: Array, found: Boxes) -> None:
        size, *errors = self._best(
            faults.SIZES, rows, lambda b: np.abs(np.log(b.size_wlh / found.size_wlh)).sum(axis=1)
        )
        wrong_size = clearly_better(errors[0], errors[1], share=0.15, floor=0.15)
        has_front = found.name != "traffic_cone"
        wrong_yaw, fronted = False, found[has_front]
        if len(fronted) >= MIN_PAIRS:
            yaw, before, after = self._best(faults.YAWS, rows[has_front], lambda b: pair_errors(fronted, b)[:, 2])
            wrong_yaw = clearly_better(before, after, share=0.25, floor=0.1) and after.mean() < 1.2
            if not wrong_yaw and before.mean() > 1.3:
                self.report.notes.append("The headings are little better than guesses, and no known repair helps.")
        if wrong_size and wrong_yaw and faults.YAWS[yaw]:
            return self.apply(faults.box_convention(size, yaw))
        self.apply(size if wrong_size else None)
        return self.apply(yaw if wrong_yaw else None)

    def _check_heights(self, rows: Array, found: Boxes) -> None:
        def excess(boxes: Boxes) -> Array:
            return boxes.center[:, 2] - found.center[:, 2]

        fault, before, after = self._best(faults.HEIGHTS, rows, lambda boxes: np.abs(excess(boxes)))
        offsets = excess(self.boxes[rows])
        offset, left = np.median(offsets), np.median(excess(fault.repair(self.boxes[rows], self.drive)))
        where = f"{abs(offset):.2f} m too {'high' if offset > 0 else 'low'}"
        blind = "In the score only the bicycle rack filter looks at z, but whatever uses the boxes next needs it."
        # A shift that is the same for a cone and a bus has another cause.
        constant = clearly_better(after, np.abs(offsets - offset), share=0.4, floor=0.1)
        if clearly_better(before, after, share=0.3) and abs(left) < 0.3 * abs(offset) and not constant:
            self.apply(fault, f"The typical matched box was {where}, and is now {abs(left):.2f} m off. {blind}")
        elif abs(offset) > 1 and clearly_better(before, np.abs(offsets - offset), share=0.5):
            self.report.add("z-offset", f"The typical matched box is {where}, and h/2 does not explain it. {blind}")

    def _check_velocities(self, rows: Array, true_rows: Array) -> None:
        true = self.result.matching.truth.velocity[true_rows] * (1, 1, 0)
        speed = np.linalg.norm(true, axis=1)
        if not np.nan_to_num(self.boxes.velocity[:, :2]).any():
            if moving := np.count_nonzero(speed > MOVING_MPS):
                right = np.zeros((len(self.boxes), 3))
                right[rows] = np.nan_to_num(true)
                best = evaluate(self.truth, self.boxes.replace(velocity=right))
                self.report.add(
                    "velocity-missing",
                    f"{faults.NO_VELOCITY.what} Yet {moving:,} of the {len(rows):,} matched objects move at over "
                    f"{MOVING_MPS:g} m/s. With the true velocities, NDS would be {best.nds:.3f} instead of "
                    f"{self.result.nds:.3f}. No repair can bring them back.",
                )
            return
        known = np.flatnonzero(np.isfinite(speed + self.boxes.velocity[rows, :2].sum(axis=1)))
        known = known[_spread(len(known), 5 * TRIAL_PAIRS)]
        true, speed = true[known], speed[known]
        if len(known) < MIN_PAIRS:
            return
        fault, before, after = self._best(
            faults.VELOCITIES, rows[known], lambda boxes: np.hypot(*(boxes.velocity - true)[:, :2].T)
        )
        # Noise hides the fault on slow objects, so the fast ones are also judged alone.
        for limit in (MOVING_MPS, 4 * MOVING_MPS):
            fast = speed > limit
            helps = clearly_better(before[fast], after[fast], share=0.1) or clearly_better(before, after, share=0.5)
            # Turning noise sometimes helps a little. A true repair makes the velocities better than none at all.
            if helps and after.mean() < before.mean() and after[fast].sum() < 0.85 * speed[fast].sum():
                errors = f"{before[fast].mean():.2f} to {after[fast].mean():.2f} m/s"
                return self.apply(
                    fault, f"On matched objects faster than {limit:g} m/s, the error falls from {errors}."
                )

    def check_attributes(self) -> None:
        few = self.boxes[_spread(len(self.boxes), TRIAL_PAIRS)]
        kinds = [_ATTRIBUTE_KINDS.get(name, "vehicle") for name in few.name]
        fits = [
            name in ATTRIBUTES and name.startswith(kind)
            for name, kind in zip(few.attribute, kinds, strict=True)
            if kind
        ]
        # Ground truth without attributes gives nothing to compare with.
        if fits and np.mean(fits) < 0.05 and (self.truth.boxes.attribute != "").any():
            self.apply(faults.NO_ATTRIBUTES)


def _hits(result: Evaluation) -> int:
    return int(np.count_nonzero(result.matching.partners(result.config.dist_th_tp) >= 0))
