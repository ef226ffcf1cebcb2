"""GrabCut's tuned numbers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SegmentationSettings:
    """The numbers that were tuned. Log odds and weights are in nats.

    Attributes
    ----------
    working_pixels : int
        The area to which a larger box is reduced for the search.
    ring : float
        The width of the background that is used round the box, as a share of its mean side.
    cuts : int
        How many times `grab_cut` refits and cuts.
    components : int
        The normals in each colour mixture.
    samples : int
        How many pixels each mixture is fitted to.
    stroke_share : float
        The share of those that is drawn from strokes, if there are any.
    colour_noise : float
        The standard deviation, in levels, of noise that keeps a flat colour's density finite.
    em_steps : int
        The steps of EM between two cuts.
    smoothness : float
        The cost of parting two neighbours of one colour.
    bias : float
        The log odds of a pixel of which nothing else is known. Much of a box is background.
    centre_weight : float
        How much the log odds rise towards the box's centre, for each `centre_scale`.
    centre_radius, centre_scale : float
        Where that term is 0, and its unit. The box's sides are at a radius of 1.
    barrier_weight : float
        How much the log odds rise with the barrier distance, for each `barrier_scale`.
    barrier_middle, barrier_scale : float
        Where that term is 0, and its unit, as shares of the box's upper quartile of distances.
    stroke_weight : float
        The most log odds that a pixel gains from an easy path to an object stroke.
    novelty : float
        A colour starts as object if its log density is this much higher in the box than round it.
    least_piece : float
        A separate piece is dropped if its area is below this share of the largest's.
    enlargement : float
        The most that a mask's sides grow before its edge is cut again.
    band : int
        How far, in pixels, the edge may then move.
    tile, tile_margin : int
        The side of the squares in which it is cut, and how far they see beyond it, in pixels.
    edge_smoothness : float
        The cost of parting two neighbours of one colour there.
    edge_noise : float
        The least standard deviation of a square's colours, in levels.
    edge_loyalty : float
        The log odds there in favour of a pixel's old label.
    """

    working_pixels: int = 16_000
    ring: float = 0.1
    cuts: int = 4
    components: int = 8
    samples: int = 2000
    stroke_share: float = 0.15
    colour_noise: float = 1
    em_steps: int = 2
    smoothness: float = 10
    bias: float = -0.7
    centre_weight: float = 0.3
    centre_radius: float = 0.8
    centre_scale: float = 0.25
    barrier_weight: float = 0.65
    barrier_middle: float = 0.42
    barrier_scale: float = 0.25
    stroke_weight: float = 2
    novelty: float = 1
    least_piece: float = 0.1
    enlargement: float = 2.5
    band: int = 3
    tile: int = 20
    tile_margin: int = 4
    edge_smoothness: float = 8
    edge_noise: float = 4
    edge_loyalty: float = 0.5


SETTINGS = SegmentationSettings()
