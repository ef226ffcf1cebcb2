"""The skin model's tuned numbers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SkinSettings:
    """The numbers that were tuned.

    Saved models depend on the first six, and on those from `highlight_quantile` to
    `least_colour_variance`, which define the features. Lengths are in pixels of the photo at its
    working size.

    Attributes
    ----------
    working_pixels : int
        The area to which every photo is resized.
    fine_pool : float
        The standard deviation of the window over which fine roughness is averaged.
    coarse_blur : float
        That of the blur which hides fine detail from the coarse roughness.
    coarse_pool : float
        That of the window over which coarse roughness is averaged.
    least_roughness : float
        The gradient of log brightness, per pixel, that even a plain wall has. It is added to every
        roughness, so that the log is finite.
    flat_margin : float
        A pixel whose coarse roughness is within this share of the least has no texture.
    training_pixels : int
        How many pixels of each class the mixtures are fitted to.
    lamp_power : float
        The standard deviation of the log of a training pixel's random change of light.
    lamp_tint : float
        The same, for each channel on its own.
    roughness_noise : float
        That of the noise which is added to a training pixel's log roughness.
    most_smoothing : float
        The widest blur of a posterior map that may be asked for. Its cost grows with its width.
    highlight_quantile : float
        The quantile of a photo's levels that `auto_expose` makes white.
    most_stops : float
        The most that it brightens a photo, in doublings of the light.
    surroundings : tuple of int
        The widths of the squares over which the context is pooled, in steps of two pixels.
    surest : float
        The context sees the mixtures' log-likelihood ratio clipped to this many nats.
    confidence_power : float
        A pixel's weight in the photo's own skin colour is its probability to this power.
    least_colour_variance : tuple of float
        Added to the variances of that colour's three log-opponent coordinates.
    hidden_units : int
        The size of the network's hidden layer.
    epochs, batch : int
        How often the network sees each training pixel on average, and how many at once.
    learning_rate : float
        The size of its first step. Later ones shrink to nothing.
    momentum : float
        The share of each step that carries over to the next.
    weight_decay : float
        The precision, per training pixel, of the normal prior on its weights.
    least_spread : float
        Added to each feature's standard deviation before dividing by it.
    pixels_per_view : int
        How many training pixels the network takes from each view of a photo.
    view_sides : tuple of float
        The range of a view's side, as a share of the photo's. Over 1 means all of the photo.
    view_stops, view_tint : float
        The standard deviations of its change of exposure, and of each channel's, in stops.
    view_saturation : float
        That of the log of its change of saturation.
    view_noise : float
        The mean strength of the noise that is added to it, in levels.
    least_probability : float
        The cut takes no posterior as nearer to 0 or 1 than this.
    context_blur : float
        The standard deviation of the blur of the network's answers, in steps of two pixels.
    bin_width : int
        The side of a bin of the photo's own colour histograms, in levels.
    bin_blur : float
        The standard deviation with which counts spread to nearby bins, in bins.
    imaginary_count : float
        Added to every bin, so that a rare colour gets even odds.
    own_colour_weight : float
        How much those histograms' log odds count. They gather evidence from the whole photo.
    """

    working_pixels: int = 200_000
    fine_pool: float = 1
    coarse_blur: float = 2
    coarse_pool: float = 2
    least_roughness: float = 0.003
    flat_margin: float = 0.01
    training_pixels: int = 60_000
    lamp_power: float = 0.25
    lamp_tint: float = 0.03
    roughness_noise: float = 0.05
    most_smoothing: float = 100
    highlight_quantile: float = 0.99
    most_stops: float = 4
    surroundings: tuple[int, ...] = (5, 15, 45)
    surest: float = 8
    confidence_power: float = 4
    least_colour_variance: tuple[float, ...] = (0.01, 0.0005, 0.0005)
    hidden_units: int = 96
    epochs: int = 5
    batch: int = 512
    learning_rate: float = 0.2
    momentum: float = 0.9
    weight_decay: float = 1e-4
    least_spread: float = 0.001
    pixels_per_view: int = 1200
    view_sides: tuple[float, float] = (0.5, 1.25)
    view_stops: float = 0.4
    view_tint: float = 0.15
    view_saturation: float = 0.2
    view_noise: float = 1
    least_probability: float = 1e-6
    context_blur: float = 1
    bin_width: int = 10
    bin_blur: float = 0.6
    imaginary_count: float = 0.5
    own_colour_weight: float = 1.5


SETTINGS = SkinSettings()
