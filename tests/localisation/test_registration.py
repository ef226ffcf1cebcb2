from itertools import islice

import cv2
import numpy as np
import pytest

from probvision.course import datasets
from probvision.geometry.homography import project
from probvision.image import resize, to_grey
from probvision.localisation import Orb, Pairs, align, ransac_steps, register
from probvision.localisation.judging import implausible

PHOTO = to_grey(datasets.photo("astronaut"))[:400]
TILT = np.array([[0.5, -0.6, 290], [0.55, 0.6, -20], [-3e-4, 4e-4, 1]])
POINTS = np.array([[100.0, 100], [400, 80], [256, 200], [380, 330]])


def test_ransac_and_em_find_the_few_right_matches():
    rng = np.random.default_rng(0)
    source, target = rng.uniform(0, [500, 400], (2, 100, 2))
    target[:35] = project(TILT, source[:35]) + rng.normal(0, 1, (35, 2))
    pairs = Pairs(source, target, noise=1.5, area=2e5)
    scores = [best.score for _, best in islice(ransac_steps(pairs), 400)]
    *_, (_, best) = islice(ransac_steps(pairs), 400)
    refined = pairs.refined(best.homography)
    assert (np.diff(scores) >= 0).all()
    assert pairs.score(refined) > best.score
    assert (pairs.odds(refined) > 1).tolist() == [True] * 35 + [False] * 65
    peer = cv2.findHomography(source[:35], target[:35])[0]
    assert project(refined, POINTS) == pytest.approx(project(peer, POINTS), abs=0.3)


def test_a_tilted_hazy_view_is_registered_to_a_fraction_of_a_pixel():
    view = cv2.warpPerspective(PHOTO, TILT, (560, 480)) * (0.25 / 255) + 0.6
    assert project(register(PHOTO, view), POINTS) == pytest.approx(project(TILT, POINTS), abs=0.3)


def test_pictures_of_very_different_sizes_keep_their_own_pixels():
    found = register(resize(PHOTO, 512 * 6, 400 * 6), PHOTO[50:, 30:])
    assert project(found, 6 * POINTS + 2.5) == pytest.approx(POINTS - [30, 50], abs=0.2)


def test_unrelated_mirrored_blank_and_tiny_pictures_get_nothing():
    others = [*datasets.scenes()[::4], PHOTO[::-1], PHOTO * 0, PHOTO[:9, :9]]
    assert [register(other, PHOTO) for other in others] == [None] * len(others)


def test_a_shared_logo_is_not_a_shared_place():
    a, b = (to_grey(datasets.photo(name))[:300, :450].copy() for name in ("coffee", "cat"))
    a[20:120, 20:130] = b[150:250, 200:310] = PHOTO[40:140, 170:280]
    found = align(Orb()(a), Orb()(b))
    assert found.reason
    assert (np.hypot(*(found.matches.target - found.matches.source - [180, 130]).T) < 3).sum() > 20


def test_a_place_that_occurs_twice_is_ambiguous():
    rng = np.random.default_rng(0)
    twice = (np.hstack([PHOTO, PHOTO]) + rng.normal(0, 6, (400, 1024))).clip(0, 255)
    assert (
        "two different places" in align(Orb()(PHOTO[50:350, 60:400]), Orb(4000)(twice / 255)).reason
    )


@pytest.mark.parametrize(
    ("matrix", "word"),
    [
        (np.diag([-1.0, 1, 1]), "mirrored"),
        (np.diag([1, 0.1, 1]), "squashed"),
        (np.array([[1, 0, 0], [0, 1, 0], [-0.003, 0, 1]]), "horizon"),
    ],
)
def test_impossible_outlines_are_named(matrix, word):
    assert word in implausible(matrix, POINTS)
    assert implausible(TILT, POINTS) == ""
