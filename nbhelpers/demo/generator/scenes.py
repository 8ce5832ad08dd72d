"""The four drives: who is where, and what they do."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import Array, quaternion_from_yaw, quaternion_product
from . import figures, town, vehicles
from .actors import Actor
from .mesh import Color
from .tracks import Track
from .world import World

RED, BLUE, SILVER, BLACK = (178, 36, 38), (40, 84, 160), (186, 190, 196), (48, 50, 56)
WHITE, GREEN, SAND, TEAL = (236, 236, 232), (44, 110, 80), (196, 170, 122), (30, 140, 156)
_PAINTS = (RED, BLUE, SILVER, BLACK, WHITE, GREEN, SAND, SILVER, WHITE)
_SHIRTS = ((205, 60, 55), (58, 110, 190), (236, 200, 70), (230, 230, 225), (71, 140, 96), (150, 80, 150))
_KINDS = ("saloon", "hatchback", "estate")


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    description: str
    split: str
    start_us: int  # of the first keyframe, which is time 0
    keyframes: int
    ego: Track
    actors: list[Actor]
    sweep_seconds: float = 0  # for this long from the start, the captures between keyframes are kept too

    def ego_pose(self, time: ArrayLike) -> tuple[Array, Array]:
        """The car's quaternion (..., 4) and position (..., 3). It rocks a little, and leans out of a turn."""
        time = np.asarray(time)
        roll = 0.003 * np.sin(2.3 * time + 1) + 0.005 * self.ego.speed(time) * self.ego.yaw_rate(time)
        pitch = 0.005 * np.sin(1.7 * time + 2)
        tilt = np.stack([np.sqrt(1 - (roll**2 + pitch**2) / 4), roll / 2, pitch / 2, np.zeros_like(roll)], axis=-1)
        return quaternion_product(quaternion_from_yaw(self.ego.yaw(time)), tilt), self.ego.position(time) * (1, 1, 0)

    def world(self, time: float) -> World:
        return World(town.ground(), [actor.at(time) for actor in self.actors] + town.standing())


def _vehicle_state(track: Track) -> str:
    in_lane = min(abs(side - street) for side in (track.x, track.y) for street in town.STREETS) < town.LANE
    return "vehicle.moving" if track.start_speed else "vehicle.stopped" if in_lane else "vehicle.parked"


def _car(color: Color, kind: int, track: Track) -> Actor:
    return Actor("vehicle.car", vehicles.car(color, _KINDS[kind]), track, _vehicle_state(track))


def _large(kind: str, color: Color, track: Track) -> Actor:
    mesh = {"truck": vehicles.truck, "bus.rigid": vehicles.bus, "trailer": vehicles.trailer}[kind](color)
    return Actor(f"vehicle.{kind}", mesh, track, _vehicle_state(track))


def _cycle(kind: str, color: Color, track: Track) -> Actor:
    shirt = _SHIRTS[int(color[0]) % len(_SHIRTS)] if track.start_speed else None
    mesh = {"bicycle": figures.bicycle, "motorcycle": figures.motorcycle}[kind](color, shirt)
    return Actor(f"vehicle.{kind}", mesh, track, "cycle.with_rider" if shirt else "cycle.without_rider")


def _person(shirt: int, track: Track, kind: str = "adult") -> Actor:
    walking = track.start_speed > 0
    if kind == "construction_worker":
        mesh = figures.person(figures.ORANGE, walking, hat=(255, 220, 40))
    else:
        mesh = figures.person(_SHIRTS[shirt], walking, scale=0.68 if kind == "child" else 0.94 + 0.02 * shirt)
    return Actor(f"human.pedestrian.{kind}", mesh, track, "pedestrian.moving" if walking else "pedestrian.standing")


def _roadworks(x: float, y: float) -> Iterator[Actor]:
    """They take up 20 m of a parking lane, from x on."""
    road = -np.sign(y)
    for along, out in ((0, -0.6), (1.3, 0.2), (2.6, 0.9), (15.5, 0.9), (18, 0.9), (20, 0)):
        yield Actor("movable_object.trafficcone", figures.cone(), Track(x + along, y + road * out))
    for along in (4.8, 7.0):
        yield Actor("movable_object.barrier", figures.barrier(), Track(x + along, y + road * 0.9, 90))
    yield _person(0, Track(x + 5, y - road * 0.4, 150), "construction_worker")
    yield Actor("vehicle.construction", vehicles.digger(), Track(x + 11.7, y), "vehicle.parked")


def _rack(x: float, y: float, yaw_deg: float) -> Iterator[Actor]:
    extent = np.array([[-1.0, -1.5, 0], [1.0, 1.5, 1.1]])
    yield Actor("static_object.bicycle_rack", figures.rack(), Track(x, y, yaw_deg), extent=extent)
    for along, color in ((-0.9, RED), (0, TEAL), (0.9, BLACK)):
        yield _cycle("bicycle", color, Track(x + along, y, yaw_deg))


def _extras(seed: int, cast: list[Actor]) -> Iterator[Actor]:
    """Parked cars and walkers along the two middle streets, wherever the scripted actors leave room."""
    rng = np.random.default_rng(seed)
    taken = np.array([(actor.track.x, actor.track.y, actor.mesh.bounds[1, 0]) for actor in cast])

    def track(along: float, aside: float, upright: bool, yaw_deg: float, speed: float = 0) -> Track:
        return Track(-aside, along, yaw_deg + 90, speed) if upright else Track(along, aside, yaw_deg, speed)

    for middle, side, upright in product(np.arange(-1.5, 2) * town.PITCH, (-1, 1), (False, True)):
        for along in middle + np.arange(-21, 22, 6):
            spot = track(along + rng.uniform(-0.3, 0.3), side * 6.25, upright, 90 + side * 90 + rng.normal(0, 1.5))
            parked = _car(_PAINTS[rng.integers(len(_PAINTS))], rng.integers(3), spot)
            if rng.random() < 0.42 and (np.hypot(taken[:, 0] - spot.x, taken[:, 1] - spot.y) > taken[:, 2] + 2.9).all():
                yield parked
        for aside, yaw_deg in ((12.3, 0), (13.3, 180)):
            speed = rng.uniform(1.1, 1.5)
            for along in middle + np.arange(-24, 25, 8):
                if rng.random() < 0.17:
                    yield _person(rng.integers(len(_SHIRTS)), track(along, side * aside, upright, yaw_deg, speed))


def _roadworks_street() -> list[Actor]:
    return [
        _car(RED, 0, Track(-39, -1.75, 0, 9.2)),
        _car(WHITE, 2, Track(-72, -1.75, 0, 8.0)),
        _large("bus.rigid", TEAL, Track(-22, 1.75, 180, 6.5)),
        _car(BLUE, 1, Track(-43, 1.75, 180, 8.0)),
        _cycle("motorcycle", RED, Track(-4, 1.6, 180, 7.0)),
        _car(SILVER, 0, Track(14, 1.75, 180, 7.5)),
        _cycle("bicycle", BLUE, Track(-45, -4.1, 0, 4.2)),
        *_roadworks(-47, -6.25),
        _large("truck", RED, Track(-51, 6.25, 180)),
        _large("trailer", BLUE, Track(-30, 6.25, 180)),
        _cycle("motorcycle", GREEN, Track(-62, -6.3, 20)),
        *_rack(-52, -9.3, -90),
        _person(2, Track(-56.5, -10.3, 60)),
        _person(4, Track(-55.4, -10.6, 110), "child"),
        Actor("animal", figures.dog(), Track(-56.3, -9.0, 10)),
        _car(BLACK, 2, Track(1.75, -18.5, 90)),
        _person(0, Track(-7, -12.2, 0, 1.3)),
        Actor(
            "vehicle.emergency.police", vehicles.car(WHITE, "saloon", BLUE), Track(-1.75, 18.5, -90), "vehicle.stopped"
        ),
    ]


def _right_turn() -> list[Actor]:
    return [
        _car(BLUE, 2, Track(-9, -1.75, 0, 6.0, turn_deg=-90, corner=7.25, turn_length=13)),
        _car(SAND, 0, Track(-34, -1.75, 0, 5.2)),
        _large("truck", GREEN, Track(22, 1.75, 180, 6.0)),
        _car(RED, 1, Track(1.75, -18.5, 90)),
        _large("bus.rigid", RED, Track(1.75, -28.5, 90)),
        _cycle("motorcycle", BLUE, Track(1.75, -72, 90, 4.0)),
        _cycle("bicycle", RED, Track(-4.25, -17, -90, 3.6)),
        _cycle("bicycle", GREEN, Track(6, 4.25, 180, 4.0)),
        _person(1, Track(12, -6.5, 90, 0.8)),
        _person(2, Track(-6, 12.2, 0, 1.4)),
        _person(5, Track(5, 13.2, 180, 1.2)),
        _person(3, Track(-9.2, -10.0, 0)),
        *_roadworks(19, -6.25),
        _large("trailer", GREEN, Track(-6.25, -36, -90)),
    ]


def _left_turn() -> list[Actor]:
    return [
        _car(GREEN, 1, Track(1.75, 6, 90, 7.0)),
        _large("truck", BLUE, Track(-22, -1.75, 0)),
        _car(WHITE, 0, Track(-1.75, 19, -90)),
        _person(1, Track(12.2, -5, 90, 1.3)),
        _cycle("bicycle", TEAL, Track(4.25, -6, 90, 4.5)),
        *_rack(19.5, 9.3, 90),
    ]


def _slowing_down() -> list[Actor]:
    return [
        _car(SILVER, 2, Track(19, 1.75, 180)),
        _large("bus.rigid", BLUE, Track(-1.75, 16, -90, 7.0)),
        _car(RED, 1, Track(1.75, -14, 90, 8.0)),
        _car(BLACK, 0, Track(24, -1.75, 0, 7.0)),
        _cycle("motorcycle", SAND, Track(55, 1.75, 180, 7.5, -1.2)),
        _person(0, Track(12.2, 6, -90, 1.4)),
        _person(2, Track(13.2, 6.5, -90, 1.4), "child"),
    ]


@cache
def scenes() -> list[Scene]:
    turn_right = Track(-22, -1.75, 0, 5.2, 0.1, turn_deg=-90, corner=20.25, turn_length=16)
    turn_left = Track(1.75, -11, 90, 5.5, turn_deg=90, corner=12.75, turn_length=18)
    scripts = [
        (
            "Generated. Roadworks, oncoming bus, bicycle rack",
            "demo_val",
            16,
            Track(-60, -1.75, 0, 9, -0.2),
            _roadworks_street(),
        ),
        ("Generated. Sharp right turn, waiting bus, cyclists", "demo_val", 16, turn_right, _right_turn()),
        ("Generated. Left turn, waiting truck", "demo_train", 8, turn_left, _left_turn()),
        (
            "Generated. Slowing down beside the park, cross traffic",
            "demo_train",
            8,
            Track(43, 1.75, 180, 7, -1.5),
            _slowing_down(),
        ),
    ]
    start_us = 1_600_000_000_000_000
    return [
        Scene(
            f"scene-{9001 + n}",
            text,
            split,
            start_us + n * 60_000_000,
            count,
            ego,
            [*cast, *_extras(n, cast)],
            float(n == 0),
        )
        for n, (text, split, count, ego, cast) in enumerate(scripts)
    ]
