"""Axis and angle, the angle between two rotations, and tilt."""

import numpy as np
import pytest
from pyquaternion import Quaternion
from scipy.spatial.transform import Rotation

from nbhelpers import geometry


def test_axis_and_angle_by_hand():
    assert np.allclose(
        geometry.quaternion_from_axis_angle([0, 0, 7], -np.pi / 2), np.sqrt(0.5) * np.array([1, 0, 0, -1])
    )


def test_axis_and_angle_equal_pyquaternion():
    rng = np.random.default_rng(0)
    axes, angles = rng.normal(size=(50, 3)), rng.uniform(-7, 7, 50)
    theirs = [Quaternion(axis=axis, angle=angle).elements for axis, angle in zip(axes, angles, strict=True)]
    assert np.allclose(geometry.quaternion_from_axis_angle(axes, angles), theirs, atol=1e-12)


def test_one_axis_serves_many_angles_and_one_angle_many_axes():
    angles = np.linspace(-4, 4, 5)
    assert np.allclose(geometry.quaternion_from_axis_angle([0, 0, 1], angles), geometry.quaternion_from_yaw(angles))
    assert np.allclose(geometry.quaternion_from_axis_angle(np.eye(3), np.pi), np.eye(4)[1:])


def test_an_axis_of_zero_length_is_refused():
    with pytest.raises(ValueError, match="axis of zero length"):
        geometry.quaternion_from_axis_angle([0, 0, 0], 1)


def test_the_angle_between_rotations_equals_scipy():
    first, second = np.random.default_rng(0).normal(size=(2, 100, 4))
    turn = Rotation.from_quat(np.roll(first, -1, axis=1)).inv() * Rotation.from_quat(np.roll(second, -1, axis=1))
    assert np.allclose(geometry.angle_between(first, second), turn.magnitude(), atol=1e-9)


def test_a_quaternion_and_its_negative_are_no_turn_apart():
    quats = np.random.default_rng(0).normal(size=(100, 4))
    assert geometry.angle_between(quats, -quats).max() < 1e-7


def test_tilt_ignores_yaw():
    leaning = geometry.quaternion_from_axis_angle([1, 2, 0], 0.3)
    turned = geometry.quaternion_product(geometry.quaternion_from_yaw([0, 1, 2]), leaning)
    assert np.allclose(geometry.tilt(geometry.rotation_matrix(turned)), 0.3)
