"""Casting rays into the world."""

import numpy as np

from ...geometry import Array, wrap_angle
from .world import Thing


def cast(things: list[Thing], eye: Array, directions: Array) -> tuple[Array, Array, Array]:
    """Follow rays (R, 3) from `eye` to the first solid face.

    Returns how many lengths of its direction each ray travels (inf for a miss), the index of the thing that it hits
    (−1 for a miss), and that face's brightness from 0 to 255.
    """
    faces = [
        (thing, facing[thing.mesh.solid[facing]])
        for thing in things
        for facing in [thing.mesh.facing(thing.local(eye))]
    ]
    quads = np.concatenate([thing.quads(some) for thing, some in faces]) - eye
    brightness = np.concatenate([thing.mesh.colors[some].mean(axis=1) for thing, some in faces])
    owner = np.repeat(np.arange(len(things)), [len(some) for _, some in faces])
    # The planes through the eye and each edge fence in the rays that meet a face.
    fences = np.cross(np.roll(quads, -1, axis=1), quads)
    face, ray = _same_bearing(quads, fences, directions)
    for edge in range(4):
        within = np.einsum("pi,pi->p", fences[:, edge].take(face, axis=0), directions.take(ray, axis=0)) >= -1e-9
        face, ray = face[within], ray[within]
    normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])[face]
    travel = np.einsum("pi,pi->p", normals, quads[face, 0]) / np.einsum("pi,pi->p", normals, directions[ray])
    first = np.full(len(directions), np.inf)
    np.minimum.at(first, ray, travel)
    hit = np.full(len(directions), -1)
    nearest = travel == first[ray]
    hit[ray[nearest]] = face[nearest]
    return first, np.where(hit < 0, -1, owner[hit]), brightness[hit]


def _same_bearing(quads: Array, fences: Array, directions: Array) -> tuple[Array, Array]:
    """The pairs of a face and a ray that overlap when seen from above."""
    bearing = np.arctan2(directions[:, 1], directions[:, 0])
    order = np.argsort(bearing)
    twice_round = np.concatenate([bearing[order], bearing[order] + 2 * np.pi])
    corners = np.arctan2(quads[..., 1], quads[..., 0])
    spread = wrap_angle(corners - corners[:, :1])
    low = wrap_angle(corners[:, 0] + spread.min(axis=1))
    start, stop = np.searchsorted(twice_round, [low, low + np.ptp(spread, axis=1)])
    all_round = (fences[..., 2] >= 0).all(axis=1) | (fences[..., 2] <= 0).all(axis=1)  # right above or below the eye
    count = np.where(all_round, len(order), stop - start)
    place = np.arange(count.sum()) - np.repeat(np.cumsum(count) - count - start, count)
    return np.repeat(np.arange(len(quads)), count), order[place % len(order)]
