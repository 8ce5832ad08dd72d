import numpy as np
import pytest

from nbhelpers import bevformer, draw, geometry


def test_a_panel_has_forward_up_and_right_to_the_right():
    colors = np.zeros((4, 4, 3))
    colors[3, 3] = (255, 0, 0)
    rows, columns = np.nonzero((np.array(draw.bev_panel(colors, "", size=200)) == (255, 0, 0)).all(axis=2))
    assert len(rows) == 50 * 50 and rows.max() < 100 and columns.min() > 200


@pytest.mark.parametrize("cells", [50, 150, 200])
def test_occupancy_covers_the_box(cells):
    covered = draw.occupancy(geometry.Boxes([[20, -10, 0]], [[6, 20, 2]], [[1, 0, 0, 0]]), cells)
    assert covered.sum() * (102.4 / cells) ** 2 == pytest.approx(120, rel=0.06)
    middle = np.average(bevformer.cell_centers(cells).reshape(-1, 2), axis=0, weights=covered.ravel())
    np.testing.assert_allclose(middle, [20, -10], atol=0.2)


def test_two_times_is_grey_where_they_agree():
    previous, present = np.full((2, 90, 90, 3), 80.0)
    previous[10, 10] = previous[50, 50] = present[50, 50] = 200
    both = draw.two_times(previous, present)
    assert both[10, 10, 0] > 2 * both[10, 10, 2] and np.ptp(both[50, 50]) < 1e-3


def test_an_overlay_takes_cameras_of_any_name(demo_data):
    info = bevformer.build_infos(demo_data, "scene-9003")[0]
    two = info | {"cams": {"nose": info["cams"]["CAM_FRONT"], "tail": info["cams"]["CAM_BACK"]}}
    with_boxes, without = draw.info_overlay(two), draw.info_overlay(two, boxes_lidar=bevformer.info_boxes(info)[:0])
    assert with_boxes.size == (644, 180) and with_boxes.tobytes() != without.tobytes()


def test_a_panel_of_the_road_ahead_moves_the_car_and_the_mark_down():
    def middle_of_white(**where):
        pixels = np.array(draw.bev_panel(np.zeros((4, 4, 3)), "", reach=10, size=200, mark_xy=(5, 0), **where))
        return np.argwhere((pixels[24:224, 52:252] == 255).all(axis=2)).mean(axis=0)

    np.testing.assert_allclose(middle_of_white(ahead=5) - middle_of_white(), [50, 0], atol=0.1)
