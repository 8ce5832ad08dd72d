"""Buildings, trees and street furniture."""

from functools import cache

import numpy as np

from ...geometry import Array
from .mesh import Builder, Mesh, patch, tint
from .vehicles import GLASS, TRIM, WHITE

BUILDING_SIDE = 16.0
_WALLS = (
    (172, 96, 72),
    (222, 205, 172),
    (148, 84, 68),
    (196, 196, 192),
    (214, 170, 120),
    (150, 164, 174),
    (232, 226, 212),
)
_SIGNS = ((30, 90, 70), (150, 35, 40), (35, 65, 120), (205, 140, 30), (50, 50, 55))


def _upper_floors(
    shape: Builder, wall: Array, height: float, bays: int, width: float, rng: np.random.Generator
) -> None:
    panes = [
        patch(wall, ((bay + 0.5 - width / 2) / bays, (bay + 0.5 + width / 2) / bays), (z / height, (z + 1.9) / height))
        for z in np.arange(4.9, height - 2.5, 3.2)
        for bay in range(bays)
    ]
    shape.paint([patch(pane, (-0.08, 1.08), (-0.09, 1.05)) for pane in panes], WHITE)
    sky_in_glass = rng.uniform(0, 1, (len(panes), 1)) ** 2
    shape.paint(panes, GLASS + sky_in_glass * (70, 90, 105))
    shape.paint([patch(pane, (0.475, 0.525), (0, 1)) for pane in panes], tint(WHITE, 0.85))


def _shops(shape: Builder, wall: Array, height: float, rng: np.random.Generator) -> None:
    for across in ((0.04, 0.47), (0.53, 0.96)):
        front = patch(wall, across, (0, 3.6 / height))
        shape.paint(front, _SIGNS[rng.integers(len(_SIGNS))])
        windows = [patch(front, span, (0.16, 0.74)) for span in ((0.03, 0.37), (0.39, 0.73))]
        shape.paint([*windows, patch(front, (0.78, 0.95), (0.04, 0.74))], tint(GLASS, 1.25))
        shape.paint([patch(window, (0, 1), (0.62, 1)) for window in windows], tint(GLASS, 2.0))
        letters = np.cumsum(rng.choice([0.05, 0.05, 0.08], 7)) + 0.24
        shape.paint([patch(front, (u, u + 0.034), (0.82, 0.93)) for u in letters], WHITE)


@cache
def building(style: int) -> Mesh:
    rng, shape, half = np.random.default_rng(style), Builder(), BUILDING_SIDE / 2
    color, height = _WALLS[style % len(_WALLS)], 4.8 + 3.2 * int(rng.choice([1, 2, 2, 3, 3, 4, 5]))
    bays, width = int(rng.integers(4, 7)), rng.uniform(0.42, 0.62)
    for wall in shape.block((-half, half), (-half, half), (0, height), color):
        shape.paint(patch(wall, (0, 1), (0, 4 / height)), tint(color, 0.8))
        shape.paint(
            [patch(wall, (0, 1), (z / height, (z + 0.25) / height)) for z in (4, height - 0.25)], tint(WHITE, 0.9)
        )
        shape.paint(patch(wall, (0, 1), (1 - 0.55 / height, 1 - 0.25 / height)), tint(color, 0.6))
        _upper_floors(shape, wall, height, bays, width, rng)
        _shops(shape, wall, height, rng)
    return shape.mesh()


@cache
def tree(style: int) -> Mesh:
    rng, shape = np.random.default_rng(style), Builder()
    shape.rod((0, 0, 0), (0, 0, 3.4), (0.2, 0.13), (96, 74, 54))
    shape.layer = (3.4, 8)
    green = np.array([(84, 132, 52), (104, 146, 56), (68, 118, 62)][style % 3])
    for turn, up in enumerate(np.linspace(0, 1, 7)):
        radius, out = rng.uniform(0.95, 1.2), 0.75 * (1 - up**3)
        center = np.array([out * np.cos(2.4 * turn), out * np.sin(2.4 * turn), 3.9 + 2.3 * up])
        shade = green * (0.85 + 0.3 * up)
        shape.ball(center, radius, shade, sides=6)
        # Tufts of leaves break up the flat faces and the outline.
        outward = rng.normal(size=(34, 1, 3))
        outward /= np.linalg.norm(outward, axis=2, keepdims=True)
        along = np.cross(outward, rng.normal(size=(34, 1, 3)))
        along *= 0.3 / np.linalg.norm(along, axis=2, keepdims=True)
        across = 0.7 * np.cross(outward, along)
        tufts = center + 0.92 * radius * outward + np.concatenate([along, across, -along, -across], axis=1)
        shape.paint(tufts, shade * rng.uniform(0.75, 1.3, (34, 1)))
    return shape.mesh()


@cache
def street_lamp() -> Mesh:
    shape = Builder()
    shape.rod((0, 0, 0), (0, 0, 1), (0.13, 0.09), TRIM)
    shape.rod((0, 0, 1), (0, 0, 5), (0.07, 0.05), TRIM)
    shape.rod((0, 0, 5), (0, 0, 5.5), (0.12, 0.24), (330, 325, 290))
    shape.rod((0, 0, 5.5), (0, 0, 5.75), (0.3, 0.03), TRIM)
    return shape.mesh()


@cache
def give_way_sign() -> Mesh:
    shape = Builder()
    shape.rod((0, 0, 0), (0, 0, 2.3), (0.04, 0.04), (140, 143, 148))
    plate = np.array([[0, 0, -0.5], [0, 0.45, 0.27], [0, -0.45, 0.27]])
    shape.loft([plate + (x, 0, 2.75) for x in (-0.02, 0.02)], (140, 143, 148))
    shape.paint(plate + (0.02, 0, 2.75), (270, 40, 35))
    shape.paint(plate * 0.6 + (0.02, 0, 2.75), tint(WHITE, 1.3))
    return shape.mesh()
