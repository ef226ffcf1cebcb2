"""Placing a photo on a map: ever wider searches, and one rule for believing any of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from probvision._support.arrays import Floats, Image, Seed
from probvision.image import as_uint8
from probvision.localisation.candidates import Photo, dense_candidates, keypoint_candidates
from probvision.localisation.features import Orb
from probvision.localisation.fixes import REGION, Fix, NoFix
from probvision.localisation.maps import GeoMap
from probvision.localisation.registration import AMBIGUOUS, ORB, Registration, align
from probvision.localisation.scope import Prior, Scope
from probvision.localisation.settings import DENSE

FILM_WIDTH = 34.6  # in millimetres: of a 4:3 frame with the diagonal of 35 mm film
SMALLEST_PHOTO = 32  # its shorter side, in pixels
NOWHERE = (
    "no place on the map fits better than luck; check that the map covers the photo, and that "
    "the photo looks straight down at ground with some detail"
)
REPEATED = (
    f"{AMBIGUOUS}; try a photo from higher up, or give the last fix, or locate the whole flight"
)
MIRRORED = (
    "the photo's mirror image fits about as well; check that neither it nor the map is flipped, "
    "or try a photo of less symmetrical ground"
)


def locate(
    photo: Image,
    geo_map: GeoMap,
    *,
    height: float | None = None,
    heading: float | None = None,
    focal_length: float | None = None,
    last: Fix | NoFix | Prior | None = None,
    orb: Orb = ORB,
    rng: Seed = 0,
) -> Fix | NoFix:
    """Find where on a map a photo of the ground was taken, or say why that cannot be done.

    Keypoints are tried first, since they are quick and precise. Then comes a dense search at the
    height and heading given, and then one at all of them. So a wrong hint costs only time. Each
    search ends in `judge`: the best place must score half as much again as the runner-up.

    Parameters
    ----------
    photo : (H, W) or (H, W, 3) array
        Of mostly flat ground, at any heading.
    geo_map : GeoMap
        From `GeoMap.of` or `GeoMap.read`. Make it once, for any number of photos.
    height : float, optional
        Of the camera above the ground, in metres. `read_tags` finds this and the next two.
    heading : float, optional
        Where the photo's top points, in degrees clockwise from north.
    focal_length : float, optional
        In millimetres, as on 35 mm film. By default it is 24, as on most drones.
    last : Fix or Prior, optional
        The fix of the photo before, which decides between places that fit equally well.
    orb : Orb
        The detector of the photo's features.
    rng : int or Generator
        For RANSAC's draws.

    Returns
    -------
    Fix or NoFix
        A `NoFix` is false, and has a `reason`.

    Examples
    --------
    >>> from probvision.localisation import Tile
    >>> ground = np.random.default_rng(0).integers(0, 256, (200, 200), dtype=np.uint8)
    >>> geo_map = GeoMap.of(Tile(ground, bounds=(0.004, 30, 0, 30.004)))
    >>> fix = locate(np.rot90(ground[:100, 50:150]), geo_map)
    >>> round(fix.latitude, 4), round(fix.longitude, 4), round(fix.heading)
    (0.003, 30.002, 90)
    >>> bool(locate(ground[::-1], geo_map))
    False
    """
    if not isinstance(geo_map, GeoMap):
        raise ValueError("geo_map must be a GeoMap: use GeoMap.of(Tile(image, bounds))")
    picture = Photo(as_uint8(photo, "photo"))
    footprint = _footprint(picture.size, height, focal_length)
    if heading is not None and not (isinstance(heading, Real) and np.isfinite(heading)):
        raise ValueError(f"heading must be a number of degrees, not {heading!r}")
    prior = _prior(last)

    features = orb(picture.image)
    attempts = [align(features, sheet_features, rng=rng) for sheet_features in geo_map.features]
    nearest_miss = max(attempts, key=lambda attempt: attempt.agreeing.sum())
    if picture.size.min() < SMALLEST_PHOTO:
        return NoFix(f"a photo needs {SMALLEST_PHOTO} pixels or more each way", nearest_miss)

    candidates = []
    for attempt, sheet in zip(attempts, geo_map.dense_sheets, strict=True):
        if attempt.accepted:
            candidates += keypoint_candidates(picture, sheet, attempt)
    # Keypoints have passed their own tests against luck.
    verdict = judge(candidates, luck=0)
    if isinstance(verdict, Fix) and verdict.method == "keypoints":
        return _finished(verdict, geo_map)

    for scope, expected in _searches(geo_map, footprint, heading, prior):
        candidates = dense_candidates(picture, geo_map.dense_sheets, scope, expected)
        verdict = judge(candidates)
        if isinstance(verdict, Fix):
            verdict = _against_mirror_image(verdict, picture, geo_map, scope)
        if isinstance(verdict, NoFix) and expected is not None:
            # Ground that repeats is often symmetrical too, so the mirror image has no say here.
            verdict = judge(candidates, DENSE.symmetrical_luck, expected)
        if isinstance(verdict, Fix):
            return _finished(verdict, geo_map)
        refusal = replace(verdict, reason=verdict.reason + _untried(scope))
    return replace(refusal, registration=nearest_miss)


def judge(
    candidates: Sequence[Fix], luck: float = DENSE.luck, prior: Prior | None = None
) -> Fix | NoFix:
    """Accept the best candidate only if it scores half as much again as the runner-up.

    The runner-up is the best candidate at another place, or luck if that is higher. Scores are
    compared by their ratio, since the blocks of a photo are not independent: the runner-up shows
    how much this photo can score in the wrong place.

    Parameters
    ----------
    candidates : sequence of Fix
        Each with its score.
    luck : float
        The score of "nowhere on this map", in nats.
    prior : Prior, optional
        A candidate that it does not expect keeps only half of its score.

    Returns
    -------
    Fix or NoFix
        With its `runner_up`.
    """

    def merit(fix: Fix) -> float:
        is_expected = prior is None or prior.expects(fix)
        return fix.score if is_expected else DENSE.unexpected * fix.score

    best = max(candidates, key=merit, default=None)
    if best is None:
        return NoFix(NOWHERE, Registration(NOWHERE), runner_up=luck)
    rivals = [merit(other) for other in candidates if _is_elsewhere(other, best)]
    runner_up = max([luck, *rivals])
    # A candidate that the prior does not expect may stop a fix, but cannot win by the prior.
    if merit(best) > DENSE.margin * runner_up and (prior is None or prior.expects(best)):
        return replace(best, runner_up=runner_up)
    reason = REPEATED if merit(best) > DENSE.margin * luck else NOWHERE
    return NoFix(reason, best.registration, merit(best), runner_up)


def _is_elsewhere(other: Fix, best: Fix) -> bool:
    # Written so that a footprint of NaN, from a corner beyond the horizon, gives no rival.
    return bool(np.linalg.norm(best.offset(other.place)) > DENSE.same_place * best.footprint)


def _searches(
    geo_map: GeoMap, footprint: float | None, heading: float | None, prior: Prior | None
) -> Iterator[tuple[Scope, Prior | None]]:
    """List the dense searches from the narrowest, each with the prior that may decide it."""
    sheets = geo_map.dense_sheets
    if prior is not None:
        yield Scope.of(sheets, prior.footprint).facing(prior.heading), prior
    if footprint is not None or heading is not None:
        yield Scope.of(sheets, footprint, heading), None
    if footprint is not None and heading is not None:
        yield Scope.of(sheets, footprint), None
    yield Scope.of(sheets), None


def _against_mirror_image(fix: Fix, photo: Photo, geo_map: GeoMap, scope: Scope) -> Fix | NoFix:
    """Let the photo's mirror image be a runner-up too.

    It has the same kinds of road and roof, and is nowhere on Earth. If it fits too, then what
    matched is only a symmetrical thing, such as a running track, and any other would have done.
    """
    sheets = geo_map.dense_sheets
    mirror_image = Photo(np.ascontiguousarray(photo.small[:, ::-1]))
    alike = replace(Scope.of(sheets, fix.footprint), headings=scope.headings)
    decoys = dense_candidates(mirror_image, sheets, alike, count=DENSE.decoys)
    runner_up = max([fix.runner_up] + [decoy.score for decoy in decoys])
    if fix.score > DENSE.margin * runner_up:
        return replace(fix, runner_up=runner_up)
    return NoFix(MIRRORED, fix.registration, fix.score, runner_up)


def _finished(fix: Fix, geo_map: GeoMap) -> Fix | NoFix:
    """Add the map's own error to an accepted fix's: that of its placing, and of its pixels."""
    if np.isnan(fix.outline).any():
        reason = "the photo's corners reach the horizon; crop it to the ground"
        return NoFix(reason, fix.registration, fix.score, fix.runner_up)
    variance = (geo_map.accuracy**2 + fix.sheet.pixel_metres.prod()) / REGION
    return replace(fix, covariance=fix.covariance + variance * np.eye(2))


def _untried(scope: Scope) -> str:
    """Say so if the map was too large for the widest search to try low flights."""
    least = scope.footprints.min(initial=np.inf)
    if least < DENSE.least_footprint * DENSE.footprint_step:
        return ""
    return f". On so large a map, a photo under {least:,.0f} m across needs its height"


def _footprint(size: Floats, height: float | None, focal_length: float | None) -> float | None:
    """Return the length on the ground of the diagonal of a photo that looks straight down."""
    for name, value in {"height": height, "focal_length": focal_length}.items():
        if value is not None and not (isinstance(value, Real) and 0 < value < np.inf):
            raise ValueError(f"{name} must be a positive number, not {value!r}")
    if height is None:
        return None
    # A wide picture is a crop of the sensor that keeps its longer side, and not its diagonal.
    longer_side = height * FILM_WIDTH / (focal_length or DENSE.usual_focal_length)
    return longer_side * np.hypot(*size) / size.max()


def _prior(last: Fix | NoFix | Prior | None) -> Prior | None:
    if isinstance(last, Fix):
        return Prior.around(last)
    if isinstance(last, Prior):
        return last
    if last is None or isinstance(last, NoFix):
        return None
    raise ValueError(f"last must be what `locate` gave for the photo before, not {last!r}")
