import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nuscenes.utils.geometry_utils import transform_matrix
from pyquaternion import Quaternion

from nbhelpers import geometry as g

quats = st.tuples(*[st.floats(-1, 1)] * 4).filter(lambda q: np.linalg.norm(q) > 0.1)
points = st.tuples(*[st.floats(-1000, 1000)] * 3)
transforms = st.builds(g.transform, quats, points)


def close(first, second):
    np.testing.assert_allclose(first, second, rtol=0, atol=1e-9)


def test_a_quarter_turn_by_hand():
    turned = g.transform(g.quaternion_from_yaw(np.pi / 2), [10, 0, 1])
    close(g.transform_points(turned, [[1, 0, 0], [0, 2, 0]]), [[10, 1, 1], [8, 0, 1]])
    close(g.transform_directions(turned, [1, 0, 0]), [0, 1, 0])
    close(g.invert(turned)[:3, 3], [0, 10, -1])
    close(g.heading(turned[:3, :3]), np.pi / 2)


def test_wrapping_by_hand():
    close(g.wrap_angle([350, -190, 180, -180, 10], period=360), [-10, 170, -180, -180, 10])


@given(quats, points)
def test_a_transform_and_its_inverse_equal_the_devkits(quat, translation):
    ours, unit = g.transform(quat, translation), Quaternion(quat).normalised
    close(ours, transform_matrix(translation, unit))
    close(g.invert(ours), transform_matrix(translation, unit, inverse=True))


@given(quats, quats)
def test_quaternions_multiply_like_their_matrices(second, first):
    product = g.quaternion_product(second, first)
    close(product, (Quaternion(second) * Quaternion(first)).elements)
    close(g.rotation_matrix(product), g.rotation_matrix(second) @ g.rotation_matrix(first))


@given(st.lists(quats, min_size=1, max_size=4))
def test_matrices_turn_back_into_quaternions(stack):
    matrices = g.rotation_matrix([*stack, (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)])  # half turns are the hard case
    back = g.quaternion_from_matrix(matrices)
    close(g.rotation_matrix(back), matrices)
    assert (back[:, 0] >= 0).all()


@given(transforms, transforms, points)
def test_composing_is_one_move_after_the_other(c_from_b, b_from_a, point):
    close(
        g.transform_points(c_from_b @ b_from_a, point),
        g.transform_points(c_from_b, g.transform_points(b_from_a, point)),
    )
    close(g.transform_points(g.invert(b_from_a), g.transform_points(b_from_a, point)), point)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: g.rotation_matrix([0, 0, 0, 0]), "zero length"),
        (lambda: g.rotation_matrix([1, 0, 0]), r"shape \(\.\.\., 4\)"),
        (lambda: g.transform_points(np.eye(4), np.zeros((3, 7))), r"pass its `\.T`"),
        (lambda: g.transform_points(np.eye(3), np.zeros(3)), r"shape \(4, 4\)"),
        (lambda: g.invert(np.diag([2, 1, 1, 1])), "stretches"),
        (lambda: g.invert(np.diag([1, -1, 1, 1])), "mirrors"),
        (lambda: g.invert(g.transform([1, 0, 0, 0], [1, 2, 3]).T), "transposed"),
        (lambda: g.invert(np.full((4, 4), np.nan)), "[Nn]ot a rigid|NaN"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
