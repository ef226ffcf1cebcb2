"""The tuned numbers of the shape models."""

from dataclasses import dataclass


@dataclass(frozen=True)
class _ActiveShapeSettings:
    """The active shape model's tuned numbers. A pitch is the distance between candidate places."""

    # The search
    pitches: tuple[float, ...] = (0.17, 0.085, 0.045, 0.024)  # of the scales, in radii
    bandwidths: tuple[float, ...] = (3, 1.7, 1)  # of the mean shifts after each look, in pitches
    keep: float = 0.999  # the share of the shapes' variance that the modes hold

    # Profiles
    profile_length: int = 10  # in pitches
    profile_reach: int = 3  # pitches searched on each side of a landmark
    profile_ridge: float = 0.01  # added to the variances of profiles, which have length 1
    profile_spread: float = 2  # a proposal's expected error, in bandwidths

    # Patches, which are made of cells one pitch wide
    patch_side: int = 12  # in cells
    patch_ridge: float = 0.015  # the penalty on a filter, as a share of the patches' mean power
    patch_spread: float = 0.9  # a proposal's expected error, in bandwidths
    patch_misplacement: float = 1.7  # the spread of training patches round a landmark, in cells
    peak_width: float = 0.65  # the standard deviation of the response wanted, in cells
    sharpness: float = 28  # the log-likelihood of a perfect response, in nats
    contrast_blur: float = 2.0  # edges are compared with those within about this many cells
    contrast_floor: float = 0.3  # added to that local contrast, as a share of its mean
    colour_gain: float = 3.0  # colour differences are small beside those of brightness
    finest_colour: float = 0.03  # in radii; cameras record colour too coarsely for finer pitches
    fewest_examples: int = 60  # a smaller training set is repeated, each time in another pose
    pose_jitter: float = 0.18  # times √pitch: the error in training poses' angle and log size

    # Regressors, whose pitch is the side of a descriptor's cell
    descriptor_floor: float = 0.1  # added to a descriptor's contrast, as a share of the mean
    hidden_units: int = 32  # in each landmark's network
    weight_levels: int = 50  # a unit's largest weight is rounded to this whole number
    misplacement: tuple[float, float] = (0.1, 0.8)  # the range of its spread, in pitches
    pose_error: float = 0.55  # times the pitch: the error in training poses' angle and log size
    stretch: float = 0.06  # the spread of each entry of a training view's random distortion
    rounds: int = 10  # of training, each on new misplacements
    views_per_round: int = 1600  # a view is one picture in one distorted pose
    tries_per_view: int = 3  # misplacements of each landmark
    passes: int = 3  # over each round's examples
    batch: int = 128  # examples in one update
    learning_rate: float = 0.004  # Adam's, at its highest
    weight_decay: float = 0.4  # the share of each weight lost in an update, over the learning rate
    predictions_per_look: int = 2  # each from where the one before put the landmarks
    overconfidence: float = 6  # divides the precisions, since neighbours make the same mistakes

    # The score of a fit
    least_score: float = 0.5  # of a fit that counts as found
    score_pitch: float = 0.1  # the side of a descriptor's cell, in radii
    score_ridge: float = 0.3  # added to the descriptors' variances, as a share of their mean
    background_places: int = 3000  # that show what is not a landmark
    background_spread: float = 0.2  # how far those are scattered from the landmarks, in radii


ACTIVE = _ActiveShapeSettings()


@dataclass(frozen=True)
class TraceStep:
    """One step of `region_steps`. A radius is that of the outline before the step.

    Parameters
    ----------
    waves : float
        The outline is first smoothed to about this many waves round it.
    stiffness : float
        The penalty on neighbours whose moves differ by one sample, in nats.
    inward : float
        How far a point may move inwards, in radii.
    outward : float
        How far a point may move outwards, in radii.
    core : float
        The object's colours are learned from this far inside, in radii.
    """

    waves: float
    stiffness: float
    inward: float
    outward: float
    core: float = 0


@dataclass(frozen=True)
class TraceSettings:
    """The tuned numbers of `trace`. Colours are in levels, from 0 to 255.

    Parameters
    ----------
    spokes : int
        How many cross the outline.
    samples_per_radius : int
        Along each spoke.
    surround : float
        How far the spokes reach outside the outline, in radii.
    direction_waves : float
        Spokes are normal to the outline, smoothed to this many waves.
    coarse_span : int
        The most pixels across the start, in the copy that they sample.
    steps : tuple[TraceStep, ...]
        Taken in turn.
    region_weight : float
        Multiplies the log-likelihood ratios.
    colour_gain : float
        Multiplies Cb and Cr, whose differences are small beside those of brightness.
    bins : int
        The most along each axis of a histogram.
    narrowest_bins : tuple[float, float, float]
        Their least widths in Y, Cb and Cr, in levels.
    bin_blur : float
        The blur of a histogram, in bins.
    background_memory : float
        The share of the background that is learned outside the start.
    shadow_weight : float
        The weight of darkened copies of the background, beside the background.
    shadow_light : tuple[float, float]
        The least and most light in those copies.
    object_floor : float
        Added to the object's histogram, as a share of a typical sample's bin.
    background_floor : float
        The same for the background: lower, so that a rare colour counts as the object's.
    surest : float
        The cap on one sample's log-likelihood ratio, in nats.
    edge_weight : float
        The reward for a clear edge, in nats.
    half_edge : float
        The gradient that earns half of it, over the mean gradient.
    inner_edge_discount : float
        The share lost if the object's colours lie beyond the edge.
    oval_weight : float
        The most that a point pays for leaving the oval, in nats.
    oval_miss : float
        The median miss at which the prior has half its weight, in radii.
    oval_width : float
        The distance at which a point pays half, in radii.
    dent_discount : float
        A miss inside the oval is this much likelier to be an outlier.
    points : int
        On the outline that `trace` returns.
    fine_span : int
        The most pixels across the outline, in the copy for the last step.
    fine_waves : float
        The outline is smoothed to this many waves, before and after that step.
    fine_direction_waves : float
        The same, for the spokes' directions.
    fine_stiffness : float
        The last step's penalty on jumps, in mean gradients.
    fine_reach : float
        How far the last step may move a point, in radii.
    blur : float
        The last step's blur across the outline, in pixels of its copy.
    blur_along : float
        Its blur along the outline, in spacings of the points.
    full_radius : float
        In pixels; a smaller outline's blur and reach shrink in proportion.
    least_blur : float
        The blur of the smallest outlines, in pixels.
    least_radius : float
        A smaller outline has collapsed, in pixels of the coarse copy.
    contrast_band : float
        The colours compared lie within this many radii of the outline.
    least_contrast : float
        Their difference, over that between neighbouring bands elsewhere.
    faintest : float
        In levels: rounding makes differences this large.
    """

    # The spokes
    spokes: int = 64
    samples_per_radius: int = 32
    surround: float = 0.4
    direction_waves: float = 3
    coarse_span: int = 128
    steps: tuple[TraceStep, ...] = (
        TraceStep(waves=16, stiffness=2, inward=0.7, outward=0.3, core=0.2),
        TraceStep(waves=5, stiffness=0.3, inward=0.7, outward=0.25),
        TraceStep(waves=6.5, stiffness=0.3, inward=0.25, outward=0.25),
        TraceStep(waves=8, stiffness=0.3, inward=0.25, outward=0.25),
    )

    # The region likelihood
    region_weight: float = 1
    colour_gain: float = 1.2
    bins: int = 16
    narrowest_bins: tuple[float, float, float] = (2, 8, 8)
    bin_blur: float = 0.5
    background_memory: float = 0.8
    shadow_weight: float = 0.5
    shadow_light: tuple[float, float] = (0.15, 0.9)
    object_floor: float = 0.06
    background_floor: float = 0.02
    surest: float = 2

    # The edge likelihood
    edge_weight: float = 14
    half_edge: float = 1.5
    inner_edge_discount: float = 0.5

    # The prior of an outline that is mostly oval
    oval_weight: float = 16
    oval_miss: float = 0.025
    oval_width: float = 0.04
    dent_discount: float = 8

    # The last step, onto the nearest edge. Pixels are those of a larger copy
    points: int = 100
    fine_span: int = 240
    fine_waves: float = 18
    fine_direction_waves: float = 10
    fine_stiffness: float = 0.015
    fine_reach: float = 0.11
    blur: float = 1.5
    blur_along: float = 0.67
    full_radius: float = 60
    least_blur: float = 0.6

    # When nothing is found
    least_radius: float = 1.5
    contrast_band: float = 0.12
    least_contrast: float = 3
    faintest: float = 1


TRACE = TraceSettings()
