"""Splits: named lists of scenes."""

from functools import cache

from .. import shipped
from ..errors import InputError
from .parsing import read_json
from .tables import Tables

_SPLITS_OF_VERSION = {
    "mini": ("mini_train", "mini_val"),
    "trainval": ("train", "val", "train_detect", "train_track"),
    "test": ("test",),
}


@cache
def official_splits() -> dict[str, tuple[str, ...]]:
    """The scene names of each official split."""
    # The file has ranges of scene numbers, as in "1-2 4-11".
    return {
        split: tuple(f"scene-{number:04d}" for span in text.split() for number in _numbers(span))
        for split, text in read_json(shipped.DATA / "splits.json").items()
    }


def _numbers(span: str) -> range:
    ends = span.split("-")
    return range(int(ends[0]), int(ends[-1]) + 1)


def splits(tables: Tables) -> dict[str, tuple[str, ...]]:
    """The splits of this version: the official ones that fit it, then those in its own `splits.json`."""
    fitting = [
        name for ending, names in _SPLITS_OF_VERSION.items() if tables.version.endswith(ending) for name in names
    ]
    found = {name: official_splits()[name] for name in fitting}
    path = tables.table_path("splits")
    custom = read_json(path, dict[str, tuple[str, ...]]) if path.exists() else {}
    return found | {name: scenes for name, scenes in custom.items() if name not in found}


def split_scenes(tables: Tables, split: str) -> tuple[str, ...]:
    """The scene names of one split."""
    available = splits(tables)
    if split not in available:
        others = f"Choose {' or '.join(available)}, or" if available else "To use one,"
        raise InputError(
            f"{tables.version} has no split {split!r}. {others} list its scenes in {tables.table_path('splits')}, "
            f'as in {{"my_split": ["scene-0001"]}}.'
        )
    return available[split]
