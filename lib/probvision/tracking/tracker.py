"""Following a box through a clip: condensation, with a likelihood that learns and can be lost."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from probvision._support.arrays import Floats, Image, Samples, Seed, as_count
from probvision.io.video import USUAL_RATE, Frames
from probvision.tracking._boxes import (
    COLUMNS,
    POSITION,
    PROCESS_NOISE,
    SIZE,
    SMALLEST_SIDE,
    as_frame,
    box_around,
    centre_of,
    visible_part,
)
from probvision.tracking._scenes import Cuts
from probvision.tracking.appearance import Appearance, ColourAndPattern, Likelihood, _Calibrated
from probvision.tracking.condensation import (
    Belief,
    Motion,
    inverse_cdf,
    one_for_each,
    systematic,
    weigh,
)
from probvision.tracking.settings import DEFAULTS, TrackerSettings

MOST_PARTICLES = 100_000
CANDIDATES = 5000  # places from which the scouts choose


@dataclass(frozen=True)
class Momentum:
    """A motion model in which particles coast, take random steps, and sometimes jump.

    A particle is (x, y, width, height, x velocity, y velocity, process noise). Its position is
    that of the target's centre, and its process noise is the standard deviation of its step, in
    box sizes.

    Parameters
    ----------
    settings : TrackerSettings
        The tuned numbers.
    """

    settings: TrackerSettings = field(default=DEFAULTS, repr=False)

    def __call__(self, particles: Samples, rng: Seed = 0) -> Samples:
        """Move every particle one frame ahead."""
        _require_columns(particles)
        settings = self.settings
        rng = np.random.default_rng(rng)
        x, y, width, height, vx, vy, noise = particles.T
        drift, across, down = rng.standard_normal((3, len(particles)))

        noise = noise * np.exp(settings.noise_drift * drift)
        noise = noise.clip(settings.least_noise, settings.most_noise)
        jumps = rng.random(len(particles)) < settings.jump_chance
        boost = np.where(jumps, settings.jump, 1)
        step = boost * noise * np.sqrt(width * height)

        x = x + vx + step * across
        y = y + vy + step * down
        vx = settings.inertia * vx + settings.push * step * across
        vy = settings.inertia * vy + settings.push * step * down
        return np.array([x, y, width, height, vx, vy, noise]).T


@dataclass(frozen=True, eq=False)
class State(Belief):
    """The tracker's belief after a frame, with its best box.

    Attributes
    ----------
    particles : (N, 7) array
        The rows that `Momentum` describes.
    weights : (N,) array
        They sum to 1.
    box : (4,) array
        The target's (x, y, width, height), in pixels.
    lost : bool
        Whether the target seems hidden. If so, the box is only a guess.
    time : float
        Seconds since the first frame, at the rate of `read_frames`, or else at 30 frames a second.
    """

    box: Floats
    lost: bool
    time: float = 0.0

    @property
    def centre(self) -> Floats:
        """The middle of the box, as (x, y)."""
        return centre_of(self.box)


def track(
    frames: Iterable[Image],
    box: ArrayLike,
    *,
    motion: Motion | None = None,
    appearance: Callable[[Image, Floats], Likelihood] | None = None,
    particles: int = 600,
    rng: Seed = 0,
    settings: TrackerSettings = DEFAULTS,
) -> Iterator[State]:
    """Follow what is in a box of the first frame, with a particle filter.

    Parameters
    ----------
    frames : iterable of (H, W, 3) or (H, W) arrays
        They are read one at a time, and none is kept.
    box : (4,) array
        The target's (x, y, width, height) in the first frame, in pixels. It is cut to the frame.
    motion : function, optional
        `motion(particles, rng)` moves the rows that `Momentum`, the default, describes. Their
        widths and heights are not up to it: those change as `settings` says.
    appearance : function, optional
        `appearance(frame, box)` fits the likelihood to the first frame; by default it is
        `ColourAndPattern.fit`. It returns an `Appearance`, or else a model that only scores
        positions, as `ColourModel.fit` and `Template.fit` do, and then the box keeps its size.
    particles : int
        How many, up to 100,000.
    rng : int or Generator
        The seed, or the source of random numbers.
    settings : TrackerSettings
        The tuned numbers.

    Yields
    ------
    State
        One for each frame, starting with the given box.

    Examples
    --------
    >>> from probvision.course import datasets
    >>> ball = datasets.ball()
    >>> *_, last = track(ball.frames[:30], ball.box)
    >>> last.lost, bool(np.linalg.norm(last.centre - ball.centres[29]) < 3)
    (False, True)
    """
    if isinstance(frames, str | Path):
        raise ValueError(f"frames must be pictures, not a path; use read_frames({str(frames)!r})")
    if as_count(particles, "particles") > MOST_PARTICLES:
        raise ValueError(f"particles is limited to {MOST_PARTICLES:,}, not {particles:,}")
    remaining = map(as_frame, frames)
    first = next(remaining, None)
    if first is None:
        raise ValueError("frames is empty; a track needs at least one frame")
    box = visible_part(box, first)

    if motion is None:
        motion = Momentum(settings)
    if appearance is None:
        appearance = partial(ColourAndPattern.fit, settings=settings)
    tracker = Tracker(first, box, motion, appearance(first, box), settings)
    states = tracker.steps(remaining, particles, np.random.default_rng(rng))
    rate = frames.rate if isinstance(frames, Frames) else USUAL_RATE
    return (replace(state, time=index / rate) for index, state in enumerate(states))


class Tracker:
    """The loop that `track` runs, and what it remembers besides its particles.

    Parameters
    ----------
    frame : (H, W, 3) uint8 array
        The first one.
    box : (4,) array
        The target's (x, y, width, height) in it.
    motion : function
        As for `track`.
    model : Appearance or Likelihood
        Already fitted to that box.
    settings : TrackerSettings
        The tuned numbers.
    """

    def __init__(
        self,
        frame: Image,
        box: Floats,
        motion: Motion,
        model: Likelihood,
        settings: TrackerSettings,
    ) -> None:
        if isinstance(model, Appearance):
            self.model = model
            self.size_limit = settings.size_limit
        else:
            self.model = _Calibrated(model, frame, box, settings)
            self.size_limit = 1  # it cannot judge a size, which would only wander
        self.motion = motion
        self.settings = settings
        self.shape = frame.shape
        self.last_pixel = np.array([frame.shape[1], frame.shape[0]]) - 1
        self.first_size = box[SIZE]

        self.centre = centre_of(box)
        self.home = self.centre  # where the last confirmed find was heading
        self.size = box[SIZE]
        self.velocity = np.zeros(2)
        self.frames_lost = 0
        self.cuts = Cuts(frame, settings)

    @property
    def box(self) -> Floats:
        """The present estimate, as (x, y, width, height)."""
        return box_around(self.centre, self.size)

    def steps(
        self, frames: Iterable[Image], count: int, rng: np.random.Generator
    ) -> Iterator[State]:
        """Move, weigh and resample, as `condense` does, and search while the target is lost.

        Parameters
        ----------
        frames : iterable of (H, W, 3) uint8 arrays
            Those after the first.
        count : int
            The number of particles.
        rng : Generator
            The seed, or the source of random numbers.

        Yields
        ------
        State
            The starting one, and then one after each frame.
        """
        particles = self._at_rest(np.tile(self.centre, (count, 1)), self.size)
        yield State(particles, np.full(count, 1 / count), self.box, lost=False)
        for frame in frames:
            self._require_same_shape(frame)
            particles = self._moved(particles, rng)
            log_priors: Floats = np.zeros(count)
            if self.frames_lost:
                particles = self._with_scouts(frame, particles, rng)
                log_priors = -np.minimum(
                    self._distance_costs(particles, self.home),
                    self._distance_costs(particles, self.centre),
                )
            particles = self._within_limits(particles)

            log_ratios = one_for_each(particles, self.model.log_likelihood(frame, particles))
            # A poor score is no proof against a particle, which may be on a hidden target.
            log_odds = np.maximum(log_ratios, -self.settings.most_penalty) + log_priors
            weights = weigh(log_odds)

            best = log_odds.argmax()
            estimate = self._mean_near(particles[best], particles, weights)
            away = self.cuts.away(frame)
            confirmed = self.model.confirm(frame, particles[best], log_ratios[best])
            if confirmed >= self.threshold(particles[best], away):
                self._settle_on(estimate)
                self.model = self.model.adapted(frame, self.box, log_ratios[best])
            else:
                glimpsed = log_odds[best] > -self.settings.most_penalty and not away
                self._guess(estimate, glimpsed)
            yield State(particles, weights, self.box, lost=self.frames_lost > 0)
            particles = particles[systematic(weights, rng)]

    def threshold(self, particle: Floats, away: bool) -> float:
        """Return the nats that a find needs, which are the prior log odds against it.

        Parameters
        ----------
        particle : (7,) array
            The best one.
        away : bool
            Whether the clip has cut to another scene.

        Returns
        -------
        float
            0 while the target is being followed.
        """
        threshold = self.settings.cut_cost if away else 0.0
        if self.frames_lost:
            threshold += self.settings.found_threshold
            threshold += self._distance_costs(particle[None], self.home)[0]
        return threshold

    def _require_same_shape(self, frame: Image) -> None:
        if frame.shape != self.shape:
            raise ValueError(f"The frames change shape, from {self.shape} to {frame.shape}")

    def _at_rest(self, positions: Samples, sizes: Floats) -> Samples:
        """Make particles that have no velocity, and every level of process noise."""
        particles = np.zeros((len(positions), COLUMNS))
        particles[:, POSITION] = positions
        particles[:, SIZE] = sizes
        particles[:, PROCESS_NOISE] = np.geomspace(
            self.settings.least_noise, self.settings.most_noise, len(positions)
        )
        return particles

    def _moved(self, particles: Samples, rng: np.random.Generator) -> Samples:
        """Apply the motion model to all but the sizes, which would collapse if moved as freely."""
        sizes = self._resized(particles[:, SIZE], rng)
        moved = np.array(self.motion(particles, rng), dtype=float, order="F")
        if moved.shape != particles.shape or not np.isfinite(moved).all():
            raise ValueError("motion must return finite rows like those it is given: see Momentum")
        moved[:, SIZE] = sizes
        return moved

    def _resized(self, sizes: Floats, rng: np.random.Generator) -> Floats:
        """Take a random step in log size, and a smaller one in log shape."""
        growth, stretch = rng.standard_normal((2, len(sizes)))
        growth *= self.settings.growth
        stretch *= self.settings.stretch
        return sizes * np.exp([growth + stretch, growth - stretch]).T

    def _with_scouts(self, frame: Image, particles: Samples, rng: np.random.Generator) -> Samples:
        """Send some particles home, and some to promising places all over the frame."""
        count = len(particles)
        growth = self.settings.scout_growth * rng.standard_normal((count, 1))
        particles[:, SIZE] = self.size * np.exp(growth)
        waiting = np.flatnonzero(rng.random(count) < self.settings.home_share)
        spread = self.settings.home_spread * np.sqrt(self.size.prod())
        near_home = self.home + spread * rng.standard_normal((len(waiting), 2))
        particles[waiting] = self._at_rest(near_home, particles[waiting, SIZE])

        scouts = np.flatnonzero(rng.random(count) < self.settings.scout_share)
        across, down, share_of_way = rng.random((3, CANDIDATES))
        anywhere = np.column_stack([across, down]) * self.last_pixel
        candidates = self.home + share_of_way[:, None] * (anywhere - self.home)
        chosen = inverse_cdf(self.model.promise(frame, candidates), rng.random(len(scouts)))
        particles[scouts] = self._at_rest(candidates[chosen], particles[scouts, SIZE])
        return particles

    def _distance_costs(self, particles: Samples, place: Floats) -> Floats:
        """Return the nats that each particle pays for being far from an (x, y)."""
        distances = np.linalg.norm(particles[:, POSITION] - place, axis=1)
        wandered = np.sqrt(self.size.prod() * self.frames_lost)  # as far as a random walk gets
        return self.settings.distance_cost * np.log1p(distances / wandered)

    def _within_limits(self, particles: Samples) -> Samples:
        """Keep the particles in the frame, and draw their sizes gently back to the first."""
        sizes = particles[:, SIZE] * (self.first_size / self.size) ** self.settings.size_pull
        smallest = np.maximum(self.first_size / self.size_limit, SMALLEST_SIDE)
        particles[:, SIZE] = sizes.clip(smallest, self.first_size * self.size_limit)
        particles[:, POSITION] = particles[:, POSITION].clip(0, self.last_pixel)
        return particles

    def _mean_near(self, best: Floats, particles: Samples, weights: Floats) -> Floats:
        """Average one mode. The mean of the whole cloud could fall between two look-alikes."""
        offsets = abs(particles[:, POSITION] - best[POSITION])
        near = (offsets < self.settings.mode_radius * best[SIZE]).all(axis=1)
        weights = weights * near
        return weights @ particles / weights.sum()

    def _settle_on(self, estimate: Floats) -> None:
        """Move the box to a target that is in view."""
        step = 0 if self.frames_lost else estimate[POSITION] - self.centre
        self.velocity += self.settings.velocity_rate * (step - self.velocity)
        self.centre = estimate[POSITION]
        self.home = self.centre
        self.size = estimate[SIZE]
        self.frames_lost = 0
        self.cuts.stay()

    def _guess(self, estimate: Floats, glimpsed: bool) -> None:
        """Move the box of a lost target to a glimpse of it, or else let the box coast."""
        self.velocity *= self.settings.coasting
        self.home = (self.home + self.velocity).clip(0, self.last_pixel)
        centre = estimate[POSITION] if glimpsed else self.centre + self.velocity
        self.centre = centre.clip(0, self.last_pixel)
        self.frames_lost += 1


def _require_columns(particles: Samples) -> None:
    if particles.shape[1:] != (COLUMNS,):
        raise ValueError(
            "Momentum moves rows of (x, y, width, height, x velocity, y velocity, process noise), "
            f"not shape {particles.shape}; RandomWalk moves rows of any length"
        )
