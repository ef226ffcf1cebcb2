import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import correlate

from probvision.course import datasets
from probvision.course.datasets import places
from probvision.course.simulated import flights
from probvision.geometry import project
from probvision.localisation import Blocks, GeoMap, channels, correlation_map, find_peaks, templates
from probvision.localisation.describing import Pyramid

GEO_MAP = GeoMap.of(flights.part(places.las_vegas(), 0, 0, 1100, 700))
(SHEET,) = GEO_MAP.dense_sheets
CROP = SHEET.tile.image[200:440, 300:620]
FOOTPRINT = 400 * SHEET.pixel_metres
TO_SHEET = np.array([[1.0, 0, 300], [0, 1, 200], [0, 0, 1]])


@pytest.mark.parametrize("heading", [25, 205])  # the second is found by convolving with the first
def test_windowed_ffts_give_the_plain_correlation(heading):
    level = SHEET.level(45.0)  # several windows each way
    (template,) = templates(CROP, [heading])
    plain = sum(correlate(a, b, mode="same") for a, b in zip(level, template, strict=True))
    assert min(level.shape[1:]) > 160
    np.testing.assert_allclose(correlation_map(CROP, SHEET, heading, 45.0), plain, 0, atol=1e-5)


def test_turning_the_channels_is_describing_the_turned_photo():
    photo = datasets.photo("cat")[100:167, 150:240]  # the size to which it would be reduced
    upright = templates(photo, [20])
    assert abs(templates(np.rot90(photo), [110]) - upright).max() < 1e-3 * upright.max()


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(2, 40), st.integers(2, 40))
def test_edge_channels_ignore_which_side_is_brighter(seed, height, width):
    picture = np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)
    positive, negative = channels(picture), channels(255 - picture)
    assert abs(negative[:5] - positive[:5]).max() <= 5e-3
    assert abs(negative[5:] + positive[5:]).max() <= 5e-3


@pytest.mark.parametrize("turns", range(4))
def test_the_best_peak_is_the_true_pose(turns):
    photo = np.rot90(CROP, turns)
    best, *others = find_peaks(photo, SHEET, [FOOTPRINT / 1.3, FOOTPRINT])
    top_left = np.array([[300, 200], [619, 200], [619, 439], [300, 439]])[turns]
    assert project(best.homography, [0, 0]) == pytest.approx(top_left, abs=5)  # under a sample
    assert best.correlation > 2 * max(peak.correlation for peak in others)


def test_polishing_recovers_a_tilt():
    blocks = Blocks.of(CROP)
    homography = TO_SHEET @ [[1.02, 0.02, -5], [-0.01, 0.99, 4], [5e-5, 0, 1]]
    corners = np.array([[0, 0], [320, 0], [320, 240], [0, 240]])
    for _ in range(2):
        homography = blocks.polish(SHEET.pyramid, homography, reach=5)
    assert project(homography, corners) == pytest.approx(project(TO_SHEET, corners), abs=0.7)


def test_blocks_slide_as_by_brute_force():
    blocks = Blocks.of(CROP)
    height, width, _ = blocks.channels.shape
    view = SHEET.pyramid.view(TO_SHEET @ blocks.to_photo, (width, height), margin=2)
    found = blocks.log_likelihoods(SHEET.pyramid, TO_SHEET, reach=2)
    (x, y), side = blocks.corners[11], blocks.side
    block = blocks.channels[y : y + side, x : x + side]
    plain = correlate(view[y : y + side + 4, x : x + side + 4], block, mode="valid").ravel()
    assert found[11] / found[11].max() == pytest.approx(plain / plain.max(), abs=1e-4)


def test_a_straight_road_is_no_evidence_though_each_block_favours_it():
    road = np.tile(SHEET.tile.image[:700, 400:401], 1000)
    score, agreeing = Blocks.of(road[200:440, 300:620]).pose_score(Pyramid(road), TO_SHEET)
    assert agreeing.all()
    assert abs(score) < 2
    assert Blocks.of(CROP).pose_score(SHEET.pyramid, TO_SHEET)[0] > 100
