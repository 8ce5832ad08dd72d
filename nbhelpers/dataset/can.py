"""Reading the CAN bus expansion."""

from pathlib import Path
from typing import Any

from ..errors import InputError
from .names import CAN_MESSAGES, SCENES_WITHOUT_CAN
from .parsing import read_json
from .tables import Tables


def can_path(tables: Tables, scene: str, message: str) -> Path:
    """Where a scene's CAN file is: in `can_bus/` inside the data root or, as BEVFormer keeps it, beside it."""
    inside, beside = tables.root / "can_bus", tables.root.absolute().parent / "can_bus"
    return (beside if beside.is_dir() and not inside.is_dir() else inside) / f"{scene}_{message}.json"


def read_can(tables: Tables, scene: str, message: str = "pose") -> Any:
    """One CAN file of the scene with this name, as stored: a list of dicts for the timed messages."""
    if message not in CAN_MESSAGES:
        raise InputError(f"There is no CAN message {message!r}. Choose from {', '.join(CAN_MESSAGES)}.")
    if scene in SCENES_WITHOUT_CAN:
        raise InputError(f"{scene} is one of the 21 scenes that have no CAN data. Choose another scene.")
    path = can_path(tables, scene, message)
    if not path.is_file():
        raise InputError(
            f"The CAN file {path} is missing. It is a download of its own: unpack can_bus.zip in {tables.root}."
        )
    shapes = {"route": list[list[float]], "meta": dict[str, Any]}
    return read_json(path, shapes.get(message, list[dict[str, Any]]))
