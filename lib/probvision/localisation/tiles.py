"""Pictures of the ground with known edges: between pixels, degrees and metres."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, as_floats, as_unmasked, set_fields
from probvision.image import as_uint8, to_grey

# The WGS 84 ellipsoid
EQUATORIAL_RADIUS = 6_378_137.0  # in metres
FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)

MOST_LATITUDE = 85.06  # where Web Mercator ends
MOST_DEGREES = 5  # across one tile, since a homography needs nearly flat ground
MOST_STRETCH = 1.5  # how far a pixel may be from square before its bounds are doubted
MOST_TILES = 2000
MOST_PIXELS = 100_000_000
NEARLY_SQUARE = 0.007  # Web Mercator's pixels are this far from square, at the equator
HARMLESS_SHIFT = 0.5  # in pixels
DECISIVE = 5  # how many times better one projection must explain a picture's shape than another
ZOOM_TOLERANCE = 0.002  # how far from a whole zoom level rounded bounds may put an online map
STRIP_ROWS = 256  # converted at a time, to save memory
WHITE = 255  # the highest level, of grey and of opacity
ORDER = "bounds are (north, west, south, east) in degrees, negative to the south and west"


def metres_per_degree(latitude: float) -> Floats:
    """Return the length on the ground of a degree of latitude, and of a degree of longitude.

    Parameters
    ----------
    latitude : float
        In degrees.

    Returns
    -------
    (2,) array
        In metres: about 111 km, and that times the cosine of the latitude.
    """
    angle = np.radians(latitude)
    shrinkage = 1 - ECCENTRICITY_SQUARED * np.sin(angle) ** 2
    normal_radius = EQUATORIAL_RADIUS / np.sqrt(shrinkage)
    meridian_radius = normal_radius * (1 - ECCENTRICITY_SQUARED) / shrinkage
    parallel_radius = normal_radius * np.cos(angle)
    return np.radians(1) * np.array([meridian_radius, parallel_radius])


def metres_from(origin: ArrayLike, places: ArrayLike) -> Floats:
    """Return how far east and north of an origin some nearby places are, taking the Earth as flat.

    Parameters
    ----------
    origin : (2,) array
        (latitude, longitude), in degrees.
    places : (..., 2) array
        Likewise.

    Returns
    -------
    (..., 2) array
        (east, north), in metres.

    Examples
    --------
    >>> metres_from([60, 22], [60.001, 22.001]).round()
    array([ 56., 111.])
    """
    origin = as_unmasked(origin, "origin").astype(float)
    north_and_east = (as_unmasked(places, "places") - origin) * metres_per_degree(origin[0])
    return north_and_east[..., ::-1]


@dataclass(frozen=True, eq=False)
class Tile:
    """A north-up picture of the ground, whose edges are known.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) array
        It is kept in grey, and as `colour` too. Transparent parts are shown on white.
    bounds : (4,) array
        (north, west, south, east) in degrees: the outer edges of the outermost pixels.
    mercator : bool, optional
        Whether rows are spaced as in Web Mercator. Otherwise they are even in latitude. By default
        the picture's shape decides. If it cannot, and half a pixel or more is at stake, you must.
    opacity : (H, W) array, optional
        The alpha channel, if parts are transparent.

    Attributes
    ----------
    colour : (H, W, 3) uint8 array, or None
        The picture as it was given, unless that was grey.

    Examples
    --------
    >>> tile = Tile(np.zeros((10, 20)), bounds=(1, 30, 0, 32))
    >>> tile.to_degrees([0, 0])  # the centre of the top left pixel
    array([ 0.95, 30.05])
    """

    image: Image
    bounds: Floats
    mercator: bool | None = None
    opacity: Image | None = None
    colour: Image | None = field(init=False, default=None, repr=False)

    def __post_init__(self) -> None:
        picture = as_uint8(self.image)
        strips = [picture[top : top + STRIP_ROWS] for top in range(0, len(picture), STRIP_ROWS)]
        set_fields(self, image=np.vstack([to_grey(strip) for strip in strips]))
        set_fields(self, bounds=as_bounds(self.bounds))
        if picture.ndim == 3:
            set_fields(self, colour=picture)
        if self.opacity is not None:
            set_fields(self, opacity=as_uint8(self.opacity, "opacity"))
            if self.opacity.shape != self.image.shape:
                raise ValueError(f"opacity needs the image's shape, which is {self.image.shape}")
        across, down = self.pixel_metres
        # A pixel is square either on the ground or in degrees, or else something is swapped.
        square_in_degrees = np.cos(np.radians(self.middle[0]))
        if not square_in_degrees / MOST_STRETCH < across / down < MOST_STRETCH:
            raise ValueError(
                f"these bounds make each pixel {across:.3g} m wide and {down:.3g} m high, so they "
                f"do not suit the picture; {ORDER}"
            )
        if self.mercator is None:
            object.__setattr__(self, "mercator", _is_mercator(self.bounds, self.size))

    @property
    def size(self) -> Floats:
        """The picture's (width, height)."""
        return np.array(self.image.shape[::-1], dtype=float)

    @property
    def middle(self) -> Floats:
        """The (latitude, longitude) halfway between the bounds."""
        north, west, south, east = self.bounds
        return np.array([north + south, west + east]) / 2

    @property
    def pixel_metres(self) -> Floats:
        """A typical pixel's width and height on the ground, in metres."""
        north, west, south, east = self.bounds
        degrees = np.array([north - south, east - west])
        height, width = degrees * metres_per_degree(self.middle[0])
        return np.array([width, height]) / self.size

    def to_degrees(self, points: ArrayLike) -> Floats:
        """Turn pixels into places on the Earth.

        Parameters
        ----------
        points : (..., 2) array
            (x, y), where (0, 0) is the centre of the top left pixel, and rows run southwards.

        Returns
        -------
        (..., 2) array
            (latitude, longitude), in degrees.
        """
        north_west, south_east = self._projected(self.bounds.reshape(2, 2))
        across_and_down = (as_unmasked(points, "points") + 0.5) / self.size
        places = north_west + across_and_down[..., ::-1] * (south_east - north_west)
        if self.mercator:
            places[..., 0] = np.degrees(np.arctan(np.sinh(places[..., 0])))
        return places

    def to_pixels(self, places: ArrayLike) -> Floats:
        """Turn places on the Earth into pixels, undoing `to_degrees`.

        Parameters
        ----------
        places : (..., 2) array
            (latitude, longitude), in degrees.

        Returns
        -------
        (..., 2) array
            (x, y), which may lie outside the picture.
        """
        north_west, south_east = self._projected(self.bounds.reshape(2, 2))
        down_and_across = (self._projected(places) - north_west) / (south_east - north_west)
        return down_and_across[..., ::-1] * self.size - 0.5

    def _projected(self, places: ArrayLike) -> Floats:
        """Places in the coordinates in which this tile's pixels are evenly spaced."""
        projected = as_unmasked(places, "places").astype(float)
        if self.mercator:
            projected[..., 0] = _mercator(projected[..., 0])
        return projected


def _mercator(latitudes: ArrayLike) -> Floats:
    """Return how far north Web Mercator draws these latitudes, in radians of longitude."""
    return np.arcsinh(np.tan(np.radians(latitudes)))


def _is_mercator(bounds: Floats, size: Floats) -> bool:
    """Tell how a picture's rows are spaced from its shape, or refuse if a guess could mislead."""
    north, west, south, east = bounds
    width, height = size
    even_rows = np.linspace(0, height)
    northings = _mercator(np.linspace(north, south))
    mercator_rows = height * (northings[0] - northings) / np.ptp(northings)
    shift = abs(mercator_rows - even_rows).max()
    if shift < HARMLESS_SHIFT:
        return False
    # Each projection predicts the height from the width, to within a pixel of rounding.
    pixel_degrees = (east - west) / width
    even_misfit = 1 + abs(height - (north - south) / pixel_degrees)
    mercator_misfit = 1 + abs(height - np.degrees(np.ptp(northings)) / pixel_degrees)
    if DECISIVE * even_misfit < mercator_misfit:
        return False
    # Even rows, stretched to look right, have Mercator's shape too. But only online maps make the
    # equator a power of two pixels long.
    zoom = np.log2(360 / pixel_degrees)
    if DECISIVE * mercator_misfit < even_misfit and abs(zoom - round(zoom)) < ZOOM_TOLERANCE:
        return True
    metres = shift / height * (north - south) * metres_per_degree(north)[0]
    raise ValueError(
        "the picture's shape does not show whether it is in Web Mercator, and a wrong guess would "
        f"move a fix by up to {metres:,.1f} m; say mercator=True if it is from an online map, or "
        "mercator=False if its rows are evenly spaced in latitude"
    )


def as_bounds(bounds: ArrayLike) -> Floats:
    """Check that four numbers can be the edges of a tile.

    Parameters
    ----------
    bounds : (4,) array
        (north, west, south, east), in degrees.

    Returns
    -------
    (4,) array
    """
    numbers = as_floats(bounds, "bounds")
    if numbers.shape != (4,):
        raise ValueError(f"{ORDER}, not {numbers}")
    north, west, south, east = numbers
    if abs(numbers).max() > 360:
        fault = "these look like metres or pixels, and need converting to degrees"
    elif max(abs(north), abs(south)) > MOST_LATITUDE:
        fault = f"a latitude is beyond ±{MOST_LATITUDE}°, so it may be swapped with a longitude"
    elif north <= south:
        fault = "north must be greater than south, so they may be swapped"
    elif max(abs(west), abs(east)) > 180 or abs(west - east) > 180:
        fault = "longitudes lie within ±180°, and a tile across the antimeridian must be cut in two"
    elif east <= west:
        fault = "east must be greater than west, so they may be swapped"
    elif max(north - south, east - west) > MOST_DEGREES:
        fault = f"a tile may span at most {MOST_DEGREES}°"
    else:
        return numbers
    raise ValueError(f"{fault}: {tuple(numbers.tolist())}; {ORDER}")


def require_room(pixels: int) -> None:
    """Refuse a map that has too many pixels.

    Parameters
    ----------
    pixels : int
        In all of its tiles.
    """
    if pixels > MOST_PIXELS:
        raise ValueError(
            f"a map is limited to {MOST_PIXELS // 10**6} megapixels, and this needs at least "
            f"{pixels / 10**6:,.1f}; crop it, reduce it or use fewer tiles"
        )
