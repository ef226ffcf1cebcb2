"""Notebook 12: place the reader's photos on their map."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from probvision.course import plots
from probvision.course.datasets import places
from probvision.course.display import Figure, subplots
from probvision.course.own_data.results import announce, unused
from probvision.course.plots.maps import fix
from probvision.course.simulated import flights
from probvision.io import image_files, read_image
from probvision.localisation import (
    Fix,
    GeoMap,
    locate,
    save_geojson,
)

SHOWN = 6  # the most of the reader's sheets to draw


def open_photos(
    photo: Path | None,
    map_file: Path | None,
    bounds: ArrayLike,
    mercator: bool,
    save_to: str | None,
) -> Figure:
    """Locate a photo or a folder of them, print each result, and draw the fixes on the map.

    Parameters
    ----------
    photo : Path, optional
        A picture or a folder of them. By default, a simulated one.
    map_file : Path, optional
        A north-up picture, or a table of tiles. By default, the course's map.
    bounds : (north, west, south, east)
        That picture's edges in degrees, or four zeros if the map gives its own.
    mercator : bool
        Whether the map is in Web Mercator.
    save_to : str, optional
        A .geojson file in which to write the fixes.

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
    geo_map = GeoMap.read(map_file or places.MAP_TABLE, edges, mercator=mercator or None)
    if photo is None:
        view = flights.Shot((420, 800), heading=120, tilt=20).of(places.las_vegas())
        fixes = {"simulated photo": locate(view.photo, geo_map)}
    else:
        path = Path(photo).expanduser()
        files = image_files(path) if path.is_dir() else [path]
        fixes = {file.name: locate(read_image(file), geo_map) for file in files}
    if photo is not None and map_file is None:
        print("No map_file is chosen, so this is the course's map, of part of Las Vegas.")
    for name, found in fixes.items():
        print(f"{name}: {found}")
    placed = [found for found in fixes.values() if isinstance(found, Fix)]
    if save_to and placed:
        (saved,) = unused(Path(save_to))
        save_geojson(saved, fixes)
        announce(saved)
    elif save_to:
        print("No photo was placed, so nothing was written.")
    sheets = list(dict.fromkeys(found.sheet for found in placed))[:SHOWN] or geo_map.sheets[:1]
    alt = "The map, with the outline of each photo that was fixed"
    figure, axes = subplots(1, len(sheets), alt=alt, size=(7, 4.5), squeeze=False)
    for ax, sheet in zip(axes.flat, sheets, strict=True):
        plots.picture(ax, sheet.image)
        for found in placed:
            if found.sheet is sheet:
                fix(ax, sheet, found)
    return figure
