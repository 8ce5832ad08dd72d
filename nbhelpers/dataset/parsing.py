"""Reading JSON files into checked types."""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import InputError

T = TypeVar("T")

MAX_JSON_GIB = 16
PIECE_BYTES = 2**18


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_JSON_GIB * 2**30:
        raise InputError(f"{path} is over {MAX_JSON_GIB} GiB. Split the data into several versions.")


def _decoder(shape: Any) -> Any:
    # Not strict, so that 1600.0 passes for a whole number, as it does in the devkit.
    return msgspec.json.Decoder(shape, strict=False).decode


def read_json(path: Path, shape: Any = Any) -> Any:
    """Read a JSON file and check it against the type `shape`."""
    try:
        _check_size(path)
        return _decoder(shape)(path.read_bytes().removeprefix(codecs.BOM_UTF8))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is not in the nuScenes format: {error}. Correct it, or unpack it again.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is cut off, damaged or not UTF-8 JSON ({error}). Unpack it again, or save it as UTF-8."
        ) from None


def read_rows(path: Path, row: type[T]) -> Iterator[T]:
    """The rows of a JSON list of objects, parsed a piece at a time.

    A piece fits the processor's cache, and a row that the caller drops takes no memory. On the tables of trainval
    that is over twice as fast as `read_json`.
    """
    shape: Any = list[row]  # type: ignore[valid-type]
    decode, done, rest = _decoder(shape), 0, b""
    with suppress(OSError, ValueError, RecursionError), path.open("rb") as file:
        _check_size(path)
        while len(piece := file.read(PIECE_BYTES)) == PIECE_BYTES:
            # Only a cut between two rows leaves valid JSON, so a cut inside a row cannot go unnoticed.
            head, _, tail = (rest + piece).rpartition(b"},")
            rows = decode(head + b"}]")
            yield from rows
            done, rest = done + len(rows), b"[" + tail
        yield from decode(rest + piece)
        return
    yield from read_json(path, shape)[done:]  # It reads on past a bad cut, or says what is wrong with the file.
