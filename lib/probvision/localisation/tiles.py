"""Pictures of the ground with known edges: between pixels, degrees and metres."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, as_floats, as_unmasked, set_fields
from probvision._support.columns import folded
from probvision.image import as_uint8, to_grey
from probvision.io.images import SUFFIXES, read_image_and_opacity
from probvision.io.tables import Table, naming, read_cells, table_of

# The WGS 84 ellipsoid
EQUATORIAL_RADIUS = 6_378_137.0  # in metres
FLATTENING = 1 / 298.257223563
ECCENTRICITY_SQUARED = FLATTENING * (2 - FLATTENING)

MOST_LATITUDE = 85.06  # where Web Mercator ends
MOST_DEGREES = 5  # across one tile, since a homography needs nearly flat ground
MOST_STRETCH = 1.5  # how far a pixel may be from square before its bounds are doubted
MOST_TILES = 2000
MOST_PIXELS = 100_000_000
SIDES = ("north", "west", "south", "east")
NEEDED = "it needs the columns file, north, west, south and east"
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
    mercator : bool
        Whether rows are spaced as in Web Mercator. Otherwise they are even in latitude.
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
    mercator: bool = False
    opacity: Image | None = None
    colour: Image | None = field(init=False, default=None, repr=False)

    def __post_init__(self) -> None:
        picture = as_uint8(self.image)
        set_fields(self, image=to_grey(picture), bounds=_as_bounds(self.bounds))
        if picture.ndim == 3:
            set_fields(self, colour=picture.copy())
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
            projected[..., 0] = np.arcsinh(np.tan(np.radians(projected[..., 0])))
        return projected


def _as_bounds(bounds: ArrayLike) -> Floats:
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


def read_tile(path: str | Path, bounds: ArrayLike, mercator: bool = False) -> Tile:
    """Read one picture as a tile, keeping its transparency.

    Parameters
    ----------
    path : str or Path
        A north-up picture.
    bounds : (4,) array
        Its (north, west, south, east) edges, in degrees.
    mercator : bool
        Whether its rows are spaced as in Web Mercator.

    Returns
    -------
    Tile
    """
    image, opacity = read_image_and_opacity(path)
    return Tile(image, as_floats(bounds, "bounds"), mercator, opacity)


def read_tiles(path: str | Path, *, mercator: bool = False) -> list[Tile]:
    """Read a table that gives each picture's file and bounds.

    Parameters
    ----------
    path : str or Path
        A table with the columns file, north, west, south and east, in any order and among any
        others. If the bounds have other names, they must be its only numbers, in that order.
        Files are found from the table's folder.
    mercator : bool
        Whether the pictures' rows are spaced as in Web Mercator.

    Returns
    -------
    list of Tile
        One for each row, in order.
    """
    path = Path(path).expanduser()
    cells = read_cells(path)
    with naming(path):
        table = table_of(cells)
        if len(table) > MOST_TILES:
            raise ValueError(f"it is over the limit of {MOST_TILES:,} tiles")
        # As typed, since a table would read 007 as a number, and A.png and a.png as one category.
        texts = dict(zip(table.names, cells.to_numpy()[1:].T.tolist(), strict=True))
        file_column = _file_column(table)
        all_bounds = _bounds_of(table.without(file_column))
    tiles: list[Tile] = []
    for file, bounds in zip(texts[file_column], all_bounds, strict=True):
        try:
            tiles.append(read_tile(path.parent / file, bounds, mercator))
        except (ValueError, OSError) as error:
            raise ValueError(f"{path}, tile {file!r}: {error}") from None
        require_room(tiles)
    return tiles


def _file_column(table: Table) -> str:
    """Find the column called file, or the one that lists pictures, or the only one of text."""
    if "file" in map(folded, table.names):
        return table.spelling("file")
    texts = [name for name in table.names if table[name].dtype != float]
    pictures = [name for name in texts if _lists_pictures(table[name].tolist())]
    candidates = pictures or texts
    if not candidates:
        raise ValueError(NEEDED)
    if len(candidates) > 1:
        raise ValueError(f"{' or '.join(candidates)} may list the tiles; call the right one file")
    return candidates[0]


def _lists_pictures(cells: list[str]) -> bool:
    return any(Path(cell).suffix.lower() in SUFFIXES for cell in cells)


def _bounds_of(table: Table) -> Floats:
    """Read each row's (north, west, south, east) by those names, or else in order."""
    if set(SIDES) <= set(map(folded, table.names)):
        names = list(SIDES)
    else:
        names = [name for name in table.names if table[name].dtype == float]
    if len(names) != len(SIDES):
        raise ValueError(NEEDED)
    for name in names:
        if table[name].dtype != float:
            raise ValueError(f"its column {name} must hold only numbers, in decimal degrees")
    return np.column_stack([table[name] for name in names])


def require_room(tiles: list[Tile]) -> None:
    """Refuse tiles that have too many pixels between them.

    Parameters
    ----------
    tiles : list of Tile
        Those read so far.
    """
    if sum(tile.image.size for tile in tiles) > MOST_PIXELS:
        raise ValueError(f"a map is limited to {MOST_PIXELS // 10**6} megapixels; use fewer tiles")
