"""The LiDAR and the radars."""

import numpy as np

from ...geometry import Array
from .rays import cast
from .rig import Shot
from .world import Thing, World

LIDAR_REACH, RADAR_REACH = 100, 110
_RINGS, _FIRINGS = 32, 1084

_RADAR_FLOATS = ("x", "y", "z", "rcs", "vx", "vy", "vx_comp", "vy_comp")
_RADAR_FIELDS = (
    "x y z dyn_prop id rcs vx vy vx_comp vy_comp "
    "is_quality_valid ambig_state x_rms y_rms invalid_state pdh0 vx_rms vy_rms"
)
_RADAR_RETURN = np.dtype(
    [(name, "<f4" if name in _RADAR_FLOATS else "<i2" if name == "id" else "i1") for name in _RADAR_FIELDS.split()]
)


def within(world: World, eye: Array, reach: float) -> list[Thing]:
    """The ground, and whatever may come within `reach` of the eye."""
    distance = np.linalg.norm(np.array([thing.position for thing in world.things]) - eye, axis=1)
    return world.ground + [world.things[index] for index in np.flatnonzero(distance < reach + 12)]


def scan_lidar(shot: Shot, world: World) -> tuple[Array, list[Thing], Array]:
    """One turn, as if taken in an instant, with 1 cm of noise in range.

    Returns rows of x, y, z, intensity and ring; the things within reach; and the place among them of each row's thing.
    """
    # Like the real one it starts on the left, turns clockwise, and fires its rings from the lowest up.
    azimuth = np.repeat(np.pi - (np.arange(_FIRINGS) + 0.5) * 2 * np.pi / _FIRINGS, _RINGS)
    ring = np.tile(np.arange(_RINGS), _FIRINGS)
    elevation = np.radians(-30.67 + ring * 4 / 3)
    beams = np.stack([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)], 1)
    pose, rng = shot.global_from_sensor, np.random.default_rng(shot.timestamp_us)
    things = within(world, pose[:3, 3], LIDAR_REACH)
    distance, hit, brightness = cast(things, pose[:3, 3], beams @ pose[:3, :3].T)
    points = beams * (distance + rng.normal(0, 0.01, len(ring)))[:, None]
    intensity = np.rint(90 * (brightness / 255) ** 2 * rng.uniform(0.85, 1.15, len(ring)))
    echoes = distance < LIDAR_REACH
    return np.column_stack([points, intensity, ring])[echoes].astype("<f4"), things, hit[echoes]


def scan_radar(shot: Shot, world: World) -> Array:
    """Returns from the outlines of things, in a level fan of 120°, with their speed along the ray, to 3 cm/s."""
    pose, rng = shot.global_from_sensor, np.random.default_rng(shot.timestamp_us)
    azimuth = np.radians(np.linspace(-60, 60, 160) + rng.uniform(-0.3, 0.3, 160))
    bearing = azimuth + np.arctan2(pose[1, 0], pose[0, 0])
    indices, distances = world.fan(pose[:3, 3], bearing, RADAR_REACH)
    distances[[world.things[index].category == "static.vegetation" for index in indices]] = np.inf
    things, distance = [world.things[index] for index in indices[distances.argmin(axis=0)]], distances.min(axis=0)
    metal = np.array([thing.category.startswith("vehicle") for thing in things])
    echoes = np.isfinite(distance) & (rng.random(len(things)) < np.where(metal, 0.7, 0.45))

    ray = np.stack([np.cos(bearing), np.sin(bearing), np.zeros_like(bearing)], axis=1)
    ego = shot.scene.ego
    lever = pose[:3, 3] - ego.position(shot.time)
    own_velocity = ego.velocity(shot.time) + ego.yaw_rate(shot.time) * np.array([-lever[1], lever[0], 0])
    velocity = np.array([thing.velocity for thing in things])
    over_ground = (velocity * ray).sum(axis=1) + rng.normal(0, 0.03, len(things))
    returns = np.zeros(len(things), _RADAR_RETURN)
    for pattern, length in (("{}", distance), ("v{}", over_ground - ray @ own_velocity), ("v{}_comp", over_ground)):
        returns[pattern.format("x")], returns[pattern.format("y")] = length * np.cos(azimuth), length * np.sin(azimuth)
    returns["rcs"] = np.rint(2 * rng.normal(np.where(metal, 12, 2), 3)) / 2
    returns["dyn_prop"] = np.select([~velocity.any(axis=1), over_ground < -0.5, over_ground > 0.5], [1, 2, 0], 6)
    returns["invalid_state"] = rng.choice([0, 4, 16], len(things), p=[0.88, 0.06, 0.06])
    returns["ambig_state"] = rng.choice([3, 1], len(things), p=[0.94, 0.06])
    for name, value in {"is_quality_valid": 1, "pdh0": 1, "x_rms": 19, "y_rms": 19, "vx_rms": 17, "vy_rms": 3}.items():
        returns[name] = value
    returns["id"] = np.cumsum(echoes) - 1
    return returns[echoes]


def radar_file(returns: Array) -> bytes:
    """The returns as a binary PCD file, ending in the spare byte that the devkit's reader needs."""
    kinds = [_RADAR_RETURN[name] for name in _RADAR_FIELDS.split()]
    header = [
        "# .PCD v0.7 - Point Cloud Data file format",
        "VERSION 0.7",
        f"FIELDS {_RADAR_FIELDS}",
        "SIZE " + " ".join(str(kind.itemsize) for kind in kinds),
        "TYPE " + " ".join(kind.kind.upper() for kind in kinds),
        "COUNT" + " 1" * len(kinds),
        f"WIDTH {len(returns)}",
        "HEIGHT 1",
        "VIEWPOINT 0 0 0 1 0 0 0",
        f"POINTS {len(returns)}",
        "DATA binary\n",
    ]
    return "\n".join(header).encode() + returns.tobytes() + b"\0"
