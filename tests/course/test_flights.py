import hashlib
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
from scipy import ndimage

from probvision.course.datasets import places
from probvision.course.own_data.flight import open_photos
from probvision.course.simulated import flight_trials, flights
from probvision.geometry.homography import project
from probvision.localisation import GeoMap, Orb, align, metres_from

GROUND = places.las_vegas()


def test_the_pictures_and_bounds_are_those_that_the_notebook_was_run_on():
    pixels = b"".join(image.tobytes() for image in (GROUND.image, *places.graffiti()[:2]))
    assert hashlib.sha256(pixels).hexdigest()[:16] == "b0a91252cec13e3e"
    assert GROUND.bounds.tolist() == [36.1423377, -115.2338076, 36.1388277, -115.2302976]


def test_the_graffiti_s_homography_lays_the_first_photo_on_the_second():
    first, second, homography = places.graffiti()
    warped, middle = cv2.warpPerspective(first, homography, (800, 640)), np.s_[150:450, 250:500]
    assert np.corrcoef(warped[middle].ravel(), second[middle].ravel())[0, 1] > 0.9


@pytest.mark.parametrize("scale", [0.6, 1.5])
def test_a_clean_photo_shows_what_its_homography_says_to_a_fraction_of_a_pixel(scale):
    view = flights.Shot((600, 710), 50, scale, 25, light=0, noise=0, size=(200, 150)).of(GROUND)
    x, y = project(view.homography, np.dstack(np.meshgrid(range(200), range(150)))).T

    def misfit(dx, dy):
        return np.std(
            view.photo.T - ndimage.map_coordinates(GROUND.image, [y + dy, x + dx], float, 1)
        )

    assert misfit(0, 0) < min(misfit(*shift) for shift in 0.1 * np.vstack([np.eye(2), -np.eye(2)]))


def test_heading_is_clockwise_from_north_and_a_level_photo_is_square_on_the_ground():
    view = flights.Shot((600, 710), heading=90, size=(201, 151)).of(GROUND)
    spots = GROUND.to_degrees(project(view.homography, [[100, 75], [100, 25], [150, 75]]))
    expected = [[0, 0], [13.49, 0], [0, -13.49]]  # 50 pixels of √(0.243 × 0.2996) m
    assert metres_from(view.place, spots) == pytest.approx(np.array(expected), abs=0.01)


def test_keypoints_fail_on_views_from_another_year_but_edges_stay_where_the_truth_says():
    (features,) = GeoMap.of(GROUND).features
    accepted = 0
    misplacements = []
    for seed in range(8):
        shot = flights.Shot((330 + 85 * seed, 950 - 80 * seed), 47 * seed, mismatch=1)
        photo = shot.of(GROUND, seed).photo
        accepted += align(Orb()(photo), features).accepted
        clean = replace(shot, mismatch=0, light=0, noise=0).of(GROUND).photo
        edges, clean_edges = (
            ndimage.gaussian_gradient_magnitude(image, 2, np.float32) for image in (photo, clean)
        )
        fits = cv2.matchTemplate(clean_edges, edges[40:-40, 40:-40], cv2.TM_CCOEFF_NORMED)
        misplacements.append(np.subtract(np.unravel_index(fits.argmax(), fits.shape), 40))
    assert accepted <= 1
    assert np.abs(misplacements).max() <= 6  # pixels, of 0.27 m


def test_a_plot_repeats_up_to_the_edge_and_the_rest_is_left_alone():
    plot = flights.part(GROUND, 40, 90, 70, 50)
    built = flights.repeated(GROUND, plot, 1100, 200, across=4, down=3)
    rows, columns = np.nonzero(built.image != GROUND.image)
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (1100, 1299, 200, 349)
    assert np.array_equal(built.image[300:350, 1170:1240], plot.image)


def test_lost_satellites_spread_the_fixes_and_false_ranges_only_move_them():
    fixes = flight_trials.satellite_fixes()
    clear = fixes["open sky"]
    assert 1 < np.median(np.hypot(*clear.T)) < 2
    assert fixes["lost satellites"][:, 0].std() > 3 * clear[:, 0].std()  # across the street
    assert fixes["spoofing"] == pytest.approx(clear + np.array([14, 18]))
    assert fixes["multipath"].std(axis=0) == pytest.approx(clear.std(axis=0))
    assert np.hypot(*fixes["multipath"].mean(axis=0)) > 5


def test_features_have_near_partners_only_in_the_map_s_own_year():
    tile = flights.part(GROUND, 100, 500, 640, 600)
    geo_map = GeoMap.of(tile)
    nearer = []
    for mismatch in (0, 1):
        view = flights.Shot((320, 300), 120, size=(360, 270), mismatch=mismatch).of(tile)
        _, to_partner, to_stranger = flight_trials.partners(view, tile, geo_map)
        nearer.append(np.mean(to_partner < to_stranger))
    assert nearer[0] > 0.7
    assert nearer[1] < 0.2


@pytest.mark.parametrize("mercator", [None, False, "false"])
def test_a_map_whose_projection_is_unclear_is_asked_about_in_the_form_s_words(tmp_path, mercator):
    PIL.Image.fromarray(GROUND.image[:400, :400]).save(tmp_path / "map.bmp")
    wide_bounds = (61, 10, 60, 12.03)
    with pytest.raises(ValueError, match=r'mercator="yes" if .* mercator="no" if'):
        open_photos(tmp_path / "map.bmp", tmp_path / "map.bmp", wide_bounds, mercator, None)


def test_the_reader_s_answer_about_mercator_places_the_photo(tmp_path, capsys):
    PIL.Image.fromarray(GROUND.image[:400, :400]).save(tmp_path / "map.bmp")
    PIL.Image.fromarray(GROUND.image[50:350, 50:350]).save(tmp_path / "photo.bmp")
    halfway = np.degrees(np.arctan(np.sinh(np.arcsinh(np.tan(np.radians([61, 60]))).mean())))
    for answer, expected in [("no", 60.5), ("Yes", halfway), (True, halfway)]:
        open_photos(tmp_path / "photo.bmp", tmp_path / "map.bmp", (61, 10, 60, 12.03), answer, None)
        latitude = float(capsys.readouterr().out.split()[1].rstrip(","))
        assert latitude == pytest.approx(expected, abs=5e-4)
