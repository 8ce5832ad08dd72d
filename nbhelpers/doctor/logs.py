"""Reading a score as people paste it."""

import json
import math
import re
import unicodedata
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from ..dataset import DETECTION_CLASSES
from ..errors import InputError
from ..metrics import ERRORS, LEFT_OUT

COLUMNS = ("AP", *ERRORS)
_ERROR_OF_KEY = {key: name for name, key in ERRORS.items()}
_NAMES = {
    **{prefix + column.lower(): column for column in COLUMNS for prefix in ("m", "")},
    **_ERROR_OF_KEY,
    **{"mean_ap": "AP", "nds": "NDS", "nd_score": "NDS"},
}
_NUMBER = r"(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan\b)"
_VALUE = rf"(?:[\s:=*'\"|,;↑↓]|\((?:%|m|rad|m/s)\)|np\.float\d\d\()+({_NUMBER})(?![\w.]*\d)"
_CLASS = "|".join(name.replace("_", "[_ -]?") for name in DETECTION_CLASSES)
_MEAN = re.compile(rf"\b({'|'.join(name for name in _NAMES if name.upper() not in COLUMNS)}){_VALUE}")
_FLAT = re.compile(rf"\b({_CLASS})_(ap_dist_[\d.]+|{'|'.join(_ERROR_OF_KEY)}){_VALUE}")
_ROW = re.compile(rf"\b({_CLASS}|mean|average)\b(.*)")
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


def class_columns(name: str) -> list[str]:
    """The cells that count in a class's row, whatever a table prints in the others."""
    return [key for key in COLUMNS if key not in LEFT_OUT.get(name, ())]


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
    means = {key: 1.0 if math.isnan(value) and key in COLUMNS[1:] else value for key, value in score.means.items()}
    score.means = {key: value for key, value in means.items() if math.isfinite(value)}
    rows = {
        name: {key: row[key] for key in class_columns(name) if math.isfinite(row.get(key, math.nan))}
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
        return {_ERROR_OF_KEY[key]: math.nan if value is None else float(value) for key, value in errors.items()}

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
    text = re.sub(r"\x1b\[[\d;]*m", "", unicodedata.normalize("NFKC", text).lower())
    if not re.search(r"(?<![\w.:-])\d\d?\.\d+(?![\w.])", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)  # decimal commas
    scores, header, class_header = [Score()], "", " ".join(["class", *COLUMNS]).lower()
    aps: dict[str, dict[str, float]] = {}
    for line in text.splitlines():
        if not header and not _WORTH_READING.search(line):
            continue
        means = {_NAMES[name]: float(value) for name, value in _MEAN.findall(line)}
        rows: dict[str, Figures] = {}
        flat, words, row = _FLAT.findall(line), _words(line), None
        if not means and sum(word in _NAMES for word in words) >= 2:
            header, class_header = ("", line) if "ap" in words else (line, class_header)
        elif not means and (row := _ROW.search(line)) and (figures := _class_row(class_header, line, row[2])):
            means, rows = (figures, {}) if row[1] in ("mean", "average") else ({}, {_class_name(row[1]): figures})
        elif header and not means and not flat and re.search(r"\d", line):
            means = _means_row(header, line)
            header = header if means else ""
        last = scores[-1]
        starts_a_table = "AP" in means and "/map" not in line and {"AAE", "NDS"} <= last.means.keys()
        if (means.keys() & last.means.keys() and not row) or rows.keys() & last.rows.keys() or starts_a_table:
            scores.append(last := Score())
        last.means |= means
        last.rows |= rows
        for name, key, value in flat:
            figures = last.rows.setdefault(_class_name(name), {})
            if key in _ERROR_OF_KEY:
                figures[_ERROR_OF_KEY[key]] = float(value)
            else:
                aps.setdefault(name, {})[key] = float(value)
                figures["AP"] = fmean(aps[name].values())
    return scores


def _class_name(written: str) -> str:
    return next(name for name in DETECTION_CLASSES if name[:5] == written[:5])


def _words(line: str) -> list[str]:
    return re.findall(r"[^\s|│┃,;&:]+", _DECORATION.sub("", line))


def _figures(names: list[str], cells: list[str]) -> Figures:
    """The numbers under known names. A line with fewer than two is no row of a table."""
    pairs = zip(names, cells, strict=False)
    figures = {_NAMES[name]: float(cell) for name, cell in pairs if name in _NAMES and re.fullmatch(_NUMBER, cell)}
    return figures if len(figures) >= 2 else {}


def _cell_by_cell(header: str, line: str) -> Figures:
    """Read a row by its separators, if it has the same as its header. Then cells may be empty, or hold spaces."""
    separator = next(iter(re.findall(r"[|│┃\t;&]", header)), ",")
    names, cells = ([" ".join(_words(cell)) for cell in text.split(separator)] for text in (header, line))
    return _figures(names, cells) if len(names) == len(cells) else {}


def _class_row(header: str, line: str, after_name: str) -> Figures:
    """Without separators, count from the class's name, since the last cells of cones and barriers may be empty."""
    names, cells = _words(header), _words(after_name)
    first = next(place for place, name in enumerate(names) if name in _NAMES or "@" in name)
    has_figures = cells and re.fullmatch(_NUMBER, cells[0])
    return _cell_by_cell(header, line) or (_figures(names[first:], cells) if has_figures else {})


def _means_row(header: str, line: str) -> Figures:
    """Without separators, count from the right, since a model's name may have any number of words."""
    names, cells = _words(header)[::-1], _words(line)[::-1]
    too_short = any(name in _NAMES for name in names[len(cells) :])
    return _cell_by_cell(header, line) or ({} if too_short else _figures(names, cells))


def _to_fractions(rows: list[Figures], scores: tuple[str, ...]) -> None:
    """Tools print the scores in per cent, or the errors too. A score, an ASE or an AAE above 1 shows which."""
    for witnesses, keys in ((scores, scores), (("ASE", "AAE"), COLUMNS[1:])):
        if any(row.get(key, 0) > 1 for row in rows for key in witnesses):
            for row in rows:
                row.update({key: row[key] / 100 for key in keys if key in row})
