import numpy as np
import pytest

from nbhelpers import geometry as g

K = np.array([[1000, 0, 800], [0, 1000, 450], [0, 0, 1]])


def test_projection_by_hand():
    uv, depth, visible = g.project([[1, 0.5, 10], [9, 0, 10], [1, 0.5, -10], [0, 0, 0]], K, (1600, 900))
    np.testing.assert_array_equal(uv, [[900, 500], [1700, 450], [np.nan] * 2, [np.nan] * 2])
    assert depth.tolist() == [10, 10, -10, 0]
    assert visible.tolist() == [True, False, False, False]


def test_the_borders_and_the_least_depth_are_outside():
    points = [[-8, 0, 10], [8, 0, 10], [0, -4.5, 10], [0, 4.5, 10], [0, 0, 1], [0, 0, 1.01]]
    assert g.project(points, K, (1600, 900), min_depth=1).visible.tolist() == [False] * 5 + [True]


def test_a_segment_through_the_camera_plane_is_cut_not_mirrored():
    crossing, behind = [[1, 0, 10], [1, 0, -10]], [[1, 0, -1], [1, 0, -2]]
    uv = g.project_segments([crossing, crossing[::-1], behind], K, near=1)
    np.testing.assert_allclose(uv[:2], [[[900, 450], [1800, 450]], [[1800, 450], [900, 450]]])
    assert np.isnan(uv[2]).all()


def test_views_by_hand():
    assert g.field_of_view(800, 1600) == pytest.approx(np.pi / 2)
    assert g.viewing_direction([[1, 0, 0], [0, 0, 1], [0, -1, 0]]) == pytest.approx(np.pi / 2)
    np.testing.assert_allclose(g.view_edges(0, [[1000, 0, 1000], [0, 1000, 0], [0, 0, 1]], 1000), [0, np.pi / 4])
    overlaps = g.ring_overlaps(np.radians([[-70, 70], [50, 190], [-160, -50]]))
    np.testing.assert_allclose(np.degrees(overlaps), [20, -10, 20])
