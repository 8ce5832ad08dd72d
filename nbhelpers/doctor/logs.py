"""Reading a score as people paste it. Nothing here imports numpy, which would take longer than all the rest."""

import json
import math
import re
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ..errors import InputError

# The classes, by the shape of their footprint.
LONG = ("car", "truck", "bus", "trailer", "construction_vehicle", "motorcycle", "bicycle", "barrier")
SQUARE = ("pedestrian", "traffic_cone")
ERRORS = {"trans_err": "ATE", "scale_err": "ASE", "orient_err": "AOE", "vel_err": "AVE", "attr_err": "AAE"}
COLUMNS = ("AP", *ERRORS.values())
_CELLS = {"traffic_cone": COLUMNS[:3], "barrier": COLUMNS[:4]}  # The others are left out, whatever a table prints.

_NAMES = {
    **{prefix + column.lower(): column for column in COLUMNS for prefix in ("m", "")},
    **ERRORS,
    **{"mean_ap": "AP", "nds": "NDS", "nd_score": "NDS"},
}
_NUMBER = r"(?:(?:\d+\.?\d*|\.\d+)(?:e-\d+)?|nan\b)"
_VALUE = rf"(?:[\s:=*'\"|,;↑↓]|\((?:%|m|rad|m/s)\)|np\.float\d\d\()+({_NUMBER})(?![\w.]*\d)"
_CLASS = "|".join(name.replace("_", "[_ -]?") for name in (*LONG, *SQUARE))
_MEAN = re.compile(rf"\b({'|'.join(name for name in _NAMES if name.upper() not in COLUMNS)}){_VALUE}")
_FLAT = re.compile(rf"\b({_CLASS})_(ap_dist_[\d.]+|{'|'.join(ERRORS)}){_VALUE}")
_ROW = re.compile(rf"\b({_CLASS}|mean|average)\b([\s|│┃,;&:*\"]+{_NUMBER}.*)")
_WORTH_READING = re.compile(rf"ap|nds|nd_score|_err|a[tsova]e\b|{_CLASS}|mean|average")
_DECORATION = re.compile(r"\x1b\[[\d;]*m|\\(?:up|down)arrow|\\textbf|[↑↓*\"%${}\\]|\([^()]{0,12}\)")

Figures = dict[str, float]  # by column; the means may also hold "NDS"


@dataclass
class Score:
    """Whatever part of a score table is known, as fractions."""

    means: Figures = field(default_factory=dict)
    rows: dict[str, Figures] = field(default_factory=dict)
    mean_ap_weight: float = 5
    others: int = 0  # how many further scores the text held


def read_score(text: str, where: str = "The text") -> Score:
    """Read `metrics_summary.json`, or the last complete score of a log."""
    if "label_tp_errors" in text:
        score = _from_summary(text, where)
    else:
        found = [score for score in _scores(text) if score.means or score.rows]
        score = max(reversed(found), key=lambda score: len(score.means) + len(score.rows), default=Score())
        score.others = sum(
            abs(s.means.get("AP", 0) - score.means.get("AP", 0)) > 1e-4 for s in found if "AP" in s.means
        )
        _to_fractions([score.means], ("AP", "NDS"))
        _to_fractions(list(score.rows.values()), ("AP",))
    # The mean of an error that no class has is NaN, and earns nothing.
    score.means = {key: 1.0 if math.isnan(v) else v for key, v in score.means.items() if v == v or key in COLUMNS[1:]}
    rows = {
        name: {key: row[key] for key in _CELLS.get(name, COLUMNS) if math.isfinite(row.get(key, math.nan))}
        for name, row in score.rows.items()
    }
    score.rows = {name: row for name, row in rows.items() if "AP" in row}
    if not score.means and not score.rows:
        raise InputError(
            f"{where} holds no detection score. The doctor reads a log with lines such as `mAP: 0.41` or class rows, "
            "metrics_summary.json, a results file, an info file or a data root."
        )
    return score


def _from_summary(text: str, where: str) -> Score:
    def columns(errors: dict[str, Any]) -> Figures:
        return {ERRORS[key]: math.nan if value is None else float(value) for key, value in errors.items()}

    try:
        file = json.loads(text)
        means = {"AP": float(file["mean_ap"]), **columns(file["tp_errors"]), "NDS": float(file["nd_score"])}
        errors = file["label_tp_errors"]
        rows = {name: {"AP": float(ap), **columns(errors[name])} for name, ap in file["mean_dist_aps"].items()}
        return Score(means, rows, abs(float(file.get("cfg", {}).get("mean_ap_weight", 5))))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{where} is not a whole metrics_summary.json ({problem}). Give the file as written."
        ) from None


def _scores(text: str) -> list[Score]:
    """A training log has a score for each epoch. The next one begins where a figure comes a second time."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text.lower())
    if not re.search(r"(?<![\w.:-])\d\d?\.\d+(?![\w.])", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)  # decimal commas
    scores, header, columns = [Score()], "", list(COLUMNS)
    aps: dict[str, dict[str, float]] = {}
    for line in text.splitlines():
        if not header and not _WORTH_READING.search(line):
            continue
        means = {_NAMES[name]: float(value) for name, value in _MEAN.findall(line)}
        rows: dict[str, Figures] = {}
        flat, words = _FLAT.findall(line), _words(line)
        if row := None if means else _ROW.search(line):
            figures = _figures(columns, _words(row[2]))
            means, rows = (figures, {}) if row[1] in ("mean", "average") else ({}, {_class_name(row[1]): figures})
        elif not means and sum(word in _NAMES for word in words) >= 2:
            header, columns = line, [_NAMES.get(word, "") for word in words]
            columns = columns[next(i for i, word in enumerate(words) if word in _NAMES or "ap@" in word) :]
        elif header and not means and not flat and re.search(r"\d", line):
            means = _under_header(header, line)
            header = header if means else ""
        last = scores[-1]
        starts_a_table = "AP" in means and "/map" not in line and {"AAE", "NDS"} <= last.means.keys()
        if (means.keys() & last.means.keys() and not row) or rows.keys() & last.rows.keys() or starts_a_table:
            scores.append(last := Score())
        last.means |= means
        last.rows |= rows
        for name, key, value in flat:
            figures = last.rows.setdefault(_class_name(name), {})
            if key in ERRORS:
                figures[ERRORS[key]] = float(value)
            else:
                aps.setdefault(name, {})[key] = float(value)
                figures["AP"] = fmean(aps[name].values())
    return scores


def _class_name(written: str) -> str:
    return next(name for name in (*LONG, *SQUARE) if name[:5] == written[:5])


def _words(line: str) -> list[str]:
    return re.findall(r"[^\s|│┃,;&:]+", _DECORATION.sub("", line))


def _figures(columns: list[str], cells: list[str]) -> Figures:
    return {key: float(cell) for key, cell in zip(columns, cells, strict=False) if key and re.fullmatch(_NUMBER, cell)}


def _under_header(header: str, line: str) -> Figures:
    """Pair a row with its header: cell by cell if it has separators, else word by word from the right."""
    names, cells = (
        [" ".join(_words(cell)) for cell in re.split(r"[|│┃\t;&]" if re.search(r"[|│┃\t;&]", header) else ",", text)]
        for text in (header, line)
    )
    if len(names) != len(cells) or sum(name in _NAMES for name in names) < 2:
        names, cells = _words(header)[::-1], _words(line)[::-1]
    columns = [_NAMES.get(name, "") for name in names]
    figures = _figures(columns, cells)
    # A line with too few words cannot be lined up, and is no row of this table.
    return figures if len(figures) >= 2 and not any(columns[len(cells) :]) else {}


def _to_fractions(rows: list[Figures], scores: tuple[str, ...]) -> None:
    """Tools print the scores in per cent, or the errors too. A score, an ASE or an AAE above 1 shows which."""
    for witnesses, keys in ((scores, scores), (("ASE", "AAE"), COLUMNS[1:])):
        if any(row.get(key, 0) > 1 for row in rows for key in witnesses):
            for row in rows:
                row.update({key: row[key] / 100 for key in keys if key in row})
