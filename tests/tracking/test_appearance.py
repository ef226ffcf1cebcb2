import cv2
import numpy as np
import pytest

from probvision.course import datasets
from probvision.tracking import ColourAndPattern, Contrast, Layout, Pattern, TrackerSettings

PHOTO = datasets.photo("coffee")


def test_the_pattern_peaks_where_the_picture_has_moved_to():
    posterior = np.full(32**3 + 1, 0.5, np.float32)
    pattern = Pattern.fit(PHOTO, np.array([255.0, 120, 91, 61]), posterior)
    centre = np.array([300.0, 150])
    shifts = np.indices((61, 61)).reshape(2, -1).T - 30
    particles = np.column_stack([centre + shifts, np.tile([91, 61], (len(shifts), 1))])
    moved = np.roll(PHOTO, (-11, 19), axis=(0, 1))
    scores = pattern.score(moved, particles, centre, posterior)
    cell = pattern.window_size / pattern.settings.cells
    assert (abs(shifts[scores.argmax()] - [19, -11]) < 0.6 * cell).all()


def red_patch(red=220):
    frame = np.full((90, 140, 3), (30, 90, 160), np.uint8)
    frame[30:51, 60:101] = red, 40, 20
    return frame


PATCH = np.array([60.0, 30, 41, 21])


def test_contrast_prefers_the_true_size():
    particles = np.array([[80, 40, 41 * zoom, 21 * zoom] for zoom in (0.4, 1, 3)])
    small, right, large = Contrast.fit(red_patch(), PATCH).score(red_patch(), particles)
    assert small == pytest.approx(1 - 0.72, abs=0.02)  # its ring is all target
    assert right > max(small, large) + 0.4


def test_a_new_colour_is_learned_only_when_it_is_trusted():
    contrast = Contrast.fit(red_patch(), PATCH)
    darker = red_patch(120)
    on_target = np.array([[80.0, 40, 41, 21]])
    assert contrast.adapted(darker, PATCH, trust=0).score(darker, on_target) < 0.1
    assert contrast.adapted(darker, PATCH, trust=1).score(darker, on_target) > 0.5


def test_a_twin_takes_away_the_lead_in_colour():
    frame = np.full((200, 300, 3), (30, 90, 160), np.uint8)
    frame[30:51, 60:101] = 220, 40, 20
    contrast = Contrast.fit(frame, PATCH)
    target = np.array([80.0, 40, 41, 21])
    alone = contrast.lead(frame, target)
    frame[70:91, 130:171] = 220, 40, 20
    assert contrast.lead(frame, target) < alone / 2
    assert alone > 0.7


def test_the_layout_ignores_the_lighting_and_nothing_else():
    layout = Layout.fit(PHOTO, np.array([255.0, 120, 91, 61]), TrackerSettings(faint_layout=0.01))
    on_target = np.array([[300.0, 150, 91, 61]])
    assert layout.score(PHOTO // 2 + 40, on_target) == pytest.approx([1], abs=0.02)
    assert layout.score(255 - PHOTO, on_target) == pytest.approx([-1])
    assert layout.score(0 * PHOTO, on_target) == pytest.approx([0], abs=1e-6)


def test_the_search_favours_the_target_s_colour():
    model = ColourAndPattern.fit(red_patch(), PATCH)
    on, off = model.promise(red_patch(), np.array([[80.0, 40], [40, 80]]))
    assert on > 20 * off > 0


def test_the_pattern_prefers_the_size_that_the_picture_has_zoomed_to():
    posterior = np.full(32**3 + 1, 0.5, np.float32)
    pattern = Pattern.fit(PHOTO, np.array([255.0, 120, 91, 61]), posterior)
    particles = np.array([[300, 150, 91 * zoom, 61 * zoom] for zoom in (0.95, 1.05)])
    for best, zoom in enumerate([0.95, 1.05]):
        matrix = cv2.getRotationMatrix2D((300, 150), 0, zoom)
        zoomed = cv2.warpAffine(PHOTO, matrix, PHOTO.shape[1::-1])
        assert pattern.score(zoomed, particles, particles[0, :2], posterior).argmax() == best


def test_a_target_far_from_most_particles_is_still_matched_with_the_pattern():
    model = ColourAndPattern.fit(red_patch(), PATCH)
    target = [80.0, 40, 41, 21]
    split = np.array([[10.0, 85, 41, 21]] * 6 + [target] * 4)
    alone = model.score(red_patch(), np.array([target]))
    assert model.score(red_patch(), split)[-1] == pytest.approx(alone[0])


def test_the_usual_score_follows_a_target_that_fades():
    model = ColourAndPattern.fit(red_patch(), PATCH)
    half_as_good = (0.5 - 0.25) / 0.04
    after = model.adapted(red_patch(), PATCH, half_as_good).usual_score
    assert after == pytest.approx(model.usual_score * (5 + 0.5) / 6)


def test_the_pattern_becomes_what_it_keeps_seeing():
    posterior = np.full(32**3 + 1, 0.5, np.float32)
    box = np.array([255.0, 120, 91, 61])
    on_target = np.array([[300.0, 150, 91, 61]])
    flipped = PHOTO[::-1]
    pattern = Pattern.fit(PHOTO, box, posterior)
    before = pattern.score(flipped, on_target, on_target[0, :2], posterior)
    for _ in range(40):
        pattern = pattern.adapted(flipped, box, posterior, trust=1)
    assert pattern.score(flipped, on_target, on_target[0, :2], posterior) > before + 0.3
