"""What a score alone gives away. A weak detector is poor at everything; a bug ruins one column, in a pattern."""

from statistics import fmean, median

import numpy as np

from ..dataset import DETECTION_CLASSES
from ..metrics import nds
from .logs import COLUMNS, Figures, Score, class_columns, read_score
from .report import Report, listed

_ASK_FOR_RESULTS = "The results file would tell: nbhelpers doctor RESULTS --dataroot DIR."
_FOUND = 0.1  # the AP from which errors are trusted
_ABSENT_FROM_MINI_VAL = {"trailer", "construction_vehicle", "barrier"}
_SQUARE = ("pedestrian", "traffic_cone")  # by their footprint
_LONG = tuple(name for name in DETECTION_CLASSES if name not in _SQUARE)


def examine_score(score: object, where: str = "The text") -> Report:
    """Examine the text of a log or of `metrics_summary.json`, or a `ScoreTable`."""
    read = read_score(str(score), where)
    read.mean_ap_weight = getattr(score, "mean_ap_weight", read.mean_ap_weight)
    means = _means_of_rows(read) | read.means
    figures = [f"{_label(key)} {means[key]:.4f}" for key in (*COLUMNS, "NDS") if key in means]
    report = Report(f"A score: {', '.join(figures + [f'{len(read.rows)} class rows'] * bool(read.rows))}")
    if read.others:
        report.notes.append("The text holds several scores. This is the last complete one.")
    _check_arithmetic(read, means, report)
    if max([means.get("AP", 0), *(row["AP"] for row in read.rows.values())]) < 0.001 and ("AP" in means or read.rows):
        report.add(
            "nothing-matched",
            "AP is 0 throughout. Either the boxes were left in the LiDAR or ego frame, or they are listed under the "
            f"wrong samples, or the model is untrained or was given the wrong checkpoint. {_ASK_FOR_RESULTS}",
        )
        return report
    # A class that is hardly found has errors of 1, or errors that rest on a few chance matches.
    found = {name: row for name, row in read.rows.items() if row["AP"] >= _FOUND}
    if found or means.get("AP", 0) >= _FOUND:
        _check_shape_and_heading(found, means, report)
        _check_motion(found, means, report)
    else:
        report.notes.append(f"Without an AP of {_FOUND} or more, the errors say little. {_ASK_FOR_RESULTS}")
    _check_blank_rows(read.rows, report)
    return report


def _label(key: str) -> str:
    return key if key == "NDS" else f"m{key}"


def _column(rows: dict[str, Figures], key: str, names: tuple[str, ...] = ()) -> list[float]:
    return [row[key] for name, row in rows.items() if key in row and (not names or name in names)]


def _is_blank(row: Figures) -> bool:
    return row["AP"] == 0 and all(value == 1 for key, value in row.items() if key != "AP")


def _means_of_rows(score: Score) -> Figures:
    if score.rows.keys() != set(DETECTION_CLASSES):
        return {}
    with_gaps = {key for name, row in score.rows.items() for key in class_columns(name) if key not in row}
    return {key: fmean(_column(score.rows, key)) for key in COLUMNS if key not in with_gaps}


def _rounding(value: float) -> float:
    """How far a figure may be from the true one, judging by its last digit."""
    return next((10.0**-digits for digits in (2, 3) if abs(round(value, digits) - value) < 1e-9), 1e-4)


def _check_arithmetic(score: Score, means: Figures, report: Report) -> None:
    for key, value in _means_of_rows(score).items():
        if abs(means[key] - value) > _rounding(means[key]) + fmean(map(_rounding, _column(score.rows, key))):
            report.add(
                "nds-mismatch",
                f"{_label(key)} is given as {means[key]:.4f}, but the class rows average {value:.4f}. Either the rows "
                "are from another run, or some classes were left out of the means. The official score counts all ten.",
            )
            return
    if "AP" not in means:
        return
    errors, weight = [means[key] for key in COLUMNS[1:] if key in means], score.mean_ap_weight
    lacking = [_label(key) for key in COLUMNS[1:] if key not in means]
    low, high = (nds(means["AP"], np.array(errors + [unknown] * len(lacking)), weight) for unknown in (1, 0))
    parts = weight + 5
    if not lacking:
        report.notes.append(f"By the official formula, these figures give NDS {low:.4f}.")
    if (stated := means.get("NDS")) is None:
        return
    slack = _rounding(stated) + (weight * _rounding(means["AP"]) + sum(map(_rounding, errors))) / parts
    official = f"from {low:.4f} to {high:.4f}" if lacking else f"{low:.4f}"
    # With coarse figures, an unprinted error could meet the shorter formula by chance.
    if len(lacking) in (1, 2) and abs(nds(means["AP"], np.array(errors), weight) - stated) < 1.5e-4:
        report.add(
            "nds-mismatch",
            f"There is no {listed(lacking)}, and the stated NDS of {stated:.4f} is the sum of the other terms divided "
            f"by {parts - len(lacking):g}. The official NDS divides by {parts:g}, and would be {official}.",
        )
    elif not low - slack <= stated <= high + slack:
        report.add(
            "nds-mismatch",
            f"NDS is given as {stated:.4f}, but the other figures make it {official}. Either it comes from another "
            "formula or another run, or a figure was miscopied.",
        )


def _wrong_sizes(found: dict[str, Figures], means: Figures, turned: bool) -> str:
    """The evidence for swapped sizes, if any. They ruin long boxes and spare square ones, which noise does not."""
    if long := _column(found, "ASE", _LONG):
        square = _column(found, "ASE", _SQUARE)
        if median(long) < 0.65 or (square and median(long) - min(square) < 0.15):
            return ""
        spared = f", but only {min(square):.2f} for one with a square footprint" if square else ""
        return f"ASE is about {median(long):.2f} for the long classes{spared}"
    if found or not {"AP", "ASE"} <= means.keys():
        return ""
    # Each class without matches adds a 1 to every mean. The low means limit how many of those there can be.
    blank = int(min(10 * (1 - means["AP"]), 10 * means.get("ATE", 1), 8 * means.get("AAE", 1) + 2, 9))
    evident = means["ASE"] > 0.65 and (turned or (10 * means["ASE"] - blank) / (10 - blank) > 0.55)
    return f"mASE is {means['ASE']:.2f}, where 0.25 to 0.3 is usual" if evident else ""


def _heading_error(found: dict[str, Figures], means: Figures) -> float:
    """The typical AOE, or 0 if a weak detector could have it. Guessing at random gives π/2."""
    errors = [row["AOE"] for name, row in found.items() if "AOE" in row and name != "barrier"]
    if not errors:  # Absent classes pull the mean towards 1, so less will do where the sizes are suspect too.
        return means.get("AOE", 0) if means.get("AOE", 0) > (1.2 if means.get("ASE", 0) > 0.7 else 1.3) else 0
    # A barrier has no front, so it is spared by a model that only confuses front and back.
    if found.get("barrier", {}).get("AOE", 2) < 0.45 and min(errors) < 2:
        return 0
    typical = found.get("car", {}).get("AOE", median(errors))  # Cars are the most numerous, and the easiest.
    return typical if typical > 1.35 else 0


def _check_shape_and_heading(found: dict[str, Figures], means: Figures, report: Report) -> None:
    turn = _heading_error(found, means)
    sizes, heading = _wrong_sizes(found, means, turn > 0), f"AOE is about {turn:.2f} rad"
    if sizes and 0 < turn < 2:
        report.add(
            "box-convention",
            f"{sizes}, and {heading}, near a quarter turn. Yet objects are found. That is the mark of boxes made in "
            "one version of mmdetection3d and read in the other: width and length change places, and the yaw turns.",
        )
        return
    if sizes:
        doubt = "" if found else f" A model that has learnt no sizes would look the same. {_ASK_FOR_RESULTS}"
        report.add("size-order", f"{sizes}. A car with its width and length swapped has an ASE of 0.73.{doubt}")
    elif not found and means.get("ASE", 0) > 0.6:
        report.notes.append(
            "mASE is high. Either several classes have no match, or sizes are swapped. Add the class rows."
        )
    if turn > 2.5:
        report.add("yaw-offset", f"{heading}, near a half turn: most boxes point backwards.")
    elif turn:
        either = (
            f"{heading}, no better than guessing. A turned or mirrored yaw does that, and so does a quaternion in the "
            "wrong order, or a model that cannot tell front from back. A score does not show which. " + _ASK_FOR_RESULTS
        )
        report.add("yaw-offset", either)
        report.add("quaternion-order", "This is the other possible cause of that AOE: (x, y, z, w) ruins every yaw.")


def _check_motion(found: dict[str, Figures], means: Figures, report: Report) -> None:
    attribute_errors = _column(found, "AAE") if found else [means.get("AAE", 0)] * (means.get("AVE") != 1)
    if attribute_errors and min(attribute_errors) > 0.995:
        report.add(
            "attributes-missing",
            "AAE is 1 although objects are found, so not one attribute is right. Either `attribute_name` is empty, or "
            "the ground truth has no attributes. That costs up to 0.1 of NDS.",
        )
    if means.get("AVE", 0) > 1:
        report.notes.append(
            "mAVE is above 1 and earns nothing. That is usual for a model that sees one frame. Velocities that are "
            f"missing, or left in the sensor's axes, look the same. {_ASK_FOR_RESULTS}"
        )


def _check_blank_rows(rows: dict[str, Figures], report: Report) -> None:
    if not (blank := [name for name, row in rows.items() if _is_blank(row)]):
        return
    if set(blank) == _ABSENT_FROM_MINI_VAL:
        cause = "These are the three that mini_val lacks. There a perfect detector gets mAP 0.700 and NDS 0.707."
    else:
        cause = (
            "Either the split has no such objects, or the model finds under 11 % of them, or its labels were named "
            f"from the wrong class list. {_ASK_FOR_RESULTS}"
        )
    report.add("absent-classes", f"AP is 0 and every error is 1 for {listed(blank)}. {cause}")
