"""The image files that the infos name: the user's own where they will do, and undistorted copies otherwise."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm import tqdm

from ...errors import InputError
from ...geometry import Array
from ...saving import whole_file
from .rig import Camera
from .undistort import needs_undistorting, undistorter


def token(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).hexdigest()


def _open(path: Path, camera: Camera, decode: bool) -> Array | None:
    try:
        with Image.open(path) as image:
            if image.size != camera.size_wh:
                raise InputError(
                    f"{path} has the size {list(image.size)}, but {camera.name} has size = {list(camera.size_wh)}. "
                    "If the images were resized, scale size, focal_px and principal_px in the rig file alike."
                )
            if image.mode.startswith(("I", "F")):
                raise InputError(f"{path} has more than 8 bits a pixel. Convert the images to 8-bit colour.")
            return np.asarray(image if image.mode == "RGB" else image.convert("RGB")) if decode else None
    except (OSError, Image.DecompressionBombError):
        raise InputError(f"The image {path} is cut off or damaged. Copy it again, or move it away.") from None


def check_images(camera: Camera, paths: Sequence[Path]) -> None:
    """Compare each image's header with the calibration, which is quick."""
    for path in paths:
        _open(path, camera, decode=False)


def pinhole_images(
    camera: Camera, paths: Sequence[Path], intrinsic: Array, size_wh: tuple[int, int], out_dir: Path
) -> list[Path]:
    """The files that show these images through the pinhole camera `intrinsic`, written if need be.

    A copy's name depends on all that went into it. So no file is ever replaced, and a second run reuses the copies.
    """
    if not needs_undistorting(camera, size_wh):
        return list(paths)
    lens = camera.intrinsic.tolist(), camera.distortion, camera.fisheye, intrinsic.round(6).tolist(), size_wh
    copies = {}
    for path in paths:
        mark = token(lens, str(path.absolute()), (status := path.stat()).st_size, status.st_mtime_ns)[:12]
        copies[path] = out_dir / "undistorted" / camera.name / f"{path.stem}-{mark}.jpg"
    if absent := [path for path, copy in copies.items() if not copy.is_file()]:
        undistort = undistorter(camera, intrinsic, size_wh)

        def write(path: Path) -> None:
            pixels = undistort(np.asarray(_open(path, camera, decode=True)))
            with whole_file(copies[path]) as file:
                Image.fromarray(pixels).save(file, "JPEG", quality=95)

        with ThreadPoolExecutor(4) as pool:
            list(tqdm(pool.map(write, absent), camera.name, len(absent), unit="image", leave=False, disable=None))
    return [copies[path] for path in paths]
