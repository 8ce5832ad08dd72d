"""Shapes made of convex parts, with flat colours painted on them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import Array

Color = tuple[float, float, float]  # RGB, 0 to 255
Span = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Mesh:
    """F flat faces in the shape's own frame: x forward, z up from the ground. A triangle repeats a corner."""

    quads: Array  # (F, 4, 3)
    normals: Array  # (F, 3), outwards
    colors: Array  # (F, 3)
    solid: Array  # (F,); False for paint, which rays and shadows ignore
    part_center: Array  # (F, 3)
    part_layer: Array  # (F, 2), a range of heights. Parts stand side by side within a layer, and layers are stacked.

    @cached_property
    def bounds(self) -> Array:
        """The lowest and the highest x, y and z. (2, 3)."""
        return np.array([self.quads.min(axis=(0, 1)), self.quads.max(axis=(0, 1))])

    @cached_property
    def _offsets(self) -> Array:
        return np.einsum("fi,fi->f", self.normals, self.quads[:, 0])

    def facing(self, eye: Array) -> Array:
        """The indices of the faces whose outside can be seen from `eye`."""
        return np.flatnonzero(self.normals @ eye > self._offsets)

    def back_to_front(self, faces: Array, eye: Array) -> Array:
        """Order `faces` so that painting them in turn leaves the nearest on top, and paint on its part."""
        low, high = self.part_layer[faces].T
        layer_gap = np.maximum(np.maximum(low - eye[2], eye[2] - high), 0)
        return faces[np.lexsort((-np.square(self.part_center[faces] - eye).sum(axis=1), -layer_gap))]


def fan(polygon: Array) -> Array:
    """Cut a convex polygon (n, 3) into quadrilaterals."""
    last = len(polygon) - 1
    return polygon[[[0, i, i + 1, min(i + 2, last)] for i in range(1, last, 2)]]


def circle(sides: int) -> Array:
    angle = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.stack([np.cos(angle), np.sin(angle)], axis=1)


def rectangle(x: Span, y: Span, z: float) -> Array:
    return np.array([[x[0], y[0], z], [x[1], y[0], z], [x[1], y[1], z], [x[0], y[1], z]])


def patch(wall: Array, across: Span, up: Span) -> Array:
    """A piece of the quadrilateral `wall`, whose first two corners are its lower edge. Spans run from 0 to 1."""
    u, v = np.array([across[0], across[1], across[1], across[0]])[:, None], np.repeat(up, 2)[:, None]
    return (1 - v) * ((1 - u) * wall[0] + u * wall[1]) + v * ((1 - u) * wall[3] + u * wall[2])


def tint(color: Color, factor: float) -> Color:
    red, green, blue = (min(255.0, channel * factor) for channel in color)
    return red, green, blue


class Builder:
    """Adds one convex part after another. `paint` goes on the latest part."""

    def __init__(self) -> None:
        self.layer: Span | None = None  # for the parts that follow; None gives each its own range of heights
        self._faces: list[tuple[Array, Array, bool, Array, Span]] = []

    def loft(self, rings: ArrayLike, color: Color | Array) -> Array:
        """The hull through parallel polygons (k, n, 3). Returns its walls ((k − 1)·n, 4, 3)."""
        rings = np.asarray(rings, dtype=float)
        bands = [np.stack([a, np.roll(a, -1, 0), np.roll(b, -1, 0), b], axis=1) for a, b in pairwise(rings)]
        quads = np.concatenate([*bands, fan(rings[0]), fan(rings[-1])])
        layer = self.layer or (rings[..., 2].min(), rings[..., 2].max())
        self._faces.append((quads, np.resize(color, (len(quads), 3)), True, rings.mean(axis=(0, 1)), layer))
        return np.concatenate(bands)

    def block(self, x: Span, y: Span, z: Span, color: Color, top: tuple[Span, Span] | None = None) -> Array:
        """A box, or a tapered one. Returns its right, front, left and back walls."""
        return self.loft([rectangle(x, y, z[0]), rectangle(*(top or (x, y)), z[1])], color)

    def rod(self, start: ArrayLike, end: ArrayLike, radii: Span, color: Color, sides: int = 6) -> Array:
        """A cylinder or a cone."""
        ends = np.array([start, end], dtype=float)
        across = np.linalg.svd(ends[1:] - ends[:1])[2][1:]
        return self.loft(
            [end + radius * circle(sides) @ across for end, radius in zip(ends, radii, strict=True)], color
        )

    def ball(self, center: ArrayLike, radii: ArrayLike, color: Color | Array, sides: int = 8) -> None:
        ring = np.pad(circle(sides), ((0, 0), (0, 1)))
        rings = [ring * np.cos(angle) + (0, 0, np.sin(angle)) for angle in np.radians([-65, -22, 22, 65])]
        self.loft(np.multiply(rings, radii) + center, color)

    def paint(self, polygons: ArrayLike, color: Color | Array) -> None:
        """Colour one convex polygon (n, 3), or many quadrilaterals (m, 4, 3), on the latest part's surface."""
        polygons = np.asarray(polygons, dtype=float)
        quads = fan(polygons) if polygons.ndim == 2 else polygons
        self._faces.append((quads, np.resize(color, (len(quads), 3)), False, *self._faces[-1][3:]))

    def mesh(self, scale: float = 1.0) -> Mesh:
        quads, colors, *per_part = zip(*self._faces, strict=True)
        solid, center, layer = (np.repeat(column, [len(group) for group in quads], axis=0) for column in per_part)
        corners = np.concatenate(quads)
        normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        inward = np.einsum("fi,fi->f", normals, corners.mean(axis=1) - center) < 0
        corners[inward] = corners[inward, ::-1]  # now counter-clockwise, seen from outside
        normals *= np.where(inward, -1, 1)[:, None] / np.linalg.norm(normals, axis=1, keepdims=True)
        return Mesh(corners * scale, normals, np.concatenate(colors), solid, center * scale, layer * scale)
