"""Notebook 12: place the reader's photos on their map."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Image
from probvision.course import plots
from probvision.course.datasets import places
from probvision.course.display import Figure, subplots
from probvision.course.own_data.results import announce, unused
from probvision.course.plots.maps import fix
from probvision.course.plots.matching import MARK, WRONG
from probvision.course.simulated import flights
from probvision.io import image_files, read_image
from probvision.localisation import (
    Fix,
    GeoMap,
    NoFix,
    Tags,
    locate_flight,
    read_tags,
    save_geojson,
)

SHOWN = 6  # the most of the reader's sheets to draw
MOST_OUTLINES = 8  # on one sheet; more would hide the map
ANSWERS = {"yes": True, "true": True, "no": False, "false": None, "none": None, "": None}
EXAMPLE = flights.Shot((420, 800), heading=120, tilt=5, mismatch=1)


def open_photos(
    photo: Path | None,
    map_file: Path | None,
    bounds: ArrayLike,
    mercator: str | bool | None,
    save_to: str | None,
    crs: str | None = None,
) -> Figure:
    """Locate a photo or a flight of them, print each result, and draw the fixes on the map.

    Parameters
    ----------
    photo : Path, optional
        A picture, or a folder of them, which is taken as a flight. By default, a simulated one.
    map_file : Path, optional
        Anything that `GeoMap.read` reads. By default, the course's map.
    bounds : (north, west, south, east)
        That picture's edges in degrees, or four zeros if the map gives its own.
    mercator : str, bool or None
        Whether the map is in Web Mercator: "yes" or True, or "no". None leaves that to be worked
        out. So does False, which is a box that nobody ticked, and not an answer.
    save_to : str, optional
        A .geojson file in which to write the fixes.
    crs : str, optional
        The projection of a map whose files do not name it, such as "EPSG:32630".

    Returns
    -------
    Figure
    """
    if map_file is not None and photo is None:
        raise ValueError("Choose a photo too: of ground that is on your map, or a folder of them.")
    if map_file is None and np.any(bounds):
        raise ValueError("Choose a map_file too: the north-up picture that has these bounds.")
    if save_to and Path(save_to).suffix.lower() not in (".geojson", ".json"):
        raise ValueError(f"save_to must end in .geojson or .json, unlike {save_to}")
    edges = bounds if np.any(bounds) else None
    geo_map = _read_map(map_file or places.MAP_TABLE, edges, mercator, crs or None)
    if photo is not None and map_file is None:
        print("No map_file is chosen, so this is the course's map, of part of Las Vegas.")

    photos, tags = _example() if photo is None else _flight(Path(photo).expanduser())
    fixes = {}
    for name, found in zip(tags, locate_flight(photos, geo_map, tags.values()), strict=True):
        fixes[name] = found
        print(f"{name}: {_described(found, tags[name])}")
    placed = [(found, tags[name]) for name, found in fixes.items() if isinstance(found, Fix)]
    if len(fixes) > 1:
        _summarise(placed, len(fixes))

    if save_to and placed:
        (saved,) = unused(Path(save_to))
        save_geojson(saved, fixes)
        announce(saved)
    elif save_to:
        print("No photo was placed, so nothing was written.")
    return _draw(geo_map, placed)


def _read_map(
    path: Path, bounds: ArrayLike | None, mercator: str | bool | None, crs: str | None
) -> GeoMap:
    """Read a map. If it must be asked whether that is in Mercator, ask in the form's words."""
    answer = str(mercator).strip().lower()
    if answer not in ANSWERS:
        raise ValueError(f'mercator must be "yes", "no" or None, not {mercator!r}.')
    try:
        return GeoMap.read(path, bounds, mercator=ANSWERS[answer], crs=crs)
    except ValueError as error:
        message = str(error).replace("mercator=True", 'mercator="yes"')
        raise ValueError(message.replace("mercator=False", 'mercator="no"')) from None


def _example() -> tuple[Iterable[Image], dict[str, Tags]]:
    """Return a flight of one simulated photo."""
    ground = places.las_vegas()
    return [EXAMPLE.of(ground).photo], {"simulated photo": EXAMPLE.tags(ground)}


def _flight(path: Path) -> tuple[Iterable[Image], dict[str, Tags]]:
    """Return the photos and their tags, in order of time if all have one, and otherwise of name."""
    files = image_files(path) if path.is_dir() else [path]
    tags = {file: read_tags(file) for file in files}
    times = {file: known.time for file, known in tags.items() if known.time}
    if len(times) == len(files):
        files.sort(key=lambda file: times[file])
    return map(read_image, files), {file.name: tags[file] for file in files}


def _described(found: Fix | NoFix, tags: Tags) -> str:
    """Give a result, and for a fix its distance from where the photo's GPS tag puts it."""
    if isinstance(found, NoFix) or tags.gps is None:
        return str(found)
    return f"{found}, {np.linalg.norm(found.offset(tags.gps)):,.0f} m from its GPS tag"


def _summarise(placed: list[tuple[Fix, Tags]], count: int) -> None:
    """Print how many photos were placed, and how far from their GPS tags."""
    print(f"{len(placed)} of {count} photos were placed.")
    gaps = [np.linalg.norm(found.offset(tags.gps)) for found, tags in placed if tags.gps]
    if gaps:
        median = np.median(gaps)
        print(f"From their GPS tags: {median:,.0f} m in the median, {max(gaps):,.0f} m at most.")


def _draw(geo_map: GeoMap, placed: list[tuple[Fix, Tags]]) -> Figure:
    """Draw each sheet that has fixes, with their path, a few outlines and the GPS tags."""
    sheets = list(dict.fromkeys(found.sheet for found, _ in placed))[:SHOWN] or geo_map.sheets[:1]
    alt = "The map, with the place of each photo that was fixed"
    size = (8, 7) if len(placed) > 1 else (7, 4)
    figure, axes = subplots(1, len(sheets), alt=alt, size=size, squeeze=False)
    for ax, sheet in zip(axes.flat, sheets, strict=True):
        plots.picture(ax, sheet.image if sheet.colour is None else sheet.colour)
        ax.autoscale(False)
        here = [(found, tags) for found, tags in placed if found.sheet is sheet]
        path = sheet.to_pixels(np.reshape([found.place for found, _ in here], (-1, 2)))
        ax.plot(*path.T, "o-", color=MARK, markeredgecolor="black", linewidth=1.5, label="fix")
        outlined = here if len(here) <= MOST_OUTLINES else [here[0], here[-1]]
        for found, _ in outlined:
            fix(ax, sheet, found)
        if gps := [tags.gps for _, tags in here if tags.gps]:
            ax.plot(*sheet.to_pixels(gps).T, "X", color=WRONG, mec="white", ms=8, label="GPS tag")
            ax.legend(loc="upper left", frameon=True)
    return figure
