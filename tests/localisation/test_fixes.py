import json
from dataclasses import replace

import numpy as np
import pytest

from probvision.course import datasets
from probvision.course.datasets import places
from probvision.course.simulated import flights
from probvision.localisation import Fix, GeoMap, Orb, Tile, align, locate, save_geojson

GROUND = flights.part(places.las_vegas(), 0, 0, 900, 700)
NORTH, WEST, DEGREES = 36.1423377, -115.2338076, 2.7e-6  # from the GeoTIFF's tags
CROP = GROUND.image[200:440, 300:620]
AROUND_CROP = flights.part(GROUND, 290, 190, 340, 260)  # a refusal searches all of its map
CROP_CENTRE = np.array([NORTH - 320 * DEGREES, WEST + 460 * DEGREES])


@pytest.fixture(scope="module")
def geo_map():
    return GeoMap.of(GROUND, accuracy=0)


@pytest.fixture(scope="module")
def small_map():
    return GeoMap.of(AROUND_CROP)


def error(fix, place):
    assert fix, fix.reason
    return np.hypot(*fix.offset(place))


@pytest.mark.parametrize("turns", range(4))
def test_a_turned_crop_has_the_place_and_heading_worked_out_by_hand(geo_map, turns):
    fix = locate(np.rot90(CROP, turns), geo_map)
    assert error(fix, CROP_CENTRE) < 0.05
    assert (fix.heading - 90 * turns + 180) % 360 == pytest.approx(180, abs=0.2)
    corners = [NORTH, WEST] + DEGREES * np.array(
        [[-200, 300], [-200, 620], [-440, 620], [-440, 300]]
    )
    assert fix.outline == pytest.approx(np.roll(corners, -turns, axis=0), abs=DEGREES / 2)


def test_a_tilted_photo_s_centre_is_not_the_mean_of_its_corners(geo_map):
    view = flights.Shot((450, 350), 250, 0.8, tilt=35).of(GROUND)
    fix = locate(view.photo, geo_map)
    assert error(fix, view.place) < 0.1
    assert error(fix, fix.outline.mean(axis=0)) > 5
    assert fix.heading == pytest.approx(250, abs=0.2)


def test_the_registration_s_own_covariance_is_of_about_the_right_size(geo_map):
    squares = []
    for seed in range(20):
        view = flights.random_shot(GROUND, seed, (320, 240)).of(GROUND, seed)
        found = align(Orb()(view.photo), geo_map.features[0])
        assert found.accepted
        fix = Fix.of(found, geo_map.sheets[0], np.array([320, 240]), "keypoints", 0)
        offset = fix.offset(view.place)
        squares.append(offset @ np.linalg.solve(fix.covariance, offset))
    assert 0.4 < np.mean(squares) < 4  # 2 for an exact normal


def test_no_fix_claims_more_than_the_map_can_support(geo_map):
    assert locate(CROP, geo_map).uncertainty == pytest.approx(0.27, abs=0.01)  # one pixel
    assert locate(CROP, GeoMap.of(GROUND)).uncertainty == pytest.approx(5, abs=0.02)
    assert locate(CROP, replace(geo_map, accuracy=12)).uncertainty == pytest.approx(12, abs=0.02)
    with pytest.raises(ValueError, match="accuracy"):
        replace(geo_map, accuracy=-1)


def test_the_region_is_an_ellipse_in_metres_east_and_north(geo_map):
    fix = replace(locate(CROP, geo_map), covariance=np.diag([9.0, 1]))
    assert fix.uncertainty == pytest.approx(3 * 2.4477, abs=1e-3)
    assert fix.covers(CROP_CENTRE + np.array([0, 7 / 90_000]))
    assert not fix.covers(CROP_CENTRE + np.array([3 / 111_000, 0]))


@pytest.mark.parametrize("overlap", [0, 150])
def test_a_photo_across_four_tiles_is_fixed(overlap):
    boxes = [
        (x, y, 450 + overlap, 350 + overlap) for x in (0, 450 - overlap) for y in (0, 350 - overlap)
    ]
    tiles = [flights.part(GROUND, *box) for box in boxes]
    assert error(locate(CROP, GeoMap.of(tiles)), CROP_CENTRE) < 0.05


def test_two_sheets_are_rivals_only_if_they_disagree(geo_map):
    assert locate(CROP, GeoMap(2 * geo_map.sheets, 2 * geo_map.features))
    twins = GeoMap.of([AROUND_CROP, Tile(AROUND_CROP.image, AROUND_CROP.bounds + 0.5)])
    assert "two different places" in locate(CROP, twins).reason


def test_a_place_that_fits_much_less_well_is_no_rival():
    half_rebuilt = GROUND.image.copy()
    half_rebuilt[:, 460:] = half_rebuilt[::-1, 460:]
    twins = GeoMap.of([Tile(half_rebuilt, GROUND.bounds + 0.01), GROUND])
    fix = locate(CROP, twins)
    assert error(fix, CROP_CENTRE) < 0.05
    assert 0.2 < fix.runner_up / fix.score < 0.6


def test_a_photo_whose_corners_are_beyond_the_horizon_is_refused(geo_map, monkeypatch):
    fix = locate(CROP, geo_map)
    leaning = fix.registration.homography @ [[1, 0, 0], [0, 1, 0], [0, -1 / 200, 1]]
    found = replace(fix.registration, homography=leaning)
    candidate = Fix.of(found, fix.sheet, np.array([320, 240]), "keypoints", fix.score)
    monkeypatch.setattr(
        "probvision.localisation.locating.keypoint_candidates", lambda *_: [candidate]
    )
    assert "horizon" in locate(CROP, geo_map).reason


def test_the_covariance_turns_from_rows_southwards_to_metres_northwards(geo_map):
    found = replace(locate(CROP, geo_map).registration, covariance=np.array([[9, 2], [2, 1]]))
    fix = Fix.of(found, geo_map.sheets[0], np.array([320, 240]), "keypoints", 0)
    expected = np.array([[9, -2], [-2, 1]]) * 0.243 * 0.2996  # a pixel's area
    assert fix.covariance == pytest.approx(expected, rel=0.01)


def test_the_right_one_of_two_distant_tiles_is_chosen():
    decoy = Tile(GROUND.image[::-1], GROUND.bounds + np.array([-70, 260, -70, 260]))
    assert error(locate(CROP, GeoMap.of([decoy, GROUND])), CROP_CENTRE) < 0.05


@pytest.mark.parametrize(
    "photo",
    [np.zeros((300, 400)), CROP[:1, :1], CROP[::-1], datasets.photo("cat")],
    ids=["blank", "tiny", "mirrored", "cat"],
)
def test_anything_else_gets_a_reason_and_no_fix(small_map, photo):
    refusal = locate(photo, small_map)
    assert not refusal
    assert str(refusal) == f"no fix: {refusal.reason}"
    assert refusal.reason


def test_a_featureless_map_gives_no_fix():
    assert not locate(CROP, GeoMap.of(Tile(np.zeros((7, 9)), GROUND.bounds)))


def test_geojson_has_longitude_first_and_a_closed_anticlockwise_ring(geo_map, tmp_path):
    name, path = '007 "é"\n</b>', tmp_path / "new/fixes.geojson"
    fixes = {name: locate(CROP, geo_map), "1e3": locate(CROP[:1, :1], geo_map)}
    save_geojson(path, fixes)
    point, polygon, refusal = json.loads(saved := path.read_text())["features"]
    assert point["geometry"]["coordinates"] == pytest.approx(CROP_CENTRE[::-1], abs=1e-6)
    assert [f["properties"]["name"] for f in (point, polygon, refusal)] == [name, name, "1e3"]
    assert refusal["geometry"] is None
    x, y = (np.array(polygon["geometry"]["coordinates"][0]) - CROP_CENTRE[::-1]).T
    assert (x[0], y[0]) == (x[-1], y[-1])
    area = (x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2
    assert area / DEGREES**2 == pytest.approx(CROP.size, rel=0.01)
    with pytest.raises(ValueError, match="JSON"):
        save_geojson(path, {name: replace(fixes[name], heading=np.nan)})
    assert [file.read_text() for file in path.parent.iterdir()] == [saved]
