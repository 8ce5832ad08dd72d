"""Reading info files. They are pickles, and an ordinary `pickle.load` runs whatever code a file names."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError

MAX_PICKLE_GIB = 16


class _Refused(Exception):
    """The file asks for something other than plain data."""


def _encode(text: str, encoding: str) -> bytes:
    if encoding != "latin1":  # Looking up another codec would import a module.
        raise _Refused(f"the codec {encoding!r}")
    return text.encode("latin1")


def _dtype(code: str, *_: bool) -> Any:
    dtype = np.dtype(code, copy=True)
    if dtype.kind not in "biufSU":  # Above all no arrays of objects, whose bytes are memory addresses.
        raise _Refused(f"an array of {dtype.name} values")
    return dtype


# Asking numpy how it pickles finds its private functions, whose module was renamed in numpy 2.
_ADMITTED = {
    "_codecs.encode": _encode,  # how protocol 2 spells bytes
    "__builtin__.bytes": lambda: b"",  # and no bytes, as in a keyframe without boxes
    "numpy.dtype": _dtype,
    "numpy.ndarray": None,  # only ever an argument of _reconstruct
    "numpy.core.multiarray._reconstruct": lambda *_: np.empty(0),  # the file then fills it
    "numpy.core.multiarray.scalar": np.float64(0).__reduce__()[0],
    "numpy.core.numeric._frombuffer": np.empty(0).__reduce_ex__(5)[0],
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if key not in _ADMITTED:
            raise _Refused(repr(key))
        return _ADMITTED[key]


def read_pickle(path: str | Path) -> Any:
    """Read a pickle of dicts, lists, text, numbers and numpy arrays. One that names anything else is refused."""
    try:
        if Path(path).stat().st_size > MAX_PICKLE_GIB * 2**30:
            raise InputError(f"{path} is over {MAX_PICKLE_GIB} GiB. Give the info file of a smaller split.")
        with Path(path).open("rb") as file:
            return _Unpickler(file).load()
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except _Refused as refused:
        raise InputError(
            f"{path} was not loaded: it asks for {refused}, and loading that could run code. "
            "Save it again with only dicts, lists, text, numbers and numpy arrays of numbers or text."
        ) from None
    except Exception:  # A damaged pickle can raise nearly anything.
        raise InputError(f"{path} is cut off, damaged or not a pickle. Copy it again, or make it anew.") from None
