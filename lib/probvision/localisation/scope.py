"""What is known before a search: the footprints and headings worth trying, and the prior."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats
from probvision.localisation.dense import HEADINGS, DenseSheet
from probvision.localisation.fixes import Fix
from probvision.localisation.settings import DENSE
from probvision.localisation.tiles import metres_from


@dataclass(frozen=True, eq=False)
class Prior:
    """Where a photo is expected, from the flight so far.

    Parameters
    ----------
    place : (2,) array
        (latitude, longitude), in degrees.
    reach : float
        How far from there it may be, in metres.
    footprint : float
        The expected length of its diagonal on the ground, in metres.
    heading : float, optional
        In degrees clockwise from north, if the drone is expected to fly straight on.
    """

    place: Floats
    reach: float
    footprint: float
    heading: float | None = None

    @classmethod
    def around(cls, fix: Fix) -> Self:
        """Expect a photo that overlaps the last, and may face any way.

        Parameters
        ----------
        fix : Fix
            Of the last photo.

        Returns
        -------
        Prior
        """
        return cls(fix.place, fix.footprint / 2, fix.footprint)

    def reaches(self, place: ArrayLike) -> bool:
        """Say whether a place is within reach.

        Parameters
        ----------
        place : (2,) array
            (latitude, longitude), in degrees.

        Returns
        -------
        bool
        """
        return bool(np.linalg.norm(metres_from(self.place, place)) < self.reach)

    def expects(self, fix: Fix) -> bool:
        """Say whether a fix is within reach, and faces the expected way.

        Parameters
        ----------
        fix : Fix
            A candidate.

        Returns
        -------
        bool
        """
        has_turned = self.heading is not None and turn(self.heading, fix.heading) > DENSE.turn_slack
        return self.reaches(fix.place) and not has_turned


@dataclass(frozen=True, eq=False)
class Scope:
    """The footprints and headings at which every position is tried.

    Parameters
    ----------
    footprints : (S,) array
        Lengths of the photo's diagonal on the ground, in metres, from the least.
    headings : (N,) array
        In degrees clockwise from north.
    """

    footprints: Floats
    headings: Floats

    @classmethod
    def of(
        cls,
        sheets: Sequence[DenseSheet],
        footprint: float | None = None,
        heading: float | None = None,
    ) -> Self:
        """Choose what to try, given what is known.

        Parameters
        ----------
        sheets : sequence of DenseSheet
            The map. On a large one the least footprints are left out, since they cost the most.
        footprint : float, optional
            Try only those near this, in metres.
        heading : float, optional
            Try only those near this and its quarter turns, in degrees. Built ground often looks
            the same after a quarter turn, and a wrong tag must not hide the true place.

        Returns
        -------
        Scope
        """
        extents = np.array([sheet.tile.size * sheet.pixel_metres for sheet in sheets])
        diagonal = np.linalg.norm(extents, axis=1).max()
        if footprint is None:
            least = min(DENSE.least_footprint, DENSE.least_footprint_share * diagonal)
            footprints = _footprints_between(least, diagonal)
            most_samples = DENSE.most_samples
        else:
            slack = DENSE.footprint_slack
            footprints = _footprints_between(footprint / slack, footprint * slack)
            most_samples = DENSE.most_hinted_samples
        samples = extents.prod(axis=1).sum() * (DENSE.coarse_diagonal / footprints) ** 2
        from_here_up = np.cumsum(samples[::-1])[::-1]

        headings = HEADINGS
        if heading is not None:
            from_quarter_turn = turn(4 * heading, 4 * HEADINGS) / 4
            headings = HEADINGS[from_quarter_turn <= DENSE.heading_slack]
        return cls(footprints[from_here_up <= most_samples], headings)

    def facing(self, heading: float | None) -> Self:
        """Keep only the headings near one, without its quarter turns.

        Parameters
        ----------
        heading : float or None
            In degrees clockwise from north. None keeps them all.

        Returns
        -------
        Scope
        """
        if heading is None:
            return self
        is_near = turn(heading, self.headings) <= DENSE.turn_slack
        return replace(self, headings=self.headings[is_near])

    def footprints_for(self, sheet: DenseSheet) -> list[float]:
        """List the footprints that a sheet is detailed enough to match.

        Parameters
        ----------
        sheet : DenseSheet
            One of the map's.

        Returns
        -------
        list of float
            In metres.
        """
        least = DENSE.least_footprint_pixels * sheet.pixel_metres
        return self.footprints[self.footprints >= least].tolist()


def turn(first: ArrayLike, second: ArrayLike) -> Floats:
    """Return the angle between two headings, the shorter way round.

    Parameters
    ----------
    first, second : float or array
        In degrees.

    Returns
    -------
    float or array
        From 0 to 180.

    Examples
    --------
    >>> int(turn(350, 20))
    30
    """
    return np.abs((np.subtract(first, second) + 180) % 360 - 180)


def nearest_footprint(metres: float) -> float:
    """Round a footprint to one of those at which a map keeps its channels.

    Parameters
    ----------
    metres : float
        The length of a photo's diagonal on the ground.

    Returns
    -------
    float
        A whole power of the step between footprints.
    """
    return DENSE.footprint_step ** round(_steps(metres))


def _steps(metres: float) -> float:
    return float(np.log(metres) / np.log(DENSE.footprint_step))


def _footprints_between(least: float, most: float) -> Floats:
    powers = range(int(np.ceil(_steps(least))), int(np.floor(_steps(most))) + 1)
    return np.array([DENSE.footprint_step**power for power in powers])
