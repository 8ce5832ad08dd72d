"""People, what they ride, and the small things of a street."""

from functools import cache
from itertools import pairwise

import numpy as np

from .mesh import Builder, Color, Mesh, circle, patch, tint
from .vehicles import HEADLAMP, METAL, TAIL_LAMP, TRIM, TYRE, WHITE

ORANGE = (255, 105, 20)
_SKINS = ((232, 190, 160), (190, 135, 100), (120, 80, 58))
_TROUSERS = ((45, 58, 90), (50, 50, 54), (130, 115, 90))


def _upper_body(
    shape: Builder, hip: tuple[float, float], lean: float, hands: tuple[float, ...], shirt: Color, hat: Color
) -> None:
    """A trunk, arms and a head above `hip` (x, z). `hands` holds the x of each hand, and their height."""
    (x, z), skin = hip, _SKINS[int(sum(shirt)) % 3]
    shape.layer = (z, z + 0.58)
    outline = np.pad(circle(8), ((0, 0), (0, 1)))
    sections = ((0, 0.18), (0.48, 0.22), (0.58, 0.13))
    shape.loft([outline * (0.62 * half, half, 0) + (x + lean * up / 0.58, 0, z + up) for up, half in sections], shirt)
    for side, hand in zip((-0.25, 0.25), hands[:2], strict=True):
        shape.rod((x + lean, side * 0.92, z + 0.5), (hand, side, hands[2] + 0.06), (0.06, 0.045), tint(shirt, 0.9))
        shape.ball((hand, side, hands[2]), 0.055, skin, sides=5)
    shape.layer = (z + 0.58, z + 0.85)
    shape.ball((x + lean + 0.02, 0, z + 0.7), (0.1, 0.09, 0.135), skin)
    shape.ball((x + lean - 0.015, 0, z + 0.755), (0.11, 0.1, 0.1), hat)


def _leg(shape: Builder, joints: list[tuple[float, float, float]], color: Color) -> None:
    for (start, end), radii in zip(pairwise(joints), ((0.095, 0.07), (0.07, 0.05)), strict=True):
        shape.rod(start, end, radii, color)
    x, y, z = joints[-1]
    shape.block((x - 0.07, x + 0.18), (y - 0.05, y + 0.05), (z - 0.08, z), TRIM)


@cache
def person(shirt: Color, walking: bool, hat: Color = (52, 38, 30), scale: float = 1.0) -> Mesh:
    shape, step = Builder(), 0.24 * walking
    shape.layer = (0, 0.9)
    for side, foot in ((-0.1, step), (0.1, -step)):
        _leg(
            shape,
            [(0, side * 0.9, 0.93), (foot * 0.6 + 0.03, side, 0.5), (foot, side, 0.08)],
            _TROUSERS[int(shirt[0]) % 3],
        )
    _upper_body(shape, (0, 0.9), 0.02, (-step * 0.8, step * 0.8, 0.84), shirt, hat)
    return shape.mesh(scale)


def _rider(shape: Builder, seat: float, shirt: Color) -> None:
    for side, foot in ((-0.2, 0.3), (0.2, 0.42)):
        _leg(shape, [(-0.25, side / 2, seat), (0.12, side, foot + 0.38), (-0.05, side, foot)], _TROUSERS[0])
    _upper_body(shape, (-0.25, seat), 0.24, (0.42, 0.42, 1.03), shirt, WHITE)


@cache
def bicycle(color: Color, shirt: Color | None = None) -> Mesh:
    shape = Builder()
    shape.layer = (0, 0.92)
    for x in (-0.53, 0.53):
        rim = np.insert(circle(12) * 0.32 + (x, 0.34), 1, 0, axis=1)
        for start, end in pairwise([*rim, rim[0]]):
            shape.rod(start, end, (0.03, 0.03), TYRE, sides=4)
    back, crank, seat, head, front = (
        (-0.53, 0, 0.34),
        (-0.08, 0, 0.3),
        (-0.25, 0, 0.86),
        (0.38, 0, 0.86),
        (0.53, 0, 0.34),
    )
    for start, end in pairwise([crank, back, seat, crank, head, seat]):
        shape.rod(start, end, (0.025, 0.025), color, sides=4)
    shape.rod(front, (0.36, 0, 1.02), (0.025, 0.025), color, sides=4)
    shape.rod((0.38, -0.28, 1.02), (0.38, 0.28, 1.02), (0.02, 0.02), TRIM, sides=4)
    shape.block((-0.38, -0.12), (-0.07, 0.07), (0.86, 0.92), TRIM)
    if shirt:
        _rider(shape, 0.92, shirt)
    return shape.mesh()


@cache
def motorcycle(color: Color, shirt: Color | None = None) -> Mesh:
    shape = Builder()
    shape.layer = (0, 0.85)
    for x in (-0.7, 0.72):
        shape.rod((x, -0.07, 0.31), (x, 0.07, 0.31), (0.31, 0.31), TYRE, sides=12)
        for y in (-0.07, 0.07):
            shape.paint(np.insert(circle(10) * 0.18 + (x, 0.31), 1, y, axis=1), METAL)
    walls = shape.block((-0.35, 0.35), (-0.15, 0.15), (0.25, 0.85), color, top=((-0.95, 0.5), (-0.15, 0.15)))
    shape.paint([patch(wall, (0.05, 0.95), (0, 0.5)) for wall in walls[[0, 2]]], TRIM)
    shape.paint(patch(walls[3], (0.1, 0.9), (0.8, 1)), TAIL_LAMP)
    walls = shape.block((0.5, 0.8), (-0.17, 0.17), (0.66, 1.1), color, top=((0.45, 0.6), (-0.14, 0.14)))
    shape.paint(patch(walls[1], (0.2, 0.8), (0.25, 0.65)), HEADLAMP)
    shape.rod((0.44, -0.36, 1.05), (0.44, 0.36, 1.05), (0.025, 0.025), TRIM, sides=4)
    if shirt:
        _rider(shape, 0.85, shirt)
    return shape.mesh()


@cache
def dog() -> Mesh:
    shape, fur = Builder(), (150, 105, 60)
    shape.layer = (0, 0.3)
    for x, y in ((-0.25, -0.07), (-0.2, 0.07), (0.18, -0.07), (0.24, 0.07)):
        shape.rod((x, y, 0), (x * 0.9, y, 0.35), (0.025, 0.04), fur, sides=4)
    shape.layer = (0.3, 0.65)
    shape.rod((-0.3, 0, 0.4), (0.28, 0, 0.42), (0.1, 0.12), fur)
    shape.rod((0.26, 0, 0.58), (0.5, 0, 0.54), (0.09, 0.04), tint(fur, 0.8))
    shape.rod((-0.3, 0, 0.45), (-0.46, 0, 0.62), (0.025, 0.015), fur, sides=4)
    return shape.mesh()


@cache
def cone() -> Mesh:
    shape = Builder()
    shape.block((-0.2, 0.2), (-0.2, 0.2), (0, 0.04), TRIM)
    walls = shape.rod((0, 0, 0.04), (0, 0, 0.75), (0.16, 0.03), ORANGE, sides=10)
    shape.paint([patch(wall, (0, 1), up) for wall in walls for up in ((0.32, 0.45), (0.6, 0.78))], tint(WHITE, 1.2))
    return shape.mesh()


@cache
def barrier() -> Mesh:
    """As in nuScenes, a barrier's long side is its width."""
    shape = Builder()
    walls = shape.block((-0.25, 0.25), (-1, 1), (0, 0.95), WHITE, top=((-0.08, 0.08), (-1, 1)))
    shape.paint([patch(wall, (u, u + 0.2), (0.15, 1)) for wall in walls[[1, 3]] for u in (0, 0.4, 0.8)], (215, 45, 35))
    shape.paint([patch(wall, (0, 1), (0, 0.15)) for wall in walls], (150, 150, 148))
    return shape.mesh()


@cache
def rack() -> Mesh:
    """A rail for front wheels."""
    shape = Builder()
    for y in (-1.4, -0.45, 0.45, 1.4):
        shape.rod((0.95, y, 0), (0.95, y, 0.75), (0.03, 0.03), METAL)
    shape.rod((0.95, -1.45, 0.78), (0.95, 1.45, 0.78), (0.03, 0.03), METAL)
    return shape.mesh()
