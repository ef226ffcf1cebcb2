"""A photo's place on the Earth, or the reason that it has none, and saving them as GeoJSON."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Samples
from probvision._support.files import replacing
from probvision.geometry.homography import depths, project
from probvision.localisation.registration import Registration
from probvision.localisation.tiles import Tile, metres_from

REGION = -2 * np.log(0.05)  # 95% of a 2-D normal is within this squared Mahalanobis distance
DEGREE_DECIMALS = 8  # about a millimetre


@dataclass(frozen=True, eq=False)
class Fix:
    """The ground at a photo's centre, which is below the camera only if that looks straight down.

    Parameters
    ----------
    latitude, longitude : float
        In degrees.
    outline : (4, 2) array
        The (latitude, longitude) of the photo's corners, clockwise from its top left.
    heading : float
        Where the photo's top points, in degrees clockwise from north.
    covariance : (2, 2) array
        In square metres, east and north. It includes the map's own error.
    registration : Registration
        The evidence, with the homography from the photo's pixels to the sheet's.
    sheet : Tile
        The sheet of the map on which the photo lies.
    method : str
        Which search found it: "keypoints" or "dense".
    score, runner_up : float
        The log-likelihood ratio of this place, and of the best other explanation, in nats.
    """

    latitude: float
    longitude: float
    outline: Samples
    heading: float
    covariance: Floats
    registration: Registration
    sheet: Tile
    method: str
    score: float
    runner_up: float = 0

    @classmethod
    def of(cls, found: Registration, sheet: Tile, size: Floats, method: str, score: float) -> Self:
        """Turn a homography from a photo to a sheet into degrees.

        Parameters
        ----------
        found : Registration
            From the photo's pixels to the sheet's.
        sheet : Tile
            The sheet.
        size : (2,) array
            The photo's (width, height).
        method : str
            Which search found it.
        score : float
            Its log-likelihood ratio, in nats.

        Returns
        -------
        Fix
            Its outline has NaN for a corner that is beyond the horizon.
        """

        def to_degrees(points: Floats) -> Floats:
            return sheet.to_degrees(project(found.homography, points))

        centre = (size - 1) / 2
        place = to_degrees(centre)
        one_pixel_up = centre - [0, 1]
        east, north = metres_from(place, to_degrees(one_pixel_up))
        heading = float(np.degrees(np.arctan2(east, north)) % 360)

        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5
        outline = to_degrees(corners)
        outline[depths(found.homography, corners) <= 0] = np.nan  # beyond the horizon

        next_pixels = sheet.to_pixels(place) + np.eye(2)  # one to the right, and one down
        to_metres = metres_from(place, sheet.to_degrees(next_pixels)).T
        covariance = to_metres @ found.covariance @ to_metres.T
        latitude, longitude = place.tolist()
        return cls(latitude, longitude, outline, heading, covariance, found, sheet, method, score)

    @property
    def place(self) -> Floats:
        """The (latitude, longitude)."""
        return np.array([self.latitude, self.longitude])

    @property
    def footprint(self) -> float:
        """The mean length of the photo's diagonals on the ground, in metres."""
        corners = self.offset(self.outline)
        return float(np.linalg.norm(corners[:2] - corners[2:], axis=1).mean())

    @property
    def uncertainty(self) -> float:
        """How far the 95% region reaches from the fix, in metres."""
        greatest_variance = np.linalg.eigvalsh(self.covariance)[-1]
        return float(np.sqrt(REGION * greatest_variance))

    def offset(self, place: ArrayLike) -> Floats:
        """Return how far east and north of the fix a nearby place lies.

        Parameters
        ----------
        place : (..., 2) array
            (latitude, longitude), in degrees.

        Returns
        -------
        (..., 2) array
            (east, north), in metres.
        """
        return metres_from(self.place, place)

    def covers(self, place: ArrayLike) -> bool:
        """Say whether a place is in the ellipse that should hold the truth 95% of the time.

        Parameters
        ----------
        place : (2,) array
            (latitude, longitude), in degrees.

        Returns
        -------
        bool
        """
        offset = self.offset(place)
        return bool(offset @ np.linalg.solve(self.covariance, offset) <= REGION)

    def __str__(self) -> str:
        place = f"{self.latitude:.6f}, {self.longitude:.6f} ± {self.uncertainty:.1f} m"
        return f"{place}, heading {round(self.heading) % 360}°"


@dataclass(frozen=True, eq=False)
class NoFix:
    """A refusal to place a photo. It is false in an `if`.

    Parameters
    ----------
    reason : str
        Why, and what to try.
    registration : Registration
        The best attempt to match keypoints.
    score, runner_up : float
        The log-likelihood ratio of the best place, and of the best other explanation, in nats.
    """

    reason: str
    registration: Registration
    score: float = 0
    runner_up: float = 0

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return f"no fix: {self.reason}"


def to_geojson(fixes: Mapping[str, Fix | NoFix]) -> dict[str, Any]:
    """Describe fixes in the format that mapping programs open.

    Parameters
    ----------
    fixes : dict of str to Fix or NoFix
        What `locate` gave for each named photo.

    Returns
    -------
    dict
        A FeatureCollection. Each fix gives a point and an outline, and each refusal gives its
        reason and no geometry.
    """
    if not isinstance(fixes, Mapping):
        raise ValueError('fixes must be a dict that names each fix, such as {"photo.jpg": fix}')
    features = []

    def add(geometry: dict[str, Any] | None, **properties: Any) -> None:
        features.append({"type": "Feature", "geometry": geometry, "properties": properties})

    for name, fix in fixes.items():
        if isinstance(fix, NoFix):
            add(None, name=str(name), reason=fix.reason)
            continue
        # GeoJSON puts longitude first, and closes its rings anticlockwise.
        centre = np.round([fix.longitude, fix.latitude], DEGREE_DECIMALS).tolist()
        ring = fix.outline[[0, 3, 2, 1, 0], ::-1].round(DEGREE_DECIMALS).tolist()
        measures = {"heading": round(fix.heading, 2), "uncertainty_m": round(fix.uncertainty, 3)}
        add({"type": "Point", "coordinates": centre}, name=str(name), **measures)
        add({"type": "Polygon", "coordinates": [ring]}, name=str(name))
    return {"type": "FeatureCollection", "features": features}


def save_geojson(path: str | Path, fixes: Mapping[str, Fix | NoFix]) -> None:
    """Write `to_geojson(fixes)` to a file, whole or not at all.

    Parameters
    ----------
    path : str or Path
        A file that is already there is replaced.
    fixes : dict of str to Fix or NoFix
        What `locate` gave for each named photo.
    """
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(to_geojson(fixes), allow_nan=False) + "\n", encoding="utf-8")
