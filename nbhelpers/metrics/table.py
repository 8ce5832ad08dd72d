"""From the class rows of a score table to its means and NDS, and the table as text and as HTML."""

import html
from dataclasses import dataclass

import numpy as np

from ..geometry import Array
from .config import ERRORS


def mean_errors(class_errors: Array) -> Array:
    """The mean of each error over the classes that have it. (C, 5) with NaN gives (5,)."""
    known = (~np.isnan(class_errors)).sum(axis=0)
    return np.nansum(class_errors, axis=0) / np.where(known > 0, known, np.nan)


def nds(mean_ap: float, errors: Array, mean_ap_weight: float = 5) -> float:
    """The nuScenes detection score, from mAP and the five mean errors."""
    scores = [max(0.0, 1 - error) for error in errors]
    return float((mean_ap_weight * mean_ap + sum(scores)) / (mean_ap_weight + len(scores)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScoreTable:
    """A row for each class, and the summary that follows from the rows."""

    classes: tuple[str, ...]
    ap: Array  # (C,) averaged over the matching distances
    errors: Array  # (C, 5): ATE, ASE, AOE, AVE, AAE; NaN where a class has no such error
    title: str = ""
    unofficial: tuple[str, ...] = ()  # why this is not the official score; empty if it is
    notes: tuple[str, ...] = ()  # what the reader should know about it
    mean_ap_weight: float = 5

    @property
    def mean_ap(self) -> float:
        return float(self.ap.mean())

    @property
    def mean_errors(self) -> Array:
        return mean_errors(self.errors)

    @property
    def nds(self) -> float:
        return nds(self.mean_ap, self.mean_errors, self.mean_ap_weight)

    @property
    def means(self) -> dict[str, float]:
        """The seven headline figures by their names, from "mAP" to "NDS"."""
        errors = {f"m{name}": float(error) for name, error in zip(ERRORS, self.mean_errors, strict=True)}
        return {"mAP": self.mean_ap, **errors, "NDS": self.nds}

    @property
    def caption(self) -> list[str]:
        """The lines that go wherever the figures go."""
        warning = f"UNOFFICIAL score: {'; '.join(self.unofficial)}." if self.unofficial else ""
        return [line for line in (self.title, warning) if line]

    def _rows(self) -> list[list[str]]:
        figures = np.column_stack([self.ap, self.errors])
        rows = [[name, *(f"{value:.3f}" for value in row)] for name, row in zip(self.classes, figures, strict=True)]
        return [["Object Class", "AP", *ERRORS], *rows]

    def __repr__(self) -> str:
        """The layout that the devkit prints."""
        mark = " (unofficial)" * bool(self.unofficial)
        means = [f"{name}: {value:.4f}{mark}" for name, value in self.means.items()]
        rows = ["\t".join([f"{name:20}", *(f"{cell:6}" for cell in cells)]).rstrip() for name, *cells in self._rows()]
        notes = [f"\nNote: {note}" for note in self.notes]
        return "\n".join([*self.caption, *means, "", "Per-class results:", *rows, *notes])

    def _repr_html_(self) -> str:
        def row(cells: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        head, *body = self._rows()
        *means, _ = (f"{value:.4f}" for value in self.means.values())
        headline = f"NDS {self.nds:.4f}, mAP {self.mean_ap:.4f}"
        return (
            f"<p>{''.join(f'{html.escape(line)}<br>' for line in self.caption)}<b>{headline}</b></p>"
            f"<table><thead>{row(head, 'th')}</thead><tbody>{''.join(row(cells, 'td') for cells in body)}"
            f"{row(['Mean', *means], 'th')}</tbody></table>"
            + "".join(f"<p>Note: {html.escape(note)}</p>" for note in self.notes)
        )
