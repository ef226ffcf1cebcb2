"""A model of whole pictures: a shape, and the texture that is stretched over it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy from scipy.ndimage import distance_transform_edt

from probvision._support.arrays import Floats, Image, Mask, as_count, as_floats, set_fields
from probvision._support.saving import Saveable
from probvision.geometry import covered, procrustes, triangulate, warp
from probvision.geometry.alignment import as_shapes
from probvision.geometry.outlines import as_points
from probvision.geometry.warp import HALF, Triangles
from probvision.image import as_uint8
from probvision.models import PPCA

MARGIN = 0.25  # of the mean shape's size, on each side: room for the other shapes


@dataclass(frozen=True, eq=False)
class Mesh(Saveable):
    """A reference shape, cut into triangles, onto which every picture is warped.

    Parameters
    ----------
    points : (N, 2) array
        The landmarks on the canvas, in pixels.
    triangles : (T, 3) array of int
        The landmarks at the corners of each.
    size : (width, height)
        The canvas's, in pixels.
    """

    points: Floats
    triangles: Triangles
    size: tuple[int, int]

    def __post_init__(self) -> None:
        set_fields(self, points=as_points(self.points, "points"), triangles=self.triangles)
        if not self.inside.any():  # finding those pixels also checks the triangles and the size
            raise ValueError("the triangles cover no pixel of the canvas")

    @cached_property
    def inside(self) -> Mask:
        """The canvas's pixels that the triangles cover, (height, width). There are P of them."""
        return covered(self.points, self.triangles, self.size)

    def texture(self, image: Image, shape: ArrayLike) -> Floats:
        """Warp a picture from its own landmarks to the reference, and list the levels inside.

        Parameters
        ----------
        image : (H, W) or (H, W, 3) array
            Of any size.
        shape : (N, 2) array
            Its landmarks, in pixels.

        Returns
        -------
        (P,) array, or (3P,) in colour
            Levels from 0 to 255.
        """
        shape_free = warp(image, shape, self.points, self.triangles, size=self.size)
        return shape_free[self.inside].ravel().astype(float)

    def paint(self, texture: ArrayLike, shape: ArrayLike) -> Image:
        """Stretch a texture over some landmarks, which undoes `texture`.

        Parameters
        ----------
        texture : (P,) array, or (3P,) in colour
            Levels, which are clipped to lie from 0 to 255.
        shape : (N, 2) array
            Landmarks on the canvas.

        Returns
        -------
        (height, width) or (height, width, 3) array of uint8
            The background is black.
        """
        levels = self._as_pixels(texture)
        pixels = (levels.clip(0, 255) + HALF).astype(np.uint8)
        shape_free = pixels[self._nearest_inside]
        return warp(shape_free, self.points, shape, self.triangles)

    def _as_pixels(self, texture: ArrayLike) -> Floats:
        """Return a texture as (P,) grey levels or (P, 3) colours."""
        levels = as_floats(texture, "texture")
        count = self.inside.sum()
        if levels.shape == (count,):
            return levels
        if levels.shape == (3 * count,):
            return levels.reshape(count, 3)
        raise ValueError(f"texture needs {count} levels, or {3 * count} in colour")

    @cached_property
    def _nearest_inside(self) -> NDArray[np.intp]:
        """For each pixel, the nearest of the P, so that no black is blended into the rim."""
        numbers = np.zeros(self.inside.shape, dtype=np.intp)
        numbers[self.inside] = np.arange(self.inside.sum())
        y, x = distance_transform_edt(~self.inside, return_distances=False, return_indices=True)
        return np.asarray(numbers[y, x])


@dataclass(frozen=True, eq=False)
class ShapeTextureModel(Saveable):
    """One PPCA of the aligned shapes, and one of the pictures once their shape is warped away.

    Parameters
    ----------
    mesh : Mesh
        The mean shape.
    shape : PPCA
        Of the landmarks on the mesh's canvas, flattened to x₁, y₁, x₂, …
    texture : PPCA
        Of the results of `mesh.texture`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> images = rng.random((6, 40, 40))
    >>> shapes = [[5, 5], [35, 5], [35, 35], [5, 35]] + rng.normal(0, 1, (6, 4, 2))
    >>> model = ShapeTextureModel.fit(images, shapes, shape_modes=2, texture_modes=3, size=20)
    >>> model.render(shape_weights=[2], texture_weights=[0, -1]).shape
    (30, 30)
    """

    mesh: Mesh
    shape: PPCA
    texture: PPCA

    def __post_init__(self) -> None:
        if len(self.shape.mean) != self.mesh.points.size:
            raise ValueError(f"shape must model the mesh's {len(self.mesh.points)} landmarks")
        self.mesh._as_pixels(self.texture.mean)  # refuses a texture of another size

    @classmethod
    def fit(
        cls,
        images: Sequence[Image] | Image,
        shapes: ArrayLike,
        shape_modes: int = 10,
        texture_modes: int = 30,
        *,
        size: int = 100,
    ) -> Self:
        """Learn from pictures and their landmarks.

        Parameters
        ----------
        images : sequence of I pictures
            Of any sizes, and all grey or all in colour.
        shapes : (I, N, 2) array
            In pixels.
        shape_modes, texture_modes : int
            The number of factors in each PPCA.
        size : int
            The mean shape's longer side on the canvas, in pixels.

        Returns
        -------
        ShapeTextureModel
        """
        shapes = as_shapes(shapes)
        size = as_count(size, "size", least=8)
        if shapes.shape[2] != 2 or len(shapes) != len(images):
            raise ValueError(f"shapes needs shape ({len(images)}, N, 2), not {shapes.shape}")
        pictures = [as_uint8(image, f"image {i}") for i, image in enumerate(images)]
        if len({picture.ndim for picture in pictures}) > 1:
            raise ValueError("images mixes grey and colour; convert them with to_grey or to_rgb")

        aligned = procrustes(shapes)
        mean = aligned.mean(axis=0)
        scale = size / np.ptp(mean, axis=0).max()
        on_canvas = (aligned - mean.min(axis=0)) * scale + MARGIN * size
        reference = on_canvas.mean(axis=0)
        width, height = np.rint(reference.max(axis=0) + MARGIN * size).astype(int).tolist()
        mesh = Mesh(reference, triangulate(reference), (width, height))

        textures = np.array(list(map(mesh.texture, pictures, shapes, strict=True)))
        shape_model = PPCA.fit(on_canvas.reshape(len(shapes), -1), shape_modes)
        texture_model = PPCA.fit(textures, texture_modes)
        return cls(mesh, shape_model, texture_model)

    def render(self, shape_weights: ArrayLike = (), texture_weights: ArrayLike = ()) -> Image:
        """Draw the picture that has some weights.

        Parameters
        ----------
        shape_weights, texture_weights : list of float
            Those of the first modes, in standard deviations. The rest are 0.

        Returns
        -------
        (height, width) or (height, width, 3) array of uint8
        """
        shape = _generate(self.shape, shape_weights, "shape_weights")
        texture = _generate(self.texture, texture_weights, "texture_weights")
        return self.mesh.paint(texture, shape.reshape(-1, 2))


def _generate(model: PPCA, weights: ArrayLike, name: str) -> Floats:
    """Return μ + Φh, given the first entries of h."""
    h = as_floats(weights, name)
    modes = model.factors.shape[1]
    if h.ndim != 1 or len(h) > modes:
        raise ValueError(f"{name} must be a list of at most {modes} numbers")
    return model.mean + model.factors[:, : len(h)] @ h
