"""Every number that was tuned for the tracker."""

from dataclasses import dataclass, fields
from math import inf
from numbers import Real

from probvision._support.arrays import as_count

# These may not be 0.
_DIVISORS = (
    "stray_share",
    "unseen_colour",
    "window",
    "peak_width",
    "ridge",
    "zoom",
    "faint_gradient",
    "cell_blur",
    "light_blur",
    "faint_layout",
    "evidence_temperature",
    "first_score",
    "least_score",
    "temperature",
    "first_score_frames",
    "least_noise",
    "most_noise",
    "mode_radius",
    "least_promise",
    "target_radius",
)
# These may not be over 1.
_SHARES = (
    "jump_chance",
    "inertia",
    "stray_share",
    "colour_rate",
    "background_rate",
    "colour_memory",
    "pattern_rate",
    "background_fade",
    "layout_rate",
    "home_share",
    "score_rate",
    "look_alike_share",
    "size_pull",
    "scout_share",
    "velocity_rate",
    "coasting",
    "far_share",
)


@dataclass(frozen=True)
class TrackerSettings:
    """The tracker's tuned numbers. Change one with `track(…, settings=TrackerSettings(zoom=0.1))`.

    Lengths are measured against the box, so that the same numbers serve any resolution. A *box
    size* is √(width · height). A *radius* of 1 is the ellipse that touches the box's sides. A
    *rate* is the share of a running mean that one frame replaces.

    Parameters
    ----------
    least_noise, most_noise : float
        The range of a particle's process noise: the standard deviation of its step, in box sizes.
    noise_drift : float
        The standard deviation of a frame's change in log process noise.
    jump, jump_chance : float
        How many times longer a jump is than a usual step, and its probability in each frame.
    inertia : float
        The share of its velocity that a particle keeps.
    push : float
        The share of each random step that is added to the velocity.
    growth, stretch : float
        The standard deviations of a frame's change in log size, and in log shape.
    size_pull : float
        The share of the way back to its first log size that a box goes in each frame.
    size_limit : float
        The factor by which a side may grow or shrink over the whole clip.
    target_radius : float
        The target's colours are learned within this radius, where little is background.
    near_radius, middle_radius, far_radius : float
        The background's are learned between the first and the last, most thickly up to the second.
    stray_share : float
        The share of pixels, on the target or off it, that may have any colour at all.
    rim_weight : float
        How much a box's rim counts in its contrast. The weights inside average 1.
    ring_start, ring_end : float
        The radii of the ring that a box is contrasted with.
    ring_weight : float
        How much that ring counts against the box.
    colour_rate, background_rate : float
        The rate of the target's colour histogram, and the share of the background's that is
        replaced each time that the model learns.
    colour_memory : float
        The first frame's lasting share of the target's histogram.
    unseen_colour : float
        Added to each colour's background probability, so that a new colour is background.
    window : float
        The side of the correlation filter's window, in sides of the box.
    cells : int
        The number of cells along each side of the window.
    cell_blur, light_blur : float
        Standard deviations, in cells, of the blur of the features and of the local light.
    faint_gradient : float
        Gradients below this, in shares of white, are mostly noise and are not amplified.
    gradient_cap : float
        The most that a normalised gradient counts, so that no single edge decides.
    colour_feature, posterior_feature : float
        The weights beside the gradients of a cell's colour, and of its probability of target.
    taper : float
        The power of the cosine that hides the window's edge.
    background_fade : float
        The share by which background cells are faded out of what the filter learns.
    peak_width : float
        The standard deviation of the filter's wanted response, in cells.
    ridge : float
        The filter's ridge penalty, as a share of the mean power.
    pattern_rate : float
        The rate of the filter.
    zoom : float
        The window is searched at 1 + zoom times its size, and at the reciprocal of that.
    window_reach, far_share : float
        If over `far_share` of the particles are further than `window_reach` of the window's side
        from its centre, the most promising of them get more windows.
    promising_contrast : float
        The weight of the colour contrast in that choice. The layout's is 1.
    layout_radius : float
        The layout's template covers this radius, which takes in the target's outline.
    faint_layout : float
        A standard deviation of grey levels, from 0 to 255, below which a layout is mostly noise.
    layout_rate : float
        The rate of that template.
    contrast_weight, layout_weight : float
        The weights of the colour contrast and of the layout in a score. The pattern's is 1.
    first_score, first_score_frames, least_score : float
        The usual score starts at `first_score` times that of the frame that was fitted, or at
        `least_score` if that is more. That guess is worth `first_score_frames` frames.
    learning_interval : int
        The cues learn from one frame in this many, at that many times their rates.
    eager_frames : int
        They learn from each of this many frames at the start, when they know least.
    score_rate : float
        The rate of the usual score.
    hidden_score : float
        At this share of the usual score, the target is as likely hidden as seen.
    temperature : float
        The share of the usual score that is worth one nat.
    look_alike_share : float
        For a plain likelihood: the share of the background that may show a second target.
    hidden_lead : float
        For a plain likelihood: `hidden_score`, as a share of its first lead over the background.
    pattern_evidence, colour_evidence : float
        The weights in the evidence for a find of the pattern's response, and of the lead in colour
        contrast over the best rival. The layout's is 1.
    hidden_evidence : float
        With this much evidence, a find is as likely wrong as right.
    evidence_temperature : float
        The evidence that is worth one nat.
    cut_likeness, return_likeness : float
        A frame whose thumbnail correlates less than the first with the last one's is a cut. The
        clip has cut back when a frame correlates more than the second with the old scene.
    cut_cost : float
        The nats that a find pays for being in another scene.
    most_penalty : float
        The most nats that one frame counts against a particle, which may be on a hidden target.
    mode_radius : float
        The box is the mean of the particles within this share of a side of the best one.
    found_threshold : float
        The nats that a lost target needs to count as found.
    velocity_rate, coasting : float
        The rate of the box's velocity, and the share of it that a lost box keeps in each frame.
    home_share, home_spread : float
        The share of the particles that wait where a lost target was last seen to be heading, and
        their standard deviation in box sizes.
    scout_share : float
        The share of the particles that search the frame for a lost target.
    scout_growth : float
        The standard deviation of log size during that search.
    promise_power, least_promise : float
        A scout picks a pixel in proportion to `least_promise` + P(target | colour) ** this power.
    distance_cost : float
        The nats that a scout pays for each factor of e in its distance.
    """

    # Motion
    least_noise: float = 0.04
    most_noise: float = 0.8
    noise_drift: float = 0.3
    jump: float = 4.5
    jump_chance: float = 0.05
    inertia: float = 0.92
    push: float = 0.42

    # Size
    growth: float = 0.03
    stretch: float = 0.015
    size_pull: float = 0.018
    size_limit: float = 8.0

    # Colour
    target_radius: float = 0.72
    near_radius: float = 1.3
    middle_radius: float = 2.6
    far_radius: float = 8.0
    stray_share: float = 0.01
    rim_weight: float = 0.3
    ring_start: float = 1.1
    ring_end: float = 1.5
    ring_weight: float = 0.72
    colour_rate: float = 0.018
    background_rate: float = 0.053
    colour_memory: float = 0.25
    unseen_colour: float = 3e-6

    # Pattern
    window: float = 2.2
    cells: int = 24
    cell_blur: float = 0.55
    light_blur: float = 1.3
    faint_gradient: float = 0.03
    gradient_cap: float = 0.7
    colour_feature: float = 0.5
    posterior_feature: float = 0.3
    taper: float = 1.7
    background_fade: float = 0.85
    peak_width: float = 0.9
    ridge: float = 0.15
    pattern_rate: float = 0.04
    zoom: float = 0.05
    window_reach: float = 0.27
    far_share: float = 0.2
    promising_contrast: float = 0.5

    # Layout
    layout_radius: float = 1.35
    faint_layout: float = 6.0
    layout_rate: float = 0.04

    # From scores to nats
    contrast_weight: float = 1.0
    layout_weight: float = 0.2
    first_score: float = 0.56
    first_score_frames: float = 5.0
    least_score: float = 0.1
    learning_interval: int = 3
    eager_frames: int = 4
    score_rate: float = 0.027
    hidden_score: float = 0.25
    temperature: float = 0.04
    look_alike_share: float = 0.05
    hidden_lead: float = 0.2

    # Losing and finding the target
    pattern_evidence: float = 2.2
    colour_evidence: float = 1.5
    hidden_evidence: float = 0.65
    evidence_temperature: float = 0.07
    cut_likeness: float = 0.4
    return_likeness: float = 0.6
    cut_cost: float = 8.0
    most_penalty: float = 4.0
    mode_radius: float = 0.6
    found_threshold: float = 7.0
    velocity_rate: float = 0.3
    coasting: float = 0.7
    home_share: float = 0.65
    home_spread: float = 0.7
    scout_share: float = 0.3
    scout_growth: float = 0.1
    promise_power: float = 4.0
    least_promise: float = 0.02
    distance_cost: float = 7.0

    def __post_init__(self) -> None:
        as_count(self.cells, "cells", least=4)
        as_count(self.learning_interval, "learning_interval")
        for field in fields(self):
            value = getattr(self, field.name)
            if not (isinstance(value, Real) and 0 <= float(value) < inf):
                raise ValueError(f"{field.name} must be a finite number from 0 up, not {value!r}")
            if field.name in _DIVISORS and value == 0:
                raise ValueError(f"{field.name} must be more than 0")
            if field.name in _SHARES and float(value) > 1:
                raise ValueError(f"{field.name} is a share, from 0 to 1, but is {value}")
        if self.size_limit < 1:
            raise ValueError(f"size_limit is a factor of at least 1, but is {self.size_limit}")


DEFAULTS = TrackerSettings()
