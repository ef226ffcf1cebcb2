"""Reading tiles: pictures with typed bounds, GeoTIFFs, world files, tables and folders."""

from importlib.util import find_spec
from itertools import dropwhile
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, as_floats
from probvision._support.columns import folded
from probvision.io.images import SUFFIXES, files_in, read_image_and_opacity
from probvision.io.tables import Table, naming, read_cells, read_text, table_of
from probvision.localisation.tiles import MOST_TILES, Tile, require_room

MAP_SUFFIXES = SUFFIXES | {".jp2"}
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
SIDES = ("north", "west", "south", "east")
NEEDED = "it needs the columns file, north, west, south and east"
NEEDS_BOUNDS = "it needs bounds: (north, west, south, east) in degrees"


def read_tile(
    path: str | Path,
    bounds: ArrayLike | None = None,
    mercator: bool | None = None,
    crs: str | int | None = None,
) -> Tile:
    """Read one picture as a tile, keeping its transparency.

    Parameters
    ----------
    path : str or Path
        A GeoTIFF, a picture with a world file beside it, or a north-up picture with `bounds`.
    bounds : (4,) array, optional
        Its (north, west, south, east) edges, in degrees. They overrule what the file says.
    mercator : bool, optional
        Whether it is in Web Mercator, if it does not say. See `Tile`.
    crs : str or int, optional
        The projection of the file's own coordinates, such as "EPSG:32630".

    Returns
    -------
    Tile
    """
    path = Path(path).expanduser()
    if bounds is not None:
        if crs is not None:
            raise ValueError("bounds are always in degrees, so give either `bounds` or `crs`")
        image, opacity = read_image_and_opacity(path)
        return Tile(image, as_floats(bounds, "bounds"), mercator, opacity)
    path.stat()  # a missing file is the first thing to report
    with naming(path):
        if find_spec("rasterio") is None:
            raise ValueError(
                f"{NEEDS_BOUNDS}. To read them from a GeoTIFF or a world file, install rasterio: "
                "run `%pip install rasterio` in a notebook"
            )
        from probvision.localisation._rasters import read_raster

        tile = read_raster(path, crs, mercator)
        if tile is None:
            raise ValueError(
                f"{NEEDS_BOUNDS}, since it has neither a GeoTIFF's grid nor a world file of six "
                f"numbers beside it, such as {path.stem}.wld"
            )
    return tile


def read_tiles(
    path: str | Path, *, mercator: bool | None = None, crs: str | int | None = None
) -> list[Tile]:
    """Read the pictures that a table lists, or that a folder holds.

    Parameters
    ----------
    path : str or Path
        A table with the columns file, north, west, south and east, in any order and among any
        others. If the bounds have other names, they must be its only numbers, in that order.
        Files are found from the table's folder. GeoTIFFs and pictures with world files need no
        bounds, and a folder of them needs no table.
    mercator : bool, optional
        Whether the pictures are in Web Mercator, if they do not say. See `Tile`.
    crs : str or int, optional
        The projection of the files' own coordinates, such as "EPSG:32630".

    Returns
    -------
    list of Tile
        One for each row or file, in order.
    """
    path = Path(path).expanduser()
    listed = _in_folder(path) if path.is_dir() else _in_table(path)
    if len(listed) > MOST_TILES:
        raise ValueError(f"{path}: it is over the limit of {MOST_TILES:,} tiles")
    folder = path if path.is_dir() else path.parent
    tiles: list[Tile] = []
    for file, bounds in listed:
        try:
            tiles.append(read_tile(folder / file, bounds, mercator, crs))
        except (ValueError, OSError) as error:
            advice = f". For a table to give them, {NEEDED}" if NEEDS_BOUNDS in str(error) else ""
            raise ValueError(f"{path}, tile {file!r}: {error}{advice}") from None
        require_room(sum(tile.image.size for tile in tiles))
    return tiles


def _in_folder(folder: Path) -> list[tuple[str, Floats | None]]:
    """List a folder's pictures, which must give their own bounds."""
    files = files_in(folder, MAP_SUFFIXES)
    if not files:
        raise ValueError(f"{folder} holds no GeoTIFFs, and no pictures with world files")
    return [(file.name, None) for file in files]


def _in_table(path: Path) -> list[tuple[str, Floats | None]]:
    """List a table's pictures, each with its bounds if its row has any."""
    if files := _bare_list(path):
        return [(file, None) for file in files]
    cells = read_cells(path)
    with naming(path):
        table = table_of(cells)
        # As typed, since a table would read 007 as a number, and A.png and a.png as one category.
        texts = dict(zip(table.names, cells.to_numpy()[1:].T.tolist(), strict=True))
        file_column = _file_column(table)
        all_bounds = _bounds_of(table, file_column)
    return [
        (file, None if np.isnan(bounds).all() else bounds)
        for file, bounds in zip(texts[file_column], all_bounds, strict=True)
    ]


def _bare_list(path: Path) -> list[str]:
    """Return the files in a text of one column, which `read_cells` does not take for a table."""
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return []
    with naming(path):
        text = read_text(path)
    if set(text) & set(",;|\t"):
        return []
    lines = [line.strip(' "') for line in text.splitlines() if line.strip()]
    files = list(dropwhile(lambda line: not _lists_pictures([line]), lines))  # past any header
    return files if files and (path.parent / files[0]).is_file() else []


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
    return any(Path(cell).suffix.lower() in MAP_SUFFIXES for cell in cells)


def _bounds_of(table: Table, file_column: str) -> Floats:
    """Read each row's (north, west, south, east) by those names, or else in order, or as NaN."""
    others = [name for name in table.names if name != file_column]
    named = set(SIDES) & set(map(folded, others))
    numbers = [name for name in others if table[name].dtype == float]
    names = list(SIDES) if len(named) == len(SIDES) else numbers
    if len(names) != len(SIDES):
        if named:
            raise ValueError(NEEDED)
        return np.full((len(table), len(SIDES)), np.nan)
    for name in names:
        if table[name].dtype != float:
            raise ValueError(f"its column {name} must hold only numbers, in decimal degrees")
    return np.column_stack([table[name] for name in names])
