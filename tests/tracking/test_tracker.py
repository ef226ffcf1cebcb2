import weakref
from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from probvision.course import datasets
from probvision.tracking import (
    Appearance,
    ColourModel,
    Momentum,
    RandomWalk,
    Template,
    TrackerSettings,
    track,
)
from tests.tracking import clips
from tests.tracking.clips import covered, cut_away, in_grey

clip = cache(clips.clip)
NOISE = np.random.default_rng(0).integers(256, size=(4, 40, 70, 3), dtype=np.uint8)


def boxes_of(frames, box, **options):
    return np.array([state.box for state in track(frames, box, **options)])


def distances(boxes, truth):
    offsets = boxes - truth
    return np.linalg.norm(offsets[:, :2] + offsets[:, 2:] / 2, axis=1)


def test_the_real_ball_is_followed():
    ball = datasets.ball()
    states = list(track(ball.frames, ball.box))
    assert states[0].box.tolist() == list(ball.box)
    errors = np.linalg.norm([state.centre for state in states] - ball.centres, axis=1)
    assert np.nanmax(errors) < 5
    assert np.nanmedian(errors) < 1.5


@pytest.mark.parametrize("name", ["camera", "light", "spin", "grey", "look_alikes"])
def test_hard_clips_are_followed(name):
    made = clip(name)
    assert distances(boxes_of(made.frames, made.boxes[0]), made.boxes).max() < 15


@pytest.mark.parametrize("zoom", [1, 4])
def test_the_box_grows_and_shrinks_at_any_resolution(zoom):
    made = clip("scale")
    frames = [cv2.resize(frame, None, fx=zoom, fy=zoom) for frame in made.frames]
    truth = zoom * made.boxes
    for seed in range(3):
        boxes = boxes_of(frames, truth[0], rng=seed)
        assert boxes[:, 2:] == pytest.approx(truth[:, 2:], rel=0.3)
        assert (distances(boxes, truth) < 0.2 * truth[:, 2]).all()


def test_a_random_walk_does_not_collapse_the_box():
    made = clip("spin")
    boxes = boxes_of(made.frames, made.boxes[0], motion=RandomWalk(6))
    assert boxes[:, 2:] == pytest.approx(made.boxes[:, 2:], rel=0.3)
    assert distances(boxes, made.boxes).max() < 10


@pytest.mark.parametrize("name", ["pillar", "exit"])
def test_a_hidden_target_is_lost_and_found_again(name):
    made = clip(name)
    states = list(track(made.frames, made.boxes[0]))
    lost, boxes = np.array([s.lost for s in states]), np.array([s.box for s in states])
    assert lost[~made.visible].mean() > 0.7
    assert lost[made.visible].mean() < 0.1
    assert distances(boxes, made.boxes)[-15:].max() < 5
    assert [state.weights.sum() for state in states] == pytest.approx([1] * len(states))


@pytest.mark.parametrize("interrupt", [cut_away, covered])
@pytest.mark.parametrize("look", [list, in_grey])
def test_a_cut_or_a_cover_is_reported_until_the_target_is_back(interrupt, look):
    made = clip("plain")
    frames, truth, hidden = interrupt(made.frames, made.boxes, scene=9)
    states = list(track(look(frames), truth[0]))
    lost = np.array([state.lost for state in states])
    assert lost[hidden].all()
    assert not lost[:10].any()
    assert not lost[-5:].any()
    assert distances(np.array([state.box for state in states]), truth)[-5:].max() < 8


def test_a_find_that_is_not_confirmed_is_lost_and_not_learned():
    class Doubter(Appearance):
        def log_likelihood(self, frame, particles):
            return np.full(len(particles), 50.0)

        def confirm(self, frame, particle, log_likelihood):
            return -1

        def adapted(self, frame, box, log_likelihood):
            pytest.fail("learned from a doubtful box")

    states = track([NOISE[0]] * 3, (15, 8, 20, 11), appearance=lambda *_: Doubter())
    assert [state.lost for state in states] == [False, True, True]


def test_floats_grey_and_strides_give_the_same_track_and_the_seed_changes_it():
    made = clip("grey", length=8)
    expected = boxes_of(made.frames, made.boxes[0])
    for frames in made.frames / 255, made.frames[..., 0], np.asfortranarray(made.frames):
        assert (boxes_of(frames, made.boxes[0]) == expected).all()
    assert (boxes_of(made.frames, made.boxes[0], rng=1) != expected).any()


def test_a_student_can_supply_both_motion_and_likelihood():
    class Brightness(Appearance):
        def log_likelihood(self, frame, boxes):
            x, y = boxes[:, :2].round().astype(int).T
            return frame[y, x, 0] / 5 - 20

    y, x = np.indices((60, 90))
    frames = [np.exp(-np.hypot(x - 20 - 3 * t, y - 40 + t) / 9) for t in range(10)]
    options = {
        "motion": lambda rows, rng: rows + np.array([3, -1, 0, 0, 0, 0, 0]),
        "appearance": lambda *_: Brightness(),
        "settings": TrackerSettings(growth=0, stretch=0),
    }
    assert boxes_of(frames, (15, 35, 11, 11), **options)[-1] == pytest.approx(
        [42, 26, 11, 11], abs=1e-6
    )


def test_a_likelihood_learns_from_the_box_that_is_reported():
    learned = []

    class Learner(Appearance):
        def log_likelihood(self, frame, particles):
            return 50 - np.linalg.norm(particles[:, :2] - [25, 14], axis=1)

        def adapted(self, frame, box, log_likelihood):
            learned.append(box)
            return self

    boxes = boxes_of(NOISE, (15, 8, 20, 11), appearance=lambda *_: Learner())
    np.testing.assert_array_equal(learned, boxes[1:])


@pytest.mark.parametrize(
    "change",
    [{"inertia": 0.1}, {"target_radius": 0.3}, {"ring_weight": 0}, {"cells": 15}, {"zoom": 0.2}],
)
def test_the_settings_reach_each_part(change):
    made = clip("plain", length=30)
    frames = made.frames[:4]
    changed = boxes_of(frames, made.boxes[0], settings=TrackerSettings(**change))
    assert (changed != boxes_of(frames, made.boxes[0])).any()
    assert distances(changed, made.boxes[:4]).max() < 10


@pytest.mark.parametrize(
    "change",
    [{"cells": 2.5}, {"temperature": 0}, {"jump": np.nan}, {"inertia": 2}, {"size_limit": 0.5}],
)
def test_a_bad_setting_is_named(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        TrackerSettings(**change)


def test_momentum_coasts_and_keeps_part_of_each_step():
    start = np.tile([30, 20, 16, 4, 5, -2, 0.25], (20_000, 1))
    moved = Momentum(TrackerSettings(noise_drift=0, jump_chance=0, inertia=0.5, push=0.1))(start)
    steps = moved[:, :2] - [35, 18]
    assert steps.mean(axis=0) == pytest.approx([0, 0], abs=0.05)
    assert steps.std(axis=0) == pytest.approx([0.25 * 8] * 2, rel=0.03)
    np.testing.assert_allclose(moved[:, 4:6], [2.5, -1] + 0.1 * steps, atol=1e-9)


def test_frames_are_read_lazily_and_not_kept():
    seen = []

    def endless():
        while True:
            frame = NOISE[0].copy()
            seen.append(weakref.ref(frame))
            yield frame

    states = track(endless(), (20, 10, 12, 12))
    list(islice(states, 20))
    assert len(seen) == 20
    assert sum(frame() is not None for frame in seen) <= 2


@given(st.floats(-5, 60), st.floats(-5, 30), st.floats(9, 30), st.floats(9, 30), st.booleans())
def test_any_box_on_noise_or_on_nothing_gives_finite_boxes(x, y, width, height, blank):
    assert np.isfinite(boxes_of(NOISE * (not blank), (x, y, width, height))).all()


@pytest.mark.parametrize("size", [(3, 3), (70, 40)])
def test_a_box_may_fill_the_frame(size):
    assert np.isfinite(boxes_of(NOISE[:, : size[1], : size[0]], (0, 0, *size))).all()


@pytest.mark.parametrize(
    ("frames", "box", "options", "message"),
    [
        (NOISE, (80, 5, 10, 10), {}, "outside a frame that is 70 wide and 40 high"),
        (NOISE, (0.2, 0.3, 0.1, 0.1), {}, "too small"),
        (NOISE, (5, 5, -10, 10), {}, "positive size"),
        (NOISE, (5, 5, np.nan, 10), {}, "NaN"),
        ([], (5, 5, 10, 10), {}, "frames is empty"),
        ("clip.mp4", (5, 5, 10, 10), {}, "read_frames"),
        ([NOISE[0], NOISE[1, :20]], (5, 5, 10, 10), {}, "change shape"),
        (NOISE, (5, 5, 10, 10), {"particles": 10**9}, "limited"),
        (NOISE, (5, 5, 10, 10), {"motion": lambda rows, rng: rows * np.nan}, "finite rows"),
        (NOISE, (5, 5, 10, 10), {"motion": lambda rows, rng: rows[:, :2]}, "finite rows"),
    ],
)
def test_bad_input_is_named(frames, box, options, message):
    with pytest.raises(ValueError, match=message):
        list(track(frames, box, **options))


@pytest.mark.parametrize("model", [ColourModel, Template])
def test_a_plain_likelihood_follows_its_target_and_knows_when_it_is_gone(model):
    rng = np.random.default_rng(3)
    frames = rng.integers(60, 120, (24, 90, 160, 3), dtype=np.uint8)
    patch = np.linspace([250, 40, 20], [200, 200, 0], 21)
    truth = np.array([(10 + 3 * t, 60 - 2 * t, 21, 13) for t in range(20)])
    for frame, (x, y, width, height) in zip(frames, truth, strict=False):
        frame[y : y + height, x : x + width] = patch
    states = list(track(frames, truth[0], appearance=model.fit))
    assert np.array([state.box for state in states[:20]]) == pytest.approx(truth, abs=2)
    assert [state.lost for state in states] == [False] * 20 + [True] * 4


def test_a_likelihood_is_fitted_to_the_box_as_it_was_given():
    def fit(frame, box):
        assert box.tolist() == [5, 8, 20, 11]
        return Template.fit(frame, box)

    assert len(boxes_of(NOISE, (5, 8, 20, 11), appearance=fit)) == len(NOISE)


@pytest.mark.parametrize("motion", [RandomWalk(2), Momentum()])
def test_a_motion_model_takes_a_seed_or_a_generator(motion):
    particles = np.array([[30, 20, 8, 5, 1, -1, 0.1]])
    assert (motion(particles, 4) == motion(particles, np.random.default_rng(4))).all()
    assert (motion(particles, 4) != motion(particles, 5)).any()


def test_a_jump_is_a_longer_step():
    start = np.tile([30, 20, 16, 4, 0, 0, 0.25], (5, 1))
    usual = Momentum(TrackerSettings(jump_chance=0))(start) - start
    jumped = Momentum(TrackerSettings(jump_chance=1, jump=3))(start) - start
    assert jumped[:, :2] == pytest.approx(3 * usual[:, :2])


def test_a_box_stops_growing_at_its_limit():
    class Greedy(Appearance):
        def log_likelihood(self, frame, particles):
            return particles[:, 2] * particles[:, 3]

    options = {"appearance": lambda *_: Greedy(), "settings": TrackerSettings(size_limit=1.5)}
    boxes = boxes_of([NOISE[0]] * 20, (20, 10, 12, 8), **options)
    assert boxes[-1, 2:] == pytest.approx([18, 12], rel=0.01)


def test_a_lost_box_coasts_to_a_stop():
    class SeenUntilDark(Appearance):
        def log_likelihood(self, frame, particles):
            return np.full(len(particles), 10.0 if frame.any() else -10.0)

    def drift(rows, rng):
        return rows + np.array([2, -1, 0, 0, 0, 0, 0])

    frames = [NOISE[0]] * 15 + [0 * NOISE[0]] * 2
    states = track(frames, (5, 25, 9, 9), motion=drift, appearance=lambda *_: SeenUntilDark())
    steps = np.diff([state.centre for state in states], axis=0)
    assert steps[-2:] == pytest.approx(np.outer([0.7, 0.7**2], [2, -1]), rel=0.02)
