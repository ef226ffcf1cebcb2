import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probvision.localisation import Tile, metres_from
from probvision.localisation.tiles import metres_per_degree

PICTURE = np.random.default_rng(0).integers(0, 256, (40, 60), dtype=np.uint8)
BOUNDS = (36.004, -115.006, 36.0, -115.0)


@pytest.mark.parametrize(
    ("latitude", "published"),
    [(0, [110_574, 111_320]), (-45, [111_132, 78_847]), (60, [111_412, 55_800])],
)
def test_the_length_of_a_degree(latitude, published):
    assert metres_per_degree(latitude) == pytest.approx(published, abs=1)


def test_metres_are_east_and_then_north():
    assert metres_from([60, 22], [60.001, 21.998]) == pytest.approx([-111.6, 111.41], abs=0.01)


def test_bounds_are_outer_edges_and_rows_run_southwards():
    places = Tile(PICTURE, BOUNDS).to_degrees([[0, 0], [59.5, 9.5]])
    assert places == pytest.approx(np.array([[36.00395, -115.00595], [36.003, -115]]), abs=1e-10)


def test_a_web_tile_s_middle_is_the_corner_of_its_four_children():
    def corner(x, y, zoom):
        latitude = 2 * np.arctan(np.exp(np.pi * (1 - 2 * y / 2**zoom))) - np.pi / 2
        return np.degrees(latitude), 360 * x / 2**zoom - 180

    tile = Tile(np.zeros((256, 256)), [*corner(71, 36, 7), *corner(72, 37, 7)], mercator=True)
    assert tile.to_degrees([127.5, 127.5]) == pytest.approx(corner(143, 73, 8), abs=1e-10)


@given(st.floats(-80, 80), st.floats(-179, 179), st.booleans())
def test_pixels_survive_the_trip_to_degrees(south, west, mercator):
    tile = Tile(PICTURE, (south + 0.04, west, south, west + 0.06), mercator)
    assert tile.to_pixels(tile.to_degrees([7.3, 31])) == pytest.approx([7.3, 31], abs=1e-6)


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ((36.0, -115.006, 36.004, -115.0), "north must be greater"),
        ((36.004, -115.0, 36.0, -115.006), "east must be greater"),
        ((-115.0, 36.0, -115.006, 36.004), "swapped with a longitude"),
        ((10.004, 179.997, 10, -179.997), "antimeridian"),
        ((10.004, 179.997, 10, 180.003), "antimeridian"),
        ((4.3e6, -1.28e7, 4.2e6, -1.27e7), "metres"),
        ((40, 0, 20, 30), "at most 5°"),
        ((36.004, -115.06, 36.0, -115.0), "do not suit"),
        ((36, 1, np.nan, 2), "NaN"),
        ((36, 1, 35), "north, west, south, east"),
    ],
)
def test_impossible_bounds_are_explained(bounds, message):
    with pytest.raises(ValueError, match=message):
        Tile(PICTURE, bounds)


def mercator_bounds(north, pixel_degrees, rows, columns):
    top = np.log(np.tan(np.radians(45 + north / 2)))
    south = 2 * np.degrees(np.arctan(np.exp(top - np.radians(rows * pixel_degrees)))) - 90
    return np.round([north, 20, south, 20 + columns * pixel_degrees], 5)


@pytest.mark.parametrize("north", [60, -35])
def test_the_spacing_of_rows_is_inferred_only_where_the_shape_is_decisive(north):
    picture = np.zeros((900, 700), np.uint8)
    assert Tile(picture, mercator_bounds(north, 360 / 2**17, 900, 700)).mercator is True
    assert Tile(picture, (north, 20, north - 1.8, 21.4)).mercator is False
    doubtful = mercator_bounds(north, 0.002, 900, 700)
    with pytest.raises(ValueError, match=r"mercator=True.*mercator=False"):
        Tile(picture, doubtful)
    assert Tile(picture, doubtful, mercator=True).mercator is True
    assert Tile(picture, doubtful, mercator=False).mercator is False


@given(st.floats(-75, 75), st.floats(-6, -2.3), st.booleans())
def test_an_unflagged_picture_is_placed_within_half_a_pixel_or_refused(north, power, mercator):
    picture = np.zeros((900, 200), np.uint8)
    bounds = mercator_bounds(north, 10**power, 900, 200)
    true = Tile(picture, bounds, mercator)
    try:
        guessed = Tile(picture, bounds)
    except ValueError:
        guessed = None
    points = [[100, 200], [100, 450]]
    misread = Tile(picture, bounds, not mercator).to_pixels(true.to_degrees(points)) - points
    if guessed is None:
        assert abs(misread).max() > 0.3
    elif not guessed.mercator:
        assert abs(guessed.to_pixels(true.to_degrees(points)) - points).max() < 0.51
