"""Say what is wrong with a score, a results file, an info file or a data root, and how to mend it."""

import importlib
from typing import TYPE_CHECKING, Any

from .examining import examine, examine_log
from .fingerprints import examine_score
from .report import ADVICE, Finding, Report

if TYPE_CHECKING:
    from .faults import FAULTS, inject
    from .trials import examine_boxes

# These need numpy, and a score does not.
_LATE = {"FAULTS": ".faults", "inject": ".faults", "examine_boxes": ".trials"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LATE[name], __name__), name)
