"""The shape-and-texture model, on pictures whose shape and texture are known."""

from dataclasses import replace

import numpy as np
import pytest

from probvision.course import datasets
from probvision.course.datasets.landmark_sets import face_landmarks
from probvision.geometry import covered
from probvision.image import to_rgb
from probvision.models import PCA
from probvision.shape import ShapeTextureModel

IMAGES, SHAPES = datasets.faces().images, face_landmarks()


@pytest.fixture(scope="module")
def model():
    return ShapeTextureModel.fit(IMAGES[:100], SHAPES[:100], size=60)


def test_a_texture_does_not_depend_on_pose(model):
    turned = np.column_stack([SHAPES[3][:, 1], 91 - SHAPES[3][:, 0]])
    expected = model.mesh.texture(IMAGES[3], SHAPES[3])
    np.testing.assert_array_equal(model.mesh.texture(np.rot90(IMAGES[3]), turned), expected)


def test_zero_weights_draw_the_mean_of_the_warped_pictures(model):
    textures = list(map(model.mesh.texture, IMAGES[:100], SHAPES[:100], strict=True))
    assert abs(model.render()[model.mesh.inside] - np.mean(textures, axis=0)).max() < 0.501
    drawn = model.render(texture_weights=[0, 1])[model.mesh.inside]
    assert PCA.fit(textures, 2).project(drawn)[1] == pytest.approx(
        np.linalg.norm(model.texture.factors[:, 1]), rel=0.01
    )


def test_no_background_leaks_into_the_rim(model):
    painted = model.mesh.paint(np.full(len(model.texture.mean), 200), model.mesh.points * 1.1 - 2)
    assert np.unique(painted).tolist() == [0, 200]


def test_colour_gives_the_same_picture_as_grey():
    grey = ShapeTextureModel.fit(IMAGES[:12], SHAPES[:12], 2, 2, size=30)
    colour = ShapeTextureModel.fit(list(map(to_rgb, IMAGES[:12])), SHAPES[:12], 2, 2, size=30)
    np.testing.assert_array_equal(colour.render([2, -1]), to_rgb(grey.render([2, -1])))


def test_bad_input_is_named(model):
    with pytest.raises(ValueError, match="shapes needs"):
        ShapeTextureModel.fit(IMAGES[:5], SHAPES[:4])
    with pytest.raises(ValueError, match="mixes grey and colour"):
        ShapeTextureModel.fit([IMAGES[0], to_rgb(IMAGES[1])], SHAPES[:2])
    with pytest.raises(ValueError, match="at most 10"):
        model.render(np.zeros(11))
    with pytest.raises(ValueError, match="texture needs"):
        model.mesh.paint([1, 2], model.mesh.points)


def test_a_shape_weight_moves_the_outline_as_its_factor_says(model):
    moved = (model.shape.mean + 2 * model.shape.factors[:, 1]).reshape(-1, 2)
    expected = covered(moved, model.mesh.triangles, model.mesh.size)
    np.testing.assert_array_equal(model.render([0, 2]) > 0, expected)


def test_a_model_comes_back_from_its_file(model, tmp_path):
    model.save(tmp_path / "faces.npz")
    again = ShapeTextureModel.load(tmp_path / "faces.npz")
    np.testing.assert_array_equal(again.render([1, -2], [2, 1]), model.render([1, -2], [2, 1]))
    texture = model.mesh.texture(IMAGES[200], SHAPES[200])
    np.testing.assert_array_equal(again.mesh.texture(IMAGES[200], SHAPES[200]), texture)


def test_parts_that_do_not_belong_together_are_refused(model):
    with pytest.raises(ValueError, match="68 landmarks"):
        replace(model, shape=model.texture)
    with pytest.raises(ValueError, match="texture needs"):
        replace(model, texture=model.shape)
    with pytest.raises(ValueError, match="triangles must be"):
        replace(model.mesh, triangles=model.mesh.triangles + 1)
