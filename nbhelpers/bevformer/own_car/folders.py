"""Writing a recording so that it appears whole or not at all, and never among the user's files."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import InputError


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """Give a scratch folder whose content moves into the new or empty `folder` if the block ends without an error."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder. Choose another place, or clear it.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
        yield Path(scratch)
        for entry in sorted(Path(scratch).iterdir(), key=lambda entry: entry.name == "rig.toml"):
            shutil.move(entry, folder)
