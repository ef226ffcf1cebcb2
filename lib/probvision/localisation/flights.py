"""A flight: photos in order, where each fix is the prior for the next."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

import numpy as np

from probvision._support.arrays import Image
from probvision.localisation.fixes import Fix, NoFix
from probvision.localisation.locating import locate
from probvision.localisation.maps import GeoMap
from probvision.localisation.scope import Prior, turn
from probvision.localisation.settings import DENSE
from probvision.localisation.tags import Tags


def locate_flight(
    photos: Iterable[Image], geo_map: GeoMap, tags: Iterable[Tags] | None = None
) -> Iterator[Fix | NoFix]:
    """Locate each photo of a flight, with the prior that the fixes before it give.

    The prior carries the flight over ground that is ambiguous alone, such as an orchard. A photo
    that clearly fits somewhere else is still placed there, so the photos need not be one flight.

    Parameters
    ----------
    photos : iterable of (H, W) or (H, W, 3) arrays
        In the order in which they were taken. They are read one at a time.
    geo_map : GeoMap
        The map.
    tags : iterable of Tags, optional
        One for each photo. Their GPS positions are not used.

    Yields
    ------
    Fix or NoFix
        For each photo in turn.
    """
    fixes: list[Fix | NoFix] = []
    all_tags = repeat(Tags()) if tags is None else tags
    for photo, known in zip(photos, all_tags, strict=tags is not None):
        fix = locate(
            photo,
            geo_map,
            height=known.height,
            heading=known.heading,
            focal_length=known.focal_length,
            last=predict(fixes),
        )
        fixes.append(fix)
        yield fix


def predict(fixes: Sequence[Fix | NoFix]) -> Prior | None:
    """Say where the next photo is expected: the prediction step of a filter.

    After two fixes that face the same way, the drone is expected to repeat its step. After one,
    or a turn, it is only expected nearby. The reach grows with each photo that had no fix.

    Parameters
    ----------
    fixes : sequence of Fix or NoFix
        Of the photos so far, in order.

    Returns
    -------
    Prior or None
        None until there has been a fix.
    """
    known = [(index, fix) for index, fix in enumerate(fixes) if isinstance(fix, Fix)]
    if not known:
        return None
    last_index, last = known[-1]
    photos_since = len(fixes) - last_index
    if len(known) > 1:
        index, before = known[-2]
        if turn(before.heading, last.heading) <= DENSE.turn_slack:
            step = (last.place - before.place) / (last_index - index)
            metres = float(np.linalg.norm(last.offset(last.place + step)))
            reach = max(DENSE.step_slack * metres, DENSE.same_place * last.footprint)
            place = last.place + photos_since * step
            return Prior(place, photos_since * reach, last.footprint, last.heading)
    nearby = Prior.around(last)
    return Prior(nearby.place, photos_since * nearby.reach, nearby.footprint)
