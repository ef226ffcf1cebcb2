"""The numbers that were tuned by experiment, as against those that the mathematics fixes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PolishingRound:
    """One round of finding patches and fitting the homography to them.

    Attributes
    ----------
    patch_size : float
        A patch's side, in gaps between neighbouring patches. A larger patch is slid further.
    noise_factors : tuple of float
        EM runs with the patches' noise times each in turn. A wide noise catches a rough start.
    least_agreeing : int
        The round fails if fewer patches agree, since luck does as well.
    """

    patch_size: float
    noise_factors: tuple[float, ...]
    least_agreeing: int


@dataclass(frozen=True)
class RegistrationSettings:
    """The tuned numbers of registration, in the order in which they come into play.

    A *sample* is the spacing at which the patch test reads the two pictures.

    Attributes
    ----------
    fast_contrast : float
        FAST's threshold, in usual differences between pixels 3 apart.
    least_fast_threshold : int
        A floor under that threshold, in grey levels, which keeps it above the noise.
    corners_per_cell : int
        What each cell of the grid that spreads the corners would get, if all got the same.
    same_corner : float
        Features this close, in pixels of their own level, are one corner.
    ratio : float
        The ratio test's limit in `align`. It is lenient, since the later tests are strict.
    most_matches : int
        Only so many of the most distinctive matches are kept.
    match_noise : float
        An inlier's standard deviation, in pixels of its level.
    inlier_prior : float
        The prior probability w of an inlier. The odds are so long either way that it hardly
        matters.
    pose_slack : float
        How far two consistent matches' poses may differ, over their mean. It allows about 30°,
        or a factor of 1.7 in scale.
    step_slack : float
        How far one of them may land from where the other predicts, as a share of the step
        between them. It allows for perspective.
    most_proposals : int
        How many groups of consistent matches are searched.
    draws : int
        RANSAC's draws from each group.
    ample_score : float
        Below this log-likelihood ratio, in nats, a similarity is tried beside the homography.
    perspective_price : float
        What the homography must then gain, in nats: about the two matches that it fits for free.
    patches, least_patches : int
        About how many patches are checked, and the fewest that must fit in the overlap.
    patch_side, patch_reach : int
        A patch's side, and how far it is slid each way, in samples.
    flat_patch : float
        A patch whose detail has a lower standard deviation, in grey levels, can say nothing.
    coarse, medium, fine : PolishingRound
        The three rounds of polishing.
    most_patch_size : float
        The longest side to which a small overlap may force a patch, in gaps between patches.
    least_correlation : float
        A patch whose best correlation is lower was not found.
    patch_noise : float
        The standard deviation of a found patch's place, in samples.
    least_found : int
        A round fails if fewer patches are found.
    settled_agreement : float
        If over this share agree in the coarse round, the medium one is skipped.
    most_depth_ratio : float
        A plausible view's furthest point is less than this many times as deep as its nearest.
    most_squash : float
        It is stretched at most this many times more in one direction than in another.
    least_agreement : float
        The share of the patches that must agree.
    patch_luck : float
        A wrong patch's chance of agreeing. Its share of the area searched would give 0.03.
    least_patch_surprise, least_surprise : float
        Powers of ten against luck: for the patches alone, and with the features.
    least_spread : float
        The area that the agreeing patches span, as a share of what all the patches span.
    shared_error : float
        The standard deviation of an error that all patches share, in samples. It was set on
        simulated photos.
    most_centre_error : float
        The centre's greatest standard deviation, as a share of the picture's diagonal.
    least_rival_group : int
        Once a place is accepted, a group with fewer matches is not searched.
    least_rival_share : float
        Nor is one with fewer than this share of the accepted inliers.
    rival_distance : float
        A homography gives another place if it moves every patch by this share of their extent.
    rival_agreement : float
        Another place fits nearly as well if it has this share of the best one's agreement.
    """

    # Features and matches
    fast_contrast: float = 1.7
    least_fast_threshold: int = 4
    corners_per_cell: int = 12
    same_corner: float = 4
    ratio: float = 0.97
    most_matches: int = 700

    # The likelihood and its search
    match_noise: float = 1.5
    inlier_prior: float = 0.2
    pose_slack: float = 0.55
    step_slack: float = 0.1**0.5
    most_proposals: int = 4
    draws: int = 24
    ample_score: float = 150
    perspective_price: float = 20

    # Polishing on patches
    patches: int = 70
    least_patches: int = 12
    patch_side: int = 18
    patch_reach: int = 7
    flat_patch: float = 0.5
    coarse: PolishingRound = PolishingRound(1.5, noise_factors=(4, 1), least_agreeing=7)
    medium: PolishingRound = PolishingRound(1, noise_factors=(1,), least_agreeing=10)
    fine: PolishingRound = PolishingRound(0.7, noise_factors=(1,), least_agreeing=10)
    most_patch_size: float = 3
    least_correlation: float = 0.2
    patch_noise: float = 0.4
    least_found: int = 6
    settled_agreement: float = 0.7

    # Reasons to refuse
    most_depth_ratio: float = 6
    most_squash: float = 4.5
    least_agreement: float = 0.22
    patch_luck: float = 0.04
    least_patch_surprise: float = 3
    least_surprise: float = 10
    least_spread: float = 0.4
    shared_error: float = 0.013
    most_centre_error: float = 0.004

    # Rival places
    least_rival_group: int = 6
    least_rival_share: float = 1 / 8
    rival_distance: float = 0.03
    rival_agreement: float = 0.6


SETTINGS = RegistrationSettings()


@dataclass(frozen=True)
class DenseSettings:
    """The tuned numbers of the dense search, and of the rule for refusing.

    A *footprint* is the length of a photo's diagonal on the ground. A *sample* is a pixel of the
    reduced photo.

    Attributes
    ----------
    least_gradient, faint_gradient : float
        In grey levels a pixel: below the first an edge has no direction, and below the second it
        is not amplified.
    edge_window, mean_window : int
        The sides, in pixels, over which edges are compared and local means are taken.
    channel_floors : tuple of float
        A channel whose local spread is lower is taken for noise, and is not amplified.
    channel_weights : tuple of float
        Each channel's spread. Colour and corners mislead more often than lines and light.
    coarse_diagonal, medium_diagonal, fine_diagonal : int
        The photo's diagonal, in samples: for the search, for a first polish and for the score.
    coarse_blur, fine_blur : float
        In pixels. The search's is greater, since its poses are up to half a step out.
    heading_step : int
        In degrees.
    footprint_step : float
        The ratio of one footprint to the last.
    least_footprint : float
        With no height, no smaller footprint is tried, in metres. It is a height of about 40 m.
    least_footprint_share : float
        On a small map, footprints go down to this share of its diagonal instead.
    least_footprint_pixels : int
        A footprint of fewer map pixels has too little to match.
    most_samples, most_hinted_samples : float
        The most positions in a search, over all its footprints: with no height, and with one.
    usual_focal_length : float
        Most drones', in millimetres on 35 mm film.
    footprint_slack : float
        A height narrows the footprint to within this factor.
    heading_slack : float
        A heading narrows the search to within so many degrees of it, or of its quarter turns.
    peak_window : int
        A peak is the best of a square of this side, in samples.
    candidates, decoys : int
        How many peaks get a closer look: of the photo, and of its mirror image.
    least_rival_correlation : float
        A peak with a smaller share of the best correlation does not.
    least_twin_correlation : float
        Nor does ground that correlates less with the ground where keypoints put the photo.
    same_place : float
        Two poses are one place if their centres are within this share of a footprint.
    blocks_along_diagonal : int
        It sets the side of a block.
    sharpness : float
        β, in nats for each unit of a block's mean product.
    medium_reach, fine_reach, scoring_reach : int
        How far blocks are slid each way, in samples: in the two polishes, and for the score.
    polishing_rounds : int
        Of EM, in each polish.
    least_shift_variance : float
        In squared samples. It keeps one sharp block from outweighing the rest.
    block_noise : float
        σ: the standard deviation of a block's place, in samples.
    changed : float
        ε: the prior probability that a block's ground is no longer as on the map.
    sliding_distance, sliding_step : int
        A pose is compared with itself slid so many samples, in directions so many degrees apart.
    luck : float
        The score of "nowhere on this map", in nats: about what the best wrong place gets.
    symmetrical_luck : float
        The same where the photo's mirror image is not tried, so that symmetrical things count.
    margin : float
        A fix must score this many times as much as the runner-up.
    unexpected : float
        What the score of a place is multiplied by, if the prior does not expect it.
    centre_error : float
        The standard deviation of a dense fix, in samples.
    map_accuracy : float
        The radius within which a map is taken to be rightly placed 95% of the time, in metres.
    turn_slack : float
        A drone that turns by more degrees between photos is not taken to be flying straight on.
    step_slack : float
        If it is, it is expected within this share of a step of where its last step leads.
    """

    # Channels
    least_gradient: float = 1e-3
    faint_gradient: float = 1
    edge_window: int = 9
    mean_window: int = 23
    channel_floors: tuple[float, ...] = (0.05, 0.05, 0.05, 0.05, 0.05, 1.5, 1.5, 1.5)
    channel_weights: tuple[float, ...] = (1, 1, 1, 1, 1, 0.9, 0.5, 0.4)

    # The search
    coarse_diagonal: int = 56
    medium_diagonal: int = 112
    fine_diagonal: int = 176
    coarse_blur: float = 1.3
    fine_blur: float = 0.8
    heading_step: int = 6
    footprint_step: float = 1.12
    least_footprint: float = 68
    least_footprint_share: float = 0.1
    least_footprint_pixels: int = 80
    most_samples: float = 4e6
    most_hinted_samples: float = 12e6
    usual_focal_length: float = 24
    footprint_slack: float = 1.2
    heading_slack: float = 13
    peak_window: int = 5
    candidates: int = 6
    decoys: int = 2
    least_rival_correlation: float = 0.5
    least_twin_correlation: float = 0.35
    same_place: float = 0.05

    # The closer look
    blocks_along_diagonal: int = 11
    sharpness: float = 6
    medium_reach: int = 5
    fine_reach: int = 3
    scoring_reach: int = 9
    polishing_rounds: int = 6
    least_shift_variance: float = 0.5
    block_noise: float = 1.2
    changed: float = 0.4
    sliding_distance: int = 7
    sliding_step: int = 10

    # The rule for refusing, and the uncertainty
    luck: float = 19
    symmetrical_luck: float = 22
    margin: float = 1.5
    unexpected: float = 0.5
    centre_error: float = 1
    map_accuracy: float = 5

    # Flights
    turn_slack: float = 20
    step_slack: float = 0.3


DENSE = DenseSettings()
