"""Both ends in one call each: the model's whole input from the images, and the results file from its output."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ..dataset import read_image, write_results
from ..errors import InputError
from ..geometry import Array, Boxes
from .augment import Seed, photometric_distortion
from .config import Config, as_config
from .frames import frame_meta
from .history import Meta, queue_indices, queue_metas
from .images import image_tensor, scale_lidar2img
from .infos import Info
from .submission import RESULTS_META, Detections, global_boxes
from .targets import training_targets

_PASSED_ON = ("lidar2cam", "sample_idx", "prev_idx", "next_idx", "pts_filename", "scene_token", "can_bus")
_MAX_DRAWS = 1000


def _frame(info: Info, config: Config, rng: np.random.Generator | None = None) -> tuple[Array, Meta]:
    meta = frame_meta(info)
    paths = meta["img_filename"]
    with ThreadPoolExecutor() as pool:  # Decoding takes most of the time, and releases the interpreter's lock.
        images = list(pool.map(read_image, paths))
    if rng:
        images = [photometric_distortion(image, rng) for image in images]
    tensor = image_tensor(images, config)
    resized = (*(int(side * config.scale) for side in images[0].shape[:2]), 3)
    padded = (*tensor.shape[2:], 3)
    mean, std = np.array([config.mean, config.std], dtype=np.float32)
    return tensor, {
        "filename": paths,
        "ori_shape": [resized] * len(paths),  # Quirk: the size just before padding, not that of the file.
        "img_shape": [padded] * len(paths),
        "pad_shape": [padded] * len(paths),
        "lidar2img": list(scale_lidar2img(meta["lidar2img"], config.scale)),
        "img_norm_cfg": {"mean": mean, "std": std, "to_rgb": config.to_rgb},
        **{key: meta[key] for key in _PASSED_ON},
    }


def inference_input(info: Info, config: Config | str = "tiny") -> dict[str, Any]:
    """What the detector is called with for one frame: `img`, a list of one (1, 6, 3, H, W), and `img_metas[0][0]`.

    `can_bus` is still absolute. The detector makes it relative, as `InferenceState.step` does.
    """
    tensor, meta = _frame(info, as_config(config))
    return {"img": [tensor[None]], "img_metas": [[meta]]}


def _usable_queue(infos: Sequence[Info], index: int, length: int, rng: np.random.Generator) -> list[Info]:
    """Quirk: if any frame of a queue has no target, an item from anywhere in the dataset takes its place."""
    for _ in range(_MAX_DRAWS):
        queue = [infos[frame] for frame in queue_indices(index, length, rng)]
        if all(len(training_targets(info).labels) for info in queue):
            return queue
        index = int(rng.integers(len(infos)))
    raise InputError(
        f"None of {_MAX_DRAWS} queues had a target in every frame. `target_filters(info)` shows what drops the boxes."
    )


def training_input(
    infos: Sequence[Info], index: int, config: Config | str = "tiny", rng: Seed = 0, distort: bool = True
) -> dict[str, Any]:
    """Training item `index` of infos in the order of `sort_infos`. A batch stacks such items.

    `img` is (queue, 6, 3, H, W), and `img_metas` is keyed by place in the queue. `gt_bboxes_3d` (N, 9) and
    `gt_labels_3d` (N,) belong to the last frame. GridMask is not applied: the detector does that itself.
    """
    if not 0 <= index < len(infos):
        raise InputError(f"There are {len(infos)} infos, numbered from 0, so there is no item {index}.")
    config = as_config(config)
    # One seed for every item must not give every item the same draws.
    random = rng if isinstance(rng, np.random.Generator) else np.random.default_rng([rng, index])
    queue = _usable_queue(infos, index, config.queue_length, random)
    tensors, metas = zip(*(_frame(info, config, random if distort else None) for info in queue), strict=True)
    targets = training_targets(queue[-1])
    return {
        "img": np.stack(tensors),
        "img_metas": queue_metas(metas),
        "gt_bboxes_3d": targets.boxes,
        "gt_labels_3d": targets.labels,
    }


def write_submission(
    path: str | Path, infos: Sequence[Info], detections: Sequence[Detections], moving_speed: float = 0.2
) -> Path:
    """Write `results_nusc.json`. Detections number k belong to info k, so pass the infos in the order of the run."""
    if len(infos) != len(detections):
        raise InputError(f"There are {len(infos)} infos but detections for {len(detections)}. Give one for each info.")
    frames = [global_boxes(info, found, moving_speed) for info, found in zip(infos, detections, strict=True)]
    return write_results(path, Boxes.concatenate(frames), [info["token"] for info in infos], RESULTS_META)
