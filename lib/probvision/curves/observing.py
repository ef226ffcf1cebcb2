"""From one stem's polylines to its observations: match, triangulate, and index every pixel.

The polylines may run either way, and their points need not correspond.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage
from scipy.spatial.distance import cdist

from probvision._support.arrays import Floats, as_count, as_floats, as_samples
from probvision.curves._batches import nearest_squares
from probvision.curves._ordering import rising_match
from probvision.curves.camera import Camera, intersect_rays
from probvision.curves.prior import Link, Prior
from probvision.curves.settings import SETTINGS
from probvision.curves.trees import Curve, CurveTrees, Stem
from probvision.geometry.polylines import arc_lengths, resampled

MOST_POINTS = 10_000  # in one polyline
TIE_DIGITS = 6  # costs that agree to so many decimals tie, so that every machine chooses alike
NOT_ONE_CURVE = "its polylines do not show one curve; check the labels and the cameras"


class View(NamedTuple):
    """What one camera saw of one stem.

    Attributes
    ----------
    camera : Camera
    polyline : (n, 2) array
        The traced pixels, in order from either end.
    """

    camera: Camera
    polyline: Floats

    @property
    def span(self) -> float:
        """The polyline's width or its height, whichever is larger, in pixels."""
        return float(np.ptp(self.polyline, axis=0).max())


def as_views(cameras: Sequence[Camera], polylines: Sequence[ArrayLike | None]) -> list[View]:
    """Check one stem's polylines, and pair each with its camera.

    Parameters
    ----------
    cameras : list of Camera
        One for each view.
    polylines : list of (n, 2) arrays
        The pixels in each camera, or None where it does not see the stem.

    Returns
    -------
    list of View
        Two or more.
    """
    if len(polylines) != len(cameras):
        raise ValueError(f"it needs a polyline, or None, for each of the {len(cameras)} cameras")
    views = []
    for camera, polyline in zip(cameras, polylines, strict=True):
        if polyline is not None:
            views.append(View(camera, as_samples(polyline, 2, name="a polyline")))
    if len(views) < 2:
        raise ValueError(f"it is seen in {len(views)} view(s), and its depth needs at least two")
    if any(view.span == 0 or len(view.polyline) > MOST_POINTS for view in views):
        raise ValueError(f"a polyline needs from 2 to {MOST_POINTS:,} points, not all the same")
    return views


class OrderedMatch(NamedTuple):
    """A partner for each sample of one curve, among the samples of another.

    Attributes
    ----------
    columns : (M,) array of int
        The partner of each row of a table of costs.
    cost : float
        The sum of those entries.
    """

    columns: NDArray[np.intp]
    cost: float


def ordered_matches(costs: ArrayLike, leap: int) -> tuple[OrderedMatch, OrderedMatch]:
    """Match the samples of two curves so that neither doubles back, by dynamic programming.

    The cheapest way to row i and column j costs that entry, plus the cheapest of the ways to
    row i − 1 that end in the columns from j − leap to j.

    Parameters
    ----------
    costs : (M, N) array
        Of pairing each sample of the first curve with each of the second.
    leap : int
        The most columns between the partners of neighbouring rows.

    Returns
    -------
    rising, falling : OrderedMatch
        The cheapest match if the curves run the same way, and if they run opposite ways.

    Examples
    --------
    >>> rising, falling = ordered_matches([[5, 4, 0], [1, 0, 9], [0, 7, 3]], leap=2)
    >>> rising.columns.tolist(), rising.cost
    ([0, 0, 0], 6.0)
    >>> falling.columns.tolist(), falling.cost
    ([2, 1, 0], 0.0)
    """
    costs = as_floats(costs, "costs")
    if costs.ndim != 2 or costs.size == 0:
        raise ValueError(f"costs must be a table with rows and columns, not of shape {costs.shape}")
    last = costs.shape[1] - 1
    leap = min(as_count(leap, "leap", least=0), last)
    columns, cost = rising_match(np.ascontiguousarray(costs), leap)
    mirrored_columns, mirrored_cost = rising_match(np.ascontiguousarray(costs[:, ::-1]), leap)
    return OrderedMatch(columns, cost), OrderedMatch(last - mirrored_columns, mirrored_cost)


def pair_costs(first: View, second: View, others: Sequence[View] = ()) -> tuple[Floats, Floats]:
    """Triangulate every sample of one polyline with every sample of another, and cost each pair.

    The cost is how far the point's images miss the tracings. In the two views themselves, that
    measures the distance from the epipolar line. The other views settle what it leaves open.

    Parameters
    ----------
    first, second : View
        They get 40 and 120 evenly spaced samples.
    others : list of View
        Further views of the same stem.

    Returns
    -------
    points : (40, 120, 3) array
    costs : (40, 120) array
        Sums of squared misses, in pixels². Each miss is capped.
    """
    first_pixels = resampled(first.polyline, SETTINGS.first_samples)[:, None]
    second_pixels = resampled(second.polyline, SETTINGS.second_samples)[None, :]
    points = intersect_rays([first.camera, second.camera], [first_pixels, second_pixels])
    costs = ((first.camera.project(points) - first_pixels) ** 2).sum(axis=2)
    costs += ((second.camera.project(points) - second_pixels) ** 2).sum(axis=2)

    # A pair that misses its own views pays the cap in every view, with no need to look.
    cap = SETTINGS.far**2
    plausible = costs < cap
    costs[~plausible] = cap * (1 + len(others))
    for camera, polyline in others:
        tracing = resampled(polyline, 500)  # so dense that its points stand for the line
        squares = nearest_squares(camera.project(points[plausible]), tracing)
        costs[plausible] += np.minimum(squares, cap)
    return points, costs


def rough_curve(views: Sequence[View]) -> Floats:
    """Triangulate a first, jagged 3-D curve from one stem's polylines.

    Each pair of views is matched in order, both ways round, and each match gives a curve. The one
    whose images lie nearest to the polylines wins.

    Parameters
    ----------
    views : list of View
        From `as_views`.

    Returns
    -------
    (40, 3) array
        Points in order, from either end.
    """
    longest_first = sorted(views, key=lambda view: -arc_lengths(view.polyline)[-1])
    judges = longest_first[: SETTINGS.judging_views]
    candidates = []
    for first, second in permutations(longest_first[: SETTINGS.paired_views], 2):
        if np.allclose(first.camera.centre, second.camera.centre, rtol=1e-12):
            continue
        others = [view for view in judges if view is not first and view is not second]
        points, costs = pair_costs(first, second, others)
        rising, falling = ordered_matches(costs, SETTINGS.pair_leap)
        rows = np.arange(len(points))
        candidates.append(points[rows, rising.columns])
        candidates.append(points[rows, falling.columns])
    if not candidates:
        raise ValueError("its cameras are all at one place, so its depth is unknown")
    cap = 3 * SETTINGS.far  # looser than for one point, so that stopping short is costly
    misses = [_mean_squared_miss(curve, judges, cap) for curve in candidates]
    return candidates[np.round(misses, TIE_DIGITS).argmin()]


def observe(views: Sequence[View], prior: Prior, curve: Floats | None = None) -> Stem:
    """Index every traced pixel by 3-D arc length, and put a point on its ray.

    This takes turns at indexing the pixels along a curve and fitting a smooth curve to them.

    Parameters
    ----------
    views : list of View
        From `as_views`.
    prior : Prior
        Its smoothness and noise say how closely the curve follows the pixels.
    curve : (N, 3) array, optional
        The curve to start from, which sets the stem's direction. By default it is triangulated.

    Returns
    -------
    Stem

    Raises
    ------
    ValueError
        If no one curve fits the polylines.
    """
    if curve is None:
        curve = ndimage.gaussian_filter1d(rough_curve(views), sigma=1, axis=0, mode="nearest")
    # Each fit runs a little past both ends, in case the curve before it stopped short.
    shares = np.linspace(-SETTINGS.margin, 1 + SETTINGS.margin, SETTINGS.fitted_points)
    for _ in range(SETTINGS.rounds):
        stem = _index_along(curve, views)
        curve = fit_alone(stem, prior, shares * stem.length).points
    _require_one_curve(curve, views, prior)
    stem = _split_across_and_along(_index_along(curve, views), prior)
    return replace(stem, null=_null_log_likelihood(views, curve, prior))


def fit_alone(stem: Stem, prior: Prior, places: Floats) -> Curve:
    """Return a stem's posterior on its own, with no parent and no belief about where it starts.

    Parameters
    ----------
    stem : Stem
        Its observations.
    prior : Prior
        Its offset and mean are not used.
    places : (P,) array
        Values of u, which may lie beyond either end.

    Returns
    -------
    Curve
    """
    vague = replace(prior, offset=stem.length**2, mean=tuple(stem.points.mean(axis=0)))
    link = Link(start=max(-float(places.min()), 0))  # so that it exists at every place
    return CurveTrees([stem], [link], vague).posterior([places])[0]


def _index_along(curve: Floats, views: Sequence[View]) -> Stem:
    """Give each pixel the place on a curve that shows nearest to it, keeping them in order."""
    places = resampled(curve, SETTINGS.places)
    spacing = arc_lengths(curve)[-1] / (len(places) - 1)
    u = []
    points = []
    jacobians = []
    for camera, polyline in views:
        image = camera.project(places)
        costs = cdist(smoothed(polyline, arc_lengths(image)[-1]), image, "sqeuclidean")
        leap = SETTINGS.leap_ratio * len(places) // len(polyline) + SETTINGS.leap_extra
        match = min(ordered_matches(costs, leap), key=lambda way: round(way.cost, TIE_DIGITS))
        on_rays = camera.nearest_on_rays(polyline, places[match.columns])
        u.append(spacing * match.columns)
        points.append(on_rays)
        jacobians.append(camera.jacobians(on_rays))
    all_u = np.concatenate(u)
    if all_u.min() == all_u.max():
        raise ValueError(NOT_ONE_CURVE)
    return Stem(all_u - all_u.min(), np.concatenate(points), np.concatenate(jacobians))


def smoothed(polyline: Floats, length: float) -> Floats:
    """Smooth a densely traced polyline, lest noise stretch its ends and shuffle its order.

    Parameters
    ----------
    polyline : (n, 2) array
        The traced pixels.
    length : float
        Its length without the noise, in pixels.

    Returns
    -------
    (n, 2) array
    """
    straight_points = int(SETTINGS.straight * len(polyline) / max(length, SETTINGS.straight))
    half_window = min(straight_points, len(polyline) - 1) // 2
    if half_window < 2:  # its points are too far apart for noise to shuffle them
        return polyline
    # Each point moves to a line that is fitted to its window. In the middle, that is the mean.
    window = 2 * half_window + 1
    smooth = ndimage.uniform_filter1d(polyline, window, axis=0, output=float)
    steps = np.arange(-half_window, half_window + 1)
    slope_weights = steps / (steps @ steps)
    before = np.outer(steps[:half_window], slope_weights @ polyline[:window])
    after = np.outer(steps[-half_window:], slope_weights @ polyline[-window:])
    smooth[:half_window] = smooth[half_window] + before
    smooth[-half_window:] = smooth[-half_window - 1] + after
    return smooth


def _mean_squared_miss(curve: Floats, views: Sequence[View], cap: float) -> float:
    """Measure from a curve's images to the polylines, and back. No miss counts for over `cap`."""
    samples = 200
    measured = slice(None, None, 3)  # every third sample is enough for a mean
    points = resampled(curve, samples)
    means = []
    for camera, polyline in views:
        image = camera.project(points)
        tracing = resampled(polyline, samples)
        to_polyline = nearest_squares(image[measured], tracing)
        to_image = nearest_squares(tracing[measured], image)
        means.append(np.minimum([to_polyline, to_image], cap**2).mean())
    return float(np.mean(means))


def _require_one_curve(curve: Floats, views: Sequence[View], prior: Prior) -> None:
    allowed = (
        SETTINGS.miss_pixels
        + SETTINGS.miss_deviations * np.sqrt(prior.noise)
        + SETTINGS.miss_share * max(view.span for view in views)
    )
    # With this cap, a quarter of the samples must be far off before that alone refuses a stem.
    miss = np.sqrt(_mean_squared_miss(curve, views, cap=2 * allowed))
    if miss > allowed:
        raise ValueError(f"{NOT_ONE_CURVE} (the best 3-D curve misses them by {miss:.0f} pixels)")


def _split_across_and_along(stem: Stem, prior: Prior) -> Stem:
    """Turn each J into one row across the curve's image, and one along the 3-D curve.

    Only the first is a measurement, since the pixel's index was chosen to make the rest agree.
    Left as it is, J would count the fitted curve's own depth as data, and the error bars would be
    too small. The second row now only holds the index in place.
    """
    tangents = fit_alone(stem, prior, stem.u).tangents
    dx, dy = np.matvec(stem.jacobians, tangents).T  # the tangent in the picture
    speeds = np.hypot(dx, dy)[:, None] + 1e-12  # not 0, even where the curve points at the camera
    normals = np.column_stack([dy, -dx]) / speeds
    across = np.vecmat(normals, stem.jacobians)
    along = tangents * speeds / (tangents**2).sum(axis=1, keepdims=True)
    return replace(stem, jacobians=np.stack([across, along], axis=1))


def _null_log_likelihood(views: Sequence[View], curve: Floats, prior: Prior) -> float:
    """Score the polylines as unrelated 2-D curves, under the same prior converted to pixels."""
    total = 0.0
    for camera, polyline in views:
        # Pixels in a unit of length.
        zoom = float(np.linalg.norm(camera.jacobians(curve), axis=2).mean())
        x, y = camera.project(curve.mean(axis=0))
        in_pixels = replace(
            prior,
            smoothness=prior.smoothness / zoom,
            offset=prior.offset * zoom**2,
            mean=(x, y, 0),
            roughness=prior.roughness * zoom,
        )
        # A 2-D curve is a 3-D one that is seen along Z.
        points = np.column_stack([polyline, np.zeros(len(polyline))])
        jacobians = np.tile(np.eye(2, 3), (len(polyline), 1, 1))
        stem = Stem(arc_lengths(polyline), points, jacobians)
        total += CurveTrees.independent([stem], in_pixels).log_likelihood()
    return total
