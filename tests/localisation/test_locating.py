from dataclasses import replace

import numpy as np
import pytest

from probvision.course.datasets import places
from probvision.course.simulated import flights
from probvision.image import resize
from probvision.localisation import (
    GeoMap,
    NoFix,
    Prior,
    Tile,
    judge,
    locate,
    locate_flight,
    predict,
)
from probvision.localisation.scope import Scope

# A search's time goes with the map's pixels, so the ground has only a third of its detail.
DETAILED = flights.part(places.las_vegas(), 200, 300, 900, 780)
GROUND = Tile(resize(DETAILED.image, 300, 260), DETAILED.bounds)
SHOT = flights.Shot((143, 127), heading=140, scale=0.7, tilt=3, size=(180, 135), mismatch=1)
VIEW = SHOT.of(GROUND)


@pytest.fixture(scope="module")
def geo_map():
    return GeoMap.of(GROUND)


@pytest.fixture(scope="module")
def fix(geo_map):
    return locate(VIEW.photo, geo_map)


def error(fix, place):
    assert fix, fix.reason
    return np.hypot(*fix.offset(place))


def orchard(period):
    plot = flights.part(GROUND, 147, 67, period, period)
    return flights.repeated(GROUND, plot, 110, 0, 200 // period + 1, 260 // period + 1)


def test_the_dense_search_places_a_photo_that_keypoints_cannot(fix):
    assert fix.method == "dense"
    assert error(fix, VIEW.place) < 2
    assert fix.covers(VIEW.place)
    assert fix.heading == pytest.approx(140, abs=2)


@pytest.mark.parametrize(("height", "heading"), [(1, 0), (0.4, 50), (1e4, 180)])
def test_tags_right_or_wrong_give_the_same_place(geo_map, fix, height, heading):
    tags = SHOT.tags(GROUND)
    hints = {"height": height * tags.height, "heading": tags.heading + heading}
    found = locate(VIEW.photo, geo_map, focal_length=tags.focal_length, **hints)
    assert error(found, fix.place) < 0.5


def test_a_wrong_prior_gives_the_same_place(geo_map, fix):
    wrong = Prior(GROUND.to_degrees([33, 233]), reach=20, footprint=70, heading=10)
    assert error(locate(VIEW.photo, geo_map, last=wrong), fix.place) < 0.5


def test_a_mirrored_map_gives_no_fix():
    refusal = locate(VIEW.photo, GeoMap.of(Tile(GROUND.image[:, ::-1], GROUND.bounds)))
    assert not refusal
    assert "check that" in refusal.reason


def test_a_lone_symmetrical_thing_is_not_believed():
    ground = GROUND.image.copy()
    ground[83:183, 150:233] = ground[83:183, 67:150][:, ::-1]
    tile = Tile(ground, GROUND.bounds)
    photo = replace(SHOT, centre=(149.5, 133), heading=0).of(tile).photo
    assert "mirror image" in locate(photo, GeoMap.of(tile)).reason


@pytest.mark.parametrize("period", [20, 33])
def test_ground_that_repeats_is_refused_with_advice(period):
    ground = orchard(period)
    view = flights.Shot((207, 133), heading=3 * period, scale=0.67, size=(150, 120)).of(ground)
    assert "the last fix" in locate(view.photo, GeoMap.of(ground)).reason


def test_a_flight_is_carried_over_ground_that_repeats():
    ground = orchard(27)
    shots = [flights.Shot((x, 133), 85, 0.67, size=(120, 100)) for x in (53, 100, 148, 195, 243)]
    views = [shot.of(ground) for shot in shots]
    geo_map = GeoMap.of(ground)
    assert not locate(views[-1].photo, geo_map)
    fixes = locate_flight([view.photo for view in views], geo_map)
    assert max(error(fix, view.place) for fix, view in zip(fixes, views, strict=True)) < 1


def test_the_rule_compares_the_best_with_another_place_and_with_luck(fix):
    def at(north, score):
        outline = fix.outline + np.array([north, 0])
        return replace(fix, latitude=fix.latitude + north, outline=outline, score=score)

    assert judge([at(0, 61), at(1e-3, 40), at(1e-5, 60)], luck=10).runner_up == 40
    assert "two different places" in judge([at(0, 59), at(1e-3, 40)], luck=10).reason
    assert "luck" in judge([at(0, 14)], luck=10).reason
    prior = Prior.around(at(1e-3, 0))
    assert judge([at(0, 60), at(1e-3, 55)], 10, prior).score == 55
    assert not judge([at(0, 60), at(1e-3, 40)], 10, prior)


def test_the_prediction_repeats_the_last_step_and_widens_over_a_gap(fix):
    second = replace(fix, latitude=fix.latitude + 4e-4)
    missed = NoFix("", fix.registration)
    assert predict([missed]) is None
    assert predict([fix, second]).place == pytest.approx(
        [fix.latitude + 8e-4, fix.longitude], abs=1e-9
    )
    later = predict([fix, missed, second, missed])
    assert later.place == pytest.approx([fix.latitude + 8e-4, fix.longitude], abs=1e-9)
    turned = predict([fix, replace(second, heading=fix.heading + 90)])
    assert turned.heading is None
    assert turned.place == pytest.approx(second.place, abs=1e-9)


def test_a_large_map_is_searched_only_at_what_it_can_afford():
    sheets = GeoMap.of(Tile(np.zeros((100, 100)), (0.03, 30, 0, 30.03))).dense_sheets
    assert Scope.of(sheets).footprints.min() > 200
    assert Scope.of(sheets, footprint=150).footprints.min() < 150


@pytest.mark.parametrize(
    "hint",
    [{"height": -3}, {"height": "120"}, {"heading": np.nan}, {"focal_length": 0}, {"last": 3}],
)
def test_a_hint_that_is_no_hint_is_named(geo_map, hint):
    with pytest.raises(ValueError, match=next(iter(hint))):
        locate(VIEW.photo, geo_map, **hint)


@pytest.mark.parametrize("shape", [(33, 3000), (3000, 40, 3), (32, 32)])
def test_odd_photos_are_refused_without_an_error(shape):
    geo_map = GeoMap.of(flights.part(GROUND, 0, 0, 120, 100))
    assert not locate(np.random.default_rng(0).random(shape), geo_map, heading=0)
