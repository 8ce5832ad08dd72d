"""What the demo knows and real data cannot tell: the exact depth behind a pixel, and how each thing moves."""

import numpy as np
from numpy.typing import ArrayLike

from ..dataset import Capture
from ..errors import InputError
from ..geometry import Array, back_project
from ..geometry.arrays import floats
from .generator.rays import cast
from .generator.scenes import scenes
from .generator.world import World


def _world(capture: Capture) -> World:
    for scene in scenes():
        time = (capture.timestamp_us - scene.start_us) / 1e6
        if -1 < time < scene.keyframes / 2:
            return scene.world(time)
    raise InputError(f"{capture} is not from the demo, and only the demo's truth is known. Use course.demo_data().")


def true_depth(camera: Capture, uv: ArrayLike) -> Array:
    """The depth along the optical axis of what pixels (N, 2) show, at the camera's own time; inf for sky. (N,)."""
    world, pose = _world(camera), camera.global_from_sensor
    rays_camera = back_project(uv, 1.0, camera.intrinsic)
    return cast(world.ground + world.things, pose[:3, 3], rays_camera @ pose[:3, :3].T)[0]


def true_velocity(capture: Capture, points_global: ArrayLike) -> Array:
    """The global velocity, at the capture's time, of the thing whose footprint is nearest to each point (N, 3)."""
    things, points = _world(capture).things, floats(points_global, "Points", 3)
    local = np.array([thing.local(points)[:, :2] for thing in things])
    bounds = np.array([thing.mesh.bounds[:, :2] for thing in things])
    outside = np.linalg.norm(local - np.clip(local, bounds[:, :1], bounds[:, 1:]), axis=2)
    return np.array([thing.velocity for thing in things], dtype=float)[outside.argmin(axis=0)]
