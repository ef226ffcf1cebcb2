"""The second stage: its features, the photo's own colours and the network."""

import numpy as np
import pytest
from scipy import stats

from probvision.skin.context import CONTEXT_FEATURES, context_features, own_colour_log_odds
from probvision.skin.network import Network


@pytest.mark.parametrize("log_ratio", [-1e6, 0, 1e6])
def test_the_features_of_a_blank_strip_are_finite(log_ratio):
    features = context_features(np.ones((1, 40, 5)), np.full((1, 40), log_ratio))
    assert features.shape == (1, 40, CONTEXT_FEATURES)
    assert np.isfinite(features).all()


def test_each_colour_gets_the_odds_of_its_pixels_votes():
    image = np.full((100, 300, 3), (200, 150, 120), dtype=np.uint8)
    image[:, 200:] = (40, 90, 200)
    probability = np.repeat([[1.0, 0.5, 0.2]] * 100, 100, axis=1)
    odds = np.exp(own_colour_log_odds(image, probability))
    assert odds[0, [0, 150, 250]] == pytest.approx([3, 3, 0.25], rel=0.01)


def test_the_network_learns_a_curved_likelihood_ratio_without_the_prior():
    rng = np.random.default_rng(0)
    positive = rng.random(60_000) < 0.2
    x = np.where(positive, rng.normal(110, 10, 60_000), rng.normal(100, 30, 60_000))
    network = Network.fit(x[:, None].astype(np.float32), positive)
    points = np.array([92.0, 100, 110, 125])
    expected = stats.norm.logpdf(points, 110, 10) - stats.norm.logpdf(points, 100, 30)
    assert network.log_ratio(points[:, None]) == pytest.approx(expected, abs=0.25)
