"""Reading the sensor files: images, LiDAR clouds and radar returns."""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ..errors import InputError
from ..geometry import Array
from .captures import Capture

_AGAIN = "Download and unpack it again."
_PCD_KINDS = {"F": "f", "I": "i", "U": "u"}


def _read(source: Capture | str | Path, modality: str) -> tuple[Path, bytes]:
    if isinstance(source, Capture) and source.modality != modality:
        raise InputError(f"{source.channel} is a {source.modality}, not a {modality}. Choose a {modality} channel.")
    path = source.path if isinstance(source, Capture) else Path(source)
    try:
        return path, path.read_bytes()
    except FileNotFoundError:
        raise InputError(
            f"The sensor file {path} is missing. A partial data root lists more files than it holds: "
            "unpack the archive that has this one into the data root, or choose another keyframe."
        ) from None


def read_image(source: Capture | str | Path, shrink: int = 1) -> Array:
    """A camera image as RGB bytes. (H, W, 3). A `shrink` of 2, 4 or 8 decodes it smaller, and faster."""
    path, content = _read(source, "camera")
    try:
        image = Image.open(io.BytesIO(content))
        size = (image.width // shrink, image.height // shrink)
        image.draft("RGB", size)
        return np.array(image.convert("RGB").resize(size, Image.Resampling.BILINEAR))
    except OSError:
        raise InputError(f"The image {path} is cut off or damaged. {_AGAIN}") from None


def parse_lidar(content: bytes) -> Array:
    """The bytes of a `.pcd.bin` file as rows of x, y, z, intensity and ring. (N, 5) float32."""
    return np.frombuffer(content, dtype="<f4").reshape(-1, 5).copy()


def read_lidar(source: Capture | str | Path) -> Array:
    """A LiDAR cloud as rows of x, y, z (LiDAR frame), intensity and ring. (N, 5) float32."""
    path, content = _read(source, "lidar")
    if not content or len(content) % 20:
        raise InputError(
            f"The LiDAR file {path} is cut off or in another format: it has {len(content)} bytes, "
            f"and should have 20 for each point. {_AGAIN}"
        )
    return parse_lidar(content)


def read_radar(source: Capture | str | Path, filtered: bool = True) -> Array:
    """Radar returns in the radar's frame, as a structured array with the file's 18 fields: `returns["rcs"]`. (N,).

    By default it keeps the returns that the devkit keeps. `filtered=False` keeps all.
    """
    path, content = _read(source, "radar")
    text, _, body = content.partition(b"\nDATA binary\n")
    try:
        header = {key: values for key, *values in map(str.split, text.decode("ascii").splitlines())}
        layout = zip(header["FIELDS"], header["TYPE"], header["SIZE"], strict=True)
        dtype = np.dtype([(name, f"<{_PCD_KINDS[kind]}{size}") for name, kind, size in layout])
        returns = np.frombuffer(body, dtype, count=int(header["POINTS"][0]))
        returns = returns[~np.isnan(returns["x"])]  # An empty scan is stored as one return of NaN.
        return returns[trusted_returns(returns)] if filtered else returns
    except (KeyError, ValueError, TypeError, IndexError):
        raise InputError(f"The radar file {path} is cut off, or is not a binary nuScenes PCD file. {_AGAIN}") from None


def trusted_returns(returns: Array) -> Array:
    """The devkit's default radar filter: valid, unambiguous in velocity, and not marked as stopped. (N,) booleans."""
    return np.asarray(
        (returns["invalid_state"] == 0) & (returns["ambig_state"] == 3) & np.isin(returns["dyn_prop"], range(7))
    )
