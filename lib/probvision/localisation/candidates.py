"""Turning each search's proposals into candidates: fixes that have a score, and no verdict yet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from probvision._support.arrays import Floats, Image
from probvision._support.threads import WORTH_SHARING, share
from probvision.geometry.homography import point_jacobian, project
from probvision.image import shrink
from probvision.localisation.blocks import Blocks
from probvision.localisation.dense import DenseSheet, Peak, find_peaks
from probvision.localisation.describing import resizing
from probvision.localisation.fixes import Fix
from probvision.localisation.registration import Registration, implausible
from probvision.localisation.scope import Prior, Scope, nearest_footprint
from probvision.localisation.settings import DENSE

type Proposal = tuple[DenseSheet, Peak]


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo that is ready to be scored against a map.

    Parameters
    ----------
    image : (H, W) or (H, W, 3) uint8 array
        In full.
    """

    image: Image

    @property
    def size(self) -> Floats:
        """The photo's (width, height)."""
        return np.array(self.image.shape[1::-1], dtype=float)

    @cached_property
    def small(self) -> Image:
        """A copy with all the detail that the dense search uses."""
        return shrink(self.image, 2 * DENSE.fine_diagonal)

    @cached_property
    def medium(self) -> Blocks:
        """The blocks on which a rough pose is first polished."""
        return Blocks.of(self.small, DENSE.medium_diagonal)

    @cached_property
    def fine(self) -> Blocks:
        """The blocks on which a pose is finished and scored."""
        return Blocks.of(self.small, DENSE.fine_diagonal)

    @property
    def to_small(self) -> Floats:
        """The homography from the photo's pixels to the small copy's."""
        return resizing(self.size, self.small.shape[1::-1])


def dense_candidates(
    photo: Photo,
    sheets: Sequence[DenseSheet],
    scope: Scope,
    prior: Prior | None = None,
    count: int = DENSE.candidates,
) -> list[Fix]:
    """Search every position of a map, and take a closer look at the best few peaks.

    Parameters
    ----------
    photo : Photo
        What to look for.
    sheets : sequence of DenseSheet
        Where.
    scope : Scope
        At which footprints and headings.
    prior : Prior, optional
        The best peaks within its reach are looked at too, however many others beat them.
    count : int
        How many peaks to look at.

    Returns
    -------
    list of Fix
        Unjudged, and in no order.
    """
    proposals = []
    expected = []
    for sheet in sheets:
        near = None
        if prior is not None:
            near = sheet.tile.to_pixels(prior.place), prior.reach / sheet.pixel_metres
        footprints = scope.footprints_for(sheet)
        for peak in find_peaks(photo.small, sheet, footprints, scope.headings, near):
            proposals.append((sheet, peak))
            if prior is not None and prior.reaches(_place(photo, sheet, peak)):
                expected.append((sheet, peak))
    chosen = _shortlist(photo, proposals)[:count]
    chosen += [proposal for proposal in _shortlist(photo, expected) if proposal not in chosen]
    return _examine_all(photo, chosen)


def keypoint_candidates(photo: Photo, sheet: DenseSheet, found: Registration) -> list[Fix]:
    """Score the place that keypoints found, and the places on its sheet that look like it.

    Matching cannot find such twins itself, since the ratio test throws their features away. So
    the ground under the photo is cut out of the map, and correlated with the rest.

    Parameters
    ----------
    photo : Photo
        What was registered.
    sheet : DenseSheet
        With which sheet.
    found : Registration
        An accepted homography.

    Returns
    -------
    list of Fix
        Unjudged. The first is the keypoints' own.
    """
    homography = found.homography @ np.linalg.inv(photo.to_small)
    score, _ = photo.fine.pose_score(sheet.pyramid, homography)
    fix = Fix.of(found, sheet.tile, photo.size, "keypoints", score)

    middle = (photo.size - 1) / 2
    centre = project(found.homography, middle)
    zoom = np.sqrt(np.linalg.det(point_jacobian(found.homography, middle)))
    footprint = nearest_footprint(zoom * np.hypot(*photo.size) * sheet.pixel_metres)
    side = footprint / sheet.pixel_metres / np.sqrt(2)
    cutting = sheet.pyramid.cut_out(centre, side, pixels=DENSE.fine_diagonal)
    twins = []
    for peak in find_peaks(cutting, sheet, [footprint], headings=[0]):
        step = project(peak.homography, np.full(2, (len(cutting) - 1) / 2)) - centre
        is_elsewhere = np.linalg.norm(step) * sheet.pixel_metres > DENSE.same_place * footprint
        if is_elsewhere and peak.correlation > DENSE.least_twin_correlation:
            shift = np.eye(3)
            shift[:2, 2] = step
            twins.append((sheet, replace(peak, homography=shift @ homography)))
    return [fix, *_examine_all(photo, twins)]


def _place(photo: Photo, sheet: DenseSheet, peak: Peak) -> Floats:
    """Return the (latitude, longitude) at which a peak puts the photo's centre."""
    return sheet.tile.to_degrees(_centre(photo, peak))


def _centre(photo: Photo, peak: Peak) -> Floats:
    return project(peak.homography @ photo.to_small, (photo.size - 1) / 2)


def _shortlist(photo: Photo, proposals: list[Proposal]) -> list[Proposal]:
    """Keep the best few peaks, and only the best at each place."""
    ranked = sorted(proposals, key=lambda proposal: -proposal[1].correlation)
    kept: list[Proposal] = []
    for sheet, peak in ranked:
        is_hopeless = peak.correlation < DENSE.least_rival_correlation * ranked[0][1].correlation
        if is_hopeless or len(kept) == DENSE.candidates:
            break
        centre = _centre(photo, peak)
        half_diagonal = np.linalg.norm(project(peak.homography, [0, 0]) - centre)
        gaps = [np.linalg.norm(_centre(photo, p) - centre) for s, p in kept if s is sheet]
        if min(gaps, default=np.inf) > 2 * DENSE.same_place * half_diagonal:
            kept.append((sheet, peak))
    return kept


def _examine_all(photo: Photo, proposals: list[Proposal]) -> list[Fix]:
    work = WORTH_SHARING * (len(proposals) - 1)
    fixes = share(lambda proposal: _examine(photo, *proposal), proposals, work)
    return [fix for fix in fixes if fix is not None]


def _examine(photo: Photo, sheet: DenseSheet, peak: Peak) -> Fix | None:
    """Polish a peak's pose and score it, unless it ends as no camera could see it."""
    ground = sheet.pyramid
    homography = photo.medium.polish(ground, peak.homography, DENSE.medium_reach)
    homography = photo.fine.polish(ground, homography, DENSE.fine_reach)
    centres = project(photo.fine.to_photo, photo.fine.centres)
    if implausible(homography, centres):
        return None
    score, agreeing = photo.fine.pose_score(ground, homography)

    from_samples = homography @ photo.fine.to_photo
    sample = point_jacobian(from_samples, photo.fine.centres.mean(axis=0))
    found = Registration(
        reason="",
        homography=homography @ photo.to_small,
        patches=project(np.linalg.inv(photo.to_small), centres),
        agreeing=agreeing,
        covariance=DENSE.centre_error**2 * sample @ sample.T,
    )
    return Fix.of(found, sheet.tile, photo.size, "dense", score)
