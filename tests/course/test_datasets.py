import hashlib

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from probvision.course import datasets

PHOTO_SHAPES = {
    "astronaut": (512, 512, 3),
    "cat": (300, 451, 3),
    "coffee": (400, 600, 3),
    "hand": (480, 640, 3),
    "hopper": (600, 512, 3),
}
GREY_SHAPES = {"coins": (303, 384), "horse": (328, 400)}


def test_faces_have_ten_pictures_a_person_but_for_the_two_dropped():
    faces = datasets.faces()
    assert faces.images.shape == (398, 112, 92)
    assert faces.images.dtype == np.uint8
    assert np.bincount(faces.person).tolist() == [10] * 7 + [9, 9] + [10] * 31


def test_portraits_show_thirty_people():
    portraits = datasets.portraits()
    assert portraits.images.shape == (173, 112, 92)
    assert portraits.images.dtype == np.uint8
    assert portraits.person.shape == (173,)
    assert np.unique(portraits.person).tolist() == list(range(30))


def test_no_face_wraps_round_its_frame():
    # A stray or missing byte moves the seam between the right and left edges into the picture.
    images = datasets.faces().images.astype(float)
    next_pixel = np.roll(images.reshape(398, -1), -1, axis=1).reshape(images.shape)
    step = np.abs(next_pixel - images).mean(axis=1)
    seam = step[:, -1]
    beside_seam = np.maximum(step[:, 0], step[:, -2])
    assert np.all(beside_seam < 2 * seam)


@pytest.mark.parametrize(("load", "share"), [(datasets.faces, 0.95), (datasets.portraits, 0.4)])
def test_the_most_similar_picture_tends_to_show_the_same_person(load, share):
    faces = load()
    x = faces.images.reshape(len(faces.images), -1).astype(float)
    similarity = np.corrcoef(x)
    np.fill_diagonal(similarity, -1)
    assert np.mean(faces.person[similarity.argmax(axis=1)] == faces.person) > share


@pytest.mark.parametrize("load", [datasets.faces, datasets.portraits])
@pytest.mark.parametrize("eye_x", [28, 63])
def test_both_mean_faces_have_their_eyes_in_the_same_place(load, eye_x):
    mean = ndimage.gaussian_filter(load().images.mean(axis=0), 1.5)
    around = mean[42:62, eye_x - 8 : eye_x + 9]
    row, column = np.unravel_index(around.argmin(), around.shape)
    assert np.hypot(42 + row - 51.5, column - 8) < 3


def test_scenes_are_in_colour_and_320_pixels_long():
    scenes = datasets.scenes()
    assert len(scenes) == 47
    for scene in scenes:
        assert scene.dtype == np.uint8
        assert scene.shape[2] == 3
        assert max(scene.shape) == 320
        assert np.any(scene[..., 0] != scene[..., 2])


@pytest.mark.parametrize(("name", "shape"), (PHOTO_SHAPES | GREY_SHAPES).items())
def test_a_photo_is_the_picture_at_its_path(name, shape):
    photo = datasets.photo(name)
    assert photo.shape == shape
    assert photo.dtype == np.uint8
    with Image.open(datasets.photo_path(name)) as image:
        np.testing.assert_array_equal(photo, image)


@pytest.mark.parametrize("load", [datasets.photo, datasets.photo_path])
def test_an_unknown_photo_lists_the_known_ones(load):
    with pytest.raises(
        ValueError, match=r"'dog'.*astronaut, cat, coffee, coins, hand, hopper, horse"
    ):
        load("dog")


def test_missing_data_names_the_remedy(monkeypatch, tmp_path):
    monkeypatch.setattr(datasets.bundled, "DATA", tmp_path)
    with pytest.raises(FileNotFoundError, match="Reinstall"):
        datasets.scenes()


def test_skin_is_reddish_and_never_touches_known_background():
    photos = datasets.skin_photos()
    assert list(photos) == ["astronaut", "hand", "hopper"]
    for name, photo in photos.items():
        np.testing.assert_array_equal(photo.image, datasets.photo(name))
        assert photo.skin.dtype == photo.known.dtype == bool
        assert photo.skin.shape == photo.known.shape == photo.image.shape[:2]
        assert photo.known.mean() > 0.97
        assert photo.known[photo.skin].all()
        red, _, blue = photo.image[photo.skin].T
        assert np.mean(red > blue) > 0.999
        near_skin = ndimage.maximum_filter(photo.skin, 5)
        assert not np.any(near_skin & photo.known & ~photo.skin)


@pytest.mark.parametrize(
    ("name", "x", "y", "is_skin"),
    [
        pytest.param("astronaut", 195, 120, True, id="cheek"),
        pytest.param("astronaut", 222, 145, False, id="teeth"),
        pytest.param("astronaut", 230, 50, False, id="hair"),
        pytest.param("hopper", 260, 395, True, id="neck"),
        pytest.param("hopper", 222, 189, False, id="eye"),
        pytest.param("hand", 639, 240, True, id="shaded arm"),
        pytest.param("hand", 150, 260, False, id="cup"),
    ],
)
def test_skin_labels_at_known_places(name, x, y, is_skin):
    photo = datasets.skin_photos()[name]
    assert photo.known[y, x]
    assert photo.skin[y, x] == is_skin


def test_the_ball_is_red_at_its_centres_and_moves_smoothly():
    ball = datasets.ball()
    assert ball.frames.shape == (295, 240, 320, 3)
    assert ball.frames.dtype == np.uint8
    assert ball.centres.shape == (295, 2)
    (seen,) = np.nonzero(~np.isnan(ball.centres[:, 0]))
    assert len(seen) > 255
    x, y = np.rint(ball.centres[seen]).astype(int).T
    red, green, _ = ball.frames[seen, y, x].astype(int).T
    assert np.all(red - green > 40)
    assert np.nanmax(np.abs(np.diff(ball.centres, 2, axis=0))) < 3
    left, top, width, height = ball.box
    np.testing.assert_allclose(ball.centres[0], [left + width / 2, top + height / 2], atol=1)


def test_changing_an_array_does_not_affect_the_next_call():
    datasets.faces().images[:] = 0
    datasets.photo("cat")[:] = 0
    assert datasets.faces().images.any()
    assert datasets.photo("cat").any()


@pytest.mark.parametrize(
    ("load", "digest"),
    [
        (lambda: datasets.faces().images, "da9fea967914d1c9"),
        (lambda: datasets.portraits().images, "430bfea891b4f1f8"),
        (datasets.scenes, "ebcd9872e42b7796"),
        (lambda: map(datasets.photo, PHOTO_SHAPES), "2df3fec9e25592a1"),
        (
            lambda: [np.stack([p.skin, p.known]) for p in datasets.skin_photos().values()],
            "8d730e9582e49527",
        ),
        (lambda: datasets.ball().frames, "405f1a2eb4d59e7e"),
        (lambda: map(datasets.photo, GREY_SHAPES), "3017e92a35a7bfa9"),
    ],
    ids=["faces", "portraits", "scenes", "photos", "skin", "ball", "grey"],
)
def test_pixels_are_those_that_the_notebooks_were_run_on(load, digest):
    pixels = b"".join(array.tobytes() for array in load())
    assert hashlib.sha256(pixels).hexdigest()[:16] == digest
