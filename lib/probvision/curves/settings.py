"""The tuned numbers of the search for curve trees."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CurveSettings:
    """How finely the search looks, and what it takes to be usual.

    Attributes
    ----------
    first_samples, second_samples : int
        The samples along the two polylines of a pair. The second has more, so that each sample of
        the first finds a close partner.
    pair_leap : int
        The most samples of the second polyline between the partners of two neighbours.
    paired_views : int
        How many views, of those that show the most of a stem, are tried in pairs.
    judging_views : int
        How many views judge between those pairs.
    far : float
        In pixels. A view that misses by more may just not show that part, so it pays no more.
    rounds : int
        The turns at indexing the pixels and fitting a curve to them.
    fitted_points : int
        The points along each fitted curve.
    margin : float
        How far that curve is carried past each end, as a share of its length.
    places : int
        The places along it from which each pixel chooses.
    leap_ratio, leap_extra : int
        Neighbouring pixels may be `leap_ratio` times their mean spacing apart, and `leap_extra`
        places more.
    straight : float
        In pixels. A polyline is taken to be straight over this length.
    miss_pixels, miss_deviations, miss_share : float
        A stem is refused if its curve misses its polylines by more than the sum of so many pixels,
        so many standard deviations of the noise, and this share of its span.
    usual_gap : float
        The mean unseen gap at a stem's start, as a share of the median stem's length.
    longest_gap : float
        The largest start index that is tried, in usual gaps.
    reach : float
        A parent is tried only where it comes this near to a child's end, in usual gaps.
    branches, starts : int
        The size of the grid of branch and start indices.
    fine_grid : int
        The size, each way, of the finer grid round the best of those.
    root_chance : float
        The prior probability that a stem is attached to nothing.
    training_range : float
        How far training may move the natural logarithm of each variance.
    first_roughness : float
        Where training starts if the prior has no roughness, as a share of the median stem's length.
    measured_stems : int
        How many of a scene's longest stems set its prior.
    usual_trunk : float
        In millimetres. The length of the longest stem in the plants that `Prior()` suits.
    """

    # Triangulating a rough curve
    first_samples: int = 40
    second_samples: int = 120
    pair_leap: int = 30
    paired_views: int = 4
    judging_views: int = 8
    far: float = 8

    # Indexing the pixels along it
    rounds: int = 4
    fitted_points: int = 80
    margin: float = 0.04
    places: int = 300
    leap_ratio: int = 12
    leap_extra: int = 6
    straight: float = 12
    miss_pixels: float = 6
    miss_deviations: float = 3
    miss_share: float = 0.02

    # Searching for links
    usual_gap: float = 0.06
    longest_gap: float = 5
    reach: float = 7
    branches: int = 200
    starts: int = 16
    fine_grid: int = 9
    root_chance: float = 0.05

    # Finding a prior
    training_range: float = 12
    first_roughness: float = 0.001
    measured_stems: int = 5
    usual_trunk: float = 150


SETTINGS = CurveSettings()


@dataclass(frozen=True)
class AssociationSettings:
    """How unlabelled tracings are proposed as groups, and scored.

    Attributes
    ----------
    samples : int
        The points along each tracing when pairs are matched, and along each fitted curve.
    """

    # Proposing groups
    samples: int = 48
    miss_pixels: float = 1
    miss_deviations: float = 1.5
    worst_loss: float = 3
    least_overlap: float = 0.3
    support_ratio: float = 2.5
    least_support: float = 0.3
    shortlist: int = 3

    # Scoring a group
    points: int = 80
    places: int = 120
    leap_ratio: int = 6
    rounds: int = 2
    grip: float = 0.3
    bending: tuple[float, ...] = (1, 4, 16, 64, 256)
    end_pixels: float = 2
    hidden_chance: float = 0.2
    hidden_share: float = 0.15


ASSOCIATION = AssociationSettings()
