"""Reading pictures that say where they are, through rasterio, and turning them north up."""

import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio import warp
from rasterio._err import CPLE_BaseError  # what GDAL raises; rasterio gives it no public name
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader
from rasterio.transform import Affine, from_bounds, xy
from rasterio.windows import Window

from probvision._support.arrays import Floats, Image
from probvision.io.tables import read_text
from probvision.localisation.tiles import (
    MOST_DEGREES,
    MOST_LATITUDE,
    NEARLY_SQUARE,
    STRIP_ROWS,
    WHITE,
    Tile,
    as_bounds,
    metres_from,
    metres_per_degree,
    require_room,
)

# Pictures alone: some of GDAL's other formats point to further files, or to servers.
DRIVERS = ["GTiff", "JPEG", "PNG", "JP2OpenJPEG", "WEBP", "BMP", "GIF"]
TAGGED = ("GTiff", "JP2OpenJPEG")  # those with room for a grid of their own
DEGREES = CRS.from_epsg(4326)
WEB_MERCATOR = CRS.from_epsg(3857)
RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
NAME_IT = 'name it with a code such as crs="EPSG:32630", or put its .prj file beside it'
CACHE_BYTES = 16 * 2**20  # GDAL would otherwise keep a second copy of the whole picture
SAMPLE_SIDE = 512  # of the thumbnail from which a deep picture's black and white are chosen
CLIPPED = (
    0.002  # the share of its levels that is darker than black, and that is brighter than white
)


def read_raster(path: Path, crs: str | int | None, mercator: bool | None) -> Tile | None:
    """Read a GeoTIFF, or a picture with a world file. Return None if it gives no place."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, GDAL_GEOREF_SOURCES="PAM,INTERNAL"),
            DatasetReader(str(path.absolute()), driver=DRIVERS) as raster,
        ):
            grid = _grid(raster, path)
            if grid.is_identity or grid.is_degenerate:
                return None
            require_room(raster.width * raster.height)
            projection = _stated_projection(raster, path, crs) or _implied_projection(
                raster, grid, mercator
            )
            return _north_up(raster, grid, projection)
    except (RasterioError, CPLE_BaseError) as error:
        raise ValueError(f"it cannot be read as a map: {error.__cause__ or error}") from None


def _beside(path: Path, suffixes: list[str]) -> Path | None:
    """Find a file with a picture's name and one of these suffixes, in any letter case."""
    names = {name.casefold(): name for name in os.listdir(path.parent)}  # noqa: PTH208, for speed
    wanted = [(stem + suffix).casefold() for stem in (path.stem, path.name) for suffix in suffixes]
    return next((path.with_name(names[name]) for name in wanted if name in names), None)


def _grid(raster: DatasetReader, path: Path) -> Affine:
    """Find the map from pixels to a raster's own coordinates, or the identity if it has none."""
    if raster.driver in TAGGED and not raster.transform.is_identity:
        return raster.transform
    short = f"{path.suffix[:2]}{path.suffix[-1:]}w"  # .jgw for .jpg
    world_file = _beside(path, [short, f"{short}x", f"{path.suffix}w", ".wld"])
    if world_file is None:
        return raster.transform
    # GDAL would read it, but takes the first number for 0 if an editor put a byte order mark there.
    try:
        a, d, b, e, x, y = map(float, read_text(world_file).replace(",", ".").split()[:6])
    except ValueError:
        raise ValueError(f"{world_file.name} must hold six numbers, one on each line") from None
    # It gives the centre of the first pixel, and a grid starts at the corner.
    return Affine(a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)


def _stated_projection(raster: DatasetReader, path: Path, crs: str | int | None) -> CRS | None:
    """Return the projection that the caller, the raster or its .prj file names, if any does."""
    if crs is None and _is_on_earth(raster.crs):
        return raster.crs
    prj_file = _beside(path, [".prj"])
    with suppress(ValueError):
        if crs is not None:
            stated = CRS.from_user_input(int(crs) if str(crs).isdigit() else crs)
        elif prj_file is not None:
            stated = CRS.from_wkt(read_text(prj_file).strip())
        else:
            return None
        if _is_on_earth(stated):
            return stated
    source = prj_file if crs is None else f"crs={crs!r}"
    raise ValueError(f"{source} is not a projection that we know; {NAME_IT}")


def _is_on_earth(crs: CRS | None) -> bool:
    """Whether a system gives places, unlike one of heights or a surveyor's local grid."""
    return crs is not None and (crs.is_projected or crs.is_geographic)


def _implied_projection(raster: DatasetReader, grid: Affine, mercator: bool | None) -> CRS:
    """Take coordinates for degrees if they can be. Metres could be anywhere."""
    x, y = _corners(raster, grid)
    on_the_globe = abs(x).max() <= 180 and abs(y).max() <= MOST_LATITUDE
    if on_the_globe and max(np.ptp(x), np.ptp(y)) <= MOST_DEGREES and not raster.crs:
        return DEGREES
    if mercator:
        return WEB_MERCATOR
    raise ValueError(
        f"its corner is at ({x[0]:.10g}, {y[0]:.10g}), but it does not say in which projection; "
        f"{NAME_IT}. For Web Mercator, mercator=True will do"
    )


def _corners(raster: DatasetReader, grid: Affine) -> Floats:
    """Return the x and the y of a raster's four outer corners, in its own coordinates."""
    rows = [0, 0, raster.height, raster.height]
    columns = [0, raster.width, raster.width, 0]
    return np.array(xy(grid, rows, columns, offset="ul"))


def _north_up(raster: DatasetReader, grid: Affine, crs: CRS) -> Tile:
    """Decode a raster, and resample it unless its rows and columns already suit a tile."""
    x, y = _corners(raster, grid)
    west, south, east, north = warp.transform_bounds(crs, DEGREES, min(x), min(y), max(x), max(y))
    if not np.isfinite([west, south, east, north]).all():
        raise ValueError("its coordinates are off the Earth, so its projection must be wrong")
    bounds = as_bounds([north, west, south, east])
    is_upright = grid.b == grid.d == 0 and grid.a > 0 and abs(grid.e / grid.a + 1) < NEARLY_SQUARE
    if is_upright and crs in (DEGREES, WEB_MERCATOR):
        bands, opacity = _decoded(raster)
        return _tile(bands, opacity, bounds, mercator=crs == WEB_MERCATOR)

    metres = np.array([north - south, east - west]) * metres_per_degree((north + south) / 2)
    rows, columns = (
        np.maximum(np.rint(metres / _pixel_side(raster, grid, crs)), 1).astype(int).tolist()
    )
    require_room(rows * columns)
    new_grid = from_bounds(west, south, east, north, columns, rows)

    def warped(layers: Image, outside: int) -> Image:
        result = _blank(len(layers), (rows, columns), outside)
        warp.reproject(
            layers,
            result,
            src_transform=grid,
            src_crs=crs,
            dst_transform=new_grid,
            dst_crs=DEGREES,
            resampling=Resampling.bilinear,
            init_dest_nodata=False,
            XSCALE=1,  # or GDAL takes a turn for a reduction, and blurs
            YSCALE=1,
        )
        return result

    bands, opacity = _decoded(raster)
    bands = warped(bands, outside=WHITE)
    (opacity,) = warped(opacity[None], outside=0)
    return _tile(bands, opacity, bounds, mercator=False)


def _blank(count: int, shape: tuple[int, int], level: int) -> Image:
    """Make bands indexed as rasterio's are, (count, H, W), but laid out in memory as a picture."""
    return np.moveaxis(np.full((*shape, count), level, np.uint8), -1, 0)


def _tile(bands: Image, opacity: Image, bounds: Floats, mercator: bool) -> Tile:
    picture = bands[0] if len(bands) == 1 else np.moveaxis(bands, 0, -1)
    return Tile(picture, bounds, mercator, opacity if opacity.min() < WHITE else None)


def _pixel_side(raster: DatasetReader, grid: Affine, crs: CRS) -> float:
    """Return the side in metres of a square with the area on the ground of the middle pixel."""
    rows = raster.height // 2 + np.array([0, 0, 1])
    columns = raster.width // 2 + np.array([0, 1, 0])
    longitudes, latitudes = warp.transform(crs, DEGREES, *xy(grid, rows, columns))
    middle, *neighbours = np.column_stack([latitudes, longitudes])
    return float(np.sqrt(abs(np.linalg.det(metres_from(middle, neighbours)))))


def _decoded(raster: DatasetReader) -> tuple[Image, Image]:
    """Return a raster's 1 or 3 bands in 8 bits, white where it has no data, and its opacity."""
    shown = _shown_bands(raster)
    has_palette = raster.colorinterp[0] == ColorInterp.palette
    is_deep = raster.dtypes[0] != "uint8" and not has_palette
    if has_palette:
        palette = np.array(list(raster.colormap(1).values()), np.uint8).T  # R, G, B and alpha
    if is_deep:
        black, white = _black_and_white(raster, shown)
    bands = _blank(3 if has_palette else len(shown), raster.shape, WHITE)
    opacity = np.empty(raster.shape, np.uint8)
    for top in range(0, raster.height, STRIP_ROWS):
        rows = slice(top, min(top + STRIP_ROWS, raster.height))
        levels, has_data = _read(raster, shown, window=Window.from_slices(rows, (0, raster.width)))
        if has_palette:
            colours = palette.take(levels[0], axis=1, mode="clip")
            levels = colours[:3]
            has_data &= colours[3] > 0
        if is_deep:
            levels = np.fmax(levels, black, dtype=float).clip(max=white)  # fmax drops NaN
            levels = np.rint((levels - black) * (WHITE / (white - black or 1)))
        bands[:, rows] = np.where(has_data, levels, WHITE)
        opacity[rows] = has_data * np.uint8(WHITE)
    return bands, opacity


def _shown_bands(raster: DatasetReader) -> list[int]:
    """Choose the bands marked red, green and blue, or else the first three, or the first."""
    kinds = raster.colorinterp
    if set(RGB) <= set(kinds):
        return [kinds.index(kind) + 1 for kind in RGB]
    measured = raster.count - kinds.count(ColorInterp.alpha)
    return [1, 2, 3] if measured >= 3 else [1]


def _read(
    raster: DatasetReader, bands: list[int], **part: Any
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Read part of some bands, and say which of its pixels have data."""
    levels = raster.read(bands, **part)
    has_data = raster.read_masks(bands, **part).any(axis=0)
    if levels.dtype.kind == "f":
        has_data &= np.isfinite(levels).all(axis=0)
    # Only 0 is transparent, since a fourth band of infrared is often marked as alpha.
    if ColorInterp.alpha in raster.colorinterp:
        has_data &= raster.read(raster.colorinterp.index(ColorInterp.alpha) + 1, **part) > 0
    return levels, has_data


def _black_and_white(raster: DatasetReader, bands: list[int]) -> tuple[float, float]:
    """Choose the levels to show as black and as white, so that a glint does not darken the rest."""
    thumbnail = (min(raster.height, SAMPLE_SIDE), min(raster.width, SAMPLE_SIDE))
    levels, has_data = _read(raster, bands, out_shape=thumbnail)
    levels = levels[:, has_data].astype(float)
    if levels.size == 0:
        return 0, 1
    # The very lowest or highest level may be a mark for no data that the file does not declare.
    between = levels[(levels > levels.min()) & (levels < levels.max())]
    black, white = np.quantile(between if between.size else levels, [CLIPPED, 1 - CLIPPED])
    return black, white
