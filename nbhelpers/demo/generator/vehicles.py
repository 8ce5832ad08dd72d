"""Cars, lorries and other things on four wheels. White lamps are at the front, red ones at the back."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ...geometry import Array
from .mesh import Builder, Color, Mesh, Span, circle, patch, tint

TYRE, METAL, TRIM = (26, 26, 28), (175, 178, 184), (42, 43, 47)
GLASS, GLINT = (38, 52, 66), (66, 88, 108)
HEADLAMP, TAIL_LAMP, WHITE = (400, 395, 350), (330, 30, 25), (238, 238, 234)  # lamps stay bright in the shade


def _wheels(shape: Builder, axles: Sequence[float], half_width: float, radius: float) -> None:
    shape.layer = (-2, -1)  # under everything
    for x in axles:
        for side in (-half_width, half_width):
            shape.rod((x, side, radius), (x, side * 0.74, radius), (radius, radius), TYRE, sides=14)
    shape.layer = None


def _wheel_faces(shape: Builder, axles: Sequence[float], half_width: float, radius: float) -> None:
    """The outer faces of the wheels, painted over the body."""
    for x in axles:
        for side in (-half_width, half_width):
            for size, color in ((1.16, TRIM), (1.0, TYRE), (0.62, METAL), (0.2, TRIM)):
                disc = np.insert(circle(14) * radius * size + (x, radius), 1, side, axis=1)
                disc[:, 2] = np.maximum(disc[:, 2], radius * 0.7 if size > 1 else 0)
                shape.paint(disc[disc[:, 2] > radius * 0.7] if size > 1 else disc, color)


def _window(shape: Builder, wall: Array, across: Span, up: Span) -> None:
    pane = patch(wall, across, up)
    shape.paint(pane, GLASS)
    shape.paint(
        np.array([patch(pane, (0.12, 0.36), (0, 1))[:2], patch(pane, (0.4, 0.64), (0, 1))[2:]]).reshape(4, 3), GLINT
    )


def _lamps(shape: Builder, wall: Array, up: Span, color: Color) -> None:
    shape.paint([patch(wall, (0.03, 0.23), up), patch(wall, (0.77, 0.97), up)], color)


@cache
def car(color: Color, kind: str = "saloon", livery: Color | None = None) -> Mesh:
    """A saloon, a hatchback or an estate. A livery adds a stripe and a light bar."""
    nose, belt, roof, cabin, top = {
        "saloon": (2.3, 0.92, 1.44, (-1.65, 1.05), (-0.95, 0.3)),
        "hatchback": (2.0, 0.94, 1.5, (-1.92, 0.95), (-1.45, 0.2)),
        "estate": (2.35, 1.05, 1.72, (-2.27, 1.05), (-2.0, 0.4)),
    }[kind]
    shape, half, axles = Builder(), 0.9, (-nose + 0.8, nose - 0.85)
    _wheels(shape, axles, half, 0.33)
    side = [(-nose + 0.1, 0.24), (nose - 0.1, 0.24), (nose, 0.4), (nose, belt - 0.2), (nose - 0.35, belt - 0.08)]
    side += [(cabin[1], belt), (-nose + 0.08, belt), (-nose, belt - 0.08), (-nose, 0.4)]
    outline = np.insert(side, 1, 0, axis=1)
    rounded = (outline - (0, 0, 0.55)) * (0.965, 1, 0.88) + (0, 0, 0.55)
    rings = [rounded - (0, half, 0), outline - (0, half - 0.1, 0), outline + (0, half - 0.1, 0), rounded + (0, half, 0)]
    walls = shape.loft(rings, color)
    front, back = walls[len(side) + 2][[0, 3, 2, 1]], walls[len(side) + 7][[1, 2, 3, 0]]
    _lamps(shape, front, (0.55, 0.98), HEADLAMP)
    shape.paint([patch(front, (0.28, 0.72), (0.5, 0.9)), patch(front, (0.06, 0.94), (0, 0.22))], TRIM)
    _lamps(shape, back, (0.6, 0.95), TAIL_LAMP)
    shape.paint(patch(back, (0, 1), (0, 0.2)), TRIM)
    shape.paint([patch(front, (0.37, 0.63), (0.08, 0.4)), patch(back, (0.36, 0.64), (0.35, 0.62))], WHITE)
    for y in (-half, half):
        doors = np.array([[-1.1, y, 0.3], [1.0, y, 0.3], [1.0, y, belt - 0.06], [-1.1, y, belt - 0.06]])
        if livery:
            shape.paint(patch(doors, (-0.35, 1.35), (0.35, 0.7)), livery)
        shape.paint([patch(doors, (u, u + 0.007), (0, 1)) for u in (0, 0.46, 0.99)], tint(color, 0.55))
        shape.paint([patch(doors, (u, u + 0.08), (0.8, 0.86)) for u in (0.05, 0.52)], TRIM)
    _wheel_faces(shape, axles, half, 0.33)
    walls = shape.block(cabin, (-0.81, 0.81), (belt, roof), color, top=(top, (-0.62, 0.62)))
    for wall in walls[[0, 2]]:
        _window(shape, wall, (0.06, 0.48), (0.06, 0.86))
        _window(shape, wall, (0.52, 0.94), (0.06, 0.86))
    for wall in walls[[1, 3]]:
        _window(shape, wall, (0.05, 0.95), (0.08, 0.92))
    if livery:
        shape.block((-0.4, -0.15), (-0.5, 0.5), (roof, roof + 0.12), tint(livery, 1.5))
    return shape.mesh()


def _cargo(shape: Builder, x: Span, half: float, z: Span, stripe: Color) -> None:
    walls = shape.block(x, (-half, half), z, WHITE)
    shape.paint([patch(wall, (0, 1), (0.3, 0.48)) for wall in walls[[0, 2]]], stripe)
    shape.paint([patch(wall, (0, 1), (0, 0.1)) for wall in walls], TRIM)
    shape.paint([patch(walls[3], (u, u + 0.015), (0.1, 0.97)) for u in (0.03, 0.49, 0.955)], METAL)
    _lamps(shape, walls[3], (0.015, 0.085), TAIL_LAMP)


@cache
def truck(color: Color) -> Mesh:
    shape = Builder()
    _wheels(shape, (-1.9, 2.3), 1.15, 0.45)
    shape.layer = (0.4, 3.1)
    _cargo(shape, (-3.3, 1.35), 1.15, (0.55, 3.1), color)
    _wheel_faces(shape, [-1.9], 1.15, 0.45)
    walls = shape.block((1.45, 3.3), (-1.15, 1.15), (0.4, 2.45), color, top=((1.45, 3.05), (-1.1, 1.1)))
    _window(shape, walls[1], (0.06, 0.94), (0.55, 0.92))
    shape.paint([patch(walls[1], (0.27, 0.73), (0.16, 0.42)), patch(walls[1], (0, 1), (0, 0.12))], TRIM)
    _lamps(shape, walls[1], (0.17, 0.27), HEADLAMP)
    _window(shape, walls[0], (0.3, 0.92), (0.55, 0.9))
    _window(shape, walls[2], (0.08, 0.7), (0.55, 0.9))
    _wheel_faces(shape, [2.3], 1.15, 0.45)
    return shape.mesh()


@cache
def trailer(color: Color) -> Mesh:
    shape = Builder()
    _wheels(shape, (-2.3, -1.25), 1.2, 0.45)
    shape.rod((2.6, 0, 0), (2.6, 0, 0.7), (0.12, 0.08), TRIM)
    _cargo(shape, (-3.6, 3.6), 1.2, (0.7, 3.4), color)
    _wheel_faces(shape, (-2.3, -1.25), 1.2, 0.45)
    return shape.mesh()


@cache
def bus(color: Color) -> Mesh:
    shape = Builder()
    _wheels(shape, (-2.9, 3.3), 1.27, 0.48)
    right, front, left, back = walls = shape.block((-5.5, 5.5), (-1.27, 1.27), (0.32, 3.1), WHITE)
    shape.paint([patch(wall, (0, 1), (0, 0.36)) for wall in walls], color)
    for wall in (right, left):
        for start in np.arange(7) * 0.138 + 0.022:
            _window(shape, wall, (start, start + 0.128), (0.42, 0.84))
    shape.paint([patch(right, (u, u + 0.04), (0.04, 0.84)) for u in (0.438, 0.482, 0.892, 0.936)], GLASS)
    _window(shape, front, (0.05, 0.95), (0.33, 0.83))
    shape.paint([patch(front, (0.05, 0.95), (0.85, 0.96)), patch(front, (0, 1), (0, 0.07))], TRIM)
    shape.paint([patch(front, span, (0.88, 0.93)) for span in ((0.12, 0.22), (0.3, 0.85))], (380, 260, 40))
    _lamps(shape, front, (0.12, 0.19), HEADLAMP)
    _window(shape, back, (0.1, 0.9), (0.55, 0.85))
    _lamps(shape, back, (0.2, 0.3), TAIL_LAMP)
    _wheel_faces(shape, (-2.9, 3.3), 1.27, 0.48)
    shape.block((-3.5, -0.5), (-0.8, 0.8), (3.1, 3.35), METAL)
    return shape.mesh()


@cache
def digger() -> Mesh:
    shape, yellow = Builder(), (240, 178, 20)
    _wheels(shape, (-1.9, 0.0), 1.05, 0.55)
    shape.layer = (0.55, 1.45)
    walls = shape.block((-2.7, 0.7), (-1.05, 1.05), (0.55, 1.45), yellow)
    shape.paint([patch(walls[3], (0.27, 0.73), (v, v + 0.07)) for v in (0.3, 0.45, 0.6, 0.75)], TRIM)
    _lamps(shape, walls[3], (0.65, 0.85), TAIL_LAMP)
    _lamps(shape, walls[1], (0.65, 0.85), HEADLAMP)
    _wheel_faces(shape, (-1.9, 0.0), 1.05, 0.55)
    shape.block((2.2, 2.7), (-0.5, 0.5), (0, 0.7), TRIM, top=((1.9, 2.7), (-0.5, 0.5)))
    shape.layer = (1.45, 3.2)
    for wall in shape.block((-1.4, 0.2), (-0.8, 0.8), (1.45, 2.7), yellow, top=((-1.3, 0), (-0.72, 0.72))):
        _window(shape, wall, (0.08, 0.92), (0.1, 0.88))
    shape.rod((0.45, 0, 1.45), (1.6, 0, 3.0), (0.24, 0.18), yellow, sides=4)
    shape.rod((1.6, 0, 3.0), (2.4, 0, 0.7), (0.18, 0.12), yellow, sides=4)
    return shape.mesh()
