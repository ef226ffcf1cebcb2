"""Likelihoods for `track`, which learn as the clip goes and can say that the target is hidden."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Samples
from probvision.tracking._boxes import POSITION, SIZE, as_frame, centre_of, visible_part
from probvision.tracking._sampling import (
    Bins,
    background_bins,
    bins_at,
    ring,
    target_bins,
    weighted_sums,
)
from probvision.tracking.colour import ColourModel
from probvision.tracking.layout import GLANCE, Layout
from probvision.tracking.pattern import Pattern
from probvision.tracking.settings import DEFAULTS, TrackerSettings

# How many pixels are read for each particle's contrast.
INSIDE_PIXELS = 36
RING_PIXELS = 20

EXTRA_WINDOWS = 2  # for the pattern, when the particles are scattered
RIVALS = ring(128, inner=2, outer=10)  # from where a box just clears the target


class Likelihood(Protocol):
    """A plain model that scores positions, such as `ColourModel` or `Template`."""

    def log_likelihood(self, frame: Image, particles: Samples, /) -> Floats:
        """Score each particle. Only the differences between scores matter.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particles : (N, 2 or more) array
            Each row starts with the (x, y) of the target's centre.

        Returns
        -------
        (N,) array
        """


@runtime_checkable
class Appearance(Protocol):
    """The base class of a likelihood for `track`. A subclass needs only `log_likelihood`."""

    def log_likelihood(self, frame: Image, particles: Samples, /) -> Floats:
        """Return log p(frame | particle) - log p(frame | the target is hidden).

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particles : (N, 4 or more) array
            Each row starts with the (x, y) of the target's centre, and then its width and height.

        Returns
        -------
        (N,) array
            In nats. If none is positive, the target is lost.
        """

    def confirm(self, frame: Image, particle: Floats, log_likelihood: float, /) -> float:
        """Take a second look at the best particle. By default, its likelihood stands.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particle : (4 or more,) array
            It starts with the (x, y) of the target's centre, and then its width and height.
        log_likelihood : float
            That particle's.

        Returns
        -------
        float
            The log odds, in nats, that this is the target and not something else.
        """
        return log_likelihood

    def adapted(self, frame: Image, box: Floats, log_likelihood: float, /) -> Self:
        """Learn from a frame in which the target was found. By default, learn nothing.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        log_likelihood : float
            The best particle's, which says how sure the find is.

        Returns
        -------
        Appearance
            The model for the next frame.
        """
        return self

    def promise(self, frame: Image, points: Samples, /) -> Floats:
        """Say cheaply which points deserve a look for a lost target. By default, all do.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        points : (N, 2) array
            Their (x, y).

        Returns
        -------
        (N,) array
            Positive weights, in any scale: the proposal distribution of the search.
        """
        return np.ones(len(points))


@dataclass(frozen=True, eq=False)
class Contrast:
    """Colour histograms that follow slow change, and score a particle against its surroundings.

    Parameters
    ----------
    first, target, background : (32³ + 1,) arrays
        The probability of each colour bin on the target at first, on it lately, and around it. The
        last bin is for pixels out of view, and is empty.
    settings : TrackerSettings
        The tuned numbers.
    """

    first: Floats
    target: Floats
    background: Floats
    settings: TrackerSettings = field(repr=False)

    @classmethod
    def fit(cls, frame: Image, box: Floats, settings: TrackerSettings = DEFAULTS) -> Self:
        """Start from the two mixtures of a `ColourModel`.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        settings : TrackerSettings
            The tuned numbers.

        Returns
        -------
        Contrast
        """
        histograms = ColourModel.fit(frame, box, settings=settings).histograms
        target, background = np.pad(histograms, [(0, 0), (0, 1)]).astype(np.float32)
        return cls(target, target, background, settings)

    @cached_property
    def posterior(self) -> Floats:
        """P(target | colour) for each bin, at even prior odds."""
        memory = self.settings.colour_memory
        target = memory * self.first + (1 - memory) * self.target
        return target / (target + self.background + self.settings.unseen_colour)

    def score(self, frame: Image, particles: Samples) -> Floats:
        """Return the mean P(target | colour) inside each particle's outline, less that around it.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particles : (N, 4 or more) array
            Each row starts with the (x, y) of the target's centre, and then its width and height.

        Returns
        -------
        (N,) array
            At most 1, for the target's colours inside and none around.
        """
        places, votes = _places_and_votes(self.settings)
        bins = bins_at(frame, particles[:, POSITION], particles[:, SIZE], places)
        return weighted_sums(bins, self.posterior, votes)  # votes are negative in the ring

    def lead(self, frame: Image, particle: Floats) -> float:
        """Return how far a particle's contrast exceeds the best of its rivals round about.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particle : (4 or more,) array
            It starts with the (x, y) of the target's centre, and then its width and height.

        Returns
        -------
        float
            0 if a box of the same size within five of its sides does as well.
        """
        boxes = np.full((1 + len(RIVALS), 4), particle[:4], float)
        boxes[1:, POSITION] += RIVALS * particle[SIZE]
        scores = self.score(frame, boxes)
        return max(float(scores[0] - scores[1:].max()), 0)

    def adapted(self, frame: Image, box: Floats, trust: float) -> Self:
        """Move the histograms a little towards the colours now in and around the box.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        trust : float
            How many frames' worth it is. It scales the rate of learning the target's colours.

        Returns
        -------
        Contrast
        """
        rate = self.settings.colour_rate
        inside = target_bins(frame, box, self.settings)
        around = background_bins(frame, box, self.settings)
        # Colours already thought to be the target's count double, as a box holds some background.
        target = _blend(self.target, inside, 1 + self.posterior[inside], rate * trust)
        evenly = np.ones(len(around), np.float32)
        background = _blend(self.background, around, evenly, self.settings.background_rate)
        return replace(self, target=target, background=background)


@dataclass(frozen=True, eq=False)
class ColourAndPattern(Appearance):
    """The default likelihood of `track`: colour contrast, a correlation filter and a layout.

    A cue that cannot tell the target from its surroundings scores about 0, and so has little say.

    Parameters
    ----------
    colour : Contrast
    pattern : Pattern
    layout : Layout
    usual_score : float
        A running mean of the target's score.
    frames_seen : int
        How many frames have gone into that mean.
    settings : TrackerSettings
        The tuned numbers.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> ball = datasets.ball()
    >>> model = ColourAndPattern.fit(ball.frames[0], ball.box)
    >>> particles = np.array([[*ball.centres[3], 14, 14], [250, 50, 14, 14]])
    >>> model.log_likelihood(ball.frames[3], particles) > 0
    array([ True, False])
    """

    colour: Contrast
    pattern: Pattern
    layout: Layout
    usual_score: float
    frames_seen: int
    settings: TrackerSettings = field(repr=False)

    @classmethod
    def fit(cls, frame: Image, box: ArrayLike, settings: TrackerSettings = DEFAULTS) -> Self:
        """Learn the three cues from the first frame.

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height), in pixels.
        settings : TrackerSettings
            The tuned numbers.

        Returns
        -------
        ColourAndPattern
        """
        frame = as_frame(frame)
        box = visible_part(box, frame)
        colour = Contrast.fit(frame, box, settings)
        pattern = Pattern.fit(frame, box, colour.posterior, settings)
        layout = Layout.fit(frame, box, settings)
        model = cls(colour, pattern, layout, usual_score=1, frames_seen=0, settings=settings)
        on_target = np.concatenate([centre_of(box), box[SIZE]])
        score = model.score(frame, on_target[None])[0]
        # Later frames never fit as well as the one that was learned.
        return replace(model, usual_score=max(settings.first_score * score, settings.least_score))

    def score(self, frame: Image, particles: Samples) -> Floats:
        """Return a weighted sum of each particle's colour contrast, pattern and layout.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particles : (N, 4 or more) array
            Each row starts with the (x, y) of the target's centre, and then its width and height.

        Returns
        -------
        (N,) array
        """
        settings = self.settings
        contrast = self.colour.score(frame, particles)
        layout = self.layout.score(frame, particles, GLANCE)
        promise = settings.promising_contrast * contrast + layout
        match = self._match(frame, particles, promise)
        return settings.contrast_weight * contrast + match + settings.layout_weight * layout

    def _match(self, frame: Image, particles: Samples, promise: Floats) -> Floats:
        """Score the pattern in mid-cloud, and round the most promising particles beyond that."""
        positions = particles[:, POSITION]
        posterior = self.colour.posterior
        reach = self.settings.window_reach * self.pattern.window_size
        centre = _median(positions)
        match = self.pattern.score(frame, particles, centre, posterior)
        far = np.ones(len(particles), bool)
        for _ in range(EXTRA_WINDOWS):
            far &= (abs(positions - centre) > reach).any(axis=1)
            if np.count_nonzero(far) <= self.settings.far_share * len(far):
                break
            centre = positions[far][promise[far].argmax()]
            beyond = self.pattern.score(frame, particles[far], centre, posterior)
            match[far] = np.maximum(match[far], beyond)
        return match

    def log_likelihood(self, frame: Image, particles: Samples) -> Floats:
        """Turn scores into nats, with 0 where the target is as likely hidden as seen.

        Parameters
        ----------
        frame : (H, W, 3) or (H, W) array
            The picture to look in.
        particles : (N, 4 or more) array
            Each row starts with the (x, y) of the target's centre, and then its width and height.

        Returns
        -------
        (N,) array
            log p(frame | particle) - log p(frame | the target is hidden).
        """
        quality = self.score(frame, particles) / self.usual_score
        return (quality - self.settings.hidden_score) / self.settings.temperature

    def confirm(self, frame: Image, particle: Floats, log_likelihood: float) -> float:
        """Weigh the evidence that the best particle is on the target, and not on something else.

        The best of hundreds of boxes nearly always has some colour contrast. So colour counts
        here only by its lead over the rivals, and the layout and the pattern must say the rest.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        particle : (4 or more,) array
            It starts with the (x, y) of the target's centre, and then its width and height.
        log_likelihood : float
            That particle's. If it is negative, it stands.

        Returns
        -------
        float
            Log odds, in nats.
        """
        if log_likelihood < 0:
            return log_likelihood
        settings = self.settings
        layout = max(self.layout.score(frame, particle[None])[0], 0)
        pattern = self._pattern_part(frame, particle[None], log_likelihood)
        lead = self.colour.lead(frame, particle)
        evidence = layout + settings.pattern_evidence * pattern + settings.colour_evidence * lead
        return float(evidence - settings.hidden_evidence) / settings.evidence_temperature

    def _quality(self, log_likelihood: float) -> float:
        """Turn nats back into a share of the usual score."""
        return self.settings.hidden_score + self.settings.temperature * log_likelihood

    def _pattern_part(self, frame: Image, row: Samples, log_likelihood: float) -> float:
        """Take the two cheap cues out of a score, which is quicker than filtering again."""
        contrast = self.settings.contrast_weight * self.colour.score(frame, row)[0]
        layout = self.settings.layout_weight * self.layout.score(frame, row, GLANCE)[0]
        return float(self._quality(log_likelihood) * self.usual_score - contrast - layout)

    def adapted(self, frame: Image, box: Floats, log_likelihood: float) -> Self:
        """Learn from the box, and more slowly the further it falls short of the usual score.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to learn from.
        box : (4,) array
            The target's (x, y, width, height).
        log_likelihood : float
            The best particle's.

        Returns
        -------
        ColourAndPattern
        """
        settings = self.settings
        quality = self._quality(log_likelihood)
        frames_seen = self.frames_seen + 1
        plain_mean_rate = 1 / (settings.first_score_frames + frames_seen)
        rate = max(settings.score_rate, plain_mean_rate)
        usual_score = self.usual_score * (1 + rate * (quality - 1))
        model = replace(self, usual_score=usual_score, frames_seen=frames_seen)
        if frames_seen > settings.eager_frames and frames_seen % settings.learning_interval:
            return model

        # Neighbouring frames say much the same, so one stands for several.
        trust = settings.learning_interval * min(quality, 1) ** 2
        return replace(
            model,
            colour=self.colour.adapted(frame, box, trust),
            pattern=self.pattern.adapted(frame, box, self.colour.posterior, trust),
            layout=self.layout.adapted(frame, box, trust),
        )

    def promise(self, frame: Image, points: Samples) -> Floats:
        """Favour the points whose own pixel has the target's colour.

        Parameters
        ----------
        frame : (H, W, 3) uint8 array
            The picture to look in.
        points : (N, 2) array
            Their (x, y).

        Returns
        -------
        (N,) array
            Positive weights.
        """
        bins = bins_at(frame, points, sizes=np.zeros(2), places=np.zeros((1, 2)))[:, 0]
        posterior = self.colour.posterior[bins].astype(float)
        return self.settings.least_promise + posterior**self.settings.promise_power


class _Calibrated(Appearance):
    """A plain likelihood, put on the scale that `track` needs to tell when the target is hidden.

    The scale comes from the first frame: the target's lead over the best places around it.
    """

    MISSES = ring(200, inner=2, outer=6)  # from where a box just clears the target

    def __init__(
        self, model: Likelihood, frame: Image, box: Floats, settings: TrackerSettings
    ) -> None:
        on_target = np.concatenate([centre_of(box), box[SIZE]])
        off_target = np.tile(on_target, (len(self.MISSES), 1))
        off_target[:, POSITION] += self.MISSES * box[SIZE]
        misses = model.log_likelihood(frame, off_target)
        self.background = np.quantile(misses, 1 - settings.look_alike_share)
        lead = model.log_likelihood(frame, on_target[None])[0] - self.background
        self.lead = max(lead, 1)  # under a nat is no lead at all
        self.model = model
        self.settings = settings

    def log_likelihood(self, frame: Image, particles: Samples) -> Floats:
        quality = (self.model.log_likelihood(frame, particles) - self.background) / self.lead
        return (quality - self.settings.hidden_lead) / self.settings.temperature


@lru_cache
def _places_and_votes(settings: TrackerSettings) -> tuple[Samples, Floats]:
    """List where a contrast reads pixels, and what each counts: most in the middle of the box."""
    inside = ring(INSIDE_PIXELS, inner=0, outer=1)
    around = ring(RING_PIXELS, settings.ring_start, settings.ring_end)
    votes_for = np.linspace(2 - settings.rim_weight, settings.rim_weight, INSIDE_PIXELS)
    votes_against = np.full(RING_PIXELS, settings.ring_weight)
    votes = np.concatenate([votes_for / INSIDE_PIXELS, -votes_against / RING_PIXELS])
    return np.vstack([inside, around]), votes


def _median(positions: Samples) -> Floats:
    """Find the middle (x, y), which stray particles cannot drag away. np.median is slower."""
    half = len(positions) // 2
    return np.partition(positions, half, axis=0)[half]


def _blend(histogram: Floats, bins: Bins, weights: Floats, rate: float) -> Floats:
    """Replace a share of a histogram by that of some weighted pixels."""
    rate = min(rate, 1)
    blended = np.float32(1 - rate) * histogram
    np.add.at(blended, bins, np.float32(rate) * weights / max(float(weights.sum()), 1))
    return blended
