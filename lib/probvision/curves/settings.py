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
    branch_step : float
        The distance between the branch indices that are tried, in usual gaps.
    most_branch_steps : int
        On one parent. A longer one has longer steps.
    starts : int
        How many start indices are tried.
    fine_grid : int
        The size, each way, of the finer grid round the best of those.
    root_chance : float
        The prior probability that a stem is attached to nothing.
    training_range : float
        How far training may move the natural logarithm of each variance.
    first_roughness : float
        Where training starts if the prior has no roughness, as a share of the median stem's length.
    least_rough_gain : float
        In nats a stem. What roughness must add to the log-likelihood for training to bring it in.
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
    fitted_points: int = 240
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
    branch_step: float = 0.15
    most_branch_steps: int = 2000
    starts: int = 16
    fine_grid: int = 9
    root_chance: float = 0.05

    # Finding a prior
    training_range: float = 12
    first_roughness: float = 0.001
    least_rough_gain: float = 1.2
    measured_stems: int = 5
    usual_trunk: float = 150


SETTINGS = CurveSettings()


@dataclass(frozen=True)
class AssociationSettings:
    """How unlabelled tracings are proposed as groups, and scored.

    Attributes
    ----------
    samples : int
        The points along each tracing when pairs are matched.
    usual_noise : float
        In pixels². The least variance of a traced coordinate, when no prior is given.
    miss_pixels, miss_deviations : float
        A tracing may miss an epipolar line by so many pixels, plus so many standard deviations of
        the noise.
    worst_loss : float
        The most that a pair of samples loses by missing, where a perfect pair gains 1.
    least_overlap : float
        The share of two tracings that must agree for them to be proposed.
    support_ratio : float
        How many times further a third tracing may miss a proposed curve, whose depth is rough.
    least_support : float
        The share over which a tracing and a curve must agree for it to be tried in the group.
    shortlist : int
        How many of each free tracing's proposals get a marginal likelihood.
    points : int
        The most pixels of a tracing that are scored.
    places : int
        The places along a curve from which each pixel chooses.
    leap_ratio : int
        Neighbouring pixels may be so many times their mean spacing apart.
    rounds : int
        The turns at indexing the pixels and fitting a curve to them.
    grip : float
        How firmly a pixel holds its index during those turns, against 1 across the curve.
    bending : tuple of float
        The multiples of the prior's smoothness that a curve may have. All are equally likely.
    end_pixels : float
        The mean distance between two tracings' versions of one end, at 1 pixel of noise or less.
    hidden_chance, hidden_weight : float
        The prior probability that a tracing stops short of an end of its stem, and how many
        observed ends that belief is worth.
    least_odds : float
        The likelihood ratio that a new stem must pass, for each pair of views.
    seen_odds : float
        The prior odds that a view shows a stem, which favour adding its tracing.
    pair_nats : float
        The most that the shapes of just two tracings may say for them.
    hidden_share : float
        The mean share of the stem by which a tracing stops short, if it does.
    """

    # Proposing groups
    samples: int = 48
    usual_noise: float = 1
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
    hidden_weight: float = 5
    least_odds: float = 4
    seen_odds: float = 4
    pair_nats: float = 8
    hidden_share: float = 0.15


ASSOCIATION = AssociationSettings()
