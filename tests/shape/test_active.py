from functools import partial
from pathlib import Path

import numpy as np
import pytest

from probvision.course import datasets
from probvision.course.datasets import landmark_sets
from probvision.course.simulated import specimens
from probvision.detection import Cascade
from probvision.image import resize, to_rgb
from probvision.shape import ActiveShapeModel, Patches, Profiles

IMAGES, SHAPES = datasets.faces().images, landmark_sets.face_landmarks()
BOX, UNSEEN = (12, 40, 68, 64), range(300, 398, 7)


@pytest.fixture(scope="module")
def model():
    return ActiveShapeModel.fit(IMAGES[:290:5], SHAPES[:290:5])


def error(found, truth):
    return np.linalg.norm(found - truth, axis=-1).mean()


def test_unseen_people_are_fitted_and_patches_beat_profiles(model):
    experts = partial(Profiles.fit, outlines=landmark_sets.FACE_OUTLINES)
    classic = ActiveShapeModel.fit(IMAGES[:290:5], SHAPES[:290:5], experts=experts)
    start, truth = model.start(BOX), SHAPES[UNSEEN]
    patches, profiles = ([m.search(IMAGES[i], start) for i in UNSEEN] for m in (model, classic))
    assert error(patches, truth) < 2 < error(start, truth)
    assert error(patches, truth) < error(profiles, truth) < 0.7 * error(start, truth)


def test_a_large_turned_colour_copy_gives_the_same_landmarks(model):
    def moved(points):  # enlarged 20 times, turned a quarter, and put in a wider picture
        x, y = (20 * points + 9.5).T
        return np.column_stack([y + 300, 20 * 92 - 1 - x])

    large = np.pad(np.rot90(resize(IMAGES[350], 20 * 92, 20 * 112)), [(0, 0), (300, 0)], "edge")
    found = model.search(to_rgb(large) / 255, moved(model.start(BOX)))
    assert error(found, moved(model.search(IMAGES[350], model.start(BOX)))) < 20 * 0.5


def test_a_blank_picture_gives_a_finite_shape_near_the_start(model):
    assert error(model.search(IMAGES[0] * 0, model.start(BOX)), model.start(BOX)) < 4


@pytest.mark.parametrize("kind", ["patches", "profiles"])
def test_a_saved_model_opens_now_and_later(kind, tmp_path):
    apes = landmark_sets.apes()
    images, marks = specimens.xrays(apes.shapes[:21, :4], [0, 1, 2, 3])
    options = (
        {"experts": partial(Profiles.fit, outlines=[[0, 1, 2, 3]])} if kind == "profiles" else {}
    )
    fitted = ActiveShapeModel.fit(images[:20], marks[:20], pitches=[0.05], **options)
    fitted.save(tmp_path / "model.npz")
    for path in tmp_path / "model.npz", Path(__file__).with_name(f"{kind}_format_1.npz"):
        found = ActiveShapeModel.load(path).search(images[20], marks[20] + 2)
        assert error(found, marks[20]) < 1.8
    assert (
        ActiveShapeModel.load(tmp_path / "model.npz").search(images[20], marks[0])
        == fitted.search(images[20], marks[0])
    ).all()


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda m: m.search(IMAGES[0], BOX), r"model.start\(box\)"),
        (lambda m: m.search(IMAGES[0], SHAPES[0] + 500), "outside its picture"),
        (lambda m: m.search(IMAGES[0], SHAPES[0] / 100), "in pixels"),
        (lambda m: m.fit(IMAGES[:3], SHAPES[:3], pitches=[0.1, 5]), "from 0.005 to 1"),
        (
            lambda m: ActiveShapeModel(m.shapes, [Patches(0.1, m.scales[0].filters[:5])]),
            "5 experts",
        ),
        (lambda m: m.fit(IMAGES[:3], SHAPES[:4]), "3 images need"),
        (lambda m: m.fit(IMAGES[:3], SHAPES[:3] * [[[1]], [[9]], [[1]]]), "shape 1 lies mostly"),
    ],
)
def test_bad_input_is_named(model, job, message):
    with pytest.raises(ValueError, match=message):
        job(model)


def test_a_detected_box_starts_the_search(model):
    cascade = Cascade.pretrained()
    for index in UNSEEN[::4]:
        image = np.pad(IMAGES[index], [(30, 60), (110, 20)], "edge")
        found = model.search(image, model.start(cascade.detect(image).boxes[0]))
        assert error(found - [110, 30], SHAPES[index]) < 2


def test_a_model_of_colour_pictures_comes_back_whole(tmp_path):
    tinted = [to_rgb(image) / [255, 300, 400] for image in IMAGES[:40:10]]
    model = ActiveShapeModel.fit(tinted, SHAPES[:40:10, ::6], pitches=[0.14, 0.02])
    model.save(tmp_path / "colour.npz")
    again = ActiveShapeModel.load(tmp_path / "colour.npz")
    assert [scale.filters.shape[1] for scale in again.scales] == [8, 6]
    start = model.start(BOX)
    assert np.array_equal(again.search(tinted[1], start), model.search(tinted[1], start))


def test_steps_begin_at_the_start_and_end_at_the_search_s_result(model):
    start = model.start(BOX)
    assert [*start.min(axis=0), *np.ptp(start, axis=0)] == pytest.approx(BOX)
    states = list(model.steps(IMAGES[350], start))
    assert len(states) == 7  # the start, two looks at each coarse scale, and one at each fine
    assert np.array_equal(states[0].shape, start)
    assert np.array_equal(states[-1].proposals, model.search(IMAGES[350], start))
    allowed = model.shapes.explain(states[-1].shape, spread=0).shape
    assert allowed == pytest.approx(states[-1].shape, abs=1e-4)


@pytest.mark.parametrize("kind", ["patches", "profiles"])
def test_a_file_of_format_1_opens_whole(kind, tmp_path):
    path = Path(__file__).with_name(f"{kind}_format_1.npz")
    ActiveShapeModel.load(path).save(tmp_path / "again.npz")
    with np.load(path) as old, np.load(tmp_path / "again.npz") as new:
        np.testing.assert_equal(dict(new), dict(old))


def test_the_score_of_a_trained_model_tells_faces_from_other_things(model):
    scores = [model.match(IMAGES[i], model.start(BOX)).score for i in UNSEEN]
    assert min(scores) > 0.5
    assert np.mean(scores) == pytest.approx(1, abs=0.2)
    for scene in datasets.scenes()[:5]:
        assert not model.match(scene, model.start(BOX)).found


def test_a_model_from_before_scores_says_how_to_get_one():
    old = ActiveShapeModel.load(Path(__file__).with_name("patches_format_1.npz"))
    with pytest.raises(ValueError, match="fit it again"):
        old.match(IMAGES[0], old.start(BOX))


def test_the_compiled_m_step_is_the_shape_model_s_refit(model):
    rng = np.random.default_rng(0)
    points = SHAPES[350] @ [[3, 1], [-1, 3]] + rng.normal(500, 4, SHAPES[350].shape)
    weights = rng.normal(size=model.shapes.k)
    expected = model.shapes.refit(points, weights, spread=0.07)
    aligned, posed = model._refit(points, model.shapes.shape(weights), 0.07)
    assert posed == pytest.approx(expected.shape)
    assert aligned == pytest.approx(model.shapes.shape(expected.weights), abs=1e-9)
