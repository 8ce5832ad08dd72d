"""Greedy matching: each prediction, best first, takes the nearest ground truth that is still free."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import Array


def rank(scores: ArrayLike) -> Array:
    """The rows (N,) from the highest score to the lowest. Among equal scores the later row goes first."""
    return np.argsort(scores, kind="stable")[::-1]


def center_distances(predicted: Array, truth: Array) -> Array:
    """The distance on the ground from each predicted centre (P, 3) to each true one (G, 3). (P, G)."""
    offset = predicted[:, None, :2] - truth[None, :, :2]
    return np.sqrt((offset**2).sum(axis=2))


def match(
    predicted: Array,
    truth: Array,
    thresholds: Sequence[float],
    predicted_group: ArrayLike = 0,
    truth_group: ArrayLike = 0,
) -> Array:
    """For each threshold, the row of `truth` (G, 2 or 3) that each of `predicted` (P, 2 or 3) takes, or −1. (T, P).

    The predictions are ranked already. Only centres with the same group number, one per sample and class, can match.
    """
    pairs, distance = _near_pairs(predicted, truth, max(thresholds), predicted_group, truth_group)
    return np.array([_greedy(pairs[:, distance < limit], len(predicted), len(truth)) for limit in thresholds])


def nearby_in_x(points: Array, others: Array, reach: float, group: ArrayLike, other_group: ArrayLike) -> Array:
    """The rows of all pairs of a point and another of its group whose x differs by `reach` at most. (2, M)."""
    # Complex numbers sort by their real part first. So the others of one group that are near in x form a run.
    keys = np.asarray(other_group) + 1j * others[:, 0]
    by_key = np.argsort(keys)
    own_keys, margin = np.asarray(group) + 1j * points[:, 0], 1j * (reach + 1e-6)
    first, stop = (np.searchsorted(keys[by_key], own_keys + shift) for shift in (-margin, margin))
    count = stop - first
    rows = np.repeat(np.arange(len(points)), count)
    return np.array([rows, by_key[np.arange(len(rows)) + np.repeat(stop - np.cumsum(count), count)]])


def _near_pairs(
    predicted: Array, truth: Array, reach: float, predicted_group: ArrayLike, truth_group: ArrayLike
) -> tuple[Array, Array]:
    """The pairs (2, M) of one group that are within `reach`, and their distances, in the order of preference."""
    p, g = nearby_in_x(predicted, truth, reach, predicted_group, truth_group)
    dx, dy = predicted[p, 0] - truth[g, 0], predicted[p, 1] - truth[g, 1]
    distance = np.sqrt(dx * dx + dy * dy)  # np.hypot would round differently from the devkit
    near = np.flatnonzero(distance < reach)
    near = near[np.lexsort((g[near], distance[near], p[near]))]
    return np.array([p[near], g[near]]), distance[near]


def _greedy(pairs: Array, predictions: int, truths: int) -> Array:
    """What the plain loop over predictions gives, in a few rounds over all pairs at once."""
    partner, taken = np.full(predictions, -1), np.zeros(truths, dtype=bool)
    p, g = pairs
    while len(p):
        # A prediction's first choice is final if no better prediction could still want the same ground truth.
        best_suitor = np.full(truths, predictions)
        np.minimum.at(best_suitor, g, p)
        final = (np.diff(p, prepend=-1) != 0) & (best_suitor[g] == p)
        partner[p[final]], taken[g[final]] = g[final], True
        still_open = (partner[p] < 0) & ~taken[g]
        p, g = p[still_open], g[still_open]
    return partner
