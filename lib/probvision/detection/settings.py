"""The detector's tuned numbers. Those that vary with the object are in `Recipe`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DetectionSettings:
    """Numbers that were chosen by trial, and not derived.

    Attributes
    ----------
    threshold_steps : int
        A stump's threshold is tried at this many even steps.
    threshold_reach : float
        The steps reach this many standard deviations to either side of the feature's mean.
    range_windows : int
        That mean and standard deviation are measured on at most this many windows.
    searched_windows : int
        A larger training set is searched through a sample of about this size, drawn by weight.
    jitter_shift : float
        The most that a training copy is shifted along each axis, in pixels.
    jitter_log_scale : float
        The most that its scale is changed, as a natural logarithm: 0.05 is about 5%.
    held_out_one_in : int
        One object in this many is held out to set the stage thresholds.
    mining_scale_step : float
        The ratio of successive scales in mining. Nearer ones would find the same windows again.
    fewest_sources : int
        A stage's negatives come from at least this many backgrounds, if there are so many.
    sources_one_in : int
        They also come from at least one background in this many.
    fewest_negatives : float
        Training ends when mining finds less than this share of the negatives that it wants.
    fine_scale : float
        From this scale up, windows are 1 pixel of the shrunk picture apart. Below it they are 2.
    cluster_iou : float
        A window joins a cluster if its IoU with the cluster's box is above this.
    cluster_passes : int
        How often a cluster is gathered round its latest mean, since its best window may lie at
        its edge.
    covered_share : float
        Of two detections that share more than this much of the smaller one's area, the worse is
        suppressed. At least 0.5.
    faint_spread : float
        A network divides a window by √(its variance + the square of this many levels).
    learning_rate : float
        About the most that one step of training changes a network's weight.
    warm_up_steps : int
        The learning rate rises from zero over this many steps.
    weight_decay : float
        Each step also shrinks the weights by this share, times the learning rate.
    least_log_odds : float
        A hit is merged only if the network gives it more than this.
    nudge_shift, nudge_growth : float
        How far a detection's box is moved, and how much it is enlarged or shrunk, for the
        network's other views of it. Both are shares of its width.
    whole_log_prior : float
        What is added to the log odds of a box that fills its picture.
    prior_power : float
        A smaller box's prior odds are multiplied by its share of the picture, to this power.
    """

    threshold_steps: int = 64
    threshold_reach: float = 3.0
    range_windows: int = 400
    searched_windows: int = 3000

    jitter_shift: float = 1.0
    jitter_log_scale: float = 0.05
    held_out_one_in: int = 6
    mining_scale_step: float = 1.3
    fewest_sources: int = 50
    sources_one_in: int = 5
    fewest_negatives: float = 0.02

    fine_scale: float = 2.0
    cluster_iou: float = 0.4
    cluster_passes: int = 3
    covered_share: float = 0.55

    faint_spread: float = 6.0
    learning_rate: float = 0.003
    warm_up_steps: int = 200
    weight_decay: float = 0.1
    least_log_odds: float = -1.0
    nudge_shift: float = 0.03
    nudge_growth: float = 0.07
    whole_log_prior: float = 2.0
    prior_power: float = 0.5


SETTINGS = DetectionSettings()


@dataclass(frozen=True)
class FittingSettings:
    """The numbers behind the choices of `Cascade.fit`. A box's side is the root of its area.

    Attributes
    ----------
    least_box_side, most_window_side : float
        The limits on the window's size, in pixels.
    small_quantile : float
        The share of the boxes that count as unusually small.
    smaller_by : float
        The scan starts at objects whose side is this share of a small box's.
    margin, overhang : float
        As in `Framing`, but as shares of the box's side.
    least_room : float
        There is a margin only if this share of a typical window then lies in its picture.
    positives : int
        The boxes are copied with jitter to make about this many windows.
    fewest_copies : int
        But each is copied at least this often.
    turn : float
        The standard deviation of a copy's turn, in degrees.
    mined_pixels : float
        The pictures are shrunk towards this many pixels in all, to be mined.
    crop_windows : float
        A picture that is under this many windows wide and high is mined beside others.
    object_iou : float
        A window is background if its IoU with every object's window is below this.
    held_out : float
        The share of the boxes on which the result is measured.
    scored_pictures : int
        The typical score of an object is measured on at most this many training pictures.
    highest_threshold : float
        The default threshold is at most this share of that score.
    widest_gap : float
        The threshold is set as if a false detection scored within this factor of the last true one.
    suppression_power : float
        How fast a detection's score falls as a better one covers it.
    """

    least_box_side: float = 12
    most_window_side: float = 32
    small_quantile: float = 0.05
    smaller_by: float = 0.7
    margin: float = 0.15
    overhang: float = 0.2
    least_room: float = 0.8
    positives: int = 3000
    fewest_copies: int = 6
    turn: float = 2.0
    mined_pixels: float = 2e6
    crop_windows: float = 3.0
    object_iou: float = 0.3
    held_out: float = 0.25
    scored_pictures: int = 12
    highest_threshold: float = 0.35
    widest_gap: float = 9.0
    suppression_power: float = 3.0


FITTING = FittingSettings()
