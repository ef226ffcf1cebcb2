"""The kernel, and the checks on a prior."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

from probvision.curves import Prior


@given(st.floats(0, 200), st.floats(0, 200))
def test_the_kernel_sums_the_nudges_that_two_places_share(t, other):
    shared, _ = integrate.quad(lambda a: (t - a) * (other - a), 0, min(t, other))
    kernel = Prior(smoothness=0.004, rate=0.3).kernel([t], [other])
    assert kernel.item() == pytest.approx(0.3 * t * other + 0.004 * shared)


def test_roughness_adds_the_covariance_of_a_random_walk():
    steps = np.tril(np.ones((6, 6))) * np.sqrt(0.3 * 2.5)  # each sums the steps so far
    t = 2.5 * np.arange(1, 7)
    added = Prior(roughness=0.3).kernel(t, t) - Prior().kernel(t, t)
    assert added == pytest.approx(steps @ steps.T)


def test_the_kernel_refuses_a_place_before_the_start():
    with pytest.raises(ValueError, match="t ≥ 0"):
        Prior().kernel([3], [2, -1])


def test_a_prior_round_trips(tmp_path):
    prior = Prior(0.046, np.float32(1.5), 14, 1.1, mean=np.array([3, -20, 0.5]), roughness=0.2)
    prior.save(tmp_path / "prior.npz")
    assert Prior.load(tmp_path / "prior.npz") == prior
    assert prior == Prior(0.046, 1.5, 14, 1.1, (3, -20, 0.5), 0.2)


def test_a_prior_saved_without_roughness_is_smooth(tmp_path):
    fields = {"smoothness": 0.046, "rate": 1.5, "offset": 14, "noise": 1.1, "mean": [3, -20, 0.5]}
    layout = json.dumps({"kind": "Prior", "fields": fields})
    np.savez(tmp_path / "prior.npz", kind="Prior", format=1, layout=layout)
    assert Prior.load(tmp_path / "prior.npz") == Prior(**fields, roughness=0)


@pytest.mark.parametrize(
    "values", [{"rate": 0}, {"noise": np.nan}, {"mean": (1, 2)}, {"roughness": -1}]
)
def test_an_impossible_prior_is_refused(values):
    with pytest.raises(ValueError, match="variance"):
        Prior(**values)
