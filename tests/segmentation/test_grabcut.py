"""GrabCut on scenes whose true masks are known."""

from itertools import islice

import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probvision.course import datasets
from probvision.image import resize
from probvision.segmentation import grab_cut, grab_cut_steps, refine_edge, save_cut_out
from probvision.segmentation.edges import resize_mask
from probvision.segmentation.prior import barrier_distance

BOX = (28, 14, 74, 62)


def scene(zoom=1):
    """A five-lobed piece of cat on a blue, upturned one, and its mask."""
    y, x = np.mgrid[: 90 * zoom, : 140 * zoom] / zoom
    truth = np.hypot((x - 65) / 1.2, y - 45) < 22 + 4 * np.cos(5 * np.arctan2(y - 45, x - 65))
    cat = resize(datasets.photo("cat"), 140 * zoom, 90 * zoom)
    ground = cat[::-1, :, ::-1]
    return np.where(truth[..., None], cat, ground), truth


def iou(mask, truth):
    return (mask & truth).sum() / (mask | truth).sum()


def test_a_box_is_enough():
    image, truth = scene()
    mask = grab_cut(image, BOX)
    assert mask.dtype == bool
    assert iou(mask, truth) > 0.97
    assert np.array_equal(grab_cut(image / 255, BOX), mask)


def test_a_large_photo_s_edge_is_found_to_the_pixel():
    image, truth = scene(zoom=10)
    box = np.multiply(BOX, 10)
    rough = next(islice(grab_cut_steps(image, box), 4, None))
    errors = (grab_cut(image, box) != truth).sum()
    assert errors < (rough.mask != truth).sum() / 3
    assert errors < 400  # on an edge of 1,900 pixels


def test_each_state_s_mixtures_describe_its_sides():
    image, truth = scene()
    *_, cut = islice(grab_cut_steps(image, BOX), 3)
    np.testing.assert_allclose(cut.foreground.mean, image[truth].mean(axis=0), atol=6)
    assert cut.background.mean[2] > cut.background.mean[0]


@pytest.mark.parametrize("box", [(0, 0, 140, 90), (-50, -50, 1e9, 1e9)])
def test_a_box_may_be_the_whole_photo(box):
    _, truth = scene()
    image = np.where(truth, 40, 180).astype(np.uint8)
    assert np.array_equal(grab_cut(image, box), truth)


def test_a_short_stroke_of_either_kind_moves_a_whole_part():
    image = np.full((60, 100, 3), 200, np.uint8)
    image[15:45, 15:45] = (200, 30, 30)
    image[15:45, 45:60] = (30, 30, 200)
    image[15:45, 60:] = (30, 160, 30)  # also outside the box
    strokes = np.zeros((60, 100), int)
    box = (10, 10, 65, 40)
    assert grab_cut(image, box)[15:45].sum(axis=1).tolist() == [45] * 30
    strokes[28:32, 50:54] = -1
    assert grab_cut(image, box, strokes).sum() == 30 * 30
    strokes[:] = 0
    strokes[28:32, 65:100] = 1  # which stretches the box
    assert grab_cut(image, box, strokes)[15:45, 15:].all()


@settings(max_examples=8)
@given(st.integers(3, 40), st.integers(3, 40), st.sampled_from([1, 2, 256]), st.integers(0, 99))
def test_any_picture_gives_an_object_that_obeys_its_box_and_strokes(height, width, levels, seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(levels, size=(height + 2, width + 5, 3), dtype=np.uint8)
    inside = np.zeros(image.shape[:2], dtype=bool)
    inside[2:, 1 : width + 1] = True
    strokes = inside * rng.choice([-1, 0, seed % 2], inside.shape, p=[0.05, 0.9, 0.05])
    mask = grab_cut(image, (1, 2, width, height), strokes)
    assert mask.any()
    assert mask[strokes > 0].all()
    assert not mask[(strokes < 0) | ~inside].any()


@pytest.mark.parametrize(
    ("box", "strokes", "words"),
    [
        ((140, 0, 20, 20), None, "140 wide and 90 high"),
        ((0.1, 0.1, 0.5, 0.5), None, "in pixels"),
        ((10, 10, -5, 5), None, "positive size"),
        (BOX, np.zeros((140, 90)), "the photo's shape"),
        (BOX, np.full((90, 140), 255), "1 on the object"),
        (BOX, np.full((90, 140), -1), "cover the whole box"),
        (BOX, np.ones((90, 140)), "leave some unmarked"),
    ],
)
def test_bad_input_is_named_before_the_first_step(box, strokes, words):
    with pytest.raises(ValueError, match=words):
        grab_cut_steps(np.zeros((90, 140)), box, strokes)


def test_an_edge_is_recovered_from_a_small_mask():
    image, truth = scene(zoom=4)
    assert iou(refine_edge(image, resize_mask(truth, 70, 45)), truth) > 0.995
    assert not refine_edge(image, np.zeros((9, 14), dtype=bool)).any()


def test_the_barrier_distance_takes_the_way_round_a_wall():
    picture = np.array([[10, 90, 13], [12, 70, 11], [14, 17, 12]], dtype=float)
    distance = barrier_distance(picture[..., None], picture == 10)
    assert distance.tolist() == [[0, 80, 7], [2, 60, 7], [4, 7, 7]]


def test_a_saved_cut_out_holds_the_object_alone(tmp_path):
    image, truth = scene()
    save_cut_out(tmp_path / "cat.PNG", image, truth)
    saved = np.array(PIL.Image.open(tmp_path / "cat.PNG"))
    assert np.array_equal(saved[truth, :3], image[truth])
    assert (saved[truth, 3] == 255).all()
    assert not saved[~truth].any()
    with pytest.raises(ValueError, match="keeps transparency"):
        save_cut_out(tmp_path / "cat.jpg", image, truth)
