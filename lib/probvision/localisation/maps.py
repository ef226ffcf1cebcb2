"""A map: tiles joined into sheets with square pixels, and the features of each sheet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components

from probvision._support.arrays import Floats, Image, as_count
from probvision.image.resampling import sample_grid
from probvision.localisation.dense import DenseSheet
from probvision.localisation.features import MOST_FEATURES, Keypoints, Orb
from probvision.localisation.map_files import WORKBOOK_SUFFIXES, read_tile, read_tiles
from probvision.localisation.settings import DENSE
from probvision.localisation.tiles import (
    MOST_DEGREES,
    MOST_TILES,
    NEARLY_SQUARE,
    WHITE,
    Tile,
    metres_per_degree,
    require_room,
)

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOK_SUFFIXES)
MOST_WASTE = 2.5  # a sheet's pixels, over those of its tiles
MOST_DETAIL_RATIO = 2.1  # between tiles that are joined: one zoom level, and a little to spare
SEAM = 2  # in pixels: rounded bounds leave gaps this wide between tiles that adjoin
BLOCK_ROWS = 16  # resampled at a time, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class GeoMap:
    """A map that is ready for `locate`. Make one with `GeoMap.of` or `GeoMap.read`.

    Parameters
    ----------
    sheets : list of Tile
        Each is a group of neighbouring tiles, joined, with pixels that are square on the ground.
        It has `colour` if any of them has, and its `opacity` is 0 where none of them covers it.
    features : list of Keypoints
        Those of each sheet.
    accuracy : float
        The map is rightly placed to within so many metres, 95% of the time. No fix claims more.
    """

    sheets: list[Tile]
    features: list[Keypoints]
    accuracy: float = DENSE.map_accuracy

    def __post_init__(self) -> None:
        if not (isinstance(self.accuracy, Real) and 0 <= self.accuracy < np.inf):
            raise ValueError(f"accuracy must be a number of metres, not {self.accuracy!r}")

    @cached_property
    def dense_sheets(self) -> list[DenseSheet]:
        """The sheets, ready for the dense search. They keep what they work out for it."""
        return [DenseSheet(sheet) for sheet in self.sheets]

    @classmethod
    def of(
        cls,
        tiles: Tile | Iterable[Tile],
        *,
        density: int = 6000,
        accuracy: float = DENSE.map_accuracy,
    ) -> Self:
        """Join tiles into sheets, and find their features.

        Parameters
        ----------
        tiles : Tile or iterable of Tile
            Up to 2,000 of them, with 100 megapixels in all. Later ones cover earlier ones.
        density : int
            How many features to keep for each megapixel.
        accuracy : float
            The map is rightly placed to within so many metres, 95% of the time.

        Returns
        -------
        GeoMap

        Examples
        --------
        >>> picture = np.zeros((100, 100))
        >>> west = Tile(picture, bounds=(0.01, 30.00, 0, 30.01))
        >>> east = Tile(picture, bounds=(0.01, 30.01, 0, 30.02))
        >>> [sheet.bounds.tolist() for sheet in GeoMap.of([west, east]).sheets]
        [[0.01, 30.0, 0.0, 30.02]]
        """
        tiles = [tiles] if isinstance(tiles, Tile) else list(tiles)
        if not 1 <= len(tiles) <= MOST_TILES or not all(isinstance(tile, Tile) for tile in tiles):
            raise ValueError(f"a map needs from 1 to {MOST_TILES:,} of Tile(image, bounds)")
        require_room(sum(tile.image.size for tile in tiles))
        as_count(density, "density")
        sheets = [_mosaic(group) for group in _groups(tiles)]
        features = []
        for sheet in sheets:
            budget = min(1 + density * sheet.image.size // 10**6, MOST_FEATURES)
            orb = Orb(budget, most_pixels=np.inf)
            features.append(orb(sheet.image))
        return cls(sheets, features, accuracy)

    @classmethod
    def read(
        cls,
        path: str | Path,
        bounds: ArrayLike | None = None,
        *,
        mercator: bool | None = None,
        crs: str | int | None = None,
        accuracy: float = DENSE.map_accuracy,
    ) -> Self:
        """Read a map from a file, a table of tiles or a folder.

        Parameters
        ----------
        path : str or Path
            A GeoTIFF in any projection, a picture with a world file, a north-up picture with
            `bounds`, or a table or folder such as `read_tiles` reads.
        bounds : (4,) array, optional
            The picture's (north, west, south, east) edges, in degrees. They overrule its own.
        mercator : bool, optional
            Whether the pictures are in Web Mercator, if they do not say. See `Tile`.
        crs : str or int, optional
            The projection of the files' own coordinates, such as "EPSG:32630". It is needed for a
            world file in metres that has no .prj file, and it overrules what a file says.
        accuracy : float
            The map is rightly placed to within so many metres, 95% of the time.

        Returns
        -------
        GeoMap
        """
        path = Path(path).expanduser()
        if path.is_dir() or path.suffix.lower() in TABLE_SUFFIXES:
            if bounds is not None:
                raise ValueError(f"{path} gives each tile's bounds, so leave `bounds` out")
            return cls.of(read_tiles(path, mercator=mercator, crs=crs), accuracy=accuracy)
        return cls.of(read_tile(path, bounds, mercator, crs), accuracy=accuracy)


def _groups(tiles: list[Tile]) -> Iterator[list[Tile]]:
    """Gather neighbouring tiles into groups whose sheets waste few pixels."""
    for group in _neighbourhoods(tiles):
        (north, west, south, east), (rows, columns) = _layout(group)
        is_compact = rows * columns <= MOST_WASTE * sum(tile.image.size for tile in group)
        is_flat = max(north - south, east - west) <= MOST_DEGREES
        if len(group) == 1 or (is_compact and is_flat):
            yield group
            continue
        # A straggling group, such as a chain of tiles along a river, is halved across its length.
        if columns > rows:
            group.sort(key=lambda tile: tile.middle[1])
        else:
            group.sort(key=lambda tile: tile.middle[0])
        half = len(group) // 2
        yield from _groups(group[:half])
        yield from _groups(group[half:])


def _neighbourhoods(tiles: list[Tile]) -> Iterator[list[Tile]]:
    """Yield the connected sets of tiles that touch and have similar detail."""
    north, west, south, east = np.transpose([tile.bounds for tile in tiles])
    widths, heights = np.transpose([tile.size for tile in tiles])
    pixel_sides = np.array([_pixel_side(tile) for tile in tiles])
    beyond_east = east + 2 * SEAM * (east - west) / widths
    beyond_north = north + 2 * SEAM * (north - south) / heights
    # Each table says whether the row's tile passes a test against the column's. Both must pass.
    starts_before_end = (west[:, None] < beyond_east) & (south[:, None] < beyond_north)
    fine_enough = pixel_sides[:, None] < MOST_DETAIL_RATIO * pixel_sides
    passes = starts_before_end & fine_enough
    count, labels = connected_components(passes & passes.T, directed=False)
    for label in range(count):
        yield [tiles[index] for index in np.flatnonzero(labels == label)]


def _pixel_side(tile: Tile) -> float:
    """Return the side in metres of a square with the area of a tile's pixel."""
    return float(np.sqrt(tile.pixel_metres.prod()))


def _layout(tiles: list[Tile]) -> tuple[Floats, tuple[int, int]]:
    """Return the bounds and shape of a sheet that holds the tiles, in the finest one's detail."""
    edges = np.array([tile.bounds for tile in tiles])
    north, _, _, east = edges.max(axis=0)
    _, west, south, _ = edges.min(axis=0)
    metres = np.array([north - south, east - west]) * metres_per_degree((north + south) / 2)
    rows, columns = np.maximum(np.rint(metres / min(map(_pixel_side, tiles))), 1)
    return np.array([north, west, south, east]), (int(rows), int(columns))


def _mosaic(tiles: list[Tile]) -> Tile:
    """Resample neighbouring tiles into one sheet, whose pixels are square on the ground."""
    first = tiles[0]
    across, down = first.pixel_metres
    if len(tiles) == 1 and first.opacity is None and abs(across / down - 1) < NEARLY_SQUARE:
        return first
    bounds, (rows, columns) = _layout(tiles)
    north, west, south, east = bounds
    latitudes = north + (south - north) * (np.arange(rows) + 0.5) / rows
    longitudes = west + (east - west) * (np.arange(columns) + 0.5) / columns
    in_colour = any(tile.colour is not None for tile in tiles)
    seen = True if first.opacity is None or not first.opacity.any() else first.opacity > 0
    canvas = np.full((rows, columns, 3 if in_colour else 1), first.image.mean(where=seen), np.uint8)
    opacity = np.zeros((rows, columns), np.uint8)
    if len(tiles) > 1:  # first smear each tile's edges over the seams
        for tile in tiles:
            _paint(canvas, opacity, latitudes, longitudes, tile, overhang=SEAM)
    for tile in tiles:
        _paint(canvas, opacity, latitudes, longitudes, tile, overhang=0)
    picture = canvas if in_colour else canvas[..., 0]
    return Tile(picture, bounds, mercator=False, opacity=opacity if opacity.min() < WHITE else None)


def _paint(
    canvas: Image, opacity: Image, latitudes: Floats, longitudes: Floats, tile: Tile, overhang: int
) -> None:
    """Paint a tile, and `overhang` of its pixels more, on a canvas with these rows and columns."""
    x = tile.to_pixels(np.column_stack([np.zeros_like(longitudes), longitudes]))[:, 0]
    y = tile.to_pixels(np.column_stack([latitudes, np.zeros_like(latitudes)]))[:, 1]
    width, height = tile.size
    reach = overhang + 0.5  # from the centres of the outermost pixels
    left, right = np.searchsorted(x, [-reach, width - 1 + reach])
    top, bottom = np.searchsorted(y, [-reach, height - 1 + reach])
    picture = tile.image[..., None] if tile.colour is None else tile.colour
    channels = np.moveaxis(canvas, -1, 0)
    columns = slice(left, right)
    for start in range(top, bottom, BLOCK_ROWS):
        rows = slice(start, min(start + BLOCK_ROWS, bottom))
        block = sample_grid(picture, x[columns], y[rows])
        below = channels[:, rows, columns]
        cover = np.array(float(WHITE))
        if tile.opacity is not None:
            cover = sample_grid(tile.opacity, x[columns], y[rows])
        if cover.min(initial=WHITE) < WHITE:  # swap the white that shows through for what is below
            transparency = 1 - cover / WHITE
            blended = block + transparency * (below - float(WHITE))
            block = np.where(cover > 0, blended.clip(0, WHITE), below)
            cover += transparency * opacity[rows, columns]
        below[:] = np.rint(block, out=block)
        opacity[rows, columns] = np.rint(cover)
